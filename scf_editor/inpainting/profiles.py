"""Carries a guide's cross-section from rim to rim, so that an edge keeps its softness and a wire its width."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scf_editor.geometry import arc_lengths, points_at
from scf_editor.inpainting.bands import Pulse
from scf_editor.inpainting.guides import Guide, extended
from scf_editor.inpainting.pyramid import HOLE, KNOWN, Level
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store

SPACING = 0.5
HALF_WIDTH = 6
TRACKS = int(2 * HALF_WIDTH / SPACING) + 1
HOLD_SIGMA = 3.0
ON_GUIDE = 0.75
RUN_OUT = 4.0
"""A track beside a guide that meets the rim at a slant leaves the hole later than the guide does."""


class Stations(NamedTuple):
    """S points SPACING apart along guides, with unit normals, each one's guide, and its confidence there."""

    points: np.ndarray
    normals: np.ndarray
    guides: np.ndarray
    confidences: np.ndarray


def carry_profiles(level: Level, values: np.ndarray, caution: float, pulse: Pulse) -> np.ndarray:
    """Blend the cross-sections into the hole's N x 8 `values`. Returns how firmly, 0 to 1, a guide holds each pixel.

    On a guide, that is its confidence to the power of `caution`.
    """
    hold = np.zeros(len(values), np.float32)
    if level.guides:
        pulse()
        parts = [_stations(guide, index, caution, level.state.shape) for index, guide in enumerate(level.guides)]
        stations = Stations(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        nearest = np.full(level.state.shape, -1, np.int32)
        pulse()
        _mark_nearest(stations, level.state, nearest)
        sums = np.zeros((len(stations.points), TRACKS, LANES), np.float32)
        weights = np.zeros(sums.shape[:2], np.float32)
        pulse()
        _carry(level.features, level.state, stations, nearest, sums, weights)
        pulse()
        _blend(stations, nearest, sums, weights, level.hole_pixels, values, hold)
    return hold


def _stations(guide: Guide, index: int, caution: float, shape: tuple[int, ...]) -> Stations:
    points = extended(guide, RUN_OUT).points
    lengths = arc_lengths(points)
    at = partial(points_at, points, lengths)
    # A drawn guide may run far off the level, so look in long strides first.
    stride = max(shape)
    starts = np.arange(0, lengths[-1], stride)
    along = (starts[np.abs(at(starts)).max(axis=1) < 2 * stride, None] + np.arange(0, stride, SPACING)).ravel()
    along = along[along <= lengths[-1]]
    along = along[((at(along) > HALF_WIDTH + 1) & (at(along) < np.subtract(shape[::-1], HALF_WIDTH + 2))).all(axis=1)]
    tangents = at(along + 1) - at(along - 1)
    normals = tangents[:, ::-1] * (1, -1) / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]
    confidences = guide.confidence**caution * ((along >= RUN_OUT) & (along <= lengths[-1] - RUN_OUT))
    return Stations(at(along), np.ascontiguousarray(normals), np.full(len(along), index), confidences.astype(float))


@fast_kernel
def _squared_distance(points: np.ndarray, station: int, x: int, y: int) -> float:
    return (points[station, 0] - x) ** 2 + (points[station, 1] - y) ** 2


@fast_kernel
def _mark_nearest(stations: Stations, state: np.ndarray, nearest: np.ndarray) -> None:
    """Mark the hole's pixels with their nearest station; a doubtful guide's count as further away."""
    points, confidences = stations.points, stations.confidences
    for station in range(len(points)):
        if confidences[station] == 0:
            continue
        column, row = int(points[station, 0] + 0.5), int(points[station, 1] + 0.5)
        for y in range(row - HALF_WIDTH, row + HALF_WIDTH + 1):
            for x in range(column - HALF_WIDTH, column + HALF_WIDTH + 1):
                rival, distance = nearest[y, x], _squared_distance(points, station, x, y)
                if state[y, x] != HOLE or distance > HALF_WIDTH**2:
                    continue
                claim = confidences[station] ** 2 / (distance + 1)
                if rival < 0 or claim > confidences[rival] ** 2 / (_squared_distance(points, rival, x, y) + 1):
                    nearest[y, x] = station


@fast_kernel
def _visible_at(features: np.ndarray, state: np.ndarray, u: float, v: float) -> Any:
    """The lanes at a point, interpolated between the visible pixels round it, of which the nearest must be one."""
    total, total_weight = splat(0.0), 0.0
    for y in range(int(v), int(v) + 2):
        for x in range(int(u), int(u) + 2):
            if state[y, x] >= KNOWN:
                weight = (1 - abs(u - x)) * (1 - abs(v - y))
                total = multiply_add(load(features, (y * state.shape[1] + x) * LANES), splat(weight), total)
                total_weight += weight
    return total * splat(1 / total_weight)


@fast_kernel
def _carry(
    features: np.ndarray,
    state: np.ndarray,
    stations: Stations,
    nearest: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Walk each track parallel to the guides, both ways, leaving the last visible colour at every station passed.

    Weights fall with the distance walked, so that the two ways interpolate linearly. Another guide ends the walk.
    """
    points, normals, guides = stations.points, stations.normals, stations.guides
    for track in range(TRACKS):
        offset = track * SPACING - HALF_WIDTH
        for backwards in range(2):
            carried, walked, guide = splat(0.0), -1, -1
            for turn in range(len(points)):
                station = len(points) - 1 - turn if backwards else turn
                u = points[station, 0] + offset * normals[station, 0]
                v = points[station, 1] + offset * normals[station, 1]
                x, y = int(u + 0.5), int(v + 0.5)
                rival = nearest[y, x]
                near_other = rival >= 0 and guides[rival] != guide
                if guides[station] != guide or (near_other and _squared_distance(points, rival, x, y) < ON_GUIDE**2):
                    walked, guide = -1, guides[station]
                if state[y, x] >= KNOWN:
                    carried, walked = _visible_at(features, state, u, v), 0
                elif walked >= 0:
                    walked += 1
                if walked >= 0:
                    at, weight = (station * TRACKS + track) * LANES, 1 / (walked + 1)
                    store(sums, at, multiply_add(carried, splat(weight), load(sums, at)))
                    weights[station, track] += weight


@fast_kernel
def _blend(
    stations: Stations,
    nearest: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
    pixels: np.ndarray,
    values: np.ndarray,
    hold: np.ndarray,
) -> None:
    points, normals = stations.points, stations.normals
    for index in range(len(pixels)):
        y, x = divmod(pixels[index], nearest.shape[1])
        station = nearest[y, x]
        if station < 0:
            continue
        closeness = np.exp(-_squared_distance(points, station, x, y) / (2 * HOLD_SIGMA**2))
        offset = (x - points[station, 0]) * normals[station, 0] + (y - points[station, 1]) * normals[station, 1]
        track = int((offset + HALF_WIDTH) / SPACING + 0.5)
        if weights[station, track] > 0:
            hold[index] = stations.confidences[station] * closeness
            profile = load(sums, (station * TRACKS + track) * LANES) * splat(1 / weights[station, track])
            old = load(values, index * LANES)
            store(values, index * LANES, multiply_add(profile - old, splat(closeness), old))
