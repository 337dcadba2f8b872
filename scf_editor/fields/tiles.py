"""The kernels that sum keypoints' fields, tile by tile.

A tile skips the keypoints that add nothing to it. Those that add little, and crowds of far ones, which vary slowly
across it, are summed at a few nodes and interpolated. The rest are looked up at every pixel.
"""

from typing import NamedTuple

import numpy as np

from scf_editor.fields.gaps import twins
from scf_editor.fields.green import BEARINGS_PER_SIDE, Green, table_position
from scf_editor.geometry import Role
from scf_editor.kernels import fast_kernel, inner_kernel, kernel
from scf_editor.simd import LANES, lane_max, lane_sum, load, multiply_add, splat, store, where_greater

TILE = 16
_NODES, _NODE_SPACING = 4, 5  # a tile's nodes are as many as the pixels of one row, and reach its corners
_SMOOTH, _SMOOTH_ERROR = 20.0, 0.01  # a field that changes over so many pixels is interpolated to within this share
_FEWEST_FAR = 3  # fewer are cheap enough to look up at every pixel
_SOURCE, _SINK, _BOTH = int(Role.SOURCE), int(Role.SINK), int(Role.AUTO)


class Copies(NamedTuple):
    """How the table is laid over each keypoint. Column 0 of `turns` is for its source field, 1 for its sink field."""

    frames: np.ndarray  # x, y, cos, sin
    weights: np.ndarray  # 0 or 1: is a source, is a sink, joins the copies before it, joins those after it
    turns: np.ndarray  # in bins
    smooth_beyond: float


class Tolerance(NamedTuple):
    """The largest error that may come of leaving a keypoint out of a tile, and of summing it at the nodes alone."""

    left_out: float
    interpolated: float
    reach: float  # beyond this distance, any keypoint may be left out


class _Work(NamedTuple):
    cells: np.ndarray
    shares: np.ndarray
    forward: np.ndarray
    backward: np.ndarray


def lay_copies(keypoints: np.ndarray, roles: np.ndarray, sigma: float, tau: float, bins: int) -> Copies:
    # At distance r a beam is sigma * sqrt(r³ / 12) wide, and it fades over a length tau.
    smooth_beyond = max((12**0.5 * _SMOOTH / sigma) ** (2 / 3), 2 * _SMOOTH) + TILE if tau >= _SMOOTH else 1e30
    # Twins are laid as A, B, A. The first A joins only backward and the second only forward, so neither meets B.
    pairs = twins(keypoints)
    alone = np.ones(len(keypoints), bool)
    alone[pairs] = False
    order = np.concatenate([pairs[:, [0, 1, 0]].ravel(), np.flatnonzero(alone)])
    keypoints, weights = keypoints[order], np.ones((len(order), 4), np.float32)
    weights[:, :2] = roles[order, None] & (_SOURCE, _SINK) > 0
    weights[: 3 * len(pairs) : 3, 3] = weights[2 : 3 * len(pairs) : 3, 2] = 0
    radians = np.radians(keypoints[:, 2])
    frames = np.column_stack([keypoints[:, :2], np.cos(radians), np.sin(radians)])
    turns = (keypoints[:, 2:] % 360 / 360 * bins + (0, bins / 2)) % bins
    return Copies(frames, weights, turns, smooth_beyond)


def near_band(copies: Copies, top: int, reach: float) -> np.ndarray:
    """The indices of the copies that may matter in the band of tiles from row `top` on."""
    return np.flatnonzero(np.abs(copies.frames[:, 1] - (top + TILE / 2)) < reach + TILE)


