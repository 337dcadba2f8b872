"""The size of a scene's gaps, and the walk that suits it."""

import numpy as np

from scf_editor.geometry import Role
from scf_editor.kernels import kernel
from scf_editor.settings.completion import WalkSettings

WOBBLE_PER_GAP = 0.4
"""The default variance of the heading, in radians², after walking one gap."""

_SHARPEST_BEND = 16.0  # an arc that turns through 230°, or an S that leaves 66° off its chord
_TWIN_DISTANCE = 5.0
_SOURCE, _SINK = int(Role.SOURCE), int(Role.SINK)


def walk_for(gap: float, settings: WalkSettings, wobble: float = WOBBLE_PER_GAP) -> tuple[float, float]:
    """Sigma and tau: as set, or else in proportion to the gap, so that a scene completes alike at any size."""
    return settings.sigma or float(np.sqrt(wobble / gap)), settings.tau or gap


def typical_gap(keypoints: np.ndarray, roles: np.ndarray, shape: tuple[int, ...]) -> float:
    """The median distance from a keypoint to the one that it faces best; without any, a quarter of the image."""
    first, second = facing_pairs(keypoints, roles)
    if not len(first):
        return max(shape) / 4
    return max(float(np.median(np.hypot(*(keypoints[first, :2] - keypoints[second, :2]).T))), 0.5)


def facing_pairs(keypoints: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the keypoints that face another, and of the one that each faces best."""
    partners = _best_partners(keypoints, roles, *_sweep(keypoints))
    return np.flatnonzero(partners >= 0), partners[partners >= 0]


def twins(keypoints: np.ndarray) -> np.ndarray:
    """K x 2 indices of keypoints that stand back to back, within each other's blur.

    No walk leads from one to the other, though their blurred fields overlap, so solvers leave that term out.
    """
    return _twins(keypoints, *_sweep(keypoints))


def _sweep(keypoints: np.ndarray) -> tuple[np.ndarray, int]:
    """The order along the axis on which the keypoints spread most, and that axis."""
    axis = int(len(keypoints) and np.ptp(keypoints[:, 1]) > np.ptp(keypoints[:, 0]))
    return np.argsort(keypoints[:, axis], kind="stable"), axis


@kernel
def may_join(role: int, other: int) -> bool:
    return bool(role & _SOURCE and other & _SINK) or bool(role & _SINK and other & _SOURCE)


@kernel
def bend_between(a: np.ndarray, b: np.ndarray) -> float:
    """Roughly ∫ curvature² ds times the length of the smoothest curve between two keypoints.

    Infinite if they coincide or turn their backs on each other, as two ends of one short fragment do.
    """
    dx, dy = b[0] - a[0], a[1] - b[1]
    if dx * dx + dy * dy < 1e-6:
        return np.inf
    chord = np.degrees(np.arctan2(dy, dx))
    leave, arrive = (a[2] - chord + 180) % 360 - 180, (b[2] - chord) % 360 - 180
    bend = 4 * (leave**2 + leave * arrive + arrive**2) * (np.pi / 180) ** 2
    return bend if bend < _SHARPEST_BEND else np.inf


@kernel
def _best_partners(keypoints: np.ndarray, roles: np.ndarray, order: np.ndarray, axis: int) -> np.ndarray:
    partners = np.full(len(order), -1)
    for rank, i in enumerate(order):
        best = np.inf
        # Sweep outward along one axis, until distance alone rules the rest out.
        for offset in range(1, len(order)):
            nearest = np.inf
            for other in (rank - offset, rank + offset):
                if 0 <= other < len(order):
                    j = order[other]
                    nearest = min(nearest, abs(keypoints[j, axis] - keypoints[i, axis]))
                    distance = np.hypot(keypoints[j, 0] - keypoints[i, 0], keypoints[j, 1] - keypoints[i, 1])
                    if distance < best and may_join(roles[i], roles[j]):
                        cost = distance * (1 + bend_between(keypoints[i], keypoints[j]))
                        if cost < best:
                            best, partners[i] = cost, j
            if nearest >= best:
                break
    return partners


@kernel
def _twins(keypoints: np.ndarray, order: np.ndarray, axis: int) -> np.ndarray:
    pairs, count = np.empty((len(order) // 2, 2), np.intp), 0
    taken = np.zeros(len(order), np.bool_)
    for rank, i in enumerate(order):
        for j in order[rank + 1 :]:
            a, b = keypoints[i], keypoints[j]
            if taken[i] or b[axis] - a[axis] > _TWIN_DISTANCE:
                break
            close = np.hypot(b[0] - a[0], b[1] - a[1]) <= _TWIN_DISTANCE
            if close and not taken[j] and np.cos(np.radians(a[2] - b[2])) < 0.1 and bend_between(a, b) == np.inf:
                taken[i] = taken[j] = True
                pairs[count, 0], pairs[count, 1] = i, j
                count += 1
    return pairs[:count]
