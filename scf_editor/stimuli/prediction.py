"""What the model sees in a stimulus, from its exact geometry."""

from contextlib import suppress
from functools import cached_property
from itertools import compress

import numpy as np

from scf_editor.fields.field import CompletionField, completion_field
from scf_editor.fields.gaps import typical_gap
from scf_editor.fields.green import Green, green_function
from scf_editor.fields.links import WEAKEST_AFFINITY, Links, best_chain, mutual_affinities, near_links
from scf_editor.fields.pairing import PairModel, join_keypoints
from scf_editor.fields.saliency import keypoint_saliency
from scf_editor.fields.tracing import TraceError
from scf_editor.geometry import Curve, Role
from scf_editor.progress import Progress, no_progress
from scf_editor.stimuli.layout import Layout
from scf_editor.stimuli.paths import LONGEST_LINK

_WORST_BEND = 0.02
"""A pair whose affinity is under this share of a straight pair's, as far apart, gets no curve."""


class Prediction:
    """The model's view of one stimulus. Each value is computed when first read.

    Attributes
    ----------
    keypoints : K x 3 of (x, y, angle).
    pairs : P x 2 keypoints along the designed contour; in a control, those that stand for them; in an array, its rows.
    sigma, tau : the walk, in pixels.
    """

    def __init__(
        self, layout: Layout, shape: tuple[int, int], sigma: float, tau: float, progress: Progress = no_progress
    ) -> None:
        self._layout, self._shape, self._progress = layout, shape, progress
        self.keypoints, self.pairs, self.sigma, self.tau = layout.keypoints, layout.pairs, sigma, tau

    def __repr__(self) -> str:
        return f"Prediction(strength={self.strength:.4g}, sigma={self.sigma:.4g}, tau={self.tau:.4g})"

    @cached_property
    def affinities(self) -> np.ndarray:
        """The affinity of each of `pairs`, as in `field.affinities`."""
        return mutual_affinities(self._green, self.keypoints, *self.pairs.T)

    @cached_property
    def strength(self) -> float:
        """The geometric mean of `affinities`. Compare it only under one sigma and tau."""
        return self._strength_of(self.pairs)

    @cached_property
    def rival_strength(self) -> float | None:
        """The strength along an array's columns; None for other kinds."""
        return self._strength_of(self._layout.rival_pairs) if len(self._layout.rival_pairs) else None

    @cached_property
    def found_pairs(self) -> np.ndarray | None:
        """In a Gabor display, the best chain as long as the contour, up to 24, searched for blind."""
        return best_chain(self._links, self._layout.through, self._layout.chain) if self._layout.chain else None

    @cached_property
    def found_strength(self) -> float | None:
        """The strength of `found_pairs`. Of a target and its twin, the model picks the one where this is greater."""
        return None if self.found_pairs is None else self._strength_of(self.found_pairs)

    @cached_property
    def found_share(self) -> float | None:
        """The share of the found chain's elements that are the designed contour's."""
        if self.found_pairs is None:
            return None
        found, meant = (np.unique(self._layout.owners[pairs]) for pairs in (self.found_pairs, self.pairs))
        return float(np.isin(found, meant).sum() / max(len(found), 1))

    @cached_property
    def saliency(self) -> np.ndarray:
        """For each element, the share of closed walks that pass through it."""
        shares = keypoint_saliency(self._links, self._layout.through, self._progress)
        return np.bincount(self._layout.owners, shares, len(self._layout.elements["x"])).astype(float)

    @cached_property
    def curves(self) -> list[Curve]:
        """The completed contours: of the pairs that the model chooses, which need not be those designed."""
        if len(self.keypoints) < 2:
            return []
        roles = np.full(len(self.keypoints), int(Role.AUTO))
        if self.found_pairs is not None:
            pairs = self._closed(self.found_pairs)
        elif self.rival_strength is not None:
            # In a tie, such as a square lattice, both organisations are shown.
            top, both = max(self.strength, self.rival_strength), (self.pairs, self._layout.rival_pairs)
            pairs = np.vstack([group for group in both if self._strength_of(group) > 0.999 * top])
        else:
            gap = typical_gap(self.keypoints, roles, self._shape)
            curves = join_keypoints(PairModel(self.keypoints, gap, self.sigma, self.tau), roles).curves
            pairs = np.array([curve.keypoints for curve in curves], np.intp).reshape(-1, 2)
            return list(compress(curves, self._smooth(pairs)))
        return self._traced(pairs)

    @cached_property
    def field(self) -> CompletionField:
        """The completion field of all the keypoints."""
        return completion_field(self.keypoints, self._shape, sigma=self.sigma, tau=self.tau, progress=self._progress)

    @cached_property
    def _green(self) -> Green:
        return green_function(self.sigma, self.tau, 36, float(np.hypot(*self._shape)))

    @cached_property
    def _links(self) -> Links:
        return near_links(self._green, self.keypoints)

    def _strength_of(self, pairs: np.ndarray) -> float:
        affinities = np.maximum(mutual_affinities(self._green, self.keypoints, *pairs.T), WEAKEST_AFFINITY)
        weakest = affinities.max(initial=0) <= WEAKEST_AFFINITY
        return WEAKEST_AFFINITY if weakest else float(np.exp(np.log(affinities).mean()))

    def _lengths(self, pairs: np.ndarray) -> np.ndarray:
        return np.hypot(*(self.keypoints[pairs[:, 0], :2] - self.keypoints[pairs[:, 1], :2]).T)

    def _closed(self, chain: np.ndarray) -> np.ndarray:
        """A chain with the link from its end to its start, if they are neighbours."""
        if len(chain) < 2:
            return chain
        loop = np.vstack([chain, self._layout.through[[chain[-1, 1], chain[0, 0]]]])
        lengths = self._lengths(loop)
        return loop if lengths[-1] < LONGEST_LINK * np.median(lengths) else chain

    def _smooth(self, pairs: np.ndarray) -> np.ndarray:
        """Which pairs bend little enough to be seen. A matching alone would loop round a control's discs."""
        straight = np.column_stack([np.append(0, self._lengths(pairs)), np.zeros((len(pairs) + 1, 2))])
        straight[1:, 2] = 180
        ideal = mutual_affinities(self._green, straight, np.zeros(len(pairs), np.intp), np.arange(1, len(straight)))
        return mutual_affinities(self._green, self.keypoints, *pairs.T) > _WORST_BEND * ideal

    def _traced(self, pairs: np.ndarray) -> list[Curve]:
        """Pairs that bend too much, or that no path joins, have no curve."""
        if not len(pairs):
            return []
        # A power of two, so that the displays of a set share a table.
        gap = 2.0 ** round(np.log2(max(float(np.median(self._lengths(pairs))), 1)))
        model, curves = PairModel(self.keypoints, gap, self.sigma, self.tau), []
        for index, (a, b) in enumerate(pairs[self._smooth(pairs)].tolist()):
            self._progress(index / len(pairs))
            with suppress(TraceError):
                curves.append(model.trace(a, b))
        return curves
