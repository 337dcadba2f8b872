"""How likely it is that two cues belong to one contour, and whether that contour is smooth or has a corner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.drawings.cues import Cue, Kind
from scf_editor.drawings.rows import nearest_others
from scf_editor.drawings.scans import Figure
from scf_editor.drawings.shapes import GROUND
from scf_editor.fields.gaps import walk_for
from scf_editor.fields.pairing import PairModel
from scf_editor.geometry import angle_of, direction, turn
from scf_editor.kernels import kernel
from scf_editor.settings.completion import WalkSettings

SMOOTH, CORNER = 0, 1
_STATIONS = 17
_HOPELESS = -16.0  # no path can be traced at a lower log affinity
_SHARP = 40.0  # the least turn, in degrees, that may be a corner

GAP_WEIGHTS = np.array([
    [1.49, -0.49, -1.05, -0.05, 0.99, 0.27, -0.67, 0.08, -0.04, -0.06, 0.39, 0.78, -0.68, -0.66, -3.62, -0.05, -2.11, 0.31, -0.35],
    [0.5, -0.59, 0.98, 0.52, 0.5, -0.59, 0.98, 0.83, -1.18, -4.69, 0.65, -0.46, -0.61, 0.29, -1.47, 0.55, -0.51, -1.57, -1.08],
])  # fmt: skip
"""Log odds per unit of each of `gap_features`, that a link is right, and that it has a corner. From benchmarks/fit_gaps.py."""


class Links(NamedTuple):
    """K pairs of cues.

    Attributes
    ----------
    first, second : their positions among the cues.
    paths : K x 2 x M x 2, a rough smooth path and one with a corner, which is its middle point.
    fit, curved_fit : the log affinity over that of a straight pair, under the walk that suits the pair's own length;
        and the same once the bend of the two contours is allowed for.
    span, turning : the distance between the two, and the degrees turned on the way.
    legs : K x 2 distances to the corner; NaN if there can be none.
    """

    first: np.ndarray
    second: np.ndarray
    paths: np.ndarray
    fit: np.ndarray
    curved_fit: np.ndarray
    span: np.ndarray
    turning: np.ndarray
    legs: np.ndarray


def column(cues: Sequence[Cue], name: str, links: Links) -> np.ndarray:
    """K x 2: an attribute of the cues at the two ends of each link."""
    return np.array([getattr(cue, name) for cue in cues])[np.column_stack([links.first, links.second])]


def candidate_pairs(model: PairModel, table: np.ndarray, roles: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """2 x K indices: the model's likeliest pairs, and near neighbours among the keypoints that may meet in `corners`."""
    pairs, among = np.column_stack(model.candidates(roles)), np.flatnonzero(corners)
    if len(among) > 1:
        near = among[nearest_others(table[among, :2], 2)[1]]
        pairs = np.unique(np.sort([*pairs, *np.column_stack([np.repeat(among, near.shape[1]), near.ravel()])]), axis=0)
    return np.ascontiguousarray(pairs[pairs[:, 0] != pairs[:, 1]].T)


def measure_links(cues: Sequence[Cue], first: np.ndarray, second: np.ndarray) -> Links:
    table = np.array([(*cue[:3], cue.bend, cue.width) for cue in cues])[np.column_stack([first, second])]
    ends, ways = table[..., :2], direction(table[..., 2])
    span = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
    off = turn(angle_of(ends[:, ::-1] - ends), table[..., 2])
    expected = np.degrees(np.arcsin(np.clip(table[..., 3] * span[:, None] / 2, -1, 1)))
    turning = np.abs(off[:, 0] - off[:, 1])
    with np.errstate(divide="ignore", invalid="ignore"):
        legs = span[:, None] * np.sin(np.radians(off[:, ::-1])) / np.sin(np.radians(off[:, ::-1] - off))
    # A line may overshoot the corner by its width.
    legs[~(legs > -table[..., 4]).all(axis=1) | (turning < _SHARP) | (turning > 160)] = np.nan
    legs = np.maximum(legs, 0)
    t = np.linspace(0, 1, _STATIONS)[:, None]
    # Handles of this length make a cubic follow a circle.
    handles = ends + ways * (span / (3 * np.cos(np.radians(np.minimum(turning, 240)) / 4) ** 2))[:, None, None]
    controls = np.stack([ends[:, 0], handles[:, 0], handles[:, 1], ends[:, 1]], axis=1)
    smooth = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
    bent = np.stack([ends[:, 0], ends[:, 0] + ways[:, 0] * np.nan_to_num(legs[:, :1]), ends[:, 1]], axis=1)
    cornered = np.maximum(1 - np.abs(2 * t - np.arange(3)), 0) @ bent
    paths = np.stack([smooth, cornered], axis=1)
    return Links(first, second, paths, _own_affinity(off), _own_affinity(off + expected), span, turning, legs)


