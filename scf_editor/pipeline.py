"""The stages that the window, the commands and the functions share."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.contours.analysis import Analysis
from scf_editor.errors import InputError
from scf_editor.geometry import Curve, keypoint_arrays
from scf_editor.inpainting import fill_holes
from scf_editor.pixels import as_image, as_mask
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings import CurveSettings, FillSettings

Guides = Literal["auto"] | Sequence[Curve | ArrayLike] | None


def detect_keypoints(image: ArrayLike, mask: ArrayLike, *, sensitivity: float = 0.5) -> np.ndarray:
    """N x 3 (x, y, angle): where outlines run under the mask. `Curve.keypoints` from `complete` index these."""
    settings = CurveSettings.checked({"sensitivity": sensitivity})
    return keypoint_arrays(Analysis(*_checked(image, mask)).detect(settings.sensitivity))[0]


def complete(
    image: ArrayLike,
    mask: ArrayLike,
    *,
    sigma: float | None = None,
    tau: float | None = None,
    sensitivity: float = 0.5,
    progress: Progress = no_progress,
) -> list[Curve]:
    """How the image's outlines go on under the mask (Rezanejad et al. 2021, figure 1).

    Parameters
    ----------
    image : H x W, or H x W x 3 or 4; uint8, uint16 or float. What lies under the mask has no effect.
    mask : H x W; white or True is the hole.
    sigma, tau : the walk, as in `completion_field`. By default each hole gets its own; each curve records them.
    sensitivity : from 0, only the surest outlines, to 1, faint and doubtful ones too.
    progress : called with the finished share; it may raise to cancel.

    Examples
    --------
    >>> image, mask = np.zeros((100, 100)), np.zeros((100, 100), bool)
    >>> image[50:], mask[30:70, 30:70] = 1, True
    >>> [round(curve.points[:, 1].mean(), 1).item() for curve in complete(image, mask)]
    [49.5]
    """
    settings = CurveSettings.checked({"sigma": sigma, "tau": tau, "sensitivity": sensitivity})
    return _automatic_curves(*_checked(image, mask), settings, progress)


def inpaint(
    image: ArrayLike,
    mask: ArrayLike,
    *,
    guides: Guides = "auto",
    seed: int = 0,
    sample_area: ArrayLike | None = None,
    sigma: float | None = None,
    tau: float | None = None,
    sensitivity: float = 0.5,
    progress: Progress = no_progress,
) -> np.ndarray:
    """The image with its holes filled from its own texture, each side of a guide from its own side.

    Parameters
    ----------
    image, mask, sigma, tau, sensitivity, progress : as in `complete`.
    guides : "auto" for the curves of `complete`, None for none, or curves, each a `Curve` or M x 2 points.
    seed : another seed gives another variation.
    sample_area : a mask of where texture may be copied from; by default anywhere.

    Returns
    -------
    A new array of the image's shape and type, identical to it outside the mask.

    Examples
    --------
    >>> image, mask = np.zeros((100, 100), np.uint8), np.zeros((100, 100), bool)
    >>> image[50:], mask[30:70, 30:70] = 200, True
    >>> inpaint(image, mask)[[40, 60], 50].tolist()
    [0, 200]
    """
    settings = FillSettings.checked({"sigma": sigma, "tau": tau, "sensitivity": sensitivity, "seed": seed})
    image, hole = _checked(image, mask)
    area = None if sample_area is None else as_mask(sample_area, image.shape)
    if isinstance(guides, str):
        if guides not in ("auto", "none"):
            raise InputError(f"guides must be 'auto', None or curves, not {guides!r}")
        curves = _automatic_curves(image, hole, settings, portion(progress, 0, 0.1)) if guides == "auto" else []
    else:
        curves = [g if isinstance(g, Curve) else Curve(np.asarray(g)) for g in (() if guides is None else guides)]
    return fill_holes(image, hole, curves, seed=settings.seed, sample_area=area, progress=portion(progress, 0.1, 1))


def _checked(image: ArrayLike, mask: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    image = as_image(image)
    return image, as_mask(mask, image.shape)


def _automatic_curves(image: np.ndarray, mask: np.ndarray, settings: CurveSettings, progress: Progress) -> list[Curve]:
    analysis = Analysis(image, mask)
    keypoints = analysis.detect(settings.sensitivity, portion(progress, 0, 0.7))
    return analysis.complete(keypoints, settings, progress=portion(progress, 0.7, 1)).curves
