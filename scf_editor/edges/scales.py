"""Downscaling an image until its edges stand out from its noise."""

from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.edges.noise import after_unclipping, before_clipping, grain, is_clipped, sample_blocks, unclipped
from scf_editor.errors import InputError
from scf_editor.geometry import Grid
from scf_editor.pixels import has_alpha, white_level
from scf_editor.progress import Progress, no_progress, portion

USUAL_CELLS = 3_000_000
"""The most cells that are kept when the downscale is chosen automatically."""

MAX_CELLS = 25_000_000

_FACTORS = (1, 2, 3, 4, 6, 8, 12, 16)
_SHORTEST_SIDE = 24
_BAND_PIXELS = 500_000
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1 / 2, -1 / 2, 0], [1 / 4, 1 / 4, -1 / 2]], np.float32)
_FAINTEST = np.array([0.04, 0.015, 0.015])  # the unit of contrast without noise, as a share of the picture's range
_NOISY = 0.7  # the share of the unit from which noise may hide edges
_SURE = 4.2  # standard deviations of the noise's gradient
_ENOUGH = 0.45  # of the greatest length of sure edges at any downscale


class Downscaled(NamedTuple):
    """An image ready for the operators.

    Attributes
    ----------
    image : h x w x 1 or 3, float32 with white at 1.
    grid : where its cells lie.
    noise : the full image's noise before clipping.
    planes : C x h x w: lightness and, if there is colour, two opponent channels. Each is in units of its own noise,
        or of a faint contrast where it has less noise than that.
    span : the range of the lightness, which starts at 0, in those units.
    noise_shares : how much of the unit is noise, from 0 to 1, for lightness and for colour.
    """

    image: np.ndarray
    grid: Grid
    noise: float
    planes: np.ndarray
    span: float
    noise_shares: np.ndarray


def downscale(
    image: np.ndarray, noise: float | None = None, step: int | None = None, progress: Progress = no_progress
) -> Downscaled:
    """Average cells of `step` pixels across. Left out, the noise is estimated and the step follows it."""
    image = np.atleast_3d(image)
    height, width = image.shape[:2]
    finest = step or int(np.ceil(np.sqrt(height * width / USUAL_CELLS)))
    if height * width > MAX_CELLS * finest**2:
        raise InputError(f"a downscale of {finest} leaves more than the limit of {MAX_CELLS // 10**6} megapixels")
    blocks = np.moveaxis(_opaque(np.moveaxis(sample_blocks(np.moveaxis(image, 2, 0)), 0, 3)), 3, 0)
    level = before_clipping(float(np.sqrt(np.mean(grain(blocks) ** 2))), blocks) if noise is None else noise
    clipped = is_clipped(blocks)
    base = _cell_means(image, finest, level if clipped else 0, portion(progress, 0, 0.5))
    progress(0.5)
    told = after_unclipping(noise, blocks) if noise and clipped else noise
    quantum = 1 / white_level(image) if image.dtype.kind == "u" else 0.0

    def at(factor: int) -> Downscaled:
        cells, size = _shrunk(base, factor), finest * factor
        scaled = _in_noise_units(cells, None if told is None else told / size, quantum)
        return Downscaled(cells, Grid.covering(0, 0, width, height, size), level, *scaled)

    tried = [at(1)]
    if step or tried[0].noise_shares[0] < _NOISY:
        return tried[0]
    for factor in _FACTORS[1:]:
        if min(base.shape[:2]) >= _SHORTEST_SIDE * factor:
            progress(0.9 - 0.8 / factor)
            tried.append(at(factor))
    lengths = np.array([_sure_length(small, portion(progress, 0.9, 1)) for small in tried])
    visible = int(np.argmax(lengths >= _ENOUGH * lengths.max())) if lengths.max() > 0 else len(tried) // 2
    # The operators span several octaves, so their finest may lie below the size at which the edges show.
    return tried[min(visible, max(visible - 2, 1))]


