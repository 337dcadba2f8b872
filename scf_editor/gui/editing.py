"""Edits to the selected keypoints and curves, shared by the tools, the menus and the tables."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from scf_editor.edits import Edits
from scf_editor.geometry import Keypoint, Role
from scf_editor.gui.editor import Editor
from scf_editor.gui.session import Selection, Session
from scf_editor.guides import Guide


def change_keypoints(
    session: Session, name: str, changes: Mapping[Keypoint, Keypoint], start: Edits | None = None
) -> None:
    """Replace keypoints, which become the user's own, and select them. A drag gives the edits at its `start`."""
    own = {old: new._replace(detected=False) for old, new in changes.items()}
    session.edit(name, (start or session.document.edits).changing(own))
    session.select(Selection(tuple(dict.fromkeys(own.values()))))


def move_keypoints(
    editor: Editor, keypoints: tuple[Keypoint, ...], shift: np.ndarray, start: Edits | None = None
) -> None:
    """Move keypoints together, as far as all stay on the image."""
    places = np.array([keypoint[:2] for keypoint in keypoints])
    shift = np.clip(shift, -places.min(axis=0), np.array(editor.viewport.shape[::-1]) - 1 - places.max(axis=0))
    moved = editor.viewport.clamp(places + shift).round(2).tolist()
    changes = {old: old._replace(x=x, y=y) for old, (x, y) in zip(keypoints, moved, strict=True)}
    change_keypoints(editor.session, "Move keypoint" + "s" * (len(keypoints) > 1), changes, start)


def select_all(editor: Editor) -> None:
    editor.session.show(task="field")
    editor.session.select(Selection(tuple(editor.session.keypoints)))


def nudge(editor: Editor, dx: float, dy: float) -> None:
    move_keypoints(editor, editor.session.selection.keypoints, np.array([dx, dy]))
    editor.session.commit(merge=True)


def turn_by(editor: Editor, degrees: float) -> None:
    changes = {k: k._replace(angle=round((k.angle + degrees) % 360, 6)) for k in editor.session.selection.keypoints}
    change_keypoints(editor.session, "Turn keypoint", changes)
    editor.session.commit(merge=True)


def set_role(editor: Editor, role: Role) -> None:
    changes = {keypoint: keypoint._replace(role=role) for keypoint in editor.session.selection.keypoints}
    change_keypoints(editor.session, "Set role", changes)


def link(editor: Editor, joined: bool | None) -> None:
    """Force or forbid the links between the selected keypoints or, given None, leave them to the pairing."""
    session = editor.session
    edits, selected = session.document.edits, session.selection.keypoints
    if joined is None:
        pairs = [(a, b) for a, b, _ in edits.links if a in selected or b in selected]
    else:
        pairs = list(combinations(selected, 2))
    for a, b in pairs:
        edits = edits.linking(a, b, joined)
    session.edit({True: "Link keypoints", False: "Forbid link", None: "Pair automatically"}[joined], edits)


def next_partner(editor: Editor) -> None:
    """Link the first selected keypoint to the partner that ranks after its present one."""
    session, solution = editor.session, editor.live.current
    keypoint = session.selection.keypoints[0]
    if not solution or keypoint not in solution.keypoints:
        return
    partners = solution.partners(keypoint)
    pairs: list[tuple[Keypoint, ...]] = [row[:2] for row in session.document.edits.links if row.joined]
    pairs += [solution.ends(curve) for curve in solution.completion.curves]
    present = next((other for pair in pairs if keypoint in pair for other in pair if other != keypoint), None)
    rank = (partners.index(present) + 1) % len(partners) if present in partners else 0
    if not partners or partners[rank] == present:
        editor.told.emit("This keypoint faces no other partner.")
        return
    session.edit("Next partner", session.document.edits.linking(keypoint, partners[rank], True))
    editor.told.emit(f"Partner {rank + 1} of {len(partners)}")


def reshape(
    session: Session, name: str, old: Guide | None, new: Guide, control: int | None, start: Edits | None = None
) -> None:
    """Add or replace a guide, and select it. The old one may be a traced curve that is not a guide yet."""
    edits = start or session.document.edits
    session.edit(name, edits.guiding(old if old in edits.guides else None, new))
    session.select(Selection((), new, control))


def toggle_corner(editor: Editor) -> None:
    _, guide, control = editor.session.selection
    if guide and control is not None:
        name = "Make smooth" if guide.controls[control][2] else "Make corner"
        reshape(editor.session, name, guide, guide.toggled(control), control)


def delete(editor: Editor) -> None:
    """The selected control point, or else the selected curve, or else the selected keypoints."""
    session = editor.session
    edits, (keypoints, guide, control) = session.document.edits, session.selection
    if guide and control is not None and len(guide.controls) > 2:
        reshape(session, "Delete point", guide, guide.without(control), None)
        return
    if guide:
        edits = edits.guiding(guide, None)
        # Its keypoints would only join again: detected ones go with it, and the user's own are kept apart.
        if found := [keypoint for keypoint in guide.keypoints if keypoint.detected]:
            edits = edits.changing(dict.fromkeys(found))
        elif len(guide.keypoints) == 2:
            edits = edits.linking(guide.keypoints[0], guide.keypoints[1], False)
        else:
            edits = edits.changing(dict.fromkeys(guide.keypoints))
        session.edit("Delete outline", edits)
    else:
        session.edit("Delete keypoint" + "s" * (len(keypoints) > 1), edits.changing(dict.fromkeys(keypoints)))
    session.select(Selection())
