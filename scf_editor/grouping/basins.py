"""Likely partings of a picture into regions, made by merging its basins across their least inked borders."""

import cv2
import numpy as np

from scf_editor.grouping.merging import merge
from scf_editor.grouping.plans import Plan, figure_side, shares
from scf_editor.grouping.points import as_points
from scf_editor.kernels import kernel

_CELLS, _MARGIN = 50, 0.1
_OPEN = 0.05  # the distance from any ink at which a border no longer counts as drawn
_DRAWS, _DOUBT, _LEVELS = 5, 0.1, (0.08, 0.16, 0.3)
_BEYOND = 0.7  # how deep a region is taken to go on past the frame


def likely_figures(lines: np.ndarray, bridges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """N x N: how often two lines bound the same figure, and how often one that the frame does not cut."""
    centre, (width, height), angle = cv2.minAreaRect(as_points(lines).astype(np.float32))
    frame = cv2.boxPoints((centre, (width + 2 * _MARGIN, height + 2 * _MARGIN), angle)) @ np.array([1, 1j])
    plan = Plan.of(lines, bridges, frame, _CELLS)
    heights = np.minimum(plan.room * 2, 255).astype(np.uint8)
    basins, count = _basins(np.argsort(~heights.ravel(), kind="stable"), plan.room, plan.inside)
    borders = []
    for near, far in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        between = (basins[near] != basins[far]) & (plan.inside[near] & plan.inside[far]).view(bool)
        a, b = basins[near][between], basins[far][between]
        room = np.minimum(plan.room[near][between], plan.room[far][between])
        borders.append((np.minimum(a, b) * count + np.maximum(a, b), 1 - np.exp(-room / plan.cells / _OPEN)))
    keys, blank = (np.hstack(parts) for parts in zip(*borders, strict=True))
    keys, border_of, lengths = np.unique(keys, return_inverse=True, return_counts=True)
    blank = np.bincount(border_of, blank) / lengths
    rims = np.bincount(basins[plan.rim()], minlength=count) / plan.cells
    areas = np.bincount(basins.ravel(), minlength=count) / plan.cells**2 + _BEYOND * rims
    random, figures, whole = np.random.default_rng(0), [], []
    for _ in range(_DRAWS):
        merges = merge(count, keys // count, keys % count, random.normal(blank, _DOUBT), lengths)
        for level in _LEVELS:
            regions = merges.labels(count, int((merges.strength > level).sum()))
            beside = regions[basins[plan.sides]]
            figures.append(shares(beside, figure_side(np.bincount(regions, areas)[beside] + 1e-3)))
            whole.append(np.bincount(regions, rims)[: beside.max() + 1] < 0.3)
    every, is_whole = np.hstack(figures) / np.float32(np.sqrt(len(figures))), np.hstack(whole)
    uncut, cut = (every.compress(every.any(axis=0) & chosen, axis=1) for chosen in (is_whole, ~is_whole))
    together = uncut @ uncut.T
    return together + cut @ cut.T, together


@kernel
def _basins(highest_first: np.ndarray, room: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, int]:
    """Each cell joins its highest neighbour that has a basin, or starts one. Basin 0 is outside the frame."""
    basins, count, width = np.zeros(room.shape, np.intp), 1, room.shape[1]
    for cell in highest_first:
        y, x = cell // width, cell % width
        if inside[y, x]:
            highest = -1.0
            for v, u in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
                if basins[v, u] and room[v, u] > highest:
                    basins[y, x], highest = basins[v, u], room[v, u]
            if highest < 0:
                basins[y, x], count = count, count + 1
    return basins, count
