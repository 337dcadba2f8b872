"""Edges in heavy noise."""
