"""How likely it is that two cues belong to one contour, and whether that contour is smooth or has a corner."""

from collections.abc import Sequence

import numpy as np

from scf_editor.drawings.cues import Cue, Kind
from scf_editor.drawings.links import CORNER, SMOOTH, Links, column
from scf_editor.drawings.scans import Figure
from scf_editor.drawings.shapes import GROUND
from scf_editor.kernels import kernel
from scf_editor.shipped import shipped_arrays

_PAGE = 0.53  # how far from the centre, in page sizes, a path may stray
_HOPELESS = -16.0  # no path can be traced at a lower log affinity


def log_odds(figure: Figure, cues: Sequence[Cue], links: Links) -> np.ndarray:
    """K x 2: the log odds that each link is a smooth contour, and one with a corner. All cues are of one kind."""
    kind = cues[0].kind
    if kind == Kind.ACROSS:
        odds = np.where(np.ptp(column(cues, "group", links), axis=1) == 0, 3.0, -np.inf)[:, None] + (0, -np.inf)
    elif kind == Kind.END:
        chances = _gap_chances(gap_features(figure, cues, links))
        cornered = ((chances[:, 2] > chances[:, 1]) | (links.fit < _HOPELESS)) & ~np.isnan(links.legs[:, 0])
        joined = np.log(chances[:, 1:].sum(axis=1, keepdims=True) / chances[:, :1])
        odds = np.where(np.column_stack([~cornered & (links.fit >= _HOPELESS), cornered]), joined, -np.inf)
    else:
        odds = _occlusion_odds(figure, cues, links)
    odds[np.isnan(links.legs[:, 0]), CORNER] = -np.inf
    size = np.array(figure.marks.shape[::-1])
    odds[(np.abs(links.paths - size / 2) > _PAGE * size).any(axis=(2, 3))] = -np.inf
    return odds


def gap_features(figure: Figure, cues: Sequence[Cue], links: Links) -> np.ndarray:
    """K x F measures of the links between line ends, for the networks that judge them."""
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
        misfit,
        curved_misfit,
        may_corner,
        links.turning / 90,
        np.abs(np.log(legs[:, 0] / legs[:, 1])),
        np.minimum((bends * links.span[:, None]).sum(axis=1), 2),
        np.minimum(column(cues, "error", links).sum(axis=1), 20) / 10,
        lead.min(axis=1),
        lead.max(axis=1),
        np.log(span / usual),
        stretch,
        np.log(span / support.min(axis=1)),
        np.minimum(span / column(cues, "fitted", links).min(axis=1), 8) / 4,
        np.minimum(np.log(span / column(cues, "width", links).mean(axis=1)), 3),
        column(cues, "in_row", links).mean(axis=1),
        np.minimum(np.where(may_corner, crossed.min(axis=1), crossed[:, SMOOTH]), 2),
        np.ptp(column(cues, "group", links), axis=1) == 0,
        np.full_like(cost, np.sum(favourites & (links.fit > -1)) / (len(cues) / 2 + 1)),  # is the drawing broken up?
    ])  # fmt: skip


def _gap_chances(features: np.ndarray) -> np.ndarray:
    """K x 3: the chances of no link, a smooth one and a corner, by small networks from benchmarks/fit_gaps.py."""
    net = shipped_arrays("gaps")
    scores = np.maximum(features @ net["inner"] + net["inner_bias"], 0) @ net["outer"] + net["outer_bias"]
    chances = np.exp(scores - scores.max(axis=2, keepdims=True)) + 1e-12
    return (chances / chances.sum(axis=2, keepdims=True)).mean(axis=0)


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
    x, y = np.moveaxis(
        np.clip(np.rint(links.paths[:, :, 2:-2]).astype(int), 0, np.array(figure.shapes.shape[::-1]) - 1), 3, 0
    )
    under = figure.shapes[y, x]
    on_own = under == tones[:, :1, None]
    if kind == Kind.INDUCER:
        odds = np.column_stack([4.5 + fit - 1.2 * sparse, np.full_like(fit, -np.inf)])
        possible = on_own.mean(axis=2) < 0.2
    else:
        odds = np.column_stack([4 + 0.6 * fit - 1.5 * sparse, corner + 3.2])
        possible = ((on_own | (under == GROUND)).mean(axis=2) < 0.2) & (tones[:, :1] == tones[:, 1:])
    return np.where(possible & (sides[:, :1] != sides[:, 1:]), odds, -np.inf)


def _crossings(figure: Figure, cues: Sequence[Cue], links: Links) -> np.ndarray:
    """K x 2: how often each path runs into ink on its way."""
    margins = np.repeat(column(cues, "width", links).max(axis=1) + 2.0, 2)
    return _entries(figure.marks, links.paths.reshape(-1, *links.paths.shape[2:]), margins).reshape(-1, 2)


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
                    nearest_end = min(
                        np.hypot(x - path[0, 0], y - path[0, 1]), np.hypot(x - path[-1, 0], y - path[-1, 1])
                    )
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
