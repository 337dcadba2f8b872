"""What is known about a possible edge: the operators at each scale, how busy its surround is, and nearby tones."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from scf_editor.edges.operators import (
    ANGLES,
    GRADIENT,
    IMBALANCE,
    MARGIN,
    ORIENTATIONS,
    PROFILE,
    RESPONSE,
    WIDTH,
    derivatives,
    respond,
)
from scf_editor.edges.scales import Downscaled
from scf_editor.edges.volumes import BATCH, Tile, padded_part, stride_for
from scf_editor.geometry import direction
from scf_editor.kernels import fast_kernel
from scf_editor.progress import Progress, no_progress
from scf_editor.simd import LANES, load, multiply_add, splat, store

OCTAVES = 4
WIDTHS = (0.9, 2.1, 4.3, 8.6)
"""The operators' standard deviation across the edge at each octave, in cells, with the blur of halving the image."""

_GAINS = (1.0, 2.4, 4.9, 10.2)  # what halving the image takes from the noise that the operators see
_VOTES = np.array([0.2, 0.5, 0.4, 0.1], np.float32)  # each octave's say in whether a place is worth weighing
_LEAST_VOTE, _VOTE_PER_SURROUND, _HIGHEST_BAR = 0.4, 0.95, 11.0
_STRICTER = 1.15  # at full size, where there is most to weigh and least noise
_THIN_LINE = np.float32(5)
_SURROUNDS, _PER_OCTAVE = 7, 6
_PLANES = 2 * LANES  # room for an octave's responses in three channels
_FLATNESS, _NEAR_SURROUND, _FAR_SURROUND = 0, 3, 4
_FLAT = 0.3  # a squared Sobel gradient that is lost in rounding

# Tones are read on a lattice that turns with the edge. They show bends, corners and neighbours, which straight
# operators miss. For each of three blurs: the offsets along the edge and across it, in cells.
_LATTICES = (
    ((-7, -4.5, -2, 0, 2, 4.5, 7), (-3, -1, 1, 3)),
    ((-10, -5, 0, 5, 10), (-6, -2, 2, 6)),
    ((-10, 0, 10), (-12, -4, 4, 12)),
)
_TONES = sum(len(along) * len(across) for along, across in _LATTICES)
_SHARP_TONES = len(_LATTICES[0][0]) * len(_LATTICES[0][1])
_TONE_MARGIN = 24

_AT_SURROUND = 1 + OCTAVES * _PER_OCTAVE
_AT_TONES = _AT_SURROUND + _SURROUNDS
_AT_REST = _AT_TONES + _TONES
FEATURES = _AT_REST + 6


