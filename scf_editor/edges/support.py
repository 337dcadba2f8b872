"""The completion field of all the edges at once, which strengthens weak ones that continue strong ones."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from scf_editor.edges.operators import ANGLES, ORIENTATIONS
from scf_editor.edges.volumes import CERTAIN, Tile, likeliest, padded_part
from scf_editor.fields.green import green_function, pair_affinities
from scf_editor.geometry import direction
from scf_editor.kernels import fast_kernel

SIGMA, TAU = 0.09, 14.0
"""The walk, in cells."""

FEATURES = 15

_REACH = 22
_NEAREST = 2.5  # a cell's close neighbours saw the same noise, so their word adds nothing
_TURNS = np.arange(-3, 4)
_FAINTEST_TAP = 0.03
_WEAKEST_SOURCE = int(0.04 * CERTAIN)
_WORTH_WEIGHING, _WORTH_BRIDGING = int(0.02 * CERTAIN), 0.05
_NORMALS = direction(ANGLES + 90)


def supported(volume: np.ndarray, stride: int, tile: Tile) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The flat indices in a tile of a volume at which there is an edge or a field, and N x FEATURES."""
    patch = padded_part(volume, tile, _REACH, "constant")
    steps = np.rint(_NORMALS[:, None] * np.array([1, 2.2, 4.5])[:, None]).astype(np.int64)
    best = likeliest(patch)
    origin = tile[0].start * volume.shape[1] + tile[1].start
    field = source_field(patch, stride)
    crowd = np.array([cv2.dilate(best, np.ones((7, 7), np.uint8)), cv2.blur(best, (11, 11)), cv2.blur(best, (41, 41))])
    yield _describe(patch, field, best, crowd, steps, stride, origin, volume.shape[1])


def source_field(patch: np.ndarray, stride: int = 1) -> np.ndarray:
    """The walks that leave the crests of a patch both ways, by place and heading. It is _REACH wider all round.

    With a stride of 2, only the cells with an even x + y are filled.
    """
    field = np.zeros((patch.shape[0] + 2 * _REACH, patch.shape[1] + 2 * _REACH, 2 * ORIENTATIONS), np.float32)
    taps, weights = _stamps()
    strides = np.array(field.strides) // field.itemsize
    evens = (taps[..., :2].sum(axis=2) % 2 == 0).sum(axis=1)
    spans = np.array(
        [[(0, even), (even, taps.shape[1])] if stride == 2 else 2 * [(0, taps.shape[1])] for even in evens]
    )
    _spread(patch, np.rint(_NORMALS).astype(np.int64), taps @ strides, weights, spans, field)
    return field


@cache
def _stamps() -> tuple[np.ndarray, np.ndarray]:
    """For each start heading, the Green's function as rows of (row, column, heading), and their weights.

    The rows with an even row + column come first.
    """
    green = green_function(SIGMA, TAU, 2 * ORIENTATIONS, _REACH)
    y, x, turn = (axis.ravel() for axis in np.meshgrid(*2 * [np.arange(-_REACH, _REACH + 1)], _TURNS, indexing="ij"))
    distance, stamps = np.hypot(x, y), []
    for start, angle in enumerate(ANGLES):
        ahead = np.flatnonzero((np.column_stack([x, y]) @ direction(angle) > 0.8 * distance) & (distance <= _REACH))
        sinks = np.column_stack([x[ahead], y[ahead], angle + turn[ahead] * 180 / ORIENTATIONS + 180])
        ends = np.vstack([(0, 0, angle), sinks])
        values = pair_affinities(green, ends, np.zeros(len(sinks), int), np.arange(1, len(ends)))
        # Walks fan out. Times the distance, each ring round the source has a like say.
        values *= np.clip(distance[ahead] - _NEAREST + 0.5, 0, 1) * distance[ahead]
        stamps.append((np.column_stack([y[ahead], x[ahead], start + turn[ahead]]), values))
    count = max(int((values > _FAINTEST_TAP * values.max()).sum()) for _, values in stamps)
    strongest = [
        sorted(np.argsort(-values)[:count], key=lambda i: ((rows[i, 0] + rows[i, 1]) % 2, i)) for rows, values in stamps
    ]
    taps = np.array([rows[chosen] for (rows, _), chosen in zip(stamps, strongest, strict=True)])
    weights = np.array([values[chosen] for (_, values), chosen in zip(stamps, strongest, strict=True)])
    taps = np.concatenate([taps, taps * (-1, -1, 1) + (0, 0, ORIENTATIONS)])
    taps[..., 2] %= 2 * ORIENTATIONS
    weights *= 8 / weights.sum(axis=1, keepdims=True) / CERTAIN
    return taps, np.tile(weights, (2, 1)).astype(np.float32)


