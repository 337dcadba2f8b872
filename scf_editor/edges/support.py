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
from scf_editor.simd import LANES, aligned_zeros, load, multiply_add, splat, store

SIGMA, TAU = 0.09, 14.0
"""The walk, in cells."""

FEATURES = 15

_REACH = 22
_BAND = 16  # rows whose features stay in the cache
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
    field = source_field(patch, stride, _REACH)
    crowd = np.array([cv2.dilate(best, np.ones((7, 7), np.uint8)), cv2.blur(best, (11, 11)), cv2.blur(best, (41, 41))])
    np.maximum(crowd, 0, out=crowd)  # a running sum may round below zero
    for top in range(_REACH, len(patch) - _REACH, _BAND):
        places, squares = _describe(patch, top, field, best, crowd, steps, stride, origin, volume.shape[1])
        yield places, np.sqrt(squares, out=squares)


def source_field(patch: np.ndarray, stride: int = 1, margin: int = -_REACH) -> np.ndarray:
    """The walks that leave the crests of a patch both ways, by place and heading. It is _REACH wider all round.

    With a stride of 2, only the cells with an even x + y are filled. Those in the patch's `margin` are incomplete.
    """
    field = aligned_zeros((patch.shape[0] + 2 * _REACH, patch.shape[1] + 2 * _REACH, 2 * ORIENTATIONS))
    taps, weights, bounds, boxes = _packed_stamps(stride)
    offsets = taps @ (np.array(field.strides) // field.itemsize)
    size = np.array(patch.shape[:2])
    starts = np.clip([(margin, margin), size - margin] - boxes[:, ::-1], 1, size - 1)
    _spread(patch, np.rint(_NORMALS).astype(np.int64), offsets, weights, bounds, starts, field)
    return field


@cache
def _packed_stamps(stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The `_stamps` without their zeros, LANES headings at a time.

    Returns
    -------
    taps, weights : rows of (row, column, first heading), and a row of LANES weights for each.
    bounds : those for a source with some heading begin at `bounds[2 * heading + (x + y) % 2]`.
    boxes : for each heading, its least and its greatest (row, column).
    """
    stamps = _stamps()
    lanes = stamps.reshape(*stamps.shape[:3], -1, LANES)
    odd = np.indices(stamps.shape[1:3]).sum(axis=0)[..., None] % 2
    used = lanes.any(axis=4)
    heading, parity, *place = np.nonzero(np.stack([used & ((odd + side) % stride == 0) for side in (0, 1)], axis=1))
    taps, weights = np.column_stack(place) * (1, 1, LANES) - (_REACH, _REACH, 0), aligned_zeros((len(heading), LANES))
    weights[:] = lanes[heading, *place]
    bounds = np.searchsorted(2 * heading + parity, np.arange(2 * len(stamps) + 1))
    boxes = [extreme.reduceat(taps[:, :2], bounds[:-1:2]) for extreme in (np.minimum, np.maximum)]
    return taps, weights, bounds, np.stack(boxes, axis=1)


def _stamps() -> np.ndarray:
    """The Green's function, less its faint tails, by start heading, row, column and heading."""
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
    dense = np.zeros((ORIENTATIONS, 2 * _REACH + 1, 2 * _REACH + 1, 2 * ORIENTATIONS), np.float32)
    for stamp, (rows, values) in zip(dense, stamps, strict=True):
        chosen = np.argsort(-values)[:count]
        stamp[*(rows[chosen] + (_REACH, _REACH, 0)).T] = values[chosen] * (8 / values[chosen].sum() / CERTAIN)
    return np.concatenate([dense, np.roll(dense[:, ::-1, ::-1], ORIENTATIONS, axis=3)])


@fast_kernel
def _spread(
    patch: np.ndarray,
    normals: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
    field: np.ndarray,
) -> None:
    """`starts[heading]` is the range of (row, column) from which a walk matters."""
    for heading in range(2 * ORIENTATIONS):
        k = heading % ORIENTATIONS
        dx, dy = normals[k, 0], normals[k, 1]
        for y in range(starts[heading, 0, 0], starts[heading, 1, 0]):
            for x in range(starts[heading, 0, 1], starts[heading, 1, 1]):
                value = patch[y, x, k]
                if value >= _WEAKEST_SOURCE and patch[y - dy, x - dx, k] < value >= patch[y + dy, x + dx, k]:
                    share = splat(np.float32(value * (0.75 if dx and dy else 1.0)))  # a diagonal is two cells thick
                    centre = ((y + _REACH) * field.shape[1] + x + _REACH) * 2 * ORIENTATIONS
                    stamp = 2 * heading + (x + y) % 2
                    for tap in range(bounds[stamp], bounds[stamp + 1]):
                        at = centre + offsets[np.uintp(tap)]
                        store(field, at, multiply_add(share, load(weights, LANES * tap), load(field, at)))


@fast_kernel
def _describe(
    patch: np.ndarray,
    top: int,
    field: np.ndarray,
    best: np.ndarray,
    crowd: np.ndarray,
    steps: np.ndarray,
    stride: int,
    origin: int,
    width: int,
) -> tuple[np.ndarray, np.ndarray]:
    size = _BAND * (patch.shape[1] - 2 * _REACH) * ORIENTATIONS
    places, features, count = np.empty(size, np.int64), np.empty((size, FEATURES), np.float32), 0
    unit = np.float32(1 / CERTAIN)
    for y in range(top, min(top + _BAND, patch.shape[0] - _REACH)):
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
                count += 1
    return places[:count], features[:count]
