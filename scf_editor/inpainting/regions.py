"""Splits a mask into regions that are filled one window at a time, so that cost follows the holes."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse
from scf_editor.inpainting.boxes import Box

CELL = 8
"""Holes in touching cells of this many pixels are one region."""

SPECK_CELLS = 4
SPECK_TILE_CELLS = 32
MIN_TILE = 1024
TILE_DEPTHS = 12
DEPTH_SAMPLES = 512


@dataclass(frozen=True)
class Region:
    """The hole's pixels in `box` whose cell has this `label`. None is further than about `depth` from the rim.

    A `draft_step` says that they already hold a fill made at every that many pixels, which only lacks detail.
    """

    box: Box
    area: int
    depth: float
    label: int
    cell_labels: np.ndarray
    draft_step: int = 0

    def cells(self, box: Box) -> np.ndarray:
        """Which pixels of a box lie in the region's cells."""
        return _labelled_pixels(self.cell_labels, self.label, box)


def plan_regions(hole: np.ndarray, pulse: Pulse) -> list[list[Region]]:
    """Waves of regions. Those of one wave are independent; a later wave continues what the earlier ones filled."""
    cells = np.ascontiguousarray(
        cv2.dilate(hole.view(np.uint8), np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL]
    )
    labels, boxes = _label_cells(cells)
    waves: dict[tuple[int, int], list[Region]] = defaultdict(list)
    for label, cell_box in boxes.items():
        pulse()
        box = Box(*(CELL * side for side in cell_box)).grown(0, hole.shape)
        depth = _depth(hole, labels, label, box)
        # A long, thin hole such as a wire is cut into tiles. Neighbouring tiles go in different waves.
        tile = max(MIN_TILE, int(TILE_DEPTHS * depth))
        for row, top in enumerate(range(box.top, box.bottom, tile)):
            for column, left in enumerate(range(box.left, box.right, tile)):
                part = Box(left, top, min(left + tile, box.right), min(top + tile, box.bottom))
                own = hole[part.slices] & _labelled_pixels(labels, label, part)
                if area := int(np.count_nonzero(own)):
                    tight = Box(*np.add(Box.around(own), (left, top, left, top)).tolist())
                    waves[row % 2, column % 2].append(Region(tight, area, depth, label, labels))
    return [waves[key] for key in sorted(waves)]


def _label_cells(cells: np.ndarray) -> tuple[np.ndarray, dict[int, Box]]:
    """Connected cells and their boxes. Specks that lie near each other share a label, and so a window."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cells)
    merged = np.arange(count, dtype=np.int32)
    first_in_tile: dict[tuple[int, int], int] = {}
    boxes: dict[int, Box] = {}
    for label, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
        owner = label
        if max(width, height) <= SPECK_CELLS:
            owner = merged[label] = first_in_tile.setdefault((top // SPECK_TILE_CELLS, left // SPECK_TILE_CELLS), label)
        box = Box(left, top, left + width, top + height)
        old = boxes.get(owner, box)
        boxes[owner] = Box(
            min(old.left, left), min(old.top, top), max(old.right, box.right), max(old.bottom, box.bottom)
        )
    return merged[np.asarray(labels, np.int32)], boxes


def _labelled_pixels(labels: np.ndarray, label: int, box: Box) -> np.ndarray:
    cells = labels[box.top // CELL : -(-box.bottom // CELL), box.left // CELL : -(-box.right // CELL)] == label
    pixels = cells.repeat(CELL, axis=1).repeat(CELL, axis=0)
    return pixels[box.top % CELL :, box.left % CELL :][: box.shape[0], : box.shape[1]]


def _depth(hole: np.ndarray, labels: np.ndarray, label: int, box: Box) -> float:
    box = box.grown(1, hole.shape)
    own = (hole[box.slices] & _labelled_pixels(labels, label, box)).view(np.uint8)
    step = -(-max(box.shape) // DEPTH_SAMPLES)
    solid = cv2.erode(own, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    return min(float(cv2.distanceTransform(solid, cv2.DIST_L2, 3).max()) * step + step - 1, float(np.hypot(*box.shape)))
