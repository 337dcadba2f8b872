"""Segments, measured once and then grouped under any weights."""

from typing import NamedTuple

import numpy as np

from scf_editor.geometry import segment_lengths
from scf_editor.grouping.full import FullModel
from scf_editor.grouping.layout import Layout, lay_out
from scf_editor.grouping.paper import PaperModel
from scf_editor.grouping.tints import tints_of
from scf_editor.grouping.weights import fit_for, importance_in
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.grouping import RULES, GroupSettings, Material, Rule


class Reasons(NamedTuple):
    """Why a segment is in its group. Values are above 0 where a rule binds more than it does an average pair.

    Attributes
    ----------
    own : each rule's pull towards the rest of its group; empty if it is alone.
    rival : the same towards the other group that pulls most; empty if there is none.
    rival_label : that group.
    """

    own: dict[Rule, float]
    rival: dict[Rule, float]
    rival_label: int | None


def described(
    segments: np.ndarray, image: np.ndarray | None, settings: GroupSettings
) -> tuple[Layout, np.ndarray | None]:
    """The layout of at least one segment, and with an image the colours of its lines."""
    layout = lay_out(
        segments, None if settings.material == "auto" else settings.material, settings.weights.rules == "full"
    )
    if image is None:
        return layout, None
    order = np.lexsort((*segments.T, -segment_lengths(segments), layout.line_of))
    longest = order[np.unique(layout.line_of[order], return_index=True)[1]]
    return layout, tints_of(segments[longest], image, layout.material)


class Grouper:
    """Checked segments, measured for the model, material and fits of some settings.

    Attributes
    ----------
    material : what the segments were taken for.
    """

    def __init__(
        self, segments: np.ndarray, image: np.ndarray | None, settings: GroupSettings, progress: Progress = no_progress
    ) -> None:
        self._settings, self._line_of = settings, np.zeros(len(segments), int)
        self._model: FullModel | PaperModel | None = None
        self.material: Material = "elements"
        self.has_colour = image is not None
        if len(segments):
            layout, tints = described(segments, image, settings)
            self.material, self._line_of = layout.material, layout.line_of
            if len(layout.lines) > 1 and settings.weights.rules == "paper":
                self._model = PaperModel(layout, progress)
            elif len(layout.lines) > 1:
                self._model = FullModel(layout, tints, fit_for(settings.weights, self.material), progress)

    def suits(self, settings: GroupSettings) -> bool:
        """Whether the settings differ from its own only in importance and coarseness."""
        ours, theirs = self._settings.weights, settings.weights
        return (ours.rules, ours.fits, self._settings.material) == (theirs.rules, theirs.fits, settings.material)

    def labels(self, settings: GroupSettings) -> np.ndarray:
        """A group for each segment, numbered from 0, the largest first. Without any rule, each stays alone."""
        importance = self._importance(settings)
        lines = np.arange(self._line_of.max(initial=0) + 1)
        if self._model and importance.any():
            lines = self._model.labels(importance, settings.coarseness)
        _, first, lines = np.unique(lines, return_index=True, return_inverse=True)
        labels = lines[self._line_of]
        return np.argsort(np.lexsort((first, -np.bincount(labels, minlength=len(first)))))[labels]

    def reasons(self, settings: GroupSettings, labels: np.ndarray, segment: int) -> Reasons:
        """The mean evidence between a segment and each group; among a display's elements, that of the best link."""
        importance, model = self._importance(settings), self._model
        if not model or not importance.any():
            return Reasons({}, {}, None)
        line, of_line = self._line_of[segment], np.empty(self._line_of.max() + 1, int)
        of_line[self._line_of] = labels
        pairs = np.flatnonzero((model.first == line) | (model.second == line))
        groups = of_line[model.first[pairs] + model.second[pairs] - line]
        evidence = model.evidence[:, pairs] * model.factors(importance)[:, None]

        def pull(group: int) -> dict[Rule, float]:
            links = evidence[:, groups == group]
            values = links[:, links.sum(axis=0).argmax()] if model.by_best_link else links.mean(axis=1)
            return dict(zip(RULES[settings.weights.rules], values.tolist(), strict=True))

        pulls = {group: pull(group) for group in np.unique(groups).tolist()}
        own = pulls.pop(labels[segment], {})
        rival = max(pulls, key=lambda group: sum(pulls[group].values()), default=None)
        return Reasons(own, {} if rival is None else pulls[rival], rival)

    def _importance(self, settings: GroupSettings) -> np.ndarray:
        importance = importance_in(settings.weights, self.material)
        return np.array([value * (self.has_colour or rule != "colour") for rule, value in importance.items()], float)
