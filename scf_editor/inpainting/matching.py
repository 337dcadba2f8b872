"""PatchMatch: for each patch that overlaps the hole, find where, and in which pose, the photo has one like it."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from scf_editor.inpainting.bands import Pulse, in_runs
from scf_editor.inpainting.layout import Sources, Targets
from scf_editor.inpainting.patches import POSE_MATRICES, POSES, TURNS
from scf_editor.inpainting.pyramid import BORDER, COLOUR, Level, limited
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, lane_sum, load, multiply_add, splat, store

TARGETS_PER_RUN = 2048
NEIGHBOURS = ((-1, 0), (1, 0), (0, -1), (0, 1))
ROAMING_TRIES, LOCAL_TRIES = 30, 6
LOCAL_OCTAVES = 2

DIFFERENCE_WEIGHTS = np.where(COLOUR, 1, 0.25).astype(np.float32)
MEAN_WEIGHTS = 1 - COLOUR
"""A patch must have the right amount of texture overall, more than in the right places."""

# A source's colour may be shifted to fit. A small shift is free, or a sky would band; a large one would smudge.
FREE_SHIFT, LARGEST_SHIFT = 0.05, 0.1
SHIFT_SHARE = 0.7
FORGIVEN_SHARE = 0.95
NOISE_FLOOR = 1e-4
"""Added to every cost, so that the factors below still decide between perfect matches."""

COST_PER_DEPTH = 0.2
COST_PER_REUSE = 0.3
CROWDING_CELL = 4
POSE_FACTORS = np.repeat(np.array([[5], [1.8]], np.float32), POSES, axis=1)
"""Away from guides, then along them. Elsewhere a turned patch mostly serves to end a stripe with a false corner."""
POSE_FACTORS[:, [1, TURNS - 1, TURNS + 1, POSES - 1]] = [[1.5], [1.2]]
POSE_FACTORS[:, [0, TURNS]] = 1, 1.05

CONTRAST_SHARE = 0.6
FAINT_VARIANCE = 1e-3


class Matches(NamedTuple):
    """For each target: its source's (x, y, pose), with x < 0 for none; the cost; and the shift that makes it fit."""

    places: np.ndarray
    costs: np.ndarray
    shifts: np.ndarray

    @classmethod
    def starting_at(cls, places: np.ndarray | None, targets: Targets) -> Self:
        count = len(targets.centres)
        places = np.full((count, 3), -1, np.int64) if places is None else places
        return cls(places, np.empty(count, np.float32), np.empty((count, LANES), np.float32))


class Taste(NamedTuple):
    """What makes one source better than another, besides being alike.

    Attributes
    ----------
    depth : the hole's, in the level's pixels. Sources cost more with every such distance.
    contrast : a source is cheaper the greater its variance, up to this many times the target's. Squared error alone
        prefers a flat patch to one whose detail is slightly out of place, and so drifts to a smear.
    guided : for each target, whether it lies along a guide. Those turn freely, and always search the whole level.
    """

    depth: float
    contrast: float
    guided: np.ndarray


