"""Changes to a whole mask. On a large photo they are slow enough to need a job."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from scf_editor import masks
from scf_editor.document import MaskName
from scf_editor.files.images import read_mask
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job


def grow(editor: Editor, direction: int) -> None:
    """Grow or shrink by a step that can be seen at this size of photo."""
    pixels = direction * growth_step(editor)
    _transform(editor, "Grow mask" if direction > 0 else "Shrink mask", lambda mask: masks.grown(mask, pixels))


def growth_step(editor: Editor) -> int:
    return max(round(max(editor.session.document.shape) / 750), 2)


def invert(editor: Editor) -> None:
    _transform(editor, "Invert mask", np.logical_not)


def load(editor: Editor, path: Path) -> None:
    _transform(editor, "Import mask", lambda mask: read_mask(path, mask.shape))


def _transform(
    editor: Editor, name: str, function: Callable[[np.ndarray], np.ndarray], target: MaskName | None = None
) -> None:
    session, target = editor.session, target or editor.target
    before = session.snapshot().masks[target]

    def work(_: object) -> masks.Stamp:
        flipped = function(before) != before
        window = masks.window_of(flipped)
        return masks.Stamp(window, flipped[window])

    def done(stamp: masks.Stamp) -> None:
        if session.document.masks[target] is before:
            session.paint_apart(name, target, stamp, None)
        else:  # it was painted meanwhile, or another change came first
            _transform(editor, name, function, target)

    editor.lanes.masks.submit(Job(name, work, done))
