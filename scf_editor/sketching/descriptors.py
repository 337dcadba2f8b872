"""What the classifier sees of a sketch: which way its lines run in each part, and which way its silhouette faces."""

from functools import cache

import cv2
import numpy as np

SIDE = 96
"""Sketches are compared on a square of this many pixels."""

_MARGIN = 6
_WAYS, _CELLS = 8, 8
_OUTWARD_WAYS = 12
_SILHOUETTE_SHARE = 0.3
_SEAL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def fitted(marks: np.ndarray, tilt: float = 0, squaring: float = 0.5) -> np.ndarray:
    """SIDE x SIDE uint8: H x W bool marks, turned by `tilt` degrees, then cropped and scaled to fill the square.

    A long sketch is widened by `squaring`, from 0, not at all, to 1, as wide as it is long.
    """
    ink = marks.view(np.uint8) * np.uint8(255)
    left, top, width, height = cv2.boundingRect(ink)
    ink = ink[top : top + height, left : left + width]
    if tilt:
        side = int(np.hypot(width, height)) + 3
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1)
        turn[:, 2] += (side - np.array([width, height])) / 2
        return fitted(cv2.warpAffine(ink, turn, (side, side)) > 60, 0, squaring)
    longer, room = max(width, height), SIDE - 2 * _MARGIN
    width, height = (max(round(room * (side / longer) ** (1 - squaring)), 1) for side in (width, height))
    # However thin the pen was, its line comes out at full strength.
    cover = cv2.resize(ink.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
    square, left, top = np.zeros((SIDE, SIDE), np.uint8), (SIDE - width) // 2, (SIDE - height) // 2
    square[top : top + height, left : left + width] = cv2.convertScaleAbs(cover, alpha=1.5 * max(longer / room, 1))
    return square


def describe(square: np.ndarray) -> np.ndarray:
    """A unit vector for a fitted sketch. Its mirror image has the same vector with the second half negated."""
    lines = _directions(square, 1.0, _WAYS, np.pi) ** 0.7
    silhouette = _directions(_filled(square), 1.5, _OUTWARD_WAYS, 2 * np.pi) ** 0.5
    halves = []
    for cells, upright, share in (lines, 0, 1 - _SILHOUETTE_SHARE), (silhouette, _OUTWARD_WAYS // 2, _SILHOUETTE_SHARE):
        cells = cells * np.sqrt(share / (2 * np.vdot(cells, cells) + 1e-9))
        mirrored = cells[(upright - np.arange(len(cells))) % len(cells), :, ::-1]
        halves.append(np.reshape([cells[..., : _CELLS // 2], mirrored[..., : _CELLS // 2]], (2, -1)))
    left, right = np.hstack(halves)
    return np.concatenate([left + right, left - right])


def _filled(square: np.ndarray) -> np.ndarray:
    """The sketch with all that its lines enclose, small gaps aside."""
    sealed = cv2.dilate((square > 76).view(np.uint8), _SEAL)
    cv2.floodFill(sealed, None, (0, 0), (2,))
    return cv2.erode((sealed != 2).view(np.uint8), _SEAL) * np.uint8(255)


def _directions(square: np.ndarray, blur: float, ways: int, period: float) -> np.ndarray:
    """ways x cells x cells: the gradient's size in each cell, shared between the two nearest of some directions."""
    smooth = cv2.GaussianBlur(square / np.float32(255), (0, 0), blur)
    sizes, angles = (part.ravel() for part in cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)))
    pixels = np.flatnonzero(sizes > 0.01)
    above, way = np.modf(angles[pixels] * np.float32(ways / period))
    maps, way = np.zeros((ways, SIDE * SIDE), np.float32), way.astype(int)
    maps[way % ways, pixels], maps[(way + 1) % ways, pixels] = sizes[pixels] * (1 - above), sizes[pixels] * above
    return _cell_weights() @ maps.reshape(ways, SIDE, SIDE) @ _cell_weights().T


@cache
def _cell_weights() -> np.ndarray:
    """cells x SIDE Gaussians. Their far tails are cut, since tiny floats are slow."""
    offsets = 2 * ((np.arange(SIDE) + 0.5) * _CELLS / SIDE - (np.arange(_CELLS)[:, None] + 0.5))
    return (np.exp(-0.5 * offsets**2) * (np.abs(offsets) < 5)).astype(np.float32)
