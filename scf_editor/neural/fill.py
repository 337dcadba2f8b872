"""Fills by a network under our guides (Rezanejad et al. 2021, section 3)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from math import ceil

import cv2
import numpy as np

from scf_editor.geometry import Curve
from scf_editor.inpainting.boxes import Box
from scf_editor.inpainting.canvas import Canvas, new_canvas
from scf_editor.inpainting.fill import fill_holes, fill_waves
from scf_editor.inpainting.regions import Region, plan_regions
from scf_editor.masks import grown
from scf_editor.neural.crops import REACH, Crop, Scene, plan_crops
from scf_editor.neural.edges import drawn, guessed_edges, guided_edges, in_cells
from scf_editor.neural.network import Kind, Network
from scf_editor.pixels import has_alpha
from scf_editor.progress import Progress, no_progress, portion

BAND = 3
"""How far to each side of a curve, in its own pixels, LaMa is shown the patch fill."""

EXPORT_SIDE = 1024
_NETWORK_SHARE = 0.8


def fill_by_network(
    image: np.ndarray,
    hole: np.ndarray,
    curves: Sequence[Curve],
    network: Network,
    *,
    guessed: bool = False,
    seed: int = 0,
    sample_area: np.ndarray | None = None,
    preview: bool = False,
    progress: Progress = no_progress,
) -> np.ndarray:
    """As `fill_holes`, but a network paints each hole at its own scale, and patches only add the finer detail.

    With `guessed`, the edge generator's edges take the place of the curves. A `preview` adds no detail.
    """
    pulse = partial(progress, 0.0)
    canvas = new_canvas(image, hole, () if guessed else curves, sample_area, pulse)
    waves = plan_regions(canvas.hole, pulse)
    crops = plan_crops(chain(*waves), REACH[network.kind], hole.shape, pulse)
    for index, crop in enumerate(crops):
        report = portion(progress, *(_NETWORK_SHARE * done / len(crops) for done in (index, index + 1)))
        _paint(canvas, np.atleast_3d(image), crop, network, guessed, seed, report)
    steps = {id(region): crop.step for crop in crops for region in crop.regions}
    drafts = [[replace(r, draft_step=steps[id(r)]) for r in wave if steps[id(r)] > 1] for wave in waves]
    if any(drafts) and not preview:
        for region in chain(*drafts):
            progress(_NETWORK_SHARE)
            canvas.unfilled[region.box.slices] |= _own(region, canvas.hole)
        fill_waves(canvas, drafts, seed, portion(progress, _NETWORK_SHARE, 1))
    progress(1.0)
    return canvas.pixels.reshape(image.shape)


def edges_shown(
    image: np.ndarray, hole: np.ndarray, curves: Sequence[Curve], guesser: Network | None, progress: Progress
) -> np.ndarray:
    """H x W bool: the edge maps that `fill_by_network` gives EdgeConnect, enlarged. Empty away from its crops."""
    pulse = partial(progress, 0.0)
    crops = plan_crops(chain(*plan_regions(hole, pulse)), REACH[Kind.INPAINTING], hole.shape, pulse)
    shown = np.zeros(hole.shape, bool)
    for index, crop in enumerate(crops):
        report = portion(progress, index / len(crops), (index + 1) / len(crops))
        scene = Scene.cut(np.atleast_3d(image), hole, crop.box, crop.step, partial(report, 0.0))
        edges = guessed_edges(scene, guesser, report) if guesser else guided_edges(scene, curves)
        height, width = crop.box.shape
        lines = cv2.resize((edges > 0.5).view(np.uint8), None, None, crop.step, crop.step, cv2.INTER_NEAREST_EXACT)
        # Crops overlap, and each has the last word only on its own regions.
        owned = ~hole[crop.box.slices]
        for region in crop.regions:
            owned[region.box.within(crop.box).slices] |= _own(region, hole)
        np.copyto(shown[crop.box.slices], lines[:height, :width].view(bool), where=owned)
    return shown


def edgeconnect_input(
    image: np.ndarray, hole: np.ndarray, curves: Sequence[Curve], progress: Progress = no_progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The whole picture as uint8 image, mask and edge map, shrunk by a whole factor to EXPORT_SIDE at most.

    They are mirrored out to a square, because EdgeConnect's scripts cut any other edge map to one and stretch it.
    """
    height, width = hole.shape
    step = ceil(max(height, width) / EXPORT_SIDE)
    scene = Scene.cut(np.atleast_3d(image), hole, Box(0, 0, width, height), step, partial(progress, 0.0))
    side = max(4 * ceil(max(scene.hole.shape) / 4), 16)

    def squared(plane: np.ndarray) -> np.ndarray:
        below, beside = np.subtract(side, scene.hole.shape)
        return cv2.copyMakeBorder(np.rint(255 * plane).astype(np.uint8), 0, below, 0, beside, cv2.BORDER_REFLECT)

    rgb = np.where(scene.hole[..., None], 1, scene.as_rgb(scene.values))
    return squared(rgb), squared(scene.hole), squared(guided_edges(scene, curves))


def _paint(
    canvas: Canvas, photo: np.ndarray, crop: Crop, network: Network, guessed: bool, seed: int, progress: Progress
) -> None:
    """Fill a crop's regions with the network's result, enlarged. It sees, and continues, what earlier crops filled."""
    edges = None
    if guessed or network.kind is Kind.INPAINTING:
        bare = Scene.cut(photo, canvas.hole, crop.box, crop.step, partial(progress, 0.0))
        if guessed:
            edges, progress = guessed_edges(bare, network, portion(progress, 0, 0.5)), portion(progress, 0.5, 1)
        else:
            edges = guided_edges(bare, canvas.guides)
    pulse = partial(progress, 0.0)
    scene = Scene.cut(canvas.pixels, canvas.unfilled, crop.box, crop.step, pulse)
    band = np.zeros_like(scene.hole) if edges is not None else grown(drawn(scene, canvas.guides), BAND) & scene.hole
    values = _patched(scene, canvas.guides, bool(band.any()), seed, portion(progress, 0, 0))
    rgb = network.paint(scene.as_rgb(values), scene.hole & ~band, edges, progress)
    scene.paste(scene.with_colours(values, rgb), canvas.pixels, canvas.unfilled, partial(progress, 1.0))
    for region in crop.regions:
        canvas.unfilled[region.box.slices] &= ~_own(region, canvas.hole)


def _patched(scene: Scene, curves: Sequence[Curve], banded: bool, seed: int, progress: Progress) -> np.ndarray:
    """The scene's values with what no network gives: alpha, and the bands along LaMa's curves."""
    values = scene.values.copy()
    if (banded or scene.varies_in_alpha) and not scene.hole.all():
        guides = in_cells(scene, curves)
        values = fill_holes(values / scene.white, scene.hole, guides, seed=seed, progress=progress) * scene.white
    if has_alpha(values) and not (scene.varies_in_alpha or scene.hole.all()):
        values[..., -1] = np.median(scene.values[~scene.hole, -1])
    return values


def _own(region: Region, hole: np.ndarray) -> np.ndarray:
    return hole[region.box.slices] & region.cells(region.box)
