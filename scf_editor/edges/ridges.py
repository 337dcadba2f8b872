"""Thinning and tracing in one step: following the crests of the probabilities through place and orientation.

A trace keeps its orientation, so it runs straight through a crossing and never has to choose between branches.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np

from scf_editor.edges.operators import ORIENTATIONS
from scf_editor.edges.volumes import CERTAIN, likeliest
from scf_editor.kernels import inner_kernel, kernel, parallel_map
from scf_editor.progress import Progress, no_progress

_BIN = np.pi / ORIENTATIONS
_NORMALS = np.column_stack([wave(np.arange(ORIENTATIONS) * _BIN) for wave in (np.sin, np.cos)])
_CELLS_PER_CALL, _SEEDS_PER_CALL = 200_000, 4000
_SHADE, _SHADE_WIDTH = 3.0, 15  # the bar beside a certain edge, in thresholds, and how far it extends
_LAG = 4  # steps before a trace's own points can stop it
_ANGLE_CLAIMED = 3.4  # bins to either side
_SIDE_CLAIMED = 2.0
_FLOOR = 0.75  # of the threshold: how faint a crest is still followed
_LEAST_CLEAR = 3  # points that lie beside no other trace; a splinter across a corner has none
_SMOOTHING_PASSES = 2


class Fragment(NamedTuple):
    """A traced piece of an edge, in cells.

    Attributes
    ----------
    points : M x 2, about a cell apart.
    angles : M headings in degrees, from the operators, in the order of the points.
    strengths : M probabilities.
    """

    points: np.ndarray
    angles: np.ndarray
    strengths: np.ndarray


def trace_fragments(
    volume: np.ndarray, threshold: float, cost: float, progress: Progress = no_progress
) -> list[Fragment]:
    """The stretches of crest in an h x w x ORIENTATIONS volume that are, on the whole, above `threshold`.

    Summed along a stretch, its excess in thresholds must pay its `cost`. A dip that loses as much cuts it in two.
    Beside a much surer edge the bar is higher, or that edge's blur would be traced as splinters and tails.
    """
    rows = max(_CELLS_PER_CALL // volume.shape[1], 1)
    bands = [slice(top, min(top + rows, len(volume))) for top in range(0, len(volume), rows)]
    best = np.empty(volume.shape[:2], np.float32)

    def seeds_in(band: slice) -> np.ndarray:
        progress(0.3 * band.start / len(volume))
        best[band] = likeliest(volume[band])
        seeds = np.empty(best[band].size * ORIENTATIONS, np.int64)
        return seeds[: _peaks(volume, best, band.start, band.stop, threshold, _NORMALS, seeds)].copy()

    order = np.concatenate(parallel_map(seeds_in, bands))
    surest = cv2.blur(cv2.dilate(best, np.ones((_SHADE_WIDTH, _SHADE_WIDTH), np.uint8)), (_SHADE_WIDTH, _SHADE_WIDTH))
    bar = np.maximum(surest * np.float32(min(_SHADE * threshold, 0.6)), np.float32(threshold))
    order = order[np.argsort(CERTAIN - volume.ravel()[order], kind="stable")]
    claimed, fragments = np.zeros(volume.shape[:2], np.uint16), []
    path = np.empty((8 * sum(volume.shape[:2]) + 20_000, 5))
    for first in range(0, len(order), _SEEDS_PER_CALL):
        progress(0.3 + 0.7 * first / len(order))
        for found in _trace(volume, order[first : first + _SEEDS_PER_CALL], bar, cost, claimed, path):
            fragments.append(Fragment(found[:, :2], np.degrees(found[:, 2]), found[:, 3]))
    return fragments


@inner_kernel
def probability_at(volume: np.ndarray, x: float, y: float, radians: float) -> float:
    """The volume interpolated, from 0 to 1. Beyond its border it goes on unchanged."""
    height, width = volume.shape[:2]
    x, y, turns = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0), radians / _BIN
    column, row, below = int(x), int(y), int(np.floor(turns))
    right, down, round_ = x - column, y - row, turns - below
    next_column, next_row = min(column + 1, width - 1), min(row + 1, height - 1)
    total = 0.0
    for k, weight in ((below % ORIENTATIONS, 1 - round_), ((below + 1) % ORIENTATIONS, round_)):
        upper = (1 - right) * volume[row, column, k] + right * volume[row, next_column, k]
        lower = (1 - right) * volume[next_row, column, k] + right * volume[next_row, next_column, k]
        total += weight * ((1 - down) * upper + down * lower)
    return total / CERTAIN


@inner_kernel
def _peaks(
    volume: np.ndarray, best: np.ndarray, top: int, bottom: int, least: float, normals: np.ndarray, found: np.ndarray
) -> int:
    """Fill in, and count, the flat indices of the values that are largest across their edge and among nearby angles."""
    count = 0
    for y in range(top, bottom):
        for x in range(volume.shape[1]):
            for k in range(ORIENTATIONS if best[y, x] > least else 0):
                value = rival = volume[y, x, k]
                if value <= least * CERTAIN:
                    continue
                for other in range(k - 3, k + 4):  # a negative index wraps round by itself
                    rival = max(rival, volume[y, x, other - ORIENTATIONS * (other >= ORIENTATIONS)])
                dx, dy = normals[k, 0], normals[k, 1]
                if value == rival and value / CERTAIN >= probability_at(volume, x - dx, y - dy, k * _BIN):
                    found[count] = (y * volume.shape[1] + x) * ORIENTATIONS + k
                    count += value / CERTAIN >= probability_at(volume, x + dx, y + dy, k * _BIN)
    return count


@kernel
def _summit(before: float, value: float, after: float, limit: float) -> float:
    """Where a parabola through three samples peaks, or else which way is up."""
    return min(max((after - before) / max(2 * (2 * value - before - after), 0.2 * value + 1e-9), -limit), limit)


@inner_kernel
def _settle(volume: np.ndarray, x: float, y: float, angle: float) -> tuple[float, float, float, float]:
    """Move sideways, then turn, towards the crest."""
    dx, dy = np.sin(angle), np.cos(angle)
    left, right = probability_at(volume, x - dx, y - dy, angle), probability_at(volume, x + dx, y + dy, angle)
    shift = _summit(left, probability_at(volume, x, y, angle), right, 0.5)
    x, y = x + shift * dx, y + shift * dy
    left, right = probability_at(volume, x, y, angle - _BIN), probability_at(volume, x, y, angle + _BIN)
    angle += _BIN * _summit(left, probability_at(volume, x, y, angle), right, 1.0)
    return x, y, angle, probability_at(volume, x, y, angle)


@inner_kernel
def _nearest(plane: np.ndarray, x: float, y: float) -> Any:
    return plane[min(max(round(y), 0), plane.shape[0] - 1), min(max(round(x), 0), plane.shape[1] - 1)]


@inner_kernel
def _is_claimed(claimed: np.ndarray, x: float, y: float, angle: float) -> bool:
    return bool(_nearest(claimed, x, y) >> (round(angle / _BIN) % ORIENTATIONS) & 1)


@inner_kernel
def _claim(claimed: np.ndarray, path: np.ndarray, index: int) -> None:
    """Mark the cells beside a point, one bit for each nearby orientation, so that its edge is not traced twice."""
    x, y, angle = path[index, 0], path[index, 1], path[index, 2]
    bits, sin, cos = 0, np.sin(angle), np.cos(angle)
    for k in range(int(np.ceil(angle / _BIN - _ANGLE_CLAIMED)), int(np.floor(angle / _BIN + _ANGLE_CLAIMED)) + 1):
        bits |= 1 << (k % ORIENTATIONS)
    for row in range(max(round(y) - 2, 0), min(round(y) + 3, claimed.shape[0])):
        for column in range(max(round(x) - 2, 0), min(round(x) + 3, claimed.shape[1])):
            dx, dy = column - x, row - y
            if abs(dx * sin + dy * cos) <= _SIDE_CLAIMED and abs(dx * cos - dy * sin) <= 0.75:
                claimed[row, column] |= bits


@inner_kernel
def _note(claimed: np.ndarray, path: np.ndarray, index: int, point: tuple[float, float, float, float]) -> None:
    """A path's rows are (x, y, angle, probability, 1 if clear of earlier traces)."""
    for column in range(len(point)):
        path[index, column] = point[column]
    path[index, 4] = _nearest(claimed, point[0], point[1]) == 0


