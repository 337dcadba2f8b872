"""What can be done with groups by hand, and what they can be turned into."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from scf_editor.files.weights import read_weights
from scf_editor.geometry import MAX_KEYPOINTS, Keypoint
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.gui.session import Selection
from scf_editor.gui.tasks.groups import Groups
from scf_editor.lines import FREE
from scf_editor.progress import Progress, portion
from scf_editor.settings.grouping import GroupSettings, Weights

_COARSENESSES = sorted(np.linspace(0.2, 0.9, 15).round(2).tolist(), key=lambda value: abs(value - 0.5))


def picked_groups(editor: Editor) -> int:
    groups = editor.groups.shown
    return len(set(groups.labels[list(editor.groups.picked)].tolist())) if groups and editor.groups.active else 0


def holds_picked(editor: Editor) -> bool:
    lines = editor.groups.lines
    return bool(picked_groups(editor) and lines and (lines.taught[list(editor.groups.picked)] != FREE).any())


def hold(editor: Editor, merged: bool) -> None:
    """Make the picked groups the user's own: as one, or each as it is."""
    groups, lines, picked = editor.groups.shown, editor.groups.lines, editor.groups.picked
    if groups and lines:
        parts = [groups.members(picked)] if merged else [groups.members((segment,)) for segment in picked]
        editor.session.set_lines("Merge groups" if merged else "Hold group", lines.teaching(*parts))


def release(editor: Editor) -> None:
    if (groups := editor.groups.shown) and (lines := editor.groups.lines):
        editor.session.set_lines("Release group", lines.releasing(groups.members(editor.groups.picked)))


def delete(editor: Editor) -> None:
    if (groups := editor.groups.shown) and (lines := editor.groups.lines):
        editor.session.set_lines("Delete group", lines.without(groups.members(editor.groups.picked)))


def split(editor: Editor) -> None:
    """Part each picked group where the model binds it least."""
    picked = editor.groups.picked

    def work(groups: Groups, progress: Progress) -> list[np.ndarray]:
        labels = set(groups.labels[list(picked)].tolist())
        return [part for label in labels for part in _parts(groups, np.flatnonzero(groups.labels == label), progress)]

    def done(parts: list[np.ndarray]) -> None:
        if lines := editor.groups.lines:
            editor.session.set_lines("Split group", lines.teaching(*parts))

    _with_groups(editor, "Splitting", work, done)


def _parts(groups: Groups, members: np.ndarray, progress: Progress) -> list[np.ndarray]:
    whole, parted, best = 1.0, 0.0, np.arange(len(members))
    for step in range(9):
        progress(step / 9)
        middle = (whole + parted) / 2
        labels = groups.grouper.labels(groups.settings.replace(coarseness=middle))[members]
        whole, parted, best = (middle, parted, best) if np.ptp(labels) == 0 else (whole, middle, labels)
    return [members[best == label] for label in np.unique(best)]


def learn(editor: Editor) -> None:
    """Fit the sliders to the groups made by hand or, without any, to the file's labels."""

    def work(groups: Groups, progress: Progress) -> GroupSettings:
        from scf_editor.grouping.grouper import Grouper
        from scf_editor.grouping.learning import weights_from
        from scf_editor.grouping.lessons import lesson_of
        from scf_editor.grouping.scores import agreement

        image, lines = groups.document.image, groups.lines
        lesson = lesson_of(lines, image, groups.settings, portion(progress, 0, 0.4))
        settings = groups.settings.replace(weights=weights_from([lesson] if lesson else [], groups.settings.weights)[0])
        grouper = Grouper(lines.segments, image, settings, portion(progress, 0.4, 0.8))

        def fit(coarseness: float) -> float:
            progress(0.8)
            return agreement(lines.known, grouper.labels(settings.replace(coarseness=coarseness))).f

        return groups.document.settings.grouping.replace(
            weights=settings.weights, coarseness=max(_COARSENESSES, key=fit)
        )

    _with_groups(editor, "Learning", work, lambda learned: editor.session.adjust("Learn from groups", grouping=learned))


def to_keypoints(editor: Editor) -> None:
    session, picked = editor.session, editor.groups.picked

    def work(groups: Groups, _: Progress) -> np.ndarray:
        from scf_editor.grouping.uses import loose_ends

        return loose_ends(groups.lines.segments[groups.members(picked)])

    def done(table: np.ndarray) -> None:
        table = table[(editor.viewport.clamp(table[:, :2]) == table[:, :2]).all(axis=1)]
        keypoints = [Keypoint(*row) for row in table.round(2).tolist()]
        if not keypoints or len(keypoints) + len(session.keypoints) > MAX_KEYPOINTS:
            editor.told.emit("That would be too many keypoints." if keypoints else "This group has no loose ends.")
            return
        session.edit("Group to keypoints", session.document.edits.adding(*keypoints))
        if session.document.settings.as_drawing:  # or the other groups' ends would compete with these
            session.adjust("Group to keypoints", as_drawing=False)
        session.show(task="field")
        session.select(Selection(tuple(keypoints)))

    _with_groups(editor, "Finding loose ends", work, done)


def to_mask(editor: Editor) -> None:
    session, picked = editor.session, editor.groups.picked

    def work(groups: Groups, _: Progress) -> list[Any]:
        from scf_editor.grouping.uses import covered_area

        labels = set(groups.labels[list(picked)].tolist())
        return [covered_area(groups.lines.segments[groups.labels == label], groups.document.shape) for label in labels]

    def done(stamps: list[Any]) -> None:
        for stamp in stamps:
            session.paint("Group to mask", "hole", stamp, True)
        session.commit()
        session.show(task="retouch")

    _with_groups(editor, "Making the mask", work, done)


def weights_in_force(groups: Groups) -> Weights:
    """With every slider's value written out, so that a file of them sets the sliders as they are."""
    from scf_editor.grouping.weights import importance_in

    weights = groups.settings.weights
    return weights.replace(importance=importance_in(weights, groups.grouper.material))


def load_weights(editor: Editor, path: Path) -> None:
    def done(weights: Weights) -> None:
        with editor.session.step():
            editor.session.choose("Load weights", "grouping.weights", weights)

    rules = editor.session.document.settings.grouping.weights.rules
    editor.lanes.masks.submit(Job("Opening", lambda _: read_weights(path, rules), done))


def _with_groups(
    editor: Editor, label: str, work: Callable[[Groups, Progress], Any], done: Callable[[Any], None]
) -> None:
    """A job on the groups as they are. Its edit is a step of its own, and is dropped if the segments have changed."""
    solve, lines = editor.groups.solver(), editor.groups.lines

    def finish(result: Any) -> None:
        now = editor.groups.lines
        if lines is not None and now is not None and now.segments is lines.segments:
            with editor.session.step():
                done(result)

    editor.lanes.masks.submit(Job(label, lambda progress: work(solve(progress), progress), finish, needs="group"))
