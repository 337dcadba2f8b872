"""Where a polyline turns a corner."""

import numpy as np

from scf_editor.drawings.strokes import is_closed
from scf_editor.geometry import angle_of, arc_lengths, points_at, turn
from scf_editor.kernels import kernel

_SUDDEN = 0.68  # the turn over one reach against that over two: 1 at a corner, 0.5 on an arc
_TIGHT = 48.0  # degrees within one reach; so tight an arc is a blunted corner


def find_corners(stroke: np.ndarray, reach: float, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The distances along a stroke at which it turns by `least` degrees within `reach`, and each turn, left positive.

    An arc is no corner, unless its radius is below the reach.
    """
    lengths, closed = arc_lengths(stroke), is_closed(stroke)
    inner = np.flatnonzero((lengths < lengths[-1]) if closed else (lengths > reach) & (lengths < lengths[-1] - reach))
    if not len(inner) or lengths[-1] < 4 * reach * closed:
        return np.empty(0), np.empty(0)
    stations = lengths[inner] + reach * np.array([[-1], [1], [-2], [2]])
    around = points_at(stroke, lengths, (stations % lengths[-1] if closed else stations).ravel()).reshape(4, -1, 2)
    near, wide = turn(angle_of(stroke[inner] - around[::2]), angle_of(around[1::2] - stroke[inner]))
    # A jog, such as a pixel's step, turns back within the wider reach.
    lasting = wide * np.sign(near) >= least
    sharp = np.flatnonzero((np.abs(near) >= np.maximum(least, np.minimum(_SUDDEN * np.abs(wide), _TIGHT))) & lasting)
    stations, turns = lengths[inner[sharp]], near[sharp]
    peaks = _peaks(stations, turns, reach, lengths[-1] if closed else np.inf)
    return stations[peaks], turns[peaks]


@kernel
def _peaks(stations: np.ndarray, turns: np.ndarray, reach: float, period: float) -> np.ndarray:
    """Which turns are the sharpest of their sense within reach."""
    count = len(stations)
    peaks = np.ones(count, np.bool_)
    for i in range(count):
        for step in range(1, count):
            j = (i + step) % count
            if stations[j] - stations[i] + (period if j < i else 0.0) > reach:
                break
            if turns[i] * turns[j] > 0:
                peaks[i if abs(turns[i]) < abs(turns[j]) else j] = False
    return peaks