@fast_kernel
def _spread(
    patch: np.ndarray, normals: np.ndarray, taps: np.ndarray, weights: np.ndarray, spans: np.ndarray, field: np.ndarray
) -> None:
    """`spans[heading, (x + y) % 2]` is the range of taps to add."""
    flat = field.ravel()
    for y in range(1, patch.shape[0] - 1):
        for x in range(1, patch.shape[1] - 1):
            for k in range(ORIENTATIONS):
                value, dx, dy = patch[y, x, k], normals[k, 0], normals[k, 1]
                if value >= _WEAKEST_SOURCE and patch[y - dy, x - dx, k] < value >= patch[y + dy, x + dx, k]:
                    # A diagonal crest is two cells thick.
                    share = np.float32(value * (0.75 if dx and dy else 1.0))
                    centre = ((y + _REACH) * field.shape[1] + x + _REACH) * 2 * ORIENTATIONS
                    for heading in (k, k + ORIENTATIONS):
                        start, stop = spans[heading, (x + y) % 2]
                        for tap in range(np.uintp(start), np.uintp(stop)):
                            flat[np.uintp(centre + taps[heading, tap])] += share * weights[heading, tap]


@fast_kernel
def _describe(
    patch: np.ndarray,
    field: np.ndarray,
    best: np.ndarray,
    crowd: np.ndarray,
    steps: np.ndarray,
    stride: int,
    origin: int,
    width: int,
) -> tuple[np.ndarray, np.ndarray]:
    size = (patch.shape[0] - 2 * _REACH) * (patch.shape[1] - 2 * _REACH) * ORIENTATIONS
    places, features, count = np.empty(size, np.int64), np.empty((size, FEATURES), np.float32), 0
    unit = np.float32(1 / CERTAIN)
    for y in range(_REACH, patch.shape[0] - _REACH):
        for x in range(_REACH + (y - _REACH) % stride, patch.shape[1] - _REACH, stride):
            for k in range(ORIENTATIONS):
                # Walks that arrive heading one way are the source field; those heading the other are the sink field.
                source, sink = field[y + _REACH, x + _REACH, k], field[y + _REACH, x + _REACH, k + ORIENTATIONS]
                if patch[y, x, k] < _WORTH_WEIGHING and source * sink < _WORTH_BRIDGING**2:
                    continue
                places[count] = (origin + (y - _REACH) * width + x - _REACH) * ORIENTATIONS + k
                before, after = patch[y, x, (k - 1) % ORIENTATIONS], patch[y, x, (k + 1) % ORIENTATIONS]
                out = features[count]
                out[0], out[1], out[2], out[3] = 1, patch[y, x, k] * unit, source + sink, np.sqrt(source * sink)
                # The rest say whether this is a crest, and how crowded it is.
                out[4], out[5] = best[y, x], crowd[0, y, x]
                out[6], out[7] = max(before, after) * unit, min(before, after) * unit
                for i in range(steps.shape[1] - 1, -1, -1):
                    dx, dy = steps[k, i, 0], steps[k, i, 1]
                    left, right = patch[y + dy, x + dx, k], patch[y - dy, x - dx, k]
                    out[8 + i] = max(left, right) * unit
                out[11] = min(left, right) * unit
                out[12], out[13], out[14] = crowd[1, y, x], crowd[2, y, x], stride - 1
                for i in range(FEATURES):
                    out[i] = np.sqrt(max(out[i], np.float32(0)))
                count += 1
    return places[:count], features[:count]
