"""Drawing into a band of rows of luminance. `top` is the band's first row in the image."""

import numpy as np

from scf_editor.kernels import kernel

_SAMPLES = 64
_STRIDE = 27  # puts the samples on a skewed lattice, each with a row and a column of its own


@kernel
def add_polygons(band: np.ndarray, top: int, polygons: np.ndarray, steps: np.ndarray) -> None:
    """Add each polygon's step times the exact area that it covers of each pixel, as differences along the rows.

    The band has two spare columns. The steps are signed for outlines that run anticlockwise.
    """
    right = band.shape[1] - 2
    for k in range(len(polygons)):
        for i in range(polygons.shape[1]):
            x0, y0 = polygons[k, i - 1, 0] + 0.5, polygons[k, i - 1, 1] + 0.5 - top
            x1, y1 = polygons[k, i, 0] + 0.5, polygons[k, i, 1] + 0.5 - top
            upper, lower = max(min(y0, y1), 0.0), min(max(y0, y1), float(len(band)))
            if lower <= upper:
                continue
            step, slope = steps[k] if y1 > y0 else -steps[k], (x1 - x0) / (y1 - y0)
            for row in range(int(upper), int(np.ceil(lower))):
                enters, leaves = max(upper, row), min(lower, row + 1)
                a, b = x0 + slope * (enters - y0), x0 + slope * (leaves - y0)
                a, b = min(max(min(a, b), 0.0), right), min(max(a, b, 0.0), right)
                for column in range(int(a), int(b) + 1):
                    start, stop = max(a, column), min(b, column + 1)
                    rise = step * (leaves - enters) * ((stop - start) / (b - a) if b > a else 1.0)
                    inside = (start + stop) / 2 - column
                    band[row, column] += rise * (1 - inside)
                    band[row, column + 1] += rise * inside


@kernel
def add_strokes(band: np.ndarray, top: int, segments: np.ndarray, radius: float, step: float) -> None:
    """Add `step` times the share of each pixel that any stroke covers, so that crossings are no darker.

    A segment is (x1, y1, x2, y2) and the direction of the next one, or zeros at a stroke's end.
    """
    hits = np.zeros(band.shape, np.uint64)
    offsets = (np.arange(_SAMPLES) + 0.5) / _SAMPLES - 0.5
    for i in range(len(segments)):
        x1, y1, x2, y2, next_x, next_y = segments[i]
        first, last = max(int(min(y1, y2) - radius) - top, 0), min(int(max(y1, y2) + radius) + 2 - top, len(band))
        if first >= last:
            continue
        length, joined = np.hypot(x2 - x1, y2 - y1), next_x != 0 or next_y != 0
        cos, sin = (x2 - x1) / length, (y2 - y1) / length
        for row in range(first, last):
            for column in range(max(int(min(x1, x2) - radius), 0), min(int(max(x1, x2) + radius) + 2, band.shape[1])):
                dx, dy = column - x2, row + top - y2
                if abs(dy * cos - dx * sin) > radius + 0.75 or dx * cos + dy * sin < -length - 0.75:
                    continue
                for sample in range(_SAMPLES):
                    x, y = dx + offsets[sample], dy + offsets[sample * _STRIDE % _SAMPLES]
                    along = x * cos + y * sin
                    in_body = (-length <= along) & (along <= 0) & (abs(y * cos - x * sin) <= radius)
                    in_join = joined & (along > 0) & (x * next_x + y * next_y <= 1e-9) & (x * x + y * y <= radius**2)
                    hits[row, column] |= np.uint64(in_body | in_join) << np.uint64(sample)
    for row in range(len(band)):
        for column in range(band.shape[1]):
            bits, count = hits[row, column], 0
            while bits:
                bits, count = bits & (bits - np.uint64(1)), count + 1
            band[row, column] += step * count / _SAMPLES


@kernel
def add_gabors(
    band: np.ndarray, top: int, patches: np.ndarray, wavelength: float, envelope: float, amplitude: float, reach: float
) -> None:
    """Add patches, sampled at the pixels' centres. Each is the real part of a row's factor times a column's."""
    real, imaginary = np.empty(int(2 * reach) + 2), np.empty(int(2 * reach) + 2)
    for i in range(len(patches)):
        x, y, angle, phase = patches[i]
        first, last = max(int(np.ceil(y - reach)) - top, 0), min(int(y + reach) + 1 - top, len(band))
        if first >= last:
            continue
        left, right = max(int(np.ceil(x - reach)), 0), min(int(x + reach) + 1, band.shape[1])
        # The phase rises towards the left of the stripes' direction.
        per_x, per_y = -np.sin(np.radians(angle)) * 2 * np.pi, -np.cos(np.radians(angle)) * 2 * np.pi
        for j in range(right - left):
            dx = left + j - x
            weight = np.exp(-0.5 * (dx / envelope) ** 2)
            real[j], imaginary[j] = weight * np.cos(per_x * dx / wavelength), weight * np.sin(per_x * dx / wavelength)
        for row in range(first, last):
            dy = row + top - y
            weight, shift = amplitude * np.exp(-0.5 * (dy / envelope) ** 2), per_y * dy / wavelength + np.radians(phase)
            cos, sin, line = weight * np.cos(shift), weight * np.sin(shift), band[row, left:right]
            for j in range(len(line)):
                line[j] += cos * real[j] - sin * imaginary[j]


@kernel
def sum_rows(band: np.ndarray) -> None:
    for row in range(len(band)):
        total = 0.0
        for column in range(band.shape[1]):
            total += band[row, column]
            band[row, column] = total


@kernel
def encode(band: np.ndarray, background: float, gamma: float, white: int, out: np.ndarray) -> None:
    """Turn differences from the background's luminance into pixel values: the one place where gamma is applied."""
    plain = np.floor(background ** (1 / gamma) * white + 0.5)
    # Most pixels round to the background's value, or repeat the one before, and need no power.
    low, high = (max(plain - 0.49, 0) / white) ** gamma - background, ((plain + 0.49) / white) ** gamma - background
    previous, value = 0.0, plain
    for row in range(len(out)):
        for column in range(out.shape[1]):
            difference = band[row, column]
            if low <= difference <= high:
                out[row, column] = plain
                continue
            if difference != previous:
                luminance = min(background + difference, 1.0) if background + difference > 1e-13 else 0.0
                level = luminance if gamma == 1 else luminance ** (1 / gamma)
                previous, value = difference, np.floor(level * white + 0.5)
            out[row, column] = value
