"""Guided fill: multi-scale patch synthesis that keeps each side of a curve to itself."""

from scf_editor.inpainting.fill import fill_holes

__all__ = ["fill_holes"]
