"""One table of the walk's Green's function, which serves every keypoint once turned and shifted."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scf_editor.fields.harmonics import FIRST_OCTAVE, POSITION_BLUR, RINGS_PER_OCTAVE, harmonics, ring_radii
from scf_editor.kernels import fast_kernel, parallel_map
from scf_editor.simd import LANES, aligned_zeros

BEARINGS_PER_SIDE = 40
_HEADING_SAMPLES = 144
_GAUSSIAN_EXTENT = 6.0  # standard deviations of a spectrum to keep; the rest is about 1e-8
_MAX_START_MODES = 320
_MAX_OCTAVES = 16
_ROUNDING = 1e-12  # harmonics this much weaker than a ring's mean are below the transform's own error
_RINGS_PER_TASK = 8
_HEADING_BLUR = 0.45  # in bins
_HEADING_BLUR_FADE = 0.2  # the walk's own spread takes over; at one place its variance is sigma² r / 4


class Green(NamedTuple):
    """The time that a walk from the origin, heading 0, spends per pixel and orientation bin.

    Attributes
    ----------
    table : indexed [ring, bearing, phase, k], for the bin centred on (k - phase / phases) bin widths. The last axis
        wraps round to a whole number of lanes. The outermost ring is zero.
    ceiling : indexed [ring, |bearing|]. No value further out or further round is larger.
    bins : the number of orientations.
    focus : how closely the bearings crowd round the start heading; see `table_position`.
    """

    table: np.ndarray
    ceiling: np.ndarray
    bins: int
    focus: float

    def radius_at(self, level: float) -> float:
        """The distance beyond which no value exceeds `level`."""
        return 2.0 ** (FIRST_OCTAVE + np.count_nonzero(self.ceiling[:, 0] > level) / RINGS_PER_OCTAVE)


def green_function(sigma: float, tau: float, bins: int, reach: float) -> Green:
    """The table for a walk, valid at least `reach` pixels out. Recent tables are kept."""
    # By 25 tau, less than 1e-10 of the walks are left.
    octaves = int(np.clip(np.ceil(np.log2(1.1 * min(reach, 25 * tau) + 4)), 3, _MAX_OCTAVES))
    return _build(float(f"{sigma:.9g}"), max(float(f"{tau:.9g}"), 1e-6), bins, octaves)


@lru_cache(maxsize=12)
def _build(sigma: float, tau: float, bins: int, octaves: int) -> Green:
    radii = ring_radii(octaves)
    bin_width = 2 * np.pi / bins
    # A young walk's headings are narrower than a bin. Unless widened, their products would depend on rotation.
    widest = _HEADING_BLUR * max(bin_width, 2 * np.pi / 120)
    heading_variance = np.maximum(widest**2 - _HEADING_BLUR_FADE * sigma**2 * np.maximum(radii - 3, 0), 0)
    end_modes = int(_GAUSSIAN_EXTENT / widest) + 1
    beam = _narrowest_beam(sigma, radii, heading_variance)
    start_modes = max(end_modes, min(int(_GAUSSIAN_EXTENT / beam) + 1, _MAX_START_MODES))
    coefficients = harmonics(sigma, tau, octaves, end_modes, start_modes)
    m, n = np.arange(end_modes + 1), np.arange(-start_modes, start_modes + 1)
    if (shortfall := (_GAUSSIAN_EXTENT / start_modes) ** 2 - beam**2) > 0:
        coefficients *= np.exp(-0.5 * shortfall * n**2)[:, None]
    coefficients[..., 0] *= m[:, None] == n  # the first ring stands for the centre, which has no bearing

    focus = float(np.clip(3.5 * beam, 0.05, 0.6))
    spread = np.arange(BEARINGS_PER_SIDE + 1) / BEARINGS_PER_SIDE
    bearings = 2 * np.arctan2(focus * spread, 1 - spread)
    orders = np.arange(end_modes + start_modes + 1)
    phases = -(-_HEADING_SAMPLES // bins)
    headings = np.arange(bins * phases // 2 + 1) * bin_width / phases
    weights = np.exp(-0.5 * np.outer(heading_variance, m**2)) * np.sinc(m / bins) * np.where(m, 2, 1)
    weights *= bin_width / (4 * np.pi**2)

    # cos(mθ - lφ) splits into a part that is even in both angles and a part that is odd in both.
    waves = [(wave(np.outer(orders, bearings)), wave(np.outer(m, headings))) for wave in (np.cos, np.sin)]
    table = aligned_zeros((len(radii), 2 * BEARINGS_PER_SIDE + 1, phases + 1, -(-bins // LANES) * LANES))
    peaks = np.empty((len(radii), BEARINGS_PER_SIDE + 1), np.float32)

    def lay_out(first: int) -> None:
        rings = slice(first, first + _RINGS_PER_TASK)
        even, odd = (
            (part.mT @ over_bearing[: part.shape[1]]).transpose(1, 2, 0) @ (weights[rings, :, None] * over_heading)
            for part, (over_bearing, over_heading) in zip(_by_order(coefficients, rings), waves, strict=True)
        )
        _lay_out(even, odd, bins, table[rings], peaks[rings])

    parallel_map(lay_out, range(0, len(radii), _RINGS_PER_TASK))
    table[-1] = peaks[-1] = 0
    ceiling = np.maximum.accumulate(np.maximum.accumulate(peaks[::-1, ::-1], axis=0), axis=1)[::-1, ::-1]
    return Green(table, np.ascontiguousarray(ceiling), bins, focus)


def _narrowest_beam(sigma: float, radii: np.ndarray, heading_variance: np.ndarray) -> float:
    """How well, at best, a walk's place and heading reveal its start heading: a small-angle standard deviation."""
    wobble = sigma**2 * radii
    bearing, heading, shared = wobble / 3 + (POSITION_BLUR / radii) ** 2, wobble + heading_variance, wobble / 2
    return float(np.sqrt(np.min((bearing * heading - shared**2) / (bearing + heading - 2 * shared))))


