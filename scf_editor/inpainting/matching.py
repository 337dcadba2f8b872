"""PatchMatch: for each patch that overlaps the hole, find where, and in which pose, the photo has one like it."""

from typing import NamedTuple

import numpy as np

from scf_editor.inpainting.patches import POSE_MATRICES, POSES, TURNS
from scf_editor.inpainting.pyramid import BORDER
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, lane_sum, load, multiply_add, splat, store, where_greater


class Targets(NamedTuple):
    """The N patches that cover the hole, centred on a lattice of `stride` pixels.

    Attributes
    ----------
    centres : N x 2 (x, y), row by row.
    lattice : each lattice point's index into `centres`, or -1.
    weights : N x K, how much each pixel of each patch counts in a match. Rows sum to 1.
    reach : N x K, from 1 for a pixel on the centre's side of all walls to 0 behind a solid one.
    """

    centres: np.ndarray
    lattice: np.ndarray
    stride: int
    weights: np.ndarray
    reach: np.ndarray


class Sources(NamedTuple):
    """Where a whole patch may be copied from, as a mask and as flat indices; and its POSES x K flat offsets."""

    allowed: np.ndarray
    pixels: np.ndarray
    offsets: np.ndarray


class Matches(NamedTuple):
    """For each target: its source's (x, y, pose), the cost, and the shift of colour that makes it fit."""

    places: np.ndarray
    costs: np.ndarray
    shifts: np.ndarray


class Preferences(NamedTuple):
    """What a match costs.

    Attributes
    ----------
    lane_weights : of each lane's squared difference.
    shift_share, shift_limit : how much of each lane's mean difference is forgiven, and the most that can be.
    pose_factors : multiply the cost of each pose.
    distance_factor : the relative cost of a pixel of distance.
    noise_floor : added to every cost, so that the factors still decide between perfect matches.
    """

    lane_weights: np.ndarray
    shift_share: np.ndarray
    shift_limit: np.ndarray
    pose_factors: np.ndarray
    distance_factor: float
    noise_floor: float
    mean_weights: np.ndarray
    crowding: np.ndarray


@fast_kernel
def _next_random(state: int) -> int:
    """A step of a 64-bit linear congruential generator. Use only the upper bits."""
    return state * 6364136223846793005 + 1442695040888963407


@fast_kernel
def _carried(x: int, y: int, pose: int, dx: float, dy: float) -> tuple[int, int]:
    """The source of the point (dx, dy) away from one whose source is (x, y, pose)."""
    matrix = POSE_MATRICES[pose]
    return (
        int(np.floor(x + matrix[0, 0] * dx + matrix[0, 1] * dy + 0.5)),
        int(np.floor(y + matrix[1, 0] * dx + matrix[1, 1] * dy + 0.5)),
    )


@fast_kernel
def inherit(coarse: Targets, coarse_places: np.ndarray, fine: Targets, allowed: np.ndarray) -> np.ndarray:
    """The places that continue those of the next coarser level; x is -1 where there is none."""
    places = np.empty((len(fine.centres), 3), np.int32)
    for target in range(len(places)):
        x, y = fine.centres[target, 0], fine.centres[target, 1]
        column, row = (x + BORDER + coarse.stride) // (2 * coarse.stride), (y + BORDER + coarse.stride) // (2 * coarse.stride)
        parent = coarse.lattice[row, column]
        places[target, 0], places[target, 1], places[target, 2] = -1, 0, 0
        if parent >= 0:
            pose = coarse_places[parent, 2]
            dx, dy = x + BORDER - 2 * coarse.centres[parent, 0], y + BORDER - 2 * coarse.centres[parent, 1]
            u, v = _carried(2 * coarse_places[parent, 0] - BORDER, 2 * coarse_places[parent, 1] - BORDER, pose, dx, dy)
            if 0 <= v < allowed.shape[0] and 0 <= u < allowed.shape[1] and allowed[v, u]:
                places[target, 0], places[target, 1], places[target, 2] = u, v, pose
    return places


