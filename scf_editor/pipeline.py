"""The stages that the window, the commands and the functions share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from os import PathLike
from typing import Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.contours.analysis import Analysis
from scf_editor.errors import InputError
from scf_editor.files.checkpoints import open_network
from scf_editor.geometry import Curve, keypoint_arrays
from scf_editor.inpainting import fill_holes
from scf_editor.masks import distance_outside, grown, window_of
from scf_editor.neural.fill import edges_shown, fill_by_network
from scf_editor.neural.network import NO_EDGE_GENERATOR, Network
from scf_editor.pixels import as_image, as_mask
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.completion import CurveSettings, FillSettings, InpaintSettings

Guides = Literal["auto", "guessed"] | Sequence[Curve | ArrayLike] | None


def detect_keypoints(image: ArrayLike, mask: ArrayLike | None = None, *, sensitivity: float = 0.5) -> np.ndarray:
    """N x 3 (x, y, angle): where outlines run under the mask, or a drawing's break off.

    `Curve.keypoints` from `complete` index these.
    """
    settings = CurveSettings.checked({"sensitivity": sensitivity})
    from scf_editor.drawings.analysis import DrawingAnalysis

    analysis = DrawingAnalysis(_checked_drawing(image)) if mask is None else Analysis(*_checked(image, mask))
    return keypoint_arrays(analysis.detect(settings.sensitivity))[0]


def complete(
    image: ArrayLike,
    mask: ArrayLike | None = None,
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
    mask : H x W; white or True is the hole. A drawing or an illusory figure needs none: its own gaps are completed.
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
    if mask is None:
        from scf_editor.drawings.analysis import complete_drawing  # a photo's command need not wait for it

        return complete_drawing(_checked_drawing(image), settings, progress)
    return _automatic_curves(*_checked(image, mask), settings, progress)


def inpaint(
    image: ArrayLike,
    mask: ArrayLike,
    *,
    guides: Guides = "auto",
    model: Network | str | PathLike[str] | None = None,
    seed: int = 0,
    sample_area: ArrayLike | None = None,
    grow: float = 0,
    feather: float = 0,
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
        "guessed" is for the edges that a model's own edge generator makes up.
    model : a network to paint the holes with: its file, or what `open_network` made of it. This needs torch.
        A TorchScript file is a program, so give only one that you trust.
    seed : another seed gives another variation.
    sample_area : a mask of where texture may be copied from; by default anywhere.
    grow : widen the mask by this many pixels first, to take in an object's halo.
    feather : blend the fill into the image over this many pixels outside the mask.

    Returns
    -------
    A new array of the image's shape and type, identical to it outside the mask unless `grow` or `feather` is set.

    Examples
    --------
    >>> image, mask = np.zeros((100, 100), np.uint8), np.zeros((100, 100), bool)
    >>> image[50:], mask[30:70, 30:70] = 200, True
    >>> inpaint(image, mask)[[40, 60], 50].tolist()
    [0, 200]
    """
    values = {"sigma": sigma, "tau": tau, "sensitivity": sensitivity, "seed": seed, "grow": grow, "feather": feather}
    settings = InpaintSettings.checked(values)
    image, hole = _checked(image, mask)
    area = None if sample_area is None else as_mask(sample_area, image.shape)
    network = model if isinstance(model, Network | None) else open_network(model)
    return guided_fill(image, hole, guides, settings, area, progress, network)[0]


def guided_fill(
    image: np.ndarray,
    hole: np.ndarray,
    guides: Guides,
    settings: InpaintSettings,
    sample_area: np.ndarray | None,
    progress: Progress,
    network: Network | None = None,
) -> tuple[np.ndarray, list[Curve]]:
    """`inpaint` of checked arrays, and the curves that it followed."""
    hole = grown(hole, settings.grow) if settings.grow else hole
    guessed = isinstance(guides, str) and guides == "guessed"
    if isinstance(guides, str) and guides in ("auto", "none", "guessed"):
        curves = _automatic_curves(image, hole, settings, portion(progress, 0, 0.1)) if guides == "auto" else []
    elif isinstance(guides, str) or not isinstance(guides, Iterable | None):
        raise InputError(f"guides must be 'auto', None or curves, not {guides!r}")
    else:
        curves = [g if isinstance(g, Curve) else Curve(cast(np.ndarray, g)) for g in (() if guides is None else guides)]
    rest = portion(progress, 0.1, 1)
    return fill(image, hole, curves, settings, sample_area, progress=rest, network=network, guessed=guessed), curves


def fill(
    image: np.ndarray,
    hole: np.ndarray,
    curves: Sequence[Curve],
    settings: FillSettings,
    sample_area: np.ndarray | None,
    preview: bool = False,
    progress: Progress = no_progress,
    *,
    network: Network | None = None,
    guessed: bool = False,
) -> np.ndarray:
    """The fill of checked input. A feather fills a wider hole, then fades that in.

    A `network` paints the holes, under the curves or else under the edges that it has `guessed` itself.
    """
    if guessed and not (network and network.guesses_edges):
        raise InputError(NO_EDGE_GENERATOR)
    wide, curves = _widened(hole, curves, settings)
    filler: Callable[..., np.ndarray] = (
        partial(fill_by_network, network=network, guessed=guessed) if network else fill_holes
    )
    result = filler(
        image, wide, curves, seed=settings.seed, sample_area=sample_area, preview=preview, progress=progress
    )
    window = window_of(wide) if settings.feather else np.s_[0:0, 0:0]
    if (band := wide[window] & ~hole[window]).any():
        share = distance_outside(hole[window])[band] / (settings.feather + 1)
        share = (share * share * (3 - 2 * share)).reshape(-1, *[1] * (image.ndim - 2))
        blend = (1 - share) * result[window][band] + share * image[window][band]
        result[window][band] = blend if image.dtype.kind == "f" else np.rint(blend)
    return result


def network_edges(
    image: np.ndarray,
    hole: np.ndarray,
    curves: Sequence[Curve],
    settings: FillSettings,
    guesser: Network | None = None,
    progress: Progress = no_progress,
) -> np.ndarray:
    """H x W bool: the edges that EdgeConnect is given round each hole. Inside, the curves or a `guesser`'s own."""
    return edges_shown(image, *_widened(hole, curves, settings), guesser, progress)


def _checked(image: ArrayLike, mask: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    image = as_image(image)
    return image, as_mask(mask, image.shape)


def _widened(hole: np.ndarray, curves: Sequence[Curve], settings: FillSettings) -> tuple[np.ndarray, Sequence[Curve]]:
    if not settings.feather:
        return hole, curves
    return grown(hole, settings.feather), [curve.extended(settings.feather) for curve in curves]


def _checked_drawing(image: ArrayLike) -> np.ndarray:
    from scf_editor.drawings.scans import is_drawing

    if not is_drawing(image):
        raise InputError("this is not a drawing on a plain ground, so it needs a mask")
    return as_image(image)


def _automatic_curves(image: np.ndarray, mask: np.ndarray, settings: CurveSettings, progress: Progress) -> list[Curve]:
    analysis = Analysis(image, mask)
    keypoints = analysis.detect(settings.sensitivity, portion(progress, 0, 0.7))
    return analysis.complete(keypoints, settings, progress=portion(progress, 0.7, 1)).curves