def log_odds(figure: Figure, cues: Sequence[Cue], links: Links) -> np.ndarray:
    """K x 2: the log odds that each link is a smooth contour, and one with a corner. All cues are of one kind."""
    kind = cues[0].kind
    if kind == Kind.ACROSS:
        odds = np.where(np.ptp(column(cues, "group", links), axis=1) == 0, 3.0, -np.inf)[:, None] + (0, -np.inf)
    elif kind == Kind.END:
        joined, cornered = GAP_WEIGHTS @ gap_features(figure, cues, links).T
        cornered = ((cornered > 0) | (links.fit < _HOPELESS)) & ~np.isnan(links.legs[:, 0])
        odds = np.where(np.column_stack([~cornered & (links.fit >= _HOPELESS), cornered]), joined[:, None], -np.inf)
    else:
        odds = _occlusion_odds(figure, cues, links)
    odds[np.isnan(links.legs[:, 0]), CORNER] = -np.inf
    return odds


def gap_features(figure: Figure, cues: Sequence[Cue], links: Links) -> np.ndarray:
    """K x F measures of the links between line ends, free of the drawing's scale."""
    support, bends = column(cues, "support", links), np.abs(column(cues, "bend", links))
    span, may_corner = links.span + 1, ~np.isnan(links.legs[:, 0])
    legs = np.nan_to_num(links.legs) + 0.05 * span[:, None]
    stretch = np.log(np.maximum(span, legs.sum(axis=1) / 1.5) / support.sum(axis=1))
    misfit, curved_misfit = np.sqrt(np.clip([-links.fit, -links.curved_fit], 0, 16))
    # A rough cost, by which a link is set against the others at its two ends.
    cost = np.log(span) + 0.7 * np.minimum(np.minimum(misfit, curved_misfit), np.where(may_corner, 2.2, np.inf))
    lead = np.clip(_best_rivals(links.first, links.second, cost, len(cues)) - cost[:, None], -2, 2)
    favourites = (lead > 0).all(axis=1)
    usual = np.median(span[favourites]) if favourites.any() else span
    crossed = _crossings(figure, cues, links)
    return np.column_stack([
        np.ones_like(cost),
        misfit,
        np.minimum(misfit, 1),
        curved_misfit,
        may_corner,
        may_corner * misfit,
        links.turning / 90,
        np.abs(np.log(legs[:, 0] / legs[:, 1])),
        np.minimum((bends * links.span[:, None]).sum(axis=1), 2),
        np.minimum(column(cues, "error", links).sum(axis=1), 20) / 10,
        lead.min(axis=1),
        lead.max(axis=1),
        np.maximum(np.log(span / usual), 0),
        stretch,
        np.maximum(stretch, 0),
        np.maximum(np.log(span / support.min(axis=1)), 0),
        np.minimum(np.where(may_corner, crossed.min(axis=1), crossed[:, SMOOTH]), 2),
        np.ptp(column(cues, "group", links), axis=1) == 0,
        np.full_like(cost, np.sum(favourites & (links.fit > -1)) / (len(cues) / 2 + 1)),  # is the drawing broken up?
    ])  # fmt: skip


