"""Gestalt grouping of line segments."""

from scf_editor.grouping.functions import group_fragments as group_fragments
