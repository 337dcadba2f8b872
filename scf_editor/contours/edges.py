"""Colour and texture gradients of the visible pixels. A difference counts only if both of its pixels are visible."""

from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.geometry import Grid
from scf_editor.kernels import inner_kernel
from scf_editor.pixels import colour_channels, has_alpha, white_level
from scf_editor.simd import load, multiply_add, splat, store

CHANNELS = 4
BLURS = (0.8, 2.0, 4.0)
"""The Gaussians, in cells, of the gradients: for crisp edges, for ragged ones, and for those out of focus."""

_CHROMA_WEIGHT = 1.5
_TEXTURE_WEIGHT = 7.0


class EdgeMap(NamedTuple):
    """Part of an image, on a grid of cells.

    Attributes
    ----------
    channels : H x W x 4: CIE L, a and b, and the amount of fine texture.
    gradients : 3 x H x W x 8: for each blur, the channels' change per cell along x, then along y.
    visible : H x W bool: the cells that hold no masked pixel.
    """

    channels: np.ndarray
    gradients: np.ndarray
    visible: np.ndarray


def edge_map(image: np.ndarray, mask: np.ndarray, grid: Grid) -> EdgeMap:
    """The edges on a grid made by `Grid.covering`, which must lie within the image."""
    lab, visible = _lab_cells(image, mask, grid)
    weight = visible.astype(np.float32)
    # The median keeps a clean step, so only texture is left in the difference.
    lightness = np.where(visible, lab[..., 0], _blur_visible(lab[..., 0] * weight, weight, 1.5))
    texture = _blur_visible(np.abs(lightness - cv2.medianBlur(lightness, 5)) * weight, weight, 1.8)
    channels = cv2.merge([lab, _TEXTURE_WEIGHT * np.sqrt(texture + np.float32(0.1))])
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    valid = cv2.erode(weight, cross, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    gradients = np.empty((len(BLURS), *visible.shape, 2 * CHANNELS), np.float32)
    steps = cv2.merge([cv2.Sobel(channels, -1, *axis, ksize=1, scale=0.5) for axis in ((1, 0), (0, 1))])
    steps[valid == 0] = 0
    for scale, blur in enumerate(BLURS):
        gradients[scale] = _blur_visible(steps, valid, blur)
    return EdgeMap(channels, gradients, visible)


def _blur_visible(values: np.ndarray, weight: np.ndarray, blur: float) -> np.ndarray:
    """The mean of the values nearby where `weight` is 1. They must be 0 elsewhere."""
    size = (2 * int(2.5 * blur + 0.5) + 1,) * 2
    coverage = 1 / np.maximum(cv2.GaussianBlur(weight, size, blur), np.float32(0.02))
    return np.einsum("yx...,yx->yx...", cv2.GaussianBlur(values, size, blur), coverage)


def _lab_cells(image: np.ndarray, mask: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    step = int(grid.step)
    left, top = int(grid.x - (step - 1) / 2), int(grid.y - (step - 1) / 2)
    window = np.s_[top : top + grid.height * step, left : left + grid.width * step]
    crop = np.ascontiguousarray(image[window], np.float32 if image.dtype.kind == "f" else None)
    shown = cv2.compare(mask[window].view(np.uint8), np.zeros(1), cv2.CMP_EQ)
    crop = cv2.copyTo(crop, shown)
    if step > 1:
        crop, shown = (cv2.resize(a, (grid.width, grid.height), interpolation=cv2.INTER_AREA) for a in (crop, shown))
    cells = np.atleast_3d(crop) / np.float32(white_level(image))
    visible = (shown == 255) & np.isfinite(cells.sum(axis=2))
    cells[~visible] = 0
    colour = colour_channels(cells)
    # Bring very dark and very bright pictures, such as 12 bits in 16 or HDR, into the usual range.
    peak = float(colour.max())
    colour = np.clip(colour / (peak if peak > 1 else min(max(2.5 * peak, 0.06), 1)), 0, 1)
    if has_alpha(cells):
        colour = (colour - 0.5) * np.clip(cells[..., -1:], 0, 1) + 0.5
    lab = cv2.cvtColor(np.broadcast_to(colour, (*visible.shape, 3)), cv2.COLOR_RGB2Lab)
    return lab * np.array([1, _CHROMA_WEIGHT, _CHROMA_WEIGHT], np.float32), visible


@inner_kernel
def channel_dot(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The dot product of two vectors' first CHANNELS values."""
    total = 0.0
    for c in range(CHANNELS):
        total += ours[c] * theirs[c]
    return total


@inner_kernel
def is_visible(edges: EdgeMap, x: float, y: float) -> bool:
    height, width = edges.visible.shape
    return -0.5 < x < width - 0.5 and -0.5 < y < height - 0.5 and edges.visible[int(y + 0.5), int(x + 0.5)]


@inner_kernel
def gradient_at(edges: EdgeMap, scale: int, x: float, y: float, dx: float, dy: float, out: np.ndarray) -> None:
    """Into `out`: the channels' change towards the side (-dy, dx) of a line along (dx, dy), then along that line."""
    _, height, width, depth = edges.gradients.shape
    x, y = min(max(x, 0.0), width - 1.001), min(max(y, 0.0), height - 1.001)
    at = ((scale * height + int(y)) * width + int(x)) * depth
    right, down, table = splat(x - int(x)), splat(y - int(y)), edges.gradients
    upper, lower = load(table, at), load(table, at + width * depth)
    upper = multiply_add(right, load(table, at + depth) - upper, upper)
    lower = multiply_add(right, load(table, at + width * depth + depth) - lower, lower)
    store(out, 0, multiply_add(down, lower - upper, upper))
    for c in range(CHANNELS):
        out[c], out[c + CHANNELS] = out[c + CHANNELS] * dx - out[c] * dy, out[c] * dx + out[c + CHANNELS] * dy
