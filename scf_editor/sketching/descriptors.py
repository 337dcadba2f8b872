"""What the classifier sees of a sketch: which way its lines run where, its silhouette, and its small shapes."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from scf_editor.kernels import kernel
from scf_editor.progress import Progress

SIDE = 96
"""Sketches are compared on a square of this many pixels."""

_MARGIN = 6
_WAYS, _CELLS = 8, 8
_OUTWARD_WAYS = 12
_PATCHES, _PATCH_CELLS, _PATCH_STEP, _PATCH_WAYS = 16, 4, 9.0, 4
_WORDS, _AREAS, _SHARPNESS = 80, 3, 25.0
_SHARES = {"lines": 0.48, "silhouette": 0.25, "words": 0.27}
_HALVED_WAYS = np.array([np.roll((1, 0.5, 0, 0, 0, 0, 0, 0.5), way) for way in range(0, _WAYS, 2)], np.float32)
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


def learn_words(squares: Sequence[np.ndarray], progress: Progress) -> np.ndarray:
    """The commonest small shapes in some fitted sketches, by k-means, followed by their mirror images."""
    patches, weights = map(np.concatenate, zip(*(_patches(_line_maps(square)) for square in squares), strict=True))
    patches = patches[weights >= min(0.5, weights.max())]
    words = patches[np.random.default_rng(0).integers(len(patches), size=_WORDS)]
    for step in range(10):
        progress(step / 10)
        nearest = np.eye(_WORDS, dtype=np.float32)[_closeness(patches, words).argmax(axis=1)]
        words = (nearest.T @ patches + words) / (nearest.sum(axis=0) + 1)[:, None]
    mirrored = words.reshape(_WORDS, _PATCH_WAYS, _PATCH_CELLS, _PATCH_CELLS)[:, -np.arange(_PATCH_WAYS), :, ::-1]
    return np.vstack([words, mirrored.reshape(_WORDS, -1)])


def describe(square: np.ndarray, words: np.ndarray) -> np.ndarray:
    """A unit vector for a fitted sketch. Its mirror image has the same vector with the second half negated."""
    cells, maps = _pooling(_CELLS), _line_maps(square)
    lines = (cells @ maps @ cells.T) ** 0.7
    silhouette = np.sqrt(cells @ _direction_maps(_filled(square), 1.5, _OUTWARD_WAYS, 2 * np.pi) @ cells.T)
    patches, weights = _patches(maps)
    closeness = _SHARPNESS * _closeness(patches, words)
    votes = np.exp(np.maximum(closeness - closeness.max(axis=1, keepdims=True), -30))
    counts = np.sqrt((_areas() * (weights / votes.sum(axis=1))) @ votes).reshape(_AREAS, _AREAS, 2, _WORDS)
    outward = (_OUTWARD_WAYS // 2 - np.arange(_OUTWARD_WAYS)) % _OUTWARD_WAYS
    # Each part as a half, and the half that a mirror swaps it with.
    parts = {
        "lines": (lines[..., : _CELLS // 2], lines[-np.arange(_WAYS), :, : _CELLS // 2 - 1 : -1]),
        "silhouette": (silhouette[..., : _CELLS // 2], silhouette[outward, :, : _CELLS // 2 - 1 : -1]),
        "words": (counts[:, :, 0], counts[:, ::-1, 1]),
    }
    halves = {name: np.reshape(pair, (2, -1)) for name, pair in parts.items()}
    one, other = np.hstack(
        [pair * (_SHARES[name] / (2 * np.vdot(pair, pair) + 1e-9)) ** 0.5 for name, pair in halves.items()]
    )
    return np.concatenate([one + other, one - other])


def _filled(square: np.ndarray) -> np.ndarray:
    """The sketch with all that its lines enclose, small gaps aside."""
    sealed = cv2.dilate((square > 76).view(np.uint8), _SEAL)
    cv2.floodFill(sealed, None, (0, 0), (2,))
    return cv2.erode((sealed != 2).view(np.uint8), _SEAL) * np.uint8(255)


def _line_maps(square: np.ndarray) -> np.ndarray:
    return _direction_maps(square, 1.0, _WAYS, np.pi)


def _direction_maps(square: np.ndarray, blur: float, ways: int, period: float) -> np.ndarray:
    """ways x SIDE x SIDE: the size of the gradient, shared between the two nearest of evenly spaced directions."""
    smooth = cv2.GaussianBlur(square / np.float32(255), (0, 0), blur)
    sizes, angles = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    maps = np.zeros((ways, SIDE, SIDE), np.float32)
    _share_out(sizes, angles * np.float32(ways / period), maps)
    return maps


@kernel
def _share_out(sizes: np.ndarray, ways: np.ndarray, maps: np.ndarray) -> None:
    for y in range(SIDE):
        for x in range(SIDE):
            if sizes[y, x] > np.float32(0.01):
                way = int(ways[y, x])
                above = ways[y, x] - np.float32(way)
                maps[way % len(maps), y, x] = sizes[y, x] * (np.float32(1) - above)
                maps[(way + 1) % len(maps), y, x] = sizes[y, x] * above


def _patches(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row for each patch on a grid, scaled to about unit length, and its weight: 0 for an empty patch, up to 1."""
    coarse, cells = (_HALVED_WAYS @ maps.reshape(_WAYS, -1)).reshape(-1, SIDE, SIDE), _patch_pooling()
    patches = np.sqrt(cells @ coarse @ cells.T).reshape(_PATCH_WAYS, _PATCHES, _PATCH_CELLS, _PATCHES, _PATCH_CELLS)
    patches = patches.transpose(1, 3, 0, 2, 4).reshape(_PATCHES**2, -1)
    sizes = np.linalg.norm(patches, axis=1)
    return patches / (sizes[:, None] + 0.3), np.minimum(sizes / 1.5, 1) ** 2


def _closeness(patches: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Minus the squared distances, but for a term that is the same along each row."""
    return patches @ (2 * words.T) - (words**2).sum(axis=1)


def _windows(centres: np.ndarray, spread: float, length: int) -> np.ndarray:
    """A row of Gaussian weights for each centre. Their far tails are cut, since tiny floats are slow."""
    offsets = (np.arange(length) + 0.5 - centres.reshape(-1, 1)) / spread
    return (np.exp(-0.5 * offsets**2) * (np.abs(offsets) < 5) / (2.5 * spread)).astype(np.float32)


@cache
def _pooling(cells: int, length: int = SIDE) -> np.ndarray:
    return _windows((np.arange(cells) + 0.5) * length / cells, 0.5 * length / cells, length)


@cache
def _patch_pooling() -> np.ndarray:
    offsets = (np.arange(_PATCH_CELLS) - (_PATCH_CELLS - 1) / 2) * _PATCH_STEP
    return _windows((np.arange(_PATCHES)[:, None] + 0.5) * SIDE / _PATCHES + offsets, 0.45 * _PATCH_STEP, SIDE)


@cache
def _areas() -> np.ndarray:
    return np.kron(_pooling(_AREAS, _PATCHES), _pooling(_AREAS, _PATCHES))