@fast_kernel
def improve(
    features: np.ndarray,
    targets: Targets,
    sources: Sources,
    preferences: Preferences,
    previous: np.ndarray,
    matches: Matches,
    efforts: np.ndarray,
    ranges: np.ndarray,
    backwards: bool,
    seed: int,
    start: int,
    stop: int,
) -> None:
    """One pass over a run of targets: try the neighbours' sources, then `tries` random ones up to `widest` away.

    Neighbours outside the run are read from `previous`, so that runs can be worked on in any order.
    """
    height, width = sources.allowed.shape
    offsets, allowed, places, weights = sources.offsets, sources.allowed, matches.places, targets.weights
    size = offsets.shape[1]
    wanted = np.empty(size * LANES, np.float32)
    lane_weights, shift_share = load(preferences.lane_weights, 0), load(preferences.shift_share, 0)
    highest = load(preferences.shift_limit, 0)
    mean_weights = load(preferences.mean_weights, 0)
    lowest = splat(0) - highest
    for turn in range(start, stop):
        target = start + stop - 1 - turn if backwards else turn
        x, y = targets.centres[target, 0], targets.centres[target, 1]
        tries, widest = efforts[target], ranges[target]
        octaves = int(np.log2(widest)) + 1
        for k in range(size):
            store(wanted, k * LANES, load(features, (y * width + x + offsets[0, k]) * LANES))
        random = _next_random(seed ^ (_next_random(target) >> 17))
        best_cost, best_u, best_v, best_pose = 1e30, -1, 0, 0
        for candidate in range(6 + tries):
            random = _next_random(random)
            if tries == 0 and candidate > 0 and best_u >= 0:
                break
            if candidate == 0:
                u, v, pose = np.int64(places[target, 0]), np.int64(places[target, 1]), np.int64(places[target, 2])
            elif candidate < 5:
                dx, dy = ((-1, 0), (1, 0), (0, -1), (0, 1))[candidate - 1]
                neighbour = targets.lattice[y // targets.stride + dy, x // targets.stride + dx]
                if neighbour < 0:
                    continue
                table = places if start <= neighbour < stop else previous
                if table[neighbour, 0] < 0:
                    continue
                pose = np.int64(table[neighbour, 2])
                u, v = _carried(table[neighbour, 0], table[neighbour, 1], pose, -dx * targets.stride, -dy * targets.stride)
            elif candidate == 5:
                if best_u >= 0 and widest < 8:
                    continue
                v, u = divmod(sources.pixels[((random >> 33) & 0x7FFFFFFF) % len(sources.pixels)], width)
                pose = 0
            else:
                radius = 1 << ((((random >> 56) & 255) * octaves) >> 8)
                u = ((((random >> 44) & 4095) * (2 * radius + 1)) >> 12) - radius
                v = ((((random >> 32) & 4095) * (2 * radius + 1)) >> 12) - radius
                choice = (random >> 28) & 15
                if radius > 4 and choice < 10:
                    u, v = u + x, v + y
                    pose = (random >> 20) & (POSES - 1) if choice < 4 else 0
                else:
                    u, v, pose = u + best_u, v + best_v, best_pose
                    if choice >= 12:
                        pose = (pose & TURNS) | ((pose + 2 * (choice & 1) - 1) & (TURNS - 1))
            if not (0 <= u < width and 0 <= v < height and allowed[v, u]):
                continue
            if u == best_u and v == best_v and pose == best_pose:
                continue
            centre = v * width + u
            mean = squares = splat(0)
            for k in range(size):
                difference = load(wanted, k * LANES) - load(features, (centre + offsets[pose, k]) * LANES)
                weighted = difference * splat(weights[target, k])
                mean = mean + weighted
                squares = multiply_add(weighted, difference, squares)
            shift = mean * shift_share
            shift = where_greater(shift, highest, highest, where_greater(lowest, shift, lowest, shift))
            cost = lane_sum((squares - shift * mean * splat(.9)) * lane_weights + mean * mean * mean_weights) + preferences.noise_floor
            distance = np.sqrt(np.float32((u - x) ** 2 + (v - y) ** 2))
            cost *= preferences.crowding[v >> 2, u >> 2] * preferences.pose_factors[pose] * (1 + preferences.distance_factor * distance)
            if cost < best_cost:
                best_cost, best_u, best_v, best_pose = cost, u, v, pose
                store(matches.shifts, target * LANES, shift)
        places[target, 0], places[target, 1], places[target, 2] = best_u, best_v, best_pose
        matches.costs[target] = best_cost
