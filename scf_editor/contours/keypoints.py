"""Finding where contours meet a hole's rim."""

import numpy as np

from scf_editor.contours.edges import BLURS, CHANNELS, EdgeMap, channel_dot, gradient_at, is_visible
from scf_editor.contours.fragments import fit_end, mean_contrast, trace_fragment
from scf_editor.geometry import direction
from scf_editor.kernels import kernel

_FINEST = np.intp(0)  # a plain int would have the callee compiled again for that value
_DIRECTIONS = 36
_RAY_STEPS = 8
_FAINTEST = 0.35
_DROWNED, _DROWNING_RANGE = 0.12, 13.0
"""Grain this much fainter than an edge, and this near it, would pass for that edge at the wider blurs."""
_SHORTEST_FRAGMENT = 4
_CROSSING_COST = 0.7
_SPACINGS = (1.6, 2.5, 9.0)  # the widest blur spreads a sharp edge far, and shows neither side of a thin line
_REACHES = (6.0, 8.0, 14.0)
_LONG_REACH, _CLEAN = 14.0, 0.15
"""A fragment that keeps this close to one long arc, in cells, takes its tangent from all of it."""


def rim_keypoints(edges: EdgeMap, rim: np.ndarray, depth: float) -> np.ndarray:
    """Rows of (x, y, angle), in cells, for the contours that reach the rim points; the sharpest and clearest first.

    A contour must run on at least `depth` cells under the mask, or it merely passes by.
    """
    found, count = np.empty((len(BLURS) * len(rim), 4)), 0
    for scale, blur in enumerate(BLURS):
        contrast, dx, dy = _best_rays(edges, scale, rim, depth).T
        peaks = (contrast >= _FAINTEST / np.sqrt(blur)) & (contrast >= np.roll(contrast, 1))
        peaks &= contrast >= np.roll(contrast, -1)
        starts = np.column_stack([rim, dx, dy])[peaks][np.argsort(-contrast[peaks], kind="stable")]
        count = _add_contours(edges, scale, starts, depth, found, count)
    return np.column_stack([found[:count, :2], np.degrees(found[:count, 2]) % 360])


@kernel
def _add_contours(edges: EdgeMap, scale: int, starts: np.ndarray, depth: float, found: np.ndarray, count: int) -> int:
    """Follow rows of (x, y, dx, dy), and add new contours to the `count` rows of (x, y, radians, contrast) `found`."""
    for i in range(len(starts)):
        x, y, dx, dy = starts[i, 0], starts[i, 1], starts[i, 2], starts[i, 3]
        # The first trace starts beside the edge and swerves onto it. The second starts on it.
        for _ in range(2):
            fragment = trace_fragment(edges, scale, x, y, dx, dy)
            fit, scatter = fit_end(fragment, x, y, dx, dy, _LONG_REACH)
            if scatter > _CLEAN:
                fit, scatter = fit_end(fragment, x, y, dx, dy, _REACHES[scale])
            x, y, angle = x - fit[0] * dy, y + fit[0] * dx, np.arctan2(dy + fit[1] * dx, fit[1] * dy - dx)
            dx, dy = -np.cos(angle), np.sin(angle)
        if len(fragment) < max(_SHORTEST_FRAGMENT, 2 * BLURS[scale]):
            continue
        if depth > 1 and is_visible(edges, x + 1.3 * depth * np.cos(angle), y - 1.3 * depth * np.sin(angle)):
            continue
        contrast = mean_contrast(fragment[:6])
        if not _repeats(edges, scale, found[:count], x, y, angle, contrast):
            found[count, 0], found[count, 1], found[count, 2], found[count, 3] = x, y, angle, contrast
            count += 1
    return count


@kernel
def _best_rays(edges: EdgeMap, scale: int, rim: np.ndarray, depth: float) -> np.ndarray:
    """For each rim point, the straight ray away from the hole that runs best along an edge: contrast, dx, dy."""
    rays, sample = np.zeros((len(rim), 3)), np.empty(2 * CHANNELS, np.float32)
    halves = np.empty((2, CHANNELS), np.float32)
    step = 0.8 + 0.35 * BLURS[scale]
    for k in range(_DIRECTIONS):
        dx, dy = np.cos(2 * np.pi * k / _DIRECTIONS), np.sin(2 * np.pi * k / _DIRECTIONS)
        for i in range(len(rim)):
            x, y = rim[i, 0], rim[i, 1]
            if is_visible(edges, x - depth * dx, y - depth * dy) or not is_visible(edges, x + 3.5 * dx, y + 3.5 * dy):
                continue
            halves[:], crossing = 0, 0.0
            for t in range(_RAY_STEPS):
                gradient_at(edges, scale, x + (t + 1.2) * step * dx, y + (t + 1.2) * step * dy, dx, dy, sample)
                along = 0.0
                for c in range(CHANNELS):
                    halves[2 * t // _RAY_STEPS, c] += sample[c]
                    along += sample[c + CHANNELS] ** 2
                crossing += np.sqrt(along)
            # Both halves must part the same colours, so a ray that merely crosses an edge scores little.
            agreement = channel_dot(halves[0], halves[1])
            contrast = (2 * np.sqrt(max(agreement, 0.0)) - _CROSSING_COST * crossing) / _RAY_STEPS
            if contrast > rays[i, 0]:
                rays[i, 0], rays[i, 1], rays[i, 2] = contrast, dx, dy
    return rays


@kernel
def _repeats(
    edges: EdgeMap, scale: int, found: np.ndarray, x: float, y: float, radians: float, contrast: float
) -> bool:
    """Whether an edge found before drowns a keypoint, or is the same one. A thin line's other side is not."""
    dx, dy = np.cos(radians), -np.sin(radians)
    ours, theirs = np.empty(2 * CHANNELS, np.float32), np.empty(2 * CHANNELS, np.float32)
    for i in range(len(found)):
        u, v, other = found[i, 0], found[i, 1], found[i, 2]
        if contrast < _DROWNED * found[i, 3] and np.hypot(u - x, v - y) < _DROWNING_RANGE:
            return True
        aside = abs((v - y) * dx - (u - x) * dy)
        if (
            aside < _SPACINGS[scale]
            and abs((u - x) * dx + (v - y) * dy) < 8 + _SPACINGS[scale] / 2
            and np.cos(other - radians) > 0.8
        ):
            gradient_at(edges, _FINEST, x - 3 * dx, y - 3 * dy, dx, dy, ours)
            gradient_at(edges, _FINEST, u - 3 * np.cos(other), v + 3 * np.sin(other), dx, dy, theirs)
            if aside < 1 or scale == len(BLURS) - 1 or channel_dot(ours, theirs) > 0:
                return True
    return False


def offset_to_edge(edges: EdgeMap, keypoint: np.ndarray) -> np.ndarray:
    """The step, of at most two cells sideways, that puts a keypoint on the clean edge behind it; none without one."""
    (x, y), (dx, dy) = keypoint[:2], -direction(keypoint[2])
    fragment = trace_fragment(edges, 0, x, y, dx, dy)[:8]
    if len(fragment) >= _SHORTEST_FRAGMENT:
        fit, scatter = fit_end(fragment, x, y, dx, dy, _REACHES[0])
        if scatter < 0.5 and abs(fit[0]) < 2 and abs(fit[1]) < 0.4:
            return fit[0] * np.array([-dy, dx])
    return np.zeros(2)
