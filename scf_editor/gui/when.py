"""The conditions under which commands are enabled or checked."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from scf_editor.files.tags import has_location
from scf_editor.gui import teaching
from scf_editor.pixels import is_blank
from scf_editor.settings.document import Task

if TYPE_CHECKING:
    from scf_editor.gui.window import Window

Test = Callable[["Window"], object]


def always(window: "Window") -> bool:
    return True


def is_open(window: "Window") -> bool:
    return window.session.is_open


def in_task(*tasks: Task) -> Test:
    return lambda window: window.session.document.view.task in tasks


masking = in_task("retouch", "field")


def painted(window: "Window") -> object:
    return masking(window) and window.session.coverage[window.editor.target].any()


def filling(window: "Window") -> object:
    return masking(window) and window.editor.filling.wanted


def retouched(window: "Window") -> object:
    document = window.session.document
    return document.image is not document.original.pixels or window.editor.filling.wanted


def located(window: "Window") -> bool:
    return has_location(window.session.document.original.tags)


def picked(least: int = 1) -> Test:
    return lambda window: teaching.picked_groups(window.editor) >= least


def labelled(window: "Window") -> bool:
    groups = window.editor.groups
    return groups.active and groups.lines is not None and groups.lines.known.max(initial=-1) >= 0


def possible(window: "Window") -> object:
    return window.editor.stimulus.active and window.editor.stimulus.result and not window.editor.stimulus.problem


def edgeconnect(window: "Window") -> bool:
    return window.editor.filling.filler.takes_edges


def has_keypoints(window: "Window") -> bool:
    return bool(window.session.document.edits.keypoints or window.session.document.detected)


def selected(least: int, most: float = float("inf")) -> Test:
    return lambda window: least <= len(window.session.selection.keypoints) <= most


def guessing_possible(window: "Window") -> bool:
    return window.editor.filling.filler.can_guess


def lines_replaceable(window: "Window") -> bool:
    """On a blank page there would be none to find."""
    document = window.session.document
    return window.editor.groups.active and document.lines is not None and not is_blank(document.image)