class Pyramid:
    """A downscaled image at each octave, and how busy it is round each place."""

    def __init__(self, small: Downscaled, progress: Progress = no_progress) -> None:
        levels = [list(small.planes)]
        for _ in range(OCTAVES - 1):
            levels.append([cv2.pyrDown(plane) for plane in levels[-1]])
        self._surround, self._lightness = _surround(levels, progress), small.planes[0]
        levels[0] = levels[0][:1]  # fine detail is seldom in colour alone
        self._stride = stride_for(small.grid)
        self._levels = [np.array([_padded(plane) for plane in level]) for level in levels]
        self._constants = np.array([1 / max(small.span, 1), *small.noise_shares, 1 / small.grid.step], np.float32)

    def candidates(self, tile: Tile) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """In batches: the flat indices in the volume at which the operators respond, and N x FEATURES."""
        derived = []
        for octave, level in enumerate(self._levels):
            rows, columns = (slice(s.start >> octave, ((s.stop - 1) >> octave) + 2 + 2 * MARGIN) for s in tile)
            derived.append(derivatives(level[:, rows, columns], _GAINS[octave]))
        box = np.array([(s.start, s.stop, side) for s, side in zip(tile, self._lightness.shape, strict=True)])
        around = _surround_at(self._surround, box, 2).reshape(*(box[:, 1] - box[:, 0]), LANES)
        bar = np.minimum(_LEAST_VOTE + _VOTE_PER_SURROUND * around[..., _FAR_SURROUND], _HIGHEST_BAR)
        bar *= 1 - 0.7 * around[..., _FLATNESS]
        if self._stride == 2:
            bar *= _STRICTER
            bar[::2, 1::2] = bar[1::2, ::2] = 1e30
        near = padded_part(self._lightness, tile, _TONE_MARGIN, "reflect")
        tones = np.array([cv2.GaussianBlur(near, (0, 0), width) for width in (WIDTH, *WIDTHS[1:3])])
        for orientation in range(ORIENTATIONS):
            responses = tuple(respond(level, orientation) for level in derived)
            ys, xs = np.nonzero(_responding(responses, bar))
            steps, shares = _lattice(orientation)
            offsets = np.array([steps[:, 0] * tones[0].size, steps[:, 1:] @ (tones.shape[2], 1)])
            coarse = tuple(_interleaved(planes[:, MARGIN:-MARGIN, MARGIN:-MARGIN]) for planes in responses[1:])
            known = responses[0], coarse, around, tones, offsets, shares, self._constants, box
            places = ((ys + box[0, 0]) * box[1, 2] + xs + box[1, 0]) * ORIENTATIONS + orientation
            for batch in (np.s_[start : start + BATCH] for start in range(0, len(places), BATCH)):
                yield places[batch], _describe(ys[batch], xs[batch], *known)


