"""What each side of a line looks out on."""

from typing import NamedTuple

import numpy as np

from scf_editor.kernels import kernel

_RAYS = 12
_FAR = 9.0
_OVERHANG = 0.08  # so that rays do not slip through the joints of a contour


class Sight(NamedTuple):
    """A line's inner side is the one on which it has other lines nearer.

    Attributes
    ----------
    facing : N x N: how much of each other's inner sides two lines see.
    shared : N x N: how far their inner sides look out on the same space.
    hemmed : N: the share of the view that other lines block, on the more open side.
    """

    facing: np.ndarray
    shared: np.ndarray
    hemmed: np.ndarray


def sight_of(lines: np.ndarray) -> Sight:
    views, nearness = _look(lines, np.exp(1j * np.arccos(1 - (2 * np.arange(_RAYS) + 1) / _RAYS)))
    hemmed = views.sum(axis=1).reshape(-1, 2).min(axis=1)
    inner = 1 / (1 + np.exp(8 * (nearness[:, ::-1] - nearness))).reshape(-1, 1)
    views = (views + views.T) / 2  # symmetric from here on, and a product with a transpose takes half the time
    facing = _both_sides(_both_sides(views * inner).T * inner)
    views += views @ views.T + np.float32(0.1) * np.eye(len(views), dtype=np.float32)
    views = np.sqrt(views @ views.T)
    views = _both_sides(views * (inner / np.linalg.norm(views, axis=1, keepdims=True)))
    return Sight(facing, views @ views.T, hemmed)


def _both_sides(rows: np.ndarray) -> np.ndarray:
    return rows[::2] + rows[1::2]


@kernel
def _look(lines: np.ndarray, fan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of each side's rays that ends on each other side, and how near they end."""
    views, nearness = np.zeros((2 * len(lines), 2 * len(lines)), np.float32), np.zeros((len(lines), 2), np.float32)
    rays = len(fan)
    reach, struck = np.empty(2 * rays), np.empty(2 * rays, np.intp)
    for i in range(len(lines)):
        eye, heading = (lines[i, 0] + lines[i, 1]) / 2, lines[i, 1] - lines[i, 0]
        frame = heading.conjugate() / abs(heading) if abs(heading) > 0 else 1 + 0j
        reach[:], struck[:] = _FAR, -1
        for j in range(len(lines)):
            start, along = (lines[j, 0] - eye) * frame, (lines[j, 1] - lines[j, 0]) * frame
            moment = (start.conjugate() * along).imag
            for k in range(rays if j != i else 0):
                slant, aside = (fan[k].conjugate() * along).imag, (start.conjugate() * fan[k]).imag
                if abs(aside - slant / 2) < (0.5 + _OVERHANG) * abs(slant):
                    distance = moment / slant
                    ray = k if distance > 0 else k + rays
                    if 1e-6 < abs(distance) < reach[ray]:
                        reach[ray], struck[ray] = abs(distance), 2 * j + (moment < 0)
        for ray in range(2 * rays):
            if struck[ray] >= 0:
                views[2 * i + ray // rays, struck[ray]] += 1 / rays
                nearness[i, ray // rays] += np.exp(-2 * reach[ray]) / rays
    return views, nearness
