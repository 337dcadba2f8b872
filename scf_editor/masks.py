"""Shapes and whole-mask operations. Each works on the rectangle that it touches, not on the whole photo."""

from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.pixels import display_rgb

Window = tuple[slice, slice]

BLOCK = 64
_SUBPIXEL_BITS = 4
_GRABCUT_SIDE = 320


class Stamp(NamedTuple):
    """The pixels that a shape covers within a window of the mask."""

    window: Window
    pixels: np.ndarray


def window_round(points: np.ndarray, margin: float, shape: tuple[int, ...]) -> Window:
    """The part of an image within `margin` of the points' bounding box. It may be empty."""
    low = np.clip(np.floor(points.min(axis=0) - margin), 0, shape[1::-1]).astype(int).tolist()
    high = np.clip(np.ceil(points.max(axis=0) + margin) + 1, 0, shape[1::-1]).astype(int).tolist()
    return np.s_[low[1] : high[1], low[0] : high[0]]


def window_of(mask: np.ndarray, margin: float = 0) -> Window:
    """The part of a mask within `margin` of its marked pixels' bounding box."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return np.s_[0:0, 0:0]
    return window_round(np.array([(left, top), (left + width - 1, top + height - 1)]), margin, mask.shape)


def window_spanning(a: Window, b: Window) -> Window:
    rows, columns = (slice(min(p.start, q.start), max(p.stop, q.stop)) for p, q in zip(a, b, strict=True))
    return rows, columns


def window_shared(a: Window, b: Window) -> Window:
    """Where they do not meet, a side stops before it starts."""
    rows, columns = (slice(max(p.start, q.start), min(p.stop, q.stop)) for p, q in zip(a, b, strict=True))
    return rows, columns


def changed_windows(before: np.ndarray, after: np.ndarray) -> list[Window]:
    """Windows on the grid of `BLOCK` pixels that take in every difference between two arrays, with a margin.

    They may overlap.
    """
    if before is after:
        return []
    height, width = before.shape[:2]
    starts = np.arange(0, width, BLOCK) * (before[0, :1].nbytes)
    blocks = np.zeros((-(-height // BLOCK), len(starts)), np.uint8)
    for row, top in enumerate(range(0, height, BLOCK)):
        # As bytes, so that NaN equals itself.
        a, b = (np.ascontiguousarray(x[top : top + BLOCK]).view(np.uint8) for x in (before, after))
        blocks[row] = np.logical_or.reduceat((a != b).any(axis=0).ravel(), starts)
    boxes = cv2.connectedComponentsWithStats(cv2.dilate(blocks, np.ones((3, 3), np.uint8)))[2][1:, :4] * BLOCK
    return [np.s_[y : min(y + h, height), x : min(x + w, width)] for x, y, w, h in boxes.tolist()]


def changed_pixels(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    area = np.zeros(before.shape[:2], bool)
    for window in changed_windows(before, after):
        a, b = (np.atleast_3d(pixels[window]).view(f"u{pixels.itemsize}") for pixels in (before, after))
        area[window] = (a != b).any(axis=2)  # as bits, so that NaN equals itself
    return area


def stroke(start: np.ndarray, end: np.ndarray, size: float, shape: tuple[int, ...]) -> Stamp:
    """A round brush of diameter `size` moved along a segment. Even size 1 leaves an unbroken line."""
    ends, radius = np.rint([start, end]), (size - 1) / 2
    angles = np.linspace(0, 2 * np.pi, int(np.clip(2 * size, 8, 128)), endpoint=False)
    rim = (ends[:, None] + radius * np.column_stack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)
    return polygon(cv2.convexHull(rim.astype(np.float32))[:, 0], shape)


def polygon(corners: np.ndarray, shape: tuple[int, ...]) -> Stamp:
    window = rows, columns = window_round(corners, 1, shape)
    pixels = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
    if pixels.size:
        fixed = np.rint((corners - (columns.start, rows.start)) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(pixels, [fixed], 1, shift=_SUBPIXEL_BITS)
    return Stamp(window, pixels.view(bool))


def box_corners(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.array([a, (b[0], a[1]), b, (a[0], b[1])])


def ellipse_points(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The outline of the ellipse in the box from `a` to `b`."""
    angles = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    return (a + b) / 2 + (b - a) / 2 * np.column_stack([np.cos(angles), np.sin(angles)])


def object_in_box(image: np.ndarray, a: np.ndarray, b: np.ndarray) -> Stamp:
    """The object inside a rough box, by GrabCut, with a margin that takes in its soft edge."""
    window = window_round(np.array([a, b]), 0.3 * np.abs(b - a).max() + 4, image.shape)
    box = polygon(box_corners(a, b) - (window[1].start, window[0].start), image[window].shape)
    inside: np.ndarray = np.zeros(image[window].shape[:2], np.uint8)
    inside[box.window] = box.pixels
    if not inside.size:
        return Stamp(window, inside.view(bool))
    shrink = max(max(inside.shape) / _GRABCUT_SIDE, 1)
    size = max(round(inside.shape[1] / shrink), 1), max(round(inside.shape[0] / shrink), 1)
    skip = max(int(shrink / 2), 1)
    small = cv2.resize(display_rgb(image[window][::skip, ::skip]), size, interpolation=cv2.INTER_AREA)
    labels = cv2.resize(inside, size, interpolation=cv2.INTER_NEAREST_EXACT) * np.uint8(cv2.GC_PR_FGD)
    if min(np.count_nonzero(labels), np.count_nonzero(labels == 0)) < 16:
        return Stamp(window, inside.view(bool))
    cv2.setRNGSeed(0)
    cv2.grabCut(small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 4, cv2.GC_INIT_WITH_MASK)
    found = cv2.dilate((labels % 2) * np.uint8(255), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    return Stamp(window, cv2.resize(found, inside.shape[::-1]) > 127)


def distance_outside(mask: np.ndarray) -> np.ndarray:
    """For each pixel, how far the nearest marked one is."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def grown(mask: np.ndarray, pixels: float) -> np.ndarray:
    """The mask grown all round by a distance, or shrunk by a negative one."""
    result, window = mask.copy(), window_of(mask, abs(pixels) + 1)
    if pixels and (part := mask[window]).size:
        result[window] = distance_outside(part) <= pixels if pixels > 0 else distance_outside(~part) > -pixels
    return result
