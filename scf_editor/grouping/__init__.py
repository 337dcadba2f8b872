"""Gestalt grouping of line segments."""
