"""`scheme="paper"`: Algorithm 1 of Rezanejad et al., run as its authors run it."""

from typing import NamedTuple

import numpy as np

from scf_editor.fields.summary import Layer, Summary
from scf_editor.geometry import Role
from scf_editor.kernels import THREADS, inner_kernel, kernel, parallel_map
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.simd import CACHE_LINE, LANES, aligned_zeros, load, multiply_add, splat, store, where_greater

_STEPS_PER_SWEEP = 4  # a row takes this many steps while it is in the cache
_MARGIN = CACHE_LINE  # zero columns before the first
_TINY = 1e-25  # smaller values are flushed, because denormal arithmetic is very slow


class _Starts(NamedTuple):
    """Rows of (y, bin, x), sorted by y; the first of them in each row of pixels; and their range of x."""

    cells: np.ndarray
    row_starts: np.ndarray
    leftmost: int
    rightmost: int


class _Stencil(NamedTuple):
    """One step. For each bin: the shares of four pixels, and the flat offsets of the upwind column and row."""

    shares: np.ndarray
    upwind: np.ndarray
    near_taps: np.ndarray
    taps: np.ndarray


class PaperSolver:
    """Fields stepped on the pixel grid. Keypoints snap to the nearest pixel and bin, and borders absorb."""

    def __init__(
        self, keypoints: np.ndarray, roles: np.ndarray, shape: tuple[int, int], sigma: float, tau: float, bins: int
    ) -> None:
        self._roles, self._size = roles, (shape[0], bins, shape[1])
        self._cells = nearest_cells(keypoints, shape, bins)
        self._taps = (diffusion_taps(sigma, bins) * np.exp(-1 / tau)).astype(np.float32)
        self._sources, self._sinks = np.flatnonzero(roles & Role.SOURCE), np.flatnonzero(roles & Role.SINK)
        self._sums: list[np.ndarray] = []

    def volume(self, layer: Layer, progress: Progress = no_progress) -> np.ndarray:
        """H x W x bins."""
        return self._layer(layer, progress).transpose(0, 2, 1).copy()

    def summary(self, layer: Layer, progress: Progress = no_progress) -> Summary:
        return Summary.of(self._layer(layer, progress).transpose(0, 2, 1))

    def affinities(self, progress: Progress = no_progress) -> np.ndarray:
        """N x N: each keypoint's source field at each other keypoint."""
        count = len(self._cells)

        def row(source: int) -> np.ndarray:
            field = self._run(np.array([source]), portion(progress, source / count, (source + 1) / count))
            return _half_turn(field)[tuple(self._cells.T)]

        return np.array(parallel_map(row, range(count)), np.float32).reshape(count, count)

    def _layer(self, layer: Layer, progress: Progress) -> np.ndarray:
        if layer == "completion" and (self._roles == Role.AUTO).any():
            return self._marginalised(progress)
        if not self._sums:
            source, sink = parallel_map(lambda starts: self._run(starts, progress), (self._sources, self._sinks))
            self._sums = [source, _half_turn(sink)]
        return self._sums[0] * self._sums[1] if layer == "completion" else self._sums[layer == "sink"]

    def _marginalised(self, progress: Progress) -> np.ndarray:
        """Section 2.2: each source against the mean of the other sinks. The labelled sources count as one."""
        runs = [(np.flatnonzero(self._roles == role), role) for role in (Role.SOURCE, Role.SINK)]
        runs += [(np.array([i]), Role.AUTO) for i in np.flatnonzero(self._roles == Role.AUTO)]
        runs = [run for run in runs if len(run[0])]
        sources, sinks, completion = np.zeros((3, *self._size), np.float32)
        for first in range(0, len(runs), THREADS):
            batch = runs[first : first + THREADS]
            report = portion(progress, first / len(runs), (first + len(batch)) / len(runs))
            fields = parallel_map(lambda run: self._run(run[0], report), batch)  # noqa: B023
            for (starts, role), field in zip(batch, fields, strict=True):
                u = field * (bool(role & Role.SOURCE) / max(len(self._sinks) - (role == Role.AUTO), 1))
                v = _half_turn(field) * (bool(role & Role.SINK) * len(starts))
                completion += u * sinks + v * sources
                sources += u
                sinks += v
        return completion

    def _run(self, starts: np.ndarray, progress: Progress) -> np.ndarray:
        """The sum over time of the walks from some keypoints, which share a weight of 1. Indexed [y, bin, x]."""
        height, bins, width = self._size
        # Two states, written in turn, each inside a border that stays zero.
        states = aligned_zeros((2, height + 2, bins, _MARGIN + -(-width // LANES) * LANES))
        if not len(starts):
            return states[0, 1:-1, :, _MARGIN : _MARGIN + width]
        cells = self._cells[starts][np.argsort(self._cells[starts, 0])]
        np.add.at(states[0, 1:, :, _MARGIN:], tuple(cells.T), 1 / len(cells))
        by_row = _Starts(
            cells, np.searchsorted(cells[:, 0], np.arange(height + 1)), cells[:, 2].min(), cells[:, 2].max()
        )
        stencil, steps = _stencil(self._taps, bins, states.shape[3]), max(height, width)
        for first in range(0, steps, _STEPS_PER_SWEEP):
            progress(first / steps)
            _sweep(states, width, by_row, stencil, first, steps)
        return states[steps % 2, 1:-1, :, _MARGIN : _MARGIN + width]


def nearest_cells(keypoints: np.ndarray, shape: tuple[int, int], bins: int) -> np.ndarray:
    """N x 3 of (y, bin, x). Halves go to even."""
    x, y, heading = np.rint(keypoints * (1, 1, bins) / (1, 1, 360)).astype(np.intp).T
    return np.column_stack([np.clip(y, 0, shape[0] - 1), heading % bins, np.clip(x, 0, shape[1] - 1)])


def diffusion_taps(sigma: float, bins: int) -> np.ndarray:
    """One step of heading diffusion, as weights for bins 0, ±1, ±2, ... away.

    The paper's three weights turn negative once sigma exceeds the bin width; then the step is taken in parts.
    """
    rate = sigma**2 / (2 * (2 * np.pi / bins) ** 2)
    parts = 1 if rate <= 0.5 else int(np.ceil(4 * rate))
    response = (1 - 2 * rate / parts * (1 - np.cos(2 * np.pi * np.fft.rfftfreq(bins)))) ** parts
    taps = np.fft.irfft(response, bins)[: bins // 2 + 1]
    if bins % 2 == 0:
        taps[-1] /= 2  # the opposite bin is reached both ways round
    taps = np.append(np.where(taps > 1e-12, taps, 0), 0)
    return taps[: max(np.flatnonzero(taps)[-1] + 1, 2)]


def _stencil(taps: np.ndarray, bins: int, stride: int) -> _Stencil:
    radians = 2 * np.pi * np.arange(bins) / bins
    cos, sin = np.cos(radians), np.sin(radians)
    across, down = np.abs([cos, sin]).round(12)
    shares = np.column_stack([(1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down])
    upwind = np.column_stack([np.where(cos >= 0, -1, 1), np.where(sin >= 0, 1, -1) * bins * stride])
    near_taps = taps if len(taps) == 2 else np.array([1, 0], np.float32)  # wider ones take a pass of their own
    return _Stencil(shares.astype(np.float32), upwind, near_taps, taps)


def _half_turn(field: np.ndarray) -> np.ndarray:
    bins = field.shape[1]
    turned = np.roll(field, bins // 2, axis=1)
    return (turned + np.roll(turned, 1, axis=1)) / 2 if bins % 2 else turned


@kernel
def _sweep(states: np.ndarray, width: int, starts: _Starts, stencil: _Stencil, first: int, steps: int) -> None:
    """The next few of `steps` steps, each trailing the one before by a row.

    The sum over time, Ap + A²p + ..., is formed as A(p + A(p + ...)), so that it needs no array of its own.
    """
    height, bins, stride = states.shape[1] - 2, states.shape[2], states.shape[3]
    (cells, row_starts, leftmost, rightmost), (shares, upwind, near_taps, taps) = starts, stencil
    scratch = np.zeros((max(bins, 2), stride), np.float32)
    for front in range(height + _STEPS_PER_SWEEP):
        for step in range(first, min(first + _STEPS_PER_SWEEP, steps)):
            y, spread, new = front - (step - first), step + 1, 1 - step % 2  # walks spread a pixel a step at most
            if not max(cells[0, 0] - spread, 0) <= y <= min(cells[-1, 0] + spread, height - 1):
                continue
            left = max(leftmost - spread, 0) // LANES * LANES
            length, run = min(rightmost + spread + 1, width) - left, (y + 1) * bins * stride + _MARGIN + left
            old_run, new_run = run + (1 - new) * states[0].size, run + new * states[0].size
            _move_and_turn(states, old_run, new_run, length, shares, upwind, near_taps, scratch)
            if len(taps) > 2:
                _turn_widely(states, new_run, length, taps, scratch)
            for k in range(bins if width % LANES else 0):
                states[new, y + 1, k, _MARGIN + width] = 0
            if step + 1 < steps:
                for i in range(row_starts[y], row_starts[y + 1]):
                    states[new, y + 1, cells[i, 1], _MARGIN + cells[i, 2]] += 1 / len(cells)


@inner_kernel
def _move_and_turn(
    states: np.ndarray,
    old_run: int,
    new_run: int,
    length: int,
    shares: np.ndarray,
    upwind: np.ndarray,
    taps: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """One step of a run of pixels. A bin is turned as soon as the next has moved, so that memory is read in order."""
    bins, stride = states.shape[2], states.shape[3]
    centre, side, tiny, zero = splat(taps[0]), splat(taps[1]), splat(_TINY), splat(0.0)
    for moving in range(-1, bins + 1):
        k = moving % bins
        stay, along_x = splat(shares[k, 0]), splat(shares[k, 1])
        along_y, along_both = splat(shares[k, 2]), splat(shares[k, 3])
        beside, over = upwind[k, 0], upwind[k, 1]
        # The scratch rows hold the last two bins moved. Until both are filled, bin 0 gets values that it later loses.
        older, newer, turning = moving % 2 * stride, (moving + 1) % 2 * stride, new_run + max(moving - 1, 0) * stride
        for x in range(0, length, LANES):
            at = old_run + k * stride + x
            moved = multiply_add(stay, load(states, at), along_x * load(states, at + beside))
            moved = multiply_add(along_y, load(states, at + over), moved)
            moved = multiply_add(along_both, load(states, at + over + beside), moved)
            value = multiply_add(centre, load(scratch, newer + x), side * (load(scratch, older + x) + moved))
            store(scratch, older + x, moved)
            store(states, turning + x, where_greater(value, tiny, value, zero))


@inner_kernel
def _turn_widely(states: np.ndarray, run: int, length: int, taps: np.ndarray, scratch: np.ndarray) -> None:
    """The heading's diffusion and the decay, in place, for a sigma that reaches past the next bin."""
    bins, stride = states.shape[2], states.shape[3]
    for k in range(bins):
        for x in range(0, length, LANES):
            store(scratch, k * stride + x, load(states, run + k * stride + x))
    for k in range(bins):
        for tap in range(len(taps)):
            weight, kept = splat(taps[tap] if tap else taps[0] / 2), splat(1.0 if tap else 0.0)
            before, after = (k - tap) % bins * stride, (k + tap) % bins * stride
            for x in range(0, length, LANES):
                at, both = run + k * stride + x, load(scratch, before + x) + load(scratch, after + x)
                store(states, at, multiply_add(weight, both, kept * load(states, at)))
