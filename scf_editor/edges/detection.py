"""Edges in noise, stage by stage (Rezanejad et al. 2021, section 4.3)."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.drawings.strokes import packed, unpacked
from scf_editor.edges.features import WIDTHS, Pyramid
from scf_editor.edges.links import SIGMA, TAU, sureness_of, surpluses_of
from scf_editor.edges.operators import ANGLES
from scf_editor.edges.outlines import edge_map, join_fragments
from scf_editor.edges.ridges import trace_fragments
from scf_editor.edges.scales import downscale
from scf_editor.edges.support import supported
from scf_editor.edges.volumes import CERTAIN, shipped_network, stride_for, tiles_of, weigh
from scf_editor.geometry import Curve, Grid
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.edges import EdgeSettings

_DEFAULTS = EdgeSettings()

# The probability from which a crest is an edge. It is low because a crest shares its probability with the cells and
# angles beside it, and it rises with the picture's clarity, where more is found and a wrong line costs more.
_THRESHOLD, _CLARITIES = 0.08, (2.0, 20.0)
_FRAGMENT_COST = 2.0
_BEYOND_CHANCE = 3.3  # a picture without one fragment this sure is taken for pure noise
_THRESHOLD_RANGE = 3.0  # the factor to either end of the sensitivity


class EdgeEvidence(NamedTuple):
    """What filtering an image gives. Of the settings, it depends only on `noise` and `downscale`.

    Attributes
    ----------
    shape : the image's (height, width).
    noise : its noise's standard deviation before clipping, where black to white is 1.
    clarity : the downscaled image's range of lightness over its noise. It is about 25 without noise.
    scales : the operators' standard deviations across the edge, in image pixels.
    grid : where the cells of the arrays below lie in the image. Its `step` is the downscale.
    downscaled : h x w x 1 or 3, float32 with white at 1.
    responses : h x w x 12, uint16: the probability of an edge that runs at 0°, 15°, ... 165°, times `CERTAIN`.
    strengthened : the same after the completion field has weighed in.
    """

    shape: tuple[int, int]
    noise: float
    clarity: float
    scales: tuple[float, ...]
    grid: Grid
    downscaled: np.ndarray
    responses: np.ndarray
    strengthened: np.ndarray

    def strongest(self, *, strengthened: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Two h x w arrays: the probability of the likeliest edge in each cell, and its angle from 0 to 180."""
        volume = self.strengthened if strengthened else self.responses
        strength, angle = np.empty((2, *volume.shape[:2]), np.float32)
        for tile in tiles_of(self.grid):
            best = volume[tile].argmax(axis=2)
            strength[tile] = np.take_along_axis(volume[tile], best[..., None], 2)[..., 0] / CERTAIN
            angle[tile] = ANGLES[best]
        return strength, angle


class EdgeStages(NamedTuple):
    """Every stage from an image to its edges. Places and lengths are in image pixels.

    Attributes
    ----------
    evidence : the noise, the downscaled image and the operators' responses.
    fragments : the traced pieces, each M x 2.
    keypoints : N x 3 (x, y, angle): the ends that tracing left open.
    sigma, tau : the walk that closes gaps.
    completions : the stretches that were added across gaps, each M x 2.
    curves : fragments and completions, joined. A closed curve ends on its first point.
    """

    evidence: EdgeEvidence
    fragments: list[np.ndarray]
    keypoints: np.ndarray
    sigma: float
    tau: float
    completions: list[np.ndarray]
    curves: list[Curve]

    def edges(self) -> np.ndarray:
        """H x W bool: the curves, one pixel wide."""
        return edge_map(self.curves, self.evidence.shape)