def _occlusion_odds(figure: Figure, cues: Sequence[Cue], links: Links) -> np.ndarray:
    """Kellman and Shipley's relatability, graded: a good continuation, with enough of it in sight."""
    kind, support = cues[0].kind, column(cues, "support", links).sum(axis=1)
    sparse = np.maximum(np.log(links.span / support), 0)
    fit = np.maximum(links.fit, links.curved_fit - 0.7)
    straight = (column(cues, "bend", links) == 0).all(axis=1)
    in_reach = (links.legs < 1.5 * column(cues, "fitted", links)).all(axis=1) & (links.turning > 55)
    corner = np.where(straight & in_reach, 0.0, -np.inf)
    if kind == Kind.STEM:
        odds = np.column_stack([2 + 1.5 * fit - 3 * sparse, corner + 0.3 - np.abs(links.turning - 90) / 20])
        return np.where(_crossings(figure, cues, links) > 0, -np.inf, odds)
    tones, sides = column(cues, "group", links), column(cues, "side", links)
    x, y = np.moveaxis(np.clip(np.rint(links.paths[:, :, 2:-2]).astype(int), 0, np.array(figure.shapes.shape[::-1]) - 1), 3, 0)
    under = figure.shapes[y, x]
    on_own = under == tones[:, :1, None]
    if kind == Kind.INDUCER:
        odds = np.column_stack([4.5 + fit - 1.2 * sparse, np.full_like(fit, -np.inf)])
        possible = on_own.mean(axis=2) < 0.2
    else:
        odds = np.column_stack([4 + 0.6 * fit - 1.5 * sparse, corner + 3.2])
        possible = ((on_own | (under == GROUND)).mean(axis=2) < 0.2) & (tones[:, :1] == tones[:, 1:])
    return np.where(possible & (sides[:, :1] != sides[:, 1:]), odds, -np.inf)


def _own_affinity(off: np.ndarray) -> np.ndarray:
    """The log affinities of pairs one gap apart, from the K x 2 angles by which they miss each other."""
    table = np.zeros((len(off), 2, 3))
    table[:, 1, 0], table[..., 2] = 1, off + (0, 180)
    first = 2 * np.arange(len(off))
    return PairModel(table.reshape(-1, 3), 1.0, *walk_for(1.0, WalkSettings())).log_affinity(first, first + 1)


def _crossings(figure: Figure, cues: Sequence[Cue], links: Links) -> np.ndarray:
    """K x 2: how often each path runs into ink on its way."""
    margins = np.repeat(column(cues, "width", links).max(axis=1) + 2.0, 2)
    return _entries(figure.marks, links.paths.reshape(-1, _STATIONS, 2), margins).reshape(-1, 2)


@kernel
def _entries(marks: np.ndarray, paths: np.ndarray, margins: np.ndarray) -> np.ndarray:
    counts, (height, width) = np.zeros(len(paths), np.int64), marks.shape
    for index in range(len(paths)):
        path, inked = paths[index], True
        for i in range(len(path) - 1):
            dx, dy = path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1]
            steps = int(min(1.5 * np.hypot(dx, dy), height + width)) + 1
            for step in range(steps):
                x, y = path[i, 0] + dx * step / steps, path[i, 1] + dy * step / steps
                here = 0 <= x < width - 1 and 0 <= y < height - 1 and marks[int(y + 0.5), int(x + 0.5)]
                if here and not inked:
                    nearest_end = min(np.hypot(x - path[0, 0], y - path[0, 1]), np.hypot(x - path[-1, 0], y - path[-1, 1]))
                    counts[index] += nearest_end > margins[index]
                inked = here
    return counts


@kernel
def _best_rivals(first: np.ndarray, second: np.ndarray, cost: np.ndarray, count: int) -> np.ndarray:
    """K x 2: the least cost among the other links at each end of each link."""
    best, rivals = np.full((count, 2), np.inf), np.empty((len(cost), 2))
    for link in range(len(cost)):
        for end in (first[link], second[link]):
            best[end, 1] = min(best[end, 1], max(best[end, 0], cost[link]))
            best[end, 0] = min(best[end, 0], cost[link])
    for link in range(len(cost)):
        for side, end in enumerate((first[link], second[link])):
            rivals[link, side] = best[end, 1] if cost[link] == best[end, 0] else best[end, 0]
    return rivals