@fast_kernel
def _by_order(all_rings: np.ndarray, chosen: slice) -> np.ndarray:
    """The even and the odd part of H[m, n, ring], indexed [m, l = |m - n|, ring], as far as l matters."""
    coefficients = all_rings[:, :, chosen]
    end_modes, count, rings = coefficients.shape
    top, negligible = 0, np.empty(rings)
    for ring in range(rings):
        negligible[ring] = _ROUNDING * abs(coefficients[0, count // 2, ring])
    for m in range(end_modes):
        for n in range(count):
            if abs(m - n + count // 2) > top:
                for ring in range(rings):
                    if abs(coefficients[m, n, ring]) > negligible[ring]:
                        top = abs(m - n + count // 2)
    parts = np.zeros((2, end_modes, top + 1, rings))
    for m in range(end_modes):
        for n in range(max(m + count // 2 - top, 0), min(m + count // 2 + top + 1, count)):
            order = m - n + count // 2
            sign = 1.0 if order > 0 else -1.0
            for ring in range(rings):
                parts[0, m, abs(order), ring] += coefficients[m, n, ring]
                parts[1, m, abs(order), ring] += sign * coefficients[m, n, ring]
    return parts


@fast_kernel
def _lay_out(even: np.ndarray, odd: np.ndarray, bins: int, table: np.ndarray, peaks: np.ndarray) -> None:
    phases, half = table.shape[2] - 1, even.shape[2]
    samples = bins * phases
    wanted = np.empty(table.shape[2:], np.uintp)
    for phase in range(phases + 1):
        for k in range(table.shape[3]):
            wanted[phase, k] = (k * phases - phase) % samples
    left, right = np.empty(samples, np.float32), np.empty(samples, np.float32)
    for ring in range(len(table)):
        # The true values are positive, so the most negative one measures the ring's error. Below it, write zero.
        floor = 0.0
        for bearing in range(even.shape[1]):
            for i in range(half):
                floor = max(floor, abs(odd[ring, bearing, i]) - even[ring, bearing, i])
        floor = 2 * floor + 1e-17
        for bearing in range(even.shape[1]):
            peak = 0.0
            for i in range(half):
                a, b = even[ring, bearing, i] - floor, odd[ring, bearing, i]
                left[i] = right[-i] = max(a + b, 0.0)
                left[-i] = right[i] = max(a - b, 0.0)
                peak = max(peak, a + abs(b))
            peaks[ring, bearing] = peak
            for phase in range(phases + 1):
                for k in range(table.shape[3]):
                    table[ring, BEARINGS_PER_SIDE + bearing, phase, k] = left[wanted[phase, k]]
                    table[ring, BEARINGS_PER_SIDE - bearing, phase, k] = right[wanted[phase, k]]


@fast_kernel
def table_position(ahead: np.float32, left: np.float32, focus: np.float32, rings: int) -> tuple[np.float32, np.float32]:
    """The fractional ring and bearing of an offset from the start. Free of library calls, so that loops vectorise."""
    one = np.float32(1)
    squared = ahead * ahead + left * left
    bits = np.float32(max(squared, np.float32(4.0**FIRST_OCTAVE))).view(np.int32)
    mantissa = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32)
    z = (mantissa - one) / (mantissa + one)
    series = z * (np.float32(2.88539) + z * z * (np.float32(0.9575) + z * z * np.float32(0.6634)))
    ring = (np.float32((bits >> 23) - 127 - 2 * FIRST_OCTAVE) + series) * np.float32(RINGS_PER_OCTAVE / 2)
    # tan(φ/2) = left / (r + ahead), squeezed into 0..1.
    aside = abs(left) + np.float32(1e-9)
    spread = aside / (focus * max(np.sqrt(squared) + ahead, np.float32(0)) + aside)
    bearing = (one + (spread if left >= 0 else -spread)) * np.float32(BEARINGS_PER_SIDE)
    return min(ring, np.float32(rings - 1)), bearing


@fast_kernel
def to_walk_frame(keypoint: np.ndarray, x: float, y: float) -> tuple[np.float32, np.float32]:
    """How far a point lies ahead of a keypoint, and to its left."""
    radians = np.radians(keypoint[2])
    dx, dy = x - keypoint[0], keypoint[1] - y
    cos, sin = np.cos(radians), np.sin(radians)
    return np.float32(dx * cos + dy * sin), np.float32(dy * cos - dx * sin)


@fast_kernel
def values_at(green: Green, keypoint: np.ndarray, x: float, y: float, angles: np.ndarray, out: np.ndarray) -> None:
    """A keypoint's source field at one point, for bins centred on any angles."""
    table, phases = green.table, green.table.shape[2] - 1
    ahead, left = to_walk_frame(keypoint, x, y)
    ring, bearing = table_position(ahead, left, np.float32(green.focus), len(table))
    i, j = min(int(ring), len(table) - 2), min(int(bearing), 2 * BEARINGS_PER_SIDE - 1)
    outward, around = ring - i, bearing - j
    for index in range(len(angles)):
        heading = (angles[index] - keypoint[2]) % 360 * green.bins / 360
        lag = (np.ceil(heading) - heading) * phases
        k, phase = int(np.ceil(heading)) % green.bins, min(int(lag), phases - 1)
        value = 0.0
        for di in range(2):
            for dj in range(2):
                early, late = table[i + di, j + dj, phase, k], table[i + di, j + dj, phase + 1, k]
                weight = (outward if di else 1 - outward) * (around if dj else 1 - around)
                value += weight * (early + (lag - phase) * (late - early))
        out[index] = value


@fast_kernel
def pair_affinities(green: Green, keypoints: np.ndarray, sources: np.ndarray, sinks: np.ndarray) -> np.ndarray:
    """For each pair of indices, the source's field at the sink, heading into the sink's contour."""
    result, arrival = np.empty(len(sources)), np.empty(1)
    for pair in range(len(sources)):
        sink = keypoints[sinks[pair]]
        arrival[0] = sink[2] + 180
        values_at(green, keypoints[sources[pair]], sink[0], sink[1], arrival, result[pair:])
    return result
