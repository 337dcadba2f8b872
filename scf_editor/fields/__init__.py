"""Completion fields: solvers, pair affinities, pairing and tracing."""
