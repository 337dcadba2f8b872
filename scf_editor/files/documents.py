"""Opening any file as a document."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from scf_editor.document import Document
from scf_editor.drawings.scans import is_drawing
from scf_editor.errors import InputError
from scf_editor.files.access import concerning
from scf_editor.files.drawings import read_painted_drawing
from scf_editor.files.folders import DRAWING_SUFFIXES
from scf_editor.files.images import read_picture
from scf_editor.files.projects import PROJECT_SUFFIX, read_project
from scf_editor.files.scenes import SCENE_SUFFIXES, read_scene
from scf_editor.files.segments import SEGMENTS_SUFFIX, read_segments
from scf_editor.grouping.primitives import drawing_segments
from scf_editor.lines import Lines
from scf_editor.pictures import Picture
from scf_editor.settings.document import DocumentSettings, ViewSettings

DOCUMENT_SUFFIXES = (PROJECT_SUFFIX, *SCENE_SUFFIXES)
LINE_SUFFIXES = (SEGMENTS_SUFFIX, *DRAWING_SUFFIXES)


def read_document(path: Path, which: int | str | None = None) -> Document:
    """A project, a scene, a segments file, a vector drawing (`which`, of several), or an image."""
    suffix = path.suffix.lower()
    if suffix == PROJECT_SUFFIX:
        return read_project(path)
    if suffix in SCENE_SUFFIXES:
        return read_scene(path)
    if suffix == SEGMENTS_SUFFIX:
        page = read_segments(path)
        with concerning(path):
            segments, shape = page.fitted()
        return lines_document(path.stem, replace(page.lines, segments=segments), shape)
    if suffix not in DRAWING_SUFFIXES:
        return picture_document(path.stem, read_picture(path))
    drawing, picture = read_painted_drawing(path, which)
    document = Document.new(path.stem, picture)
    document.settings, document.view = DocumentSettings(as_drawing=True), ViewSettings(task="field")
    document.drawing = drawing
    with suppress(InputError):  # too many to group is no reason not to open it
        document.lines = Lines.of(drawing_segments(drawing.strokes))
    return document


def picture_document(name: str, picture: Picture) -> Document:
    """The Field task completes a drawing's own gaps."""
    document = Document.new(name, picture)
    document.settings = DocumentSettings(as_drawing=is_drawing(document.image))
    return document


def lines_document(name: str, lines: Lines, shape: tuple[int, int]) -> Document:
    """Lines on a white page."""
    document = Document.new(name, Picture(np.full(shape, 255, np.uint8)))
    document.lines, document.view = lines, ViewSettings(task="group")
    return document
