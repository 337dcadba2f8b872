"""Finding where contours meet a hole's rim."""

import numpy as np

from scf_editor.contours.edges import BLURS, CHANNELS, EdgeMap, gradient_at, is_visible
from scf_editor.contours.fragments import fit_end, trace_fragment
from scf_editor.geometry import direction
from scf_editor.kernels import kernel

_DIRECTIONS = 36
_RAY_STEPS = 8
_FAINTEST = 0.35
_SHORTEST_FRAGMENT = 4
_CROSSING_COST = 0.7
_REACHES = (6.0, 8.0)


@kernel
def rim_keypoints(edges: EdgeMap, rim: np.ndarray, depth: float) -> np.ndarray:
    """Rows of (x, y, angle), in cells, for the contours that reach the rim points; the clearest first.

    A contour must run on at least `depth` cells under the mask, or it merely passes by.
    """
    found, count = np.empty((2 * len(rim) + 1, 3)), 0
    for scale in range(len(BLURS)):
        rays = _best_rays(edges, scale, rim, depth)
        spacing = 1.0 + 0.75 * BLURS[scale]
        for i in np.argsort(-rays[:, 0]):
            if rays[i, 0] < _FAINTEST / np.sqrt(BLURS[scale]):
                break
            if rays[i, 0] < max(rays[i - 1, 0], rays[(i + 1) % len(rim), 0]):
                continue
            x, y, dx, dy = rim[i, 0], rim[i, 1], rays[i, 1], rays[i, 2]
            fragment = trace_fragment(edges, scale, x, y, dx, dy)
            if len(fragment) < _SHORTEST_FRAGMENT:
                continue
            fit, _ = fit_end(fragment, x, y, dx, dy, _REACHES[scale])
            x, y, angle = x - fit[0] * dy, y + fit[0] * dx, np.arctan2(dy + fit[1] * dx, fit[1] * dy - dx)
            if depth > 1 and is_visible(edges, x + 1.3 * depth * np.cos(angle), y - 1.3 * depth * np.sin(angle)):
                continue
            if not _repeats(edges, found[:count], x, y, angle, spacing):
                found[count] = x, y, angle
                count += 1
    for i in range(count):
        found[i, 2] = np.degrees(found[i, 2]) % 360
    return found[:count]


@kernel
def _best_rays(edges: EdgeMap, scale: int, rim: np.ndarray, depth: float) -> np.ndarray:
    """For each rim point, the straight ray away from the hole that runs best along an edge: contrast, dx, dy."""
    rays, sample = np.zeros((len(rim), 3)), np.empty(2 * CHANNELS, np.float32)
    halves = np.empty((2, CHANNELS))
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
            agreement = 0.0
            for c in range(CHANNELS):
                agreement += halves[0, c] * halves[1, c]
            contrast = (2 * np.sqrt(max(agreement, 0.0)) - _CROSSING_COST * crossing) / _RAY_STEPS
            if contrast > rays[i, 0]:
                rays[i, 0], rays[i, 1], rays[i, 2] = contrast, dx, dy
    return rays


@kernel
def _repeats(edges: EdgeMap, found: np.ndarray, x: float, y: float, radians: float, spacing: float) -> bool:
    """Whether a keypoint stands for the same edge as one found before, and not for a thin line's other side."""
    dx, dy = np.cos(radians), -np.sin(radians)
    ours, theirs = np.empty(2 * CHANNELS, np.float32), np.empty(2 * CHANNELS, np.float32)
    for other in found:
        px, py = other[0] - x, other[1] - y
        aside = abs(py * dx - px * dy)
        if aside < spacing and abs(px * dx + py * dy) < 8 and np.cos(other[2] - radians) > 0.8:
            gradient_at(edges, 0, x - 3 * dx, y - 3 * dy, dx, dy, ours)
            gradient_at(edges, 0, other[0] - 3 * np.cos(other[2]), other[1] + 3 * np.sin(other[2]), dx, dy, theirs)
            if aside < 1 or (ours[:CHANNELS] * theirs[:CHANNELS]).sum() > 0:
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