@inner_kernel
def _follow(volume: np.ndarray, bar: np.ndarray, claimed: np.ndarray, path: np.ndarray, start: int, way: int) -> int:
    """Fill `path` from `start`, up or down, and return the last index filled."""
    height, width = volume.shape[:2]
    last = start
    while 0 < last < len(path) - 1:
        x, y, angle = path[last, 0], path[last, 1], path[last, 2]
        x, y, angle, value = _settle(volume, x + way * np.cos(angle), y - way * np.sin(angle), angle)
        inside = -0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5
        if value < _FLOOR * _nearest(bar, x, y) or not inside or (last != start and _is_claimed(claimed, x, y, angle)):
            break
        last += way
        _note(claimed, path, last, (x, y, angle, value))
        if abs(last - start) >= _LAG:
            _claim(claimed, path, last - way * _LAG)
    for behind in range(min(_LAG, abs(last - start) + 1)):
        _claim(claimed, path, last - way * behind)
    return last


@kernel
def _smoothed(rows: np.ndarray) -> np.ndarray:
    """A copy whose places are smoothed along the path. Its ends stay."""
    result = rows.copy()
    for axis in range(2):
        for _ in range(_SMOOTHING_PASSES):
            before = result[0, axis]
            for i in range(1, len(rows) - 1):
                before, result[i, axis] = result[i, axis], (before + 2 * result[i, axis] + result[i + 1, axis]) / 4
    return result


@kernel
def _trace(
    volume: np.ndarray, seeds: np.ndarray, bar: np.ndarray, cost: float, claimed: np.ndarray, path: np.ndarray
) -> list[np.ndarray]:
    found, middle = [], len(path) // 2
    for seed in seeds:
        cell, k = divmod(seed, ORIENTATIONS)
        row, column = divmod(cell, volume.shape[1])
        if claimed[row, column] >> k & 1:
            continue
        x, y, angle, value = _settle(volume, float(column), float(row), k * _BIN)
        if value < bar[row, column] or _is_claimed(claimed, x, y, angle):
            continue
        _note(claimed, path, middle, (x, y, angle, value))
        first = last = middle
        for way in (1, -1):
            end = _follow(volume, bar, claimed, path, middle, way)
            first, last = min(first, end), max(last, end)
        start, stop, total, best = first, first, 0.0, 0.0
        for i in range(first, last + 2):
            total += path[i, 3] / _nearest(bar, path[i, 0], path[i, 1]) - 1 if i <= last else -np.inf
            if total > best:
                best, stop = total, i + 1
            if total <= 0 or total < best - cost:
                clear = 0.0
                for j in range(start, stop):
                    clear += path[j, 4]
                if best > cost and stop - start > 3 and clear >= _LEAST_CLEAR:
                    found.append(_smoothed(path[start:stop]))
                start, total, best = i + 1, 0.0, 0.0
    return found