class Search:
    """Improves a level's matches in place."""

    def __init__(
        self, level: Level, targets: Targets, sources: Sources, matches: Matches, taste: Taste, pulse: Pulse
    ) -> None:
        self._level, self._targets, self._sources, self._matches = level, targets, sources, matches
        self._taste = taste
        self._crowding = np.ones([side // CROWDING_CELL + 1 for side in level.state.shape], np.float32)
        self._backwards = False
        self._pulse = pulse

    def improve(self, roam: bool, keep: bool, random: np.random.Generator) -> None:
        """One pass. Targets search nearby; with `roam` the whole level; with `keep` only if they have no source."""
        work = partial(
            _improve,
            self._level.features,
            self._targets,
            self._sources.allowed,
            self._sources.sample,
            self._sources.offsets,
            self._crowding,
            self._taste,
            self._matches.places.copy(),
            self._matches,
            roam and not keep,
            keep,
            self._backwards,
            int(random.integers(1 << 62)),
        )
        in_runs(work, len(self._targets.centres), TARGETS_PER_RUN, self._pulse)
        self._backwards = not self._backwards

    def update_crowding(self) -> None:
        """Make sources dearer the more they are used, which keeps one detail from being stamped all over."""
        columns, rows = self._matches.places[:, :2].T // CROWDING_CELL
        uses = np.bincount(rows * self._crowding.shape[1] + columns, minlength=self._crowding.size)
        self._crowding.ravel()[:] = 1 + COST_PER_REUSE * (self._targets.stride / CROWDING_CELL) ** 2 * uses


@fast_kernel
def _carried(x: int, y: int, pose: int, dx: int, dy: int) -> tuple[int, int]:
    """The source of the point (dx, dy) away from one whose source is (x, y, pose)."""
    return (
        int(np.floor(x + POSE_MATRICES[pose, 0, 0] * dx + POSE_MATRICES[pose, 0, 1] * dy + 0.5)),
        int(np.floor(y + POSE_MATRICES[pose, 1, 0] * dx + POSE_MATRICES[pose, 1, 1] * dy + 0.5)),
    )


@fast_kernel
def inherited_places(coarse: Targets, matches: Matches, fine: Targets) -> np.ndarray:
    """The places that continue the matches of the next coarser level."""
    places = np.empty((len(fine.centres), 3), np.int64)
    for target in range(len(places)):
        x, y = fine.centres[target, 0] + BORDER, fine.centres[target, 1] + BORDER
        parent = coarse.lattice[(y + coarse.stride) // (2 * coarse.stride), (x + coarse.stride) // (2 * coarse.stride)]
        u, v, pose = -1, -1, 0
        if parent >= 0:
            u, v, pose = matches.places[parent, 0], matches.places[parent, 1], matches.places[parent, 2]
            dx, dy = x - 2 * coarse.centres[parent, 0], y - 2 * coarse.centres[parent, 1]
            u, v = _carried(2 * u - BORDER, 2 * v - BORDER, pose, dx, dy)
        places[target, 0], places[target, 1], places[target, 2] = u, v, pose
    return places


@fast_kernel
def _next_random(state: int) -> int:
    """A step of a 64-bit linear congruential generator. Its lowest bits are poor."""
    return state * 6364136223846793005 + 1442695040888963407


@fast_kernel
def _random_place(random: int, octaves: int, x: int, y: int, u: int, v: int, pose: int) -> tuple[int, int, int]:
    """A place to try for the target at (x, y) whose best so far is (u, v, pose): near either, in a new pose or not."""
    radius = 1 << ((((random >> 56) & 255) * octaves) >> 8)
    dx = ((((random >> 44) & 4095) * (2 * radius + 1)) >> 12) - radius
    dy = ((((random >> 32) & 4095) * (2 * radius + 1)) >> 12) - radius
    choice = (random >> 28) & 15
    if radius > 4 and choice < 10:
        return x + dx, y + dy, (random >> 20) & (POSES - 1) if choice < 4 else 0
    if choice >= 12:
        pose = (pose & TURNS) | ((pose + 2 * (choice & 1) - 1) & (TURNS - 1))
    return u + dx, v + dy, pose


@fast_kernel
def _improve(
    features: np.ndarray,
    targets: Targets,
    allowed: np.ndarray,
    sample: np.ndarray,
    offsets: np.ndarray,
    crowding: np.ndarray,
    taste: Taste,
    previous: np.ndarray,
    matches: Matches,
    roam: bool,
    keep: bool,
    backwards: bool,
    seed: int,
    start: int,
    stop: int,
) -> None:
    """For each of a run of targets, try its own source, its neighbours', one from anywhere, then random ones.

    Neighbours outside the run are read from `previous`, so that runs can be worked on in any order.
    """
    height, width = allowed.shape
    places, weights, stride, size = matches.places, targets.weights, targets.stride, offsets.shape[1]
    wanted = np.empty(size * LANES, np.float32)
    colour, cost_per_pixel = load(COLOUR, 0), COST_PER_DEPTH / taste.depth
    all_octaves = int(np.log2(max(height, width)))
    anywhere = len(NEIGHBOURS) + 1
    for turn in range(start, stop):
        target = start + stop - 1 - turn if backwards else turn
        x, y, guided = targets.centres[target, 0], targets.centres[target, 1], taste.guided[target]
        roams = roam or guided
        average = spread = splat(0.0)
        for k in range(size):
            value = load(features, (y * width + x + offsets[0, k]) * LANES)
            store(wanted, k * LANES, value)
            average = multiply_add(value, splat(weights[target, k]), average)
        for k in range(size):
            value = load(wanted, k * LANES) - average
            spread = multiply_add(value * value, splat(weights[target, k]), spread)
        variance = lane_sum(spread * colour) + FAINT_VARIANCE
        random = _next_random(seed ^ (_next_random(y * width + x) >> 17))
        best_cost, best_u, best_v, best_pose = 1e30, np.intp(-1), np.intp(0), np.intp(0)
        for candidate in range(anywhere + 1 + (ROAMING_TRIES if roams else LOCAL_TRIES)):
            random = _next_random(random)
            if candidate == 0:
                u, v, pose = places[target, 0], places[target, 1], places[target, 2]
            elif keep and not roams and best_u >= 0:
                break
            elif candidate < anywhere:
                dx, dy = NEIGHBOURS[candidate - 1]
                neighbour = targets.lattice[y // stride + dy, x // stride + dx]
                table = places if start <= neighbour < stop else previous
                if neighbour < 0 or table[neighbour, 0] < 0:
                    continue
                pose = table[neighbour, 2]
                u, v = _carried(table[neighbour, 0], table[neighbour, 1], pose, -dx * stride, -dy * stride)
            elif candidate == anywhere and (roams or best_u < 0):
                v, u = divmod(sample[((random >> 33) & 0x7FFFFFFF) % len(sample)], width)
                pose = 0
            else:
                octaves = all_octaves if roams else LOCAL_OCTAVES
                u, v, pose = _random_place(random, octaves, x, y, best_u, best_v, best_pose)
            if not (0 <= u < width and 0 <= v < height and allowed[v, u]):
                continue
            if u == best_u and v == best_v and pose == best_pose:
                continue
            mean = squares = spread = splat(0.0)
            for k in range(size):
                value = load(features, (v * width + u + offsets[pose, k]) * LANES)
                difference, deviation = load(wanted, k * LANES) - value, value - average
                spread = multiply_add(deviation * deviation, splat(weights[target, k]), spread)
                weighted = difference * splat(weights[target, k])
                mean = mean + weighted
                squares = multiply_add(weighted, difference, squares)
            free = limited(mean, colour * splat(FREE_SHIFT))
            shift = free + limited((mean - free) * splat(SHIFT_SHARE), colour * splat(LARGEST_SHIFT))
            squares = squares - shift * mean * splat(FORGIVEN_SHARE)
            cost = lane_sum(squares * load(DIFFERENCE_WEIGHTS, 0) + mean * mean * load(MEAN_WEIGHTS, 0)) + NOISE_FLOOR
            contrast = (max(lane_sum((spread - mean * mean) * colour), 0) + FAINT_VARIANCE) / variance
            cost /= 1 + CONTRAST_SHARE * (min(contrast, taste.contrast) - 1)
            cost *= POSE_FACTORS[1 if guided else 0, pose] * crowding[v // CROWDING_CELL, u // CROWDING_CELL]
            cost *= 1 + cost_per_pixel * np.sqrt(np.float32((u - x) ** 2 + (v - y) ** 2))
            if cost < best_cost:
                best_cost, best_u, best_v, best_pose = cost, u, v, pose
                store(matches.shifts, target * LANES, shift)
        places[target, 0], places[target, 1], places[target, 2] = best_u, best_v, best_pose
        matches.costs[target] = best_cost