def _padded(plane: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(plane, MARGIN, MARGIN + 1, MARGIN, MARGIN + 1, cv2.BORDER_REFLECT)


def _surround(levels: list[list[np.ndarray]], progress: Progress) -> np.ndarray:
    """On the third octave's cells: the share that is flat, then three octaves' RMS gradient, near and far.

    An edge in a photo's texture is doubtful, but not one in lettering or a pattern, where the rest is flat.
    """
    maps = []
    for octave, level in enumerate(levels[:3]):
        energy = np.zeros_like(level[0])
        for plane in level:
            progress(0)
            for order in ((1, 0), (0, 1)):
                cv2.accumulateSquare(cv2.Sobel(plane, -1, *order), energy)
        if octave == 0:
            flat = cv2.pyrDown(cv2.pyrDown((energy < _FLAT).astype(np.float32)))
            maps.append(cv2.GaussianBlur(flat, (0, 0), 3))
        for _ in range(2 - octave):
            energy = cv2.pyrDown(energy)
        for sigma in (1.0 + 0.5 * octave, 6.0):
            maps.append(np.sqrt(cv2.GaussianBlur(energy, (0, 0), sigma)) * np.float32(_GAINS[octave] / 4))
    return _interleaved(np.pad(maps, ((0, 0), (0, 1), (0, 1)), "edge"))


@cache
def _lattice(orientation: int) -> tuple[np.ndarray, np.ndarray]:
    """Each tone's (blur, row, column) step, and how far past it, down and right, the sharpest ones lie."""
    axes = direction([ANGLES[orientation], ANGLES[orientation] + 90])[:, ::-1]
    rows = [
        (blur, *np.dot((along, across), axes))
        for blur, (alongs, acrosses) in enumerate(_LATTICES)
        for along in alongs
        for across in acrosses
    ]
    exact = np.round(rows, 6)
    steps = np.vstack([np.floor(exact[:_SHARP_TONES]), np.rint(exact[_SHARP_TONES:])])
    return steps.astype(np.int64), np.ascontiguousarray((exact - steps)[:_SHARP_TONES, 1:], np.float32)


def _interleaved(planes: np.ndarray) -> np.ndarray:
    """C x h x w planes as h x w x whole lanes, for `_read`."""
    cells = np.zeros((*planes.shape[1:], -(-len(planes) // LANES) * LANES), np.float32)
    cells[..., : len(planes)] = planes.transpose(1, 2, 0)
    return cells


@fast_kernel
def _read(cells: np.ndarray, y: int, x: int, octave: int, out: np.ndarray, at: int) -> None:
    """An octave's `_interleaved` planes, interpolated at a cell of the finest, into `out` from a flat index on."""
    _, width, depth = cells.shape
    size, corner = 1 << octave, ((y >> octave) * width + (x >> octave)) * depth
    down, right = (
        splat(np.float32(y & (size - 1)) / np.float32(size)),
        splat(np.float32(x & (size - 1)) / np.float32(size)),
    )
    for i in range(0, depth, LANES):
        top, below = load(cells, corner + i), load(cells, corner + i + width * depth)
        top = multiply_add(right, load(cells, corner + i + depth) - top, top)
        below = multiply_add(right, load(cells, corner + i + (width + 1) * depth) - below, below)
        store(out, at + i, multiply_add(down, below - top, top))


@fast_kernel
def _surround_at(surround: np.ndarray, box: np.ndarray, octave: int) -> np.ndarray:
    """A row for each cell of a tile. `box` has rows (start, stop, the image's side)."""
    height, width = box[0, 1] - box[0, 0], box[1, 1] - box[1, 0]
    result = np.empty((height * width, LANES), np.float32)
    for y in range(height):
        for x in range(width):
            _read(surround, y + box[0, 0], x + box[1, 0], octave, result, (y * width + x) * LANES)
    return result


@fast_kernel
def _responding(responses: tuple[np.ndarray, ...], bar: np.ndarray) -> np.ndarray:
    """Where the octaves' logical/linear responses together pass the bar."""
    height, width = bar.shape
    chosen = np.empty((height, width), np.bool_)
    votes, coarser, half = np.empty(width + 4, np.float32), np.empty(width + 4, np.float32), np.float32(0.5)
    for y in range(height):
        votes[:] = 0
        for octave in range(OCTAVES - 1, -1, -1):
            count, size, vote = ((width - 1) >> octave) + 2, 1 << octave, _VOTES[octave]
            votes, coarser = coarser, votes
            for i in range((count + 1) // 2):
                votes[2 * i], votes[2 * i + 1] = coarser[i], half * (coarser[i] + coarser[i + 1])
            plane, down = responses[octave][RESPONSE], np.float32((y & (size - 1)) / size)
            upper, lower = plane[(y >> octave) + MARGIN, MARGIN:], plane[(y >> octave) + MARGIN + 1, MARGIN:]
            for i in range(count):
                votes[i] += vote * (upper[i] + down * (lower[i] - upper[i]))
        for x in range(width):
            chosen[y, x] = votes[x] > bar[y, x]
        # The two edges of a thin line are traced as one, between them, where no edge operator responds.
        bends = responses[0][PROFILE + 1, y + MARGIN, MARGIN:]
        for x in range(width):
            chosen[y, x] |= abs(bends[x]) > _THIN_LINE + half * bar[y, x]
    return chosen


@fast_kernel
def _describe(
    ys: np.ndarray,
    xs: np.ndarray,
    finest: np.ndarray,
    coarse: tuple[np.ndarray, ...],
    around: np.ndarray,
    tones: np.ndarray,
    offsets: np.ndarray,
    shares: np.ndarray,
    constants: np.ndarray,
    box: np.ndarray,
) -> np.ndarray:
    """N x FEATURES for cells of a tile. They do not depend on hue, and they stay bounded at any contrast."""
    out, flat, stride = np.zeros((len(ys), FEATURES), np.float32), tones.ravel(), tones.shape[2]
    parts, one = np.zeros((OCTAVES, _PLANES), np.float32), np.float32(1)
    for n in range(len(ys)):
        y, x = ys[n], xs[n]
        for i in range(len(finest)):
            parts[0, i] = finest[i, y + MARGIN, x + MARGIN]
        for octave in range(1, OCTAVES):
            _read(coarse[octave - 1], y, x, octave, parts, octave * _PLANES)
        damping = _add_operators(parts, around[y, x, _NEAR_SURROUND], out, n)
        out[n, _AT_SURROUND] = around[y, x, _FLATNESS]
        for i in range(1, _SURROUNDS):
            out[n, _AT_SURROUND + i] = np.sqrt(min(around[y, x, i] * damping, np.float32(25)))

        # The lattice is turned so that the lighter side is on its left.
        way = 1 if parts[0, PROFILE] + parts[1, PROFILE] + parts[2, PROFILE] > 0 else -1
        centre = (y + _TONE_MARGIN) * stride + x + _TONE_MARGIN
        middle = tones[1, y + _TONE_MARGIN, x + _TONE_MARGIN]
        for i in range(_SHARP_TONES):
            at, down, right = centre + way * offsets[1, i], shares[i, 0], shares[i, 1]
            upper, lower = flat[np.uintp(at)], flat[np.uintp(at + way * stride)]
            upper += right * (flat[np.uintp(at + way)] - upper)
            lower += right * (flat[np.uintp(at + way * stride + way)] - lower)
            out[n, _AT_TONES + i] = upper + down * (lower - upper)
        for i in range(_SHARP_TONES, _TONES):
            out[n, _AT_TONES + i] = flat[np.uintp(offsets[0, i] + centre + way * offsets[1, i])]
        for i in range(_AT_TONES, _AT_REST):
            out[n, i] = min(max((out[n, i] - middle) * damping, np.float32(-8)), np.float32(8))

        inset = min(y + box[0, 0], x + box[1, 0], box[0, 2] - 1 - y - box[0, 0], box[1, 2] - 1 - x - box[1, 0])
        out[n, 0], out[n, _AT_REST], out[n, _AT_REST + 1] = one, damping, np.float32(3) / np.float32(3 + inset)
        out[n, _AT_REST + 2] = min(max(middle * constants[0], np.float32(0)), one)
        for i in range(1, 4):
            out[n, _AT_REST + 2 + i] = constants[i]
    return out


@fast_kernel
def _add_operators(parts: np.ndarray, surround: np.float32, out: np.ndarray, n: int) -> np.float32:
    """Fill in the operators' features, and return the factor that keeps them bounded."""
    step_size = bend_size = np.float32(1e-12)
    for i in range(PROFILE, PROFILE + 9, 3):
        # Project the channels on the colour of the step, and of the bend, that the octaves share.
        step = parts[0, i] + parts[1, i] + parts[2, i]
        bend = parts[0, i + 1] + parts[1, i + 1] + parts[2, i + 1]
        step_size, bend_size = step_size + step * step, bend_size + bend * bend
        for octave in range(OCTAVES):
            at = 1 + octave * _PER_OCTAVE + PROFILE
            out[n, at] += step * parts[octave, i]
            out[n, at + 1] += bend * parts[octave, i + 1]
            out[n, at + 2] += step * parts[octave, i + 2]
    energy = bend_size + np.float32(4) * surround * surround
    for octave in range(OCTAVES):
        energy += parts[octave, GRADIENT] ** 2
    damping = np.float32(1) / np.sqrt(np.float32(1) + energy * np.float32(1 / 400))
    per_step, per_bend = damping / np.sqrt(step_size), damping / np.sqrt(bend_size)
    for octave in range(OCTAVES):
        at = 1 + octave * _PER_OCTAVE
        for plane in (RESPONSE, IMBALANCE, GRADIENT):
            out[n, at + plane] = parts[octave, plane] * damping
        out[n, at + PROFILE] *= per_step
        out[n, at + PROFILE + 1] *= per_bend
        out[n, at + PROFILE + 2] *= per_step
    return damping
