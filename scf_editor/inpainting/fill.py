"""The fill's entry point."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from threading import Lock

import numpy as np

from scf_editor.geometry import Curve
from scf_editor.inpainting.canvas import Canvas, finite_pixels, new_canvas
from scf_editor.inpainting.preview import paste_enlarged, preview_step, shrunk_curves
from scf_editor.inpainting.regions import Region, plan_regions
from scf_editor.inpainting.window import Strip, fill_region
from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress


def fill_holes(
    image: np.ndarray,
    hole: np.ndarray,
    guides: Sequence[Curve] = (),
    *,
    seed: int = 0,
    sample_area: np.ndarray | None = None,
    preview: bool = False,
    progress: Progress = no_progress,
) -> np.ndarray:
    """Fill a hole with patches from around it, keeping each side of a guide to itself.

    Parameters
    ----------
    image : H x W, or H x W x 1 to 4 channels, as `pixels.as_image` returns it.
    hole : H x W bool. What the image holds there is never used.
    guides : outlines across the hole, each followed as firmly as its confidence says.
    seed : picks the variation. The result does not depend on the number of threads.
    sample_area : H x W bool, where patches may be copied from. By default, anywhere near the hole.
    preview : fill a large hole at a coarse scale and enlarge the result.
    progress : called often with the finished share; it may raise to cancel.

    Returns
    -------
    A new array of the image's shape and type, identical to it outside the hole.
    """
    pulse = partial(progress, 0.0)
    canvas = new_canvas(image, hole, guides, sample_area, pulse)
    if canvas.hole.any() and not (preview and _fill_coarsely(canvas, seed, progress)):
        fill_waves(canvas, plan_regions(canvas.hole, pulse), seed, progress)
    progress(1.0)
    return canvas.pixels.reshape(image.shape)


def fill_waves(canvas: Canvas, waves: list[list[Region]], seed: int, progress: Progress) -> None:
    """Fill some of what `plan_regions` gave, in place."""
    tally = _Tally(sum(region.area for wave in waves for region in wave), progress)
    pulse = tally.part(0)

    def fill(region: Region) -> list[Strip]:
        return fill_region(canvas, region, seed, tally.part(region.area))

    for wave in waves:
        # Written only once the whole wave is done, so that no region sees how far another has come.
        for box, own, values in chain.from_iterable(parallel_map(fill, wave)):
            pulse(0.0)
            canvas.pixels[box.slices][own] = values
            canvas.unfilled[box.slices] &= ~own


def _fill_coarsely(canvas: Canvas, seed: int, progress: Progress) -> bool:
    """Fill for a preview. False if the hole is too small to need one, or if it would miss all there is to copy."""
    step = preview_step(canvas.hole)
    if step == 1:
        return False
    sparse = np.s_[::step, ::step]
    pixels = canvas.pixels[sparse]
    hole = canvas.hole[sparse] | ~finite_pixels(pixels)
    sample_area = None if canvas.sample_area is None else canvas.sample_area[sparse]
    if (hole if sample_area is None else hole | ~sample_area).all():
        return False
    guides = shrunk_curves(canvas.guides, step)
    small = fill_holes(pixels, hole, guides, seed=seed, sample_area=sample_area, progress=progress)
    paste_enlarged(small, step, canvas.pixels, canvas.hole, partial(progress, 1.0))
    return True


class _Tally:
    """Adds up the progress of parts that run side by side, so that the whole never goes back."""

    def __init__(self, total: int, progress: Progress) -> None:
        self._total, self._progress = total, progress
        self._done = 0.0
        self._lock = Lock()

    def part(self, size: int) -> Progress:
        reached = 0.0

        def report(share: float) -> None:
            nonlocal reached
            with self._lock:
                self._done += max(share - reached, 0) * size
                reached = max(share, reached)
                self._progress(min(self._done / self._total, 1.0))

        return report
