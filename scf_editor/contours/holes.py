"""A mask's separate holes, each with its own scale."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from scf_editor.fields.gaps import walk_for
from scf_editor.geometry import arc_lengths, resample
from scf_editor.settings.completion import WalkSettings

_ANALYSED_THICKNESS = 44
_SKETCH_SIZE = 512
_WOBBLE_PER_GAP = 0.8


@dataclass(frozen=True, eq=False)
class Hole:
    """One connected part of a mask.

    Attributes
    ----------
    outlines : the closed chains of its rim pixels, K x 2 each: first the outer one, then those round its islands.
    """

    outlines: list[np.ndarray]

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom; the last two lie just outside."""
        left, top, width, height = cv2.boundingRect(self.outlines[0])
        return left, top, left + width, top + height

    @cached_property
    def thickness(self) -> float:
        """The diameter of the largest disc inside."""
        left, top, right, bottom = self.box
        rough = 2 * cv2.contourArea(self.outlines[0]) / max(len(self.outlines[0]), 1)
        step = max(min(max(right - left, bottom - top) // _SKETCH_SIZE, int(rough / 6)), 1)
        sketch = np.zeros(((bottom - top) // step + 3, (right - left) // step + 3), np.uint8)
        cv2.fillPoly(sketch, [(outline - (left, top)) // step + 1 for outline in self.outlines], 1)
        return float(2 * cv2.distanceTransform(sketch, cv2.DIST_L2, 5).max() - 1) * step

    @property
    def gap(self) -> float:
        """The length of a typical contour across the hole. Holes of like size share one, and so one walk."""
        return float(2 ** (np.round(2 * np.log2(max(self.thickness, 8))) / 2))

    def walk(self, settings: WalkSettings) -> tuple[float, float]:
        """Sigma and tau. By default looser than for typed keypoints, since measured tangents are a little off."""
        return walk_for(self.gap, settings, _WOBBLE_PER_GAP)

    @property
    def cell(self) -> int:
        """The side, in pixels, of the cells in which the hole's surroundings are analysed."""
        return max(round(self.thickness / _ANALYSED_THICKNESS), 1)

    def rim(self) -> np.ndarray:
        """Points along the rim, one cell apart."""
        loops = [np.vstack([outline, outline[:1]]) for outline in self.outlines]
        return np.vstack([resample(loop, int(arc_lengths(loop)[-1] / self.cell) + 2)[:-1] for loop in loops])

    def distance_to(self, x: float, y: float) -> float:
        """How far a point is from the rim, on either side."""
        return min(abs(cv2.pointPolygonTest(outline, (float(x), float(y)), True)) for outline in self.outlines)


def find_holes(mask: np.ndarray) -> list[Hole]:
    """The 8-connected holes of a boolean mask."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    crop = mask[top : top + height, left : left + width].view(np.uint8)
    outlines, links = cv2.findContours(crop, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=(left, top))
    parents = links[0, :, 3]
    holes = {index: Hole([outlines[index][:, 0]]) for index in np.flatnonzero(parents < 0).tolist()}
    for index in np.flatnonzero(parents >= 0).tolist():
        holes[parents[index]].outlines.append(outlines[index][:, 0])
    return list(holes.values())