@kernel
def render_band(
    green: Green,
    copies: Copies,
    nearby: np.ndarray,
    wanted: int,
    tolerance: Tolerance,
    top: int,
    bottom: int,
    width: int,
    volume: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Rows top..bottom-1, at most one tile high, of the layer made by the `wanted` roles of the `nearby` copies.

    They go into `volume` or, if that is empty, reduced over orientation into `planes`.
    """
    bins, channels = green.bins, green.table.shape[3]
    bounds, present = np.empty(len(copies.frames)), np.empty((2, len(copies.frames)), np.intp)
    work = _Work(
        np.empty(TILE, np.int32),
        np.empty((2, TILE), np.float32),
        np.empty((TILE, 2 * channels), np.float32),
        np.empty((TILE, 2 * channels), np.float32),
    )
    sums, node_sums = np.empty((3, TILE, channels), np.float32), np.empty((3, TILE, channels), np.float32)
    result = sums[wanted - 1]
    row, nodes = np.zeros((2, TILE), np.float32), np.empty((2, TILE), np.float32)
    for i in range(TILE):
        row[0, i], nodes[0, i], nodes[1, i] = i, i % _NODES * _NODE_SPACING, i // _NODES * _NODE_SPACING
    bin_numbers, real_bins = np.empty(channels, np.float32), np.empty(channels, np.float32)
    for k in range(channels):
        bin_numbers[k], real_bins[k] = k, k < bins
    for left in range(0, width, TILE):
        fine, coarse = _keypoints_in_tile(green, copies, nearby, wanted == _BOTH, tolerance, left, top, bounds, present)
        if fine + coarse == 0:
            continue
        columns, fine_ones = min(TILE, width - left), present[0, :fine]
        _add_keypoints(green, copies, present[1, :coarse], left, top, nodes, work, np.bool_(True), node_sums)
        for y in range(top, bottom):
            for layer in range(3):
                if coarse and (fine or layer == wanted - 1):
                    _spread_nodes(node_sums, layer, y - top, sums)
            _add_keypoints(green, copies, fine_ones, left, y, row, work, coarse == 0, sums)
            if volume.size:
                for x in range(columns):
                    for k in range(bins):
                        volume[y, left + x, k] = result[x, k]
            else:
                _reduce_row(result, bin_numbers, real_bins, 360 / bins, y, left, columns, planes)


@inner_kernel
def _add_keypoints(
    green: Green,
    copies: Copies,
    indices: np.ndarray,
    left: int,
    top: int,
    offsets: np.ndarray,
    work: _Work,
    afresh: bool,
    sums: np.ndarray,
) -> None:
    """Add keypoints to the source, sink and completion `sums` of the pixels at `offsets` from (left, top)."""
    bins = green.bins
    for i in indices:
        _locate(green, copies.frames, i, left, top, offsets, work.cells, work.shares)
        _interpolate(green, work.cells, work.shares, copies.turns[i, 0], work.forward)
        if bins % 2:
            _interpolate(green, work.cells, work.shares, copies.turns[i, 1], work.backward)
            _accumulate(work.forward, work.backward, copies, i, bins, afresh, sums)
        else:  # the sink field is the same values half a turn on
            _accumulate(work.forward, work.forward, copies, i, bins, afresh, sums)
        afresh = False


@inner_kernel
def _spread_nodes(node_sums: np.ndarray, layer: int, y: int, sums: np.ndarray) -> None:
    """One row of a tile, interpolated between the tile's nodes."""
    channels, above, one = sums.shape[2], min(y // _NODE_SPACING, _NODES - 2), splat(1.0)
    down = splat(y / _NODE_SPACING - above)
    for k in range(0, channels, LANES):
        before = one
        for node in range(_NODES):
            at = (layer * TILE + above * _NODES + node) * channels + k
            value = (one - down) * load(node_sums, at) + down * load(node_sums, at + _NODES * channels)
            at = (layer * TILE + node * _NODE_SPACING) * channels + k
            for back in range(_NODE_SPACING if node else 1):
                store(sums, at - back * channels, multiply_add(splat(back / _NODE_SPACING), before - value, value))
            before = value


@fast_kernel
def _keypoints_in_tile(
    green: Green,
    copies: Copies,
    nearby: np.ndarray,
    product: bool,
    tolerance: Tolerance,
    left: int,
    top: int,
    bounds: np.ndarray,
    present: np.ndarray,
) -> tuple[int, int]:
    """Count the `nearby` keypoints that matter in a tile, by an upper bound on each one's field there.

    Those to look up at every pixel are listed in row 0 of `present`, those to sum at the nodes in row 1.
    """
    centre_x, centre_y, margin = left + (TILE - 1) / 2, top + (TILE - 1) / 2, (TILE - 1) / np.sqrt(2)
    frames, ceiling = copies.frames, green.ceiling
    largest = second = 0.0
    in_reach = 0
    for i in nearby:
        dx, dy = centre_x - frames[i, 0], frames[i, 1] - centre_y
        if dx * dx + dy * dy > (tolerance.reach + margin) ** 2:
            continue
        present[0, in_reach] = i
        in_reach += 1
        ahead, aside = dx * frames[i, 2] + dy * frames[i, 3], abs(dy * frames[i, 2] - dx * frames[i, 3])
        distance = max(np.sqrt(dx * dx + dy * dy), margin)
        # Swing towards the keypoint's heading by the angle that the tile spans, and step in by its radius.
        sin = margin / distance
        cos = np.sqrt(max(1 - sin * sin, 0.0))
        ahead, aside = ahead * cos + aside * sin, aside * cos - ahead * sin
        if aside < 0:
            ahead, aside = distance, 0.0
        ring, bearing = table_position(
            np.float32(ahead * (1 - sin)), np.float32(aside * (1 - sin)), np.float32(green.focus), len(ceiling)
        )
        bound = ceiling[int(ring), int(bearing) - BEARINGS_PER_SIDE] if sin < 1 else ceiling[0, 0]
        bounds[i] = bound
        largest, second = max(largest, bound), max(second, min(largest, bound))
    count = far = 0
    for i in present[0, :in_reach]:
        if product:
            bounds[i] *= second if bounds[i] == largest else largest
        if bounds[i] > tolerance.left_out:
            present[0, count] = i
            count += 1
            far += _remoteness(copies, i, centre_x, centre_y) >= 1
    fine = coarse = 0
    for i in present[0, :count]:
        remoteness = _remoteness(copies, i, centre_x, centre_y)
        # The share lost to interpolation falls with the beam's width squared, so with the cube of the distance.
        error = bounds[i] / min(max(remoteness**3 / _SMOOTH_ERROR, 1), 1 / _SMOOTH_ERROR)
        if error <= tolerance.interpolated or (remoteness >= 1 and far >= _FEWEST_FAR):
            present[1, coarse] = i
            coarse += 1
        else:
            present[0, fine] = i
            fine += 1
    return fine, coarse


@inner_kernel
def _remoteness(copies: Copies, i: int, x: float, y: float) -> float:
    """The distance from a keypoint to a point, where 1 is that at which its field becomes smooth."""
    return np.sqrt((x - copies.frames[i, 0]) ** 2 + (y - copies.frames[i, 1]) ** 2) / copies.smooth_beyond


@inner_kernel
def _locate(
    green: Green,
    frames: np.ndarray,
    i: int,
    left: int,
    top: int,
    offsets: np.ndarray,
    cells: np.ndarray,
    shares: np.ndarray,
) -> None:
    """For each pixel: its table cell, and how far it lies towards the next ring and bearing."""
    dx, dy = left - frames[i, 0], frames[i, 1] - top
    ahead, aside = np.float32(dx * frames[i, 2] + dy * frames[i, 3]), np.float32(dy * frames[i, 2] - dx * frames[i, 3])
    cos, sin, focus, rings = (
        np.float32(frames[i, 2]),
        np.float32(frames[i, 3]),
        np.float32(green.focus),
        len(green.table),
    )
    for x in range(len(cells)):
        right, down = offsets[0, x], offsets[1, x]
        ring, bearing = table_position(ahead + right * cos - down * sin, aside - right * sin - down * cos, focus, rings)
        inner = min(np.floor(ring), np.float32(rings - 2))
        before = min(np.floor(bearing), np.float32(2 * BEARINGS_PER_SIDE - 1))
        cells[x] = np.int32(inner * np.float32(2 * BEARINGS_PER_SIDE + 1) + before)
        shares[0, x], shares[1, x] = ring - inner, bearing - before


@inner_kernel
def _interpolate(green: Green, cells: np.ndarray, shares: np.ndarray, turn: float, out: np.ndarray) -> None:
    """Each pixel's bins in the keypoint's frame, written twice over so that any rotation of them is contiguous."""
    table, bins = green.table, green.bins
    _, bearings, phases, channels = table.shape
    lag = (turn - int(turn)) * (phases - 1)
    late, first = splat(lag - int(lag)), int(lag) * channels
    next_bearing, next_ring, one = phases * channels, bearings * phases * channels, splat(1.0)
    early = one - late
    for x in range(TILE):
        outward, around = splat(shares[0, x]), splat(shares[1, x])
        w00, w01 = (one - outward) * (one - around), (one - outward) * around
        w10, w11 = outward * (one - around), outward * around
        cell = cells[x] * next_bearing + first
        for k in range(0, channels, LANES):
            at = cell + k
            a = multiply_add(w00, load(table, at), w01 * load(table, at + next_bearing))
            a = multiply_add(w10, load(table, at + next_ring), a)
            a = multiply_add(w11, load(table, at + next_ring + next_bearing), a)
            at += channels
            b = multiply_add(w00, load(table, at), w01 * load(table, at + next_bearing))
            b = multiply_add(w10, load(table, at + next_ring), b)
            b = multiply_add(w11, load(table, at + next_ring + next_bearing), b)
            value = multiply_add(early, a, late * b)
            store(out, 2 * channels * x + k, value)
            store(out, 2 * channels * x + k + bins, value)


@inner_kernel
def _accumulate(
    forward: np.ndarray, backward: np.ndarray, copies: Copies, i: int, bins: int, first: bool, sums: np.ndarray
) -> None:
    """Add a keypoint against the running sums of those before it, so that it never meets itself."""
    channels = sums.shape[2]
    as_source, as_sink = splat(copies.weights[i, 0]), splat(copies.weights[i, 1])
    joins_back, joins_on = splat(copies.weights[i, 2]), splat(copies.weights[i, 3])
    source_start, sink_start = bins - int(copies.turns[i, 0]), bins - int(copies.turns[i, 1])
    sinks, product = TILE * channels, 2 * TILE * channels
    for x in range(TILE):
        for k in range(0, channels, LANES):
            u = as_source * load(forward, 2 * channels * x + source_start + k)
            v = as_sink * load(backward, 2 * channels * x + sink_start + k)
            at = channels * x + k
            all_u = all_v = joined = splat(0.0)
            if not first:
                all_u, all_v = load(sums, at), load(sums, sinks + at)
                joined = multiply_add(joins_back, u * all_v + v * all_u, load(sums, product + at))
            store(sums, at, multiply_add(joins_on, u, all_u))
            store(sums, sinks + at, multiply_add(joins_on, v, all_v))
            store(sums, product + at, joined)


@inner_kernel
def _reduce_row(
    row: np.ndarray,
    bin_numbers: np.ndarray,
    real_bins: np.ndarray,
    bin_degrees: float,
    y: int,
    left: int,
    columns: int,
    planes: np.ndarray,
) -> None:
    channels, zero = row.shape[1], splat(0.0)
    for x in range(columns):
        total = best = best_bin = zero
        for k in range(0, channels, LANES):
            value = load(row, channels * x + k) * load(real_bins, k)
            total = total + value
            best_bin = where_greater(value, best, load(bin_numbers, k), best_bin)
            best = where_greater(value, best, value, best)
        magnitude = lane_max(best)
        # Of equal bins the first wins, as in argmax.
        first = -lane_max(where_greater(splat(magnitude), best, splat(-1e9), zero - best_bin))
        planes[0, y, left + x], planes[2, y, left + x] = lane_sum(total), magnitude
        planes[1, y, left + x] = abs(first) * bin_degrees