def detect_edges(
    image: ArrayLike,
    *,
    sensitivity: float = 0.5,
    completion: bool = True,
    noise: float | None = None,
    downscale: int | None = None,
    progress: Progress = no_progress,
) -> np.ndarray:
    """The edges of an image, however noisy, as H x W bool (Rezanejad et al. 2021, section 4.3).

    Parameters
    ----------
    image : H x W, or H x W x 1 to 4 channels; uint8, uint16 or float.
    sensitivity : from 0, only the surest edges, to 1, faint and doubtful ones too.
    completion : let the completion field strengthen weak edges that continue strong ones, and close gaps.
    noise : its standard deviation before any clipping, where black to white is 1. By default it is estimated.
    downscale : how many pixels across are averaged into one. By default it follows the noise.
    progress : called with the finished share; it may raise to cancel.

    Examples
    --------
    >>> y, x = np.mgrid[-64:64, -64:64]
    >>> disc = 0.35 + 0.3 * (np.hypot(x, y) < 40) + np.random.default_rng(0).normal(0, 0.39, x.shape)
    >>> edges = detect_edges(disc.clip(0, 1))
    >>> edges.shape, round(np.median(np.hypot(x, y)[edges]))
    ((128, 128), 40)
    """
    values = {"sensitivity": sensitivity, "completion": completion, "noise": noise, "downscale": downscale}
    return edge_stages(image, EdgeSettings.checked(values), progress=progress).edges()


def edge_stages(
    image: ArrayLike, settings: EdgeSettings = _DEFAULTS, *, progress: Progress = no_progress
) -> EdgeStages:
    """As `detect_edges`, but with the curves and every stage that led to them.

    Examples
    --------
    >>> stages = edge_stages(np.pad(np.ones((40, 40)), 20))
    >>> stages.evidence.grid.step, len(stages.curves)
    (1, 1)
    """
    evidence = measure_edges(image, settings, progress=portion(progress, 0, 0.85))
    return trace_edges(evidence, settings, progress=portion(progress, 0.85, 1))


def measure_edges(
    image: ArrayLike, settings: EdgeSettings = _DEFAULTS, *, progress: Progress = no_progress
) -> EdgeEvidence:
    """The slow half of `edge_stages`, which need not be repeated for another sensitivity or completion."""
    image = as_image(image)
    small = downscale(image, settings.noise, settings.downscale, portion(progress, 0, 0.1))
    grid, pyramid = small.grid, Pyramid(small, portion(progress, 0.1, 0.1))
    responses = weigh(grid, pyramid.candidates, shipped_network("scales"), portion(progress, 0.1, 0.8))
    with_field = partial(supported, responses, stride_for(grid))
    strengthened = weigh(grid, with_field, shipped_network("field"), portion(progress, 0.8, 1))
    shape, scales = (image.shape[0], image.shape[1]), tuple(width * grid.step for width in WIDTHS)
    return EdgeEvidence(shape, small.noise, small.span, scales, grid, small.image, responses, strengthened)


def trace_edges(
    evidence: EdgeEvidence, settings: EdgeSettings = _DEFAULTS, *, progress: Progress = no_progress
) -> EdgeStages:
    """The quick half of `edge_stages`. It reads only `sensitivity` and `completion`."""
    volume, grid = evidence.strengthened if settings.completion else evidence.responses, evidence.grid
    usual = _THRESHOLD * min(max(evidence.clarity, _CLARITIES[0]), _CLARITIES[1]) ** 0.2
    threshold = usual * _THRESHOLD_RANGE ** (1 - 2 * settings.sensitivity)
    fragments = trace_fragments(volume, threshold, _FRAGMENT_COST * stride_for(grid), portion(progress, 0, 0.4))
    if (sureness_of(surpluses_of(fragments, threshold)) < _BEYOND_CHANCE).all():
        fragments = []
    outlines = join_fragments(fragments, volume, threshold, settings.completion, portion(progress, 0.4, 0.9))
    last_pixel = np.subtract(evidence.shape[::-1], 1)

    def upscaled(paths: list[np.ndarray]) -> list[np.ndarray]:
        progress(0.9)
        points, bounds = packed(paths)
        return unpacked(np.clip(points * grid.step + (grid.x, grid.y), 0, last_pixel), bounds)

    # A curve that the middle sensitivity only just keeps has a confidence of about a half.
    confidences = [strength / (strength + usual * (1 - strength)) for strength in outlines.strengths]
    return EdgeStages(
        evidence,
        upscaled([fragment.points for fragment in fragments]),
        np.column_stack([*upscaled([outlines.keypoints[:, :2]]), outlines.keypoints[:, 2]]),
        SIGMA / grid.step**0.5,
        TAU * grid.step,
        upscaled(outlines.completions),
        list(map(Curve, upscaled(outlines.paths), confidences)),
    )
