"""The lines of any picture, for grouping."""

import numpy as np

from scf_editor.document import Document
from scf_editor.drawings.scans import is_drawing, traced_drawing
from scf_editor.grouping.primitives import curve_segments, drawing_segments
from scf_editor.lines import Lines
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.grouping import PrimitiveSettings
from scf_editor.sketching.primitives import photo_fragments, photo_segments


def document_lines(document: Document, progress: Progress = no_progress) -> Lines:
    """Its own, or else those found in its picture."""
    if document.lines is not None:
        return document.lines
    return lines_in(document.image, document.settings.primitives, progress)


def lines_in(image: np.ndarray, settings: PrimitiveSettings, progress: Progress = no_progress) -> Lines:
    """A drawing's pen lines, or a photo's contours."""
    if is_drawing(image):
        return Lines.of(drawing_segments(traced_drawing(image, progress).strokes))
    if settings.primitives == "fragments":
        return Lines.of(curve_segments(photo_fragments(image, settings.detail, progress))[0], "contours")
    return Lines.of(photo_segments(image, settings.detail, progress), "contours")
