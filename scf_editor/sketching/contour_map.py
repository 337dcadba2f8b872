"""How likely a person is to draw an outline at each place in a photo.

Small regions merge in rounds, across the borders that a small learned model finds least like outlines. As regions
grow, the model compares colour and texture over ever larger areas. `benchmarks/fit_contours.py` fits it.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.shipped import shipped_arrays
from scf_editor.sketching.regions import Cracks, Regions, split_photo

SMALLEST_SIDE, LARGEST_SIDE = 360, 480
"""A photo is resized until its longer side lies between these."""

_THINNEST = 8
_FAINTEST = 0.25
_EARLY_ROUNDS = 8
_ROUNDS = 30  # about as many as a photo takes


class ContourMap(NamedTuple):
    """A photo's outlines, at the working size.

    Attributes
    ----------
    photo : the image at that size.
    labels : H x W: each pixel's region.
    regions, cracks : the regions before any merge, and where they meet.
    levels : for each border, 0 to 1, when it was merged away. Those above any level form closed outlines.
    evidence : for each border, its chance of being an outline while regions were small.
    shape : the photo's own height and width.
    """

    photo: np.ndarray
    labels: np.ndarray
    regions: Regions
    cracks: Cracks
    levels: np.ndarray
    evidence: np.ndarray
    shape: tuple[int, int]

    @property
    def strengths(self) -> np.ndarray:
        """For each border, 0 to 1: how surely it is an outline."""
        return np.sqrt(self.levels * self.evidence)

    @property
    def clearest(self) -> float:
        """The strength of the best outlines, taken to be as long as the map's diagonal.

        Thresholds are shares of this, so that a misty photo has contours too, and a blank one has none.
        """
        strengths = np.append(self.strengths, 0)
        order = np.argsort(-strengths)
        totals = np.cumsum(np.append(self.regions.lengths, 1)[order])
        return max(float(np.interp(np.hypot(*self.labels.shape), totals, strengths[order])), _FAINTEST)

    def picture(self, values: np.ndarray | None = None) -> np.ndarray:
        """H x W: a value for each border, by default its strength, on the pixels to both sides of it."""
        flat = np.zeros(self.labels.size, np.float32)
        along = (self.strengths if values is None else values).astype(np.float32)[self.cracks.border]
        for side in self.cracks[:2]:
            np.maximum.at(flat, side, along)
        return flat.reshape(self.labels.shape)

    def in_photo(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2) of the map, in the photo's own pixels."""
        return (points + 0.5) * np.divide(self.shape, self.labels.shape)[::-1] - 0.5


class Round(NamedTuple):
    """The regions before a round of merges, and for each border its cues, its chance and its index afterwards."""

    regions: Regions
    cues: np.ndarray
    chances: np.ndarray
    fates: np.ndarray


def contour_map(image: np.ndarray, *, progress: Progress = no_progress) -> ContourMap:
    """The outlines of any image, from colour and texture at several scales.

    >>> photo = np.zeros((240, 360), np.uint8)
    >>> photo[:, 100:] = 200
    >>> np.flatnonzero(contour_map(photo).picture()[120] > 0.3)
    array([ 99, 100])
    """
    image = as_image(image)
    progress(0)
    photo = working_copy(image)
    progress(0.1)
    labels, regions, cracks = split_photo(photo, portion(progress, 0.1, 0.5))
    levels, evidence = np.zeros((2, len(regions.pairs)), np.float32)
    now = np.arange(len(levels))
    alive, level = now.copy(), 0.0
    for count, step in enumerate(merges(regions, lambda cues: expit(log_odds(shipped_arrays("contours"), cues)))):
        progress(0.5 + 0.5 * min(count / _ROUNDS, 1))
        if count < _EARLY_ROUNDS:
            evidence[alive] += (step.chances[now] - evidence[alive]) / (count + 1)
        gone = step.fates < 0
        level = max(level, float(np.average(step.chances[gone], weights=step.regions.lengths[gone])))
        now = step.fates[now]
        levels[alive[now < 0]] = level
        alive, now = alive[now >= 0], now[now >= 0]
    return ContourMap(photo, labels, regions, cracks, levels, evidence, (image.shape[0], image.shape[1]))


def working_copy(image: np.ndarray) -> np.ndarray:
    """The image at the size for which the model was fitted."""
    longer = max(image.shape[:2])
    zoom = np.clip(longer, SMALLEST_SIDE, LARGEST_SIDE) / longer
    height, width = (max(round(side * zoom), _THINNEST) for side in image.shape[:2])
    stride = max(int(0.25 / zoom), 1)  # sixteen samples for a pixel are enough
    sample = image[stride // 2 :: stride, stride // 2 :: stride] if min(image.shape[:2]) > stride else image
    if sample.dtype.kind == "f":
        sample = np.nan_to_num(sample.astype(np.float32), posinf=1, neginf=0)
    return cv2.resize(sample, (width, height), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def merges(regions: Regions, judge: Callable[[np.ndarray], np.ndarray]) -> Iterator[Round]:
    """Merge until one region is left. `judge` turns the borders' cues into their chances of being outlines."""
    while len(regions.pairs):
        cues = regions.cues()
        chances = judge(cues)
        count = len(regions.insides)
        weakest = np.ones(count, chances.dtype)
        for side in regions.pairs.T:
            np.minimum.at(weakest, side, chances)
        # Most of the first merges are plain. The last ones decide the picture, so few are made at a time.
        limit = np.quantile(weakest, 0.6 if count > 600 else 0.3)
        chosen = (chances <= limit) & (chances <= np.maximum(*weakest[regions.pairs.T]))
        merged, fates = regions.merged(regions.linked_by(chosen))
        yield Round(regions, cues, chances, fates)
        regions = merged


def log_odds(model: Mapping[str, Any], cues: Any) -> Any:
    """For each border, of being an outline. The code uses only what NumPy and torch share, so fitting runs it too."""
    hidden = ((cues - model["mean"]) / model["scale"] @ model["first"] + model["first_bias"]).clip(0)
    return (hidden @ model["second"] + model["second_bias"]).clip(0) @ model["last"] + model["last_bias"]