def _sure_length(small: Downscaled, progress: Progress) -> float:
    """The length in pixels of the edges that noise could hardly have made. Shading does not count."""
    x = np.arange(-8, 9, dtype=np.float32)
    bell, wide = (np.exp(-0.5 * (x / sigma) ** 2) for sigma in (2, 3.2))
    slope = x * (bell / (x * x * bell).sum() - wide / (x * x * wide).sum())
    bell, slope = bell / np.linalg.norm(bell), slope / np.linalg.norm(slope)
    unit, sure = 64, np.zeros(small.planes.shape[1:], np.uint8)
    for plane in small.planes:
        progress(0)
        dx, dy = (cv2.sepFilter2D(plane, -1, unit * a, b) for a, b in ((slope, bell), (bell, slope)))
        dx, dy = (np.clip(d, -20_000, 20_000).astype(np.int16) for d in (dx, dy))
        sure |= cv2.Canny(dx, dy, (_SURE - 1) * unit, _SURE * unit, L2gradient=True)
    inner = sure[3:-3, 3:-3]
    by_chance = 6e-4 * len(small.planes) * inner.size + 8
    return float(np.count_nonzero(inner) - by_chance) * small.grid.step


def _opaque(pixels: np.ndarray) -> np.ndarray:
    """Pixels (..., channels) as float32 with white at 1, and transparency laid over mid grey."""
    values = pixels.astype(np.float32) / np.float32(white_level(pixels))
    if not np.isfinite(values).all():
        raise InputError("the image holds NaN or infinity")
    if has_alpha(values.reshape(1, -1, values.shape[-1])):
        return (values[..., :-1] - 0.5) * values[..., -1:] + 0.5
    return values


def _cell_means(image: np.ndarray, step: int, clipped_noise: float, progress: Progress) -> np.ndarray:
    """In bands, so that a large image is never held as floats. Grey that is stored as colour gets one channel."""
    rows, bands = step * max(_BAND_PIXELS // (step * image.shape[1]), 1), []
    for top in range(0, len(image), rows):
        progress(top / len(image))
        band = _opaque(image[top : top + rows])
        bands.append(_shrunk(unclipped(band, clipped_noise) if clipped_noise else band, step))
    cells = np.concatenate(bands)
    return np.ascontiguousarray(cells[..., :1]) if (cells[..., 1:] == cells[..., :1]).all() else cells


def _shrunk(values: np.ndarray, step: int) -> np.ndarray:
    if step == 1:
        return values
    height, width = values.shape[:2]
    whole = cv2.copyMakeBorder(values, 0, -height % step, 0, -width % step, cv2.BORDER_REFLECT_101)
    size = (whole.shape[1] // step, whole.shape[0] // step)
    return np.atleast_3d(cv2.resize(whole, size, interpolation=cv2.INTER_AREA))


def _in_noise_units(cells: np.ndarray, noise: float | None, quantum: float) -> tuple[np.ndarray, float, np.ndarray]:
    """The `planes`, `span` and `noise_shares` of `Downscaled`. Unless given, the noise is measured in the cells."""
    mix = _OPPONENTS if cells.shape[2] == 3 else np.ones((1, 1), np.float32)
    planes = np.array(cv2.split(cv2.transform(cells, mix)), np.float32)
    levels = grain(sample_blocks(planes)) if noise is None else noise * np.linalg.norm(mix, axis=1)
    stride = max(int(np.sqrt(planes[0].size / 20_000)), 2)
    smooth = np.array([cv2.blur(plane, (4, 4))[::stride, ::stride].ravel() for plane in planes])
    low, dark, light, high = np.quantile(smooth, (0, 0.005, 0.995, 1), axis=1)
    # The steps between one stored value and the next are not edges, and nor is rounding.
    least = max(1.5 * quantum, 1e-3 * np.max(high - low), 1e-5 * np.abs([low, high]).max(), 1e-30)
    units = np.hypot(levels, np.maximum(_FAINTEST[: len(mix)] * np.max(light - dark), least))
    planes -= dark[:, None, None].astype(np.float32)
    planes /= units[:, None, None].astype(np.float32)
    shares = levels / units
    return planes, float((light[0] - dark[0]) / units[0]), np.array([shares[0], shares[1:].sum() / 2], np.float32)
