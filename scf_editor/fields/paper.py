"""`scheme="paper"`: Algorithm 1 of Rezanejad et al., run as its authors run it."""

import numpy as np

from scf_editor.fields.summary import Layer, Summary
from scf_editor.geometry import Role
from scf_editor.kernels import THREADS, fast_kernel, parallel_map
from scf_editor.progress import Progress, no_progress, portion

_CELLS_PER_CALL = 100_000_000  # between looks at the progress callback
_TINY = np.float32(1e-30)  # smaller values are flushed, because denormal arithmetic is very slow


class PaperSolver:
    """Fields stepped on the pixel grid. Keypoints snap to the nearest pixel and bin, and borders absorb."""

    def __init__(
        self, keypoints: np.ndarray, roles: np.ndarray, shape: tuple[int, int], sigma: float, tau: float, bins: int
    ) -> None:
        self._roles, self._size = roles, (shape[0], bins, shape[1])
        x, y, heading = np.floor(keypoints * (1, 1, bins / 360) + 0.5).astype(np.intp).T
        self._cells = np.column_stack([np.clip(y, 0, shape[0] - 1), heading % bins, np.clip(x, 0, shape[1] - 1)])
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
        total = np.zeros(self._size, np.float32)
        if not len(starts):
            return total
        state = np.zeros((height, bins, width + 2), np.float32)  # the outer columns stay zero
        y, heading, x = self._cells[starts].T
        np.add.at(state, (y, heading, x + 1), 1 / len(starts))
        steps, per_call = max(height, width), max(_CELLS_PER_CALL // (total.size * len(self._taps)), 1)
        for first in range(0, steps, per_call):
            progress(first / steps)
            _step(state, total, self._taps, y.min(), y.max(), first, min(first + per_call, steps))
        return total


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


def _half_turn(field: np.ndarray) -> np.ndarray:
    bins = field.shape[1]
    turned = np.roll(field, bins // 2, axis=1)
    return (turned + np.roll(turned, 1, axis=1)) / 2 if bins % 2 else turned


@fast_kernel
def _step(state: np.ndarray, total: np.ndarray, taps: np.ndarray, top: int, bottom: int, first: int, last: int) -> None:
    """Steps first..last-1, in place. Each row is moved, turned and summed while it is in the cache."""
    height, bins, width = total.shape
    angles = np.arange(bins) * (2 * np.pi / bins)
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    along_x = np.empty((3, bins, width), np.float32)  # the rows above, at and below the current one
    moved, turned = np.empty((bins, width), np.float32), np.empty(width, np.float32)
    for step in range(first, last):
        # The walks spread by at most one row a step.
        start, stop = max(top - step - 1, 0), min(bottom + step + 2, height)
        along_x[:] = 0
        for y in range(start - 1, stop):
            below = (y + 1) % 3
            if y + 1 < height:
                for k in range(bins):
                    here, upwind = state[y + 1, k, 1:], state[y + 1, k, 0 if cosines[k] >= 0 else 2 :]
                    share = abs(cosines[k])
                    for x in range(width):
                        along_x[below, k, x] = here[x] + share * (upwind[x] - here[x])
            else:
                along_x[below] = 0
            if y < start:
                continue
            for k in range(bins):
                at, source, share = y % 3, below if sines[k] >= 0 else (y + 2) % 3, abs(sines[k])
                for x in range(width):
                    moved[k, x] = along_x[at, k, x] + share * (along_x[source, k, x] - along_x[at, k, x])
            for k in range(bins):
                centre, side, before, after = taps[0], taps[1], (k - 1) % bins, (k + 1) % bins
                for x in range(width):
                    turned[x] = centre * moved[k, x] + side * (moved[before, x] + moved[after, x])
                for tap in range(2, len(taps)):
                    side, before, after = taps[tap], (k - tap) % bins, (k + tap) % bins
                    for x in range(width):
                        turned[x] += side * (moved[before, x] + moved[after, x])
                for x in range(width):
                    value = turned[x] if turned[x] > _TINY else np.float32(0)
                    state[y, k, x + 1] = value
                    total[y, k, x] += value
