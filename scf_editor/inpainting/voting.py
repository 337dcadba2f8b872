"""From matches to pixels: every patch that covers a pixel has a say in it."""

import numpy as np

from scf_editor.inpainting.matching import Matches, Targets
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store


@fast_kernel
def vote(
    features: np.ndarray,
    targets: Targets,
    source_offsets: np.ndarray,
    slots: np.ndarray,
    matches: Matches,
    say: np.ndarray,
    falloff: np.ndarray,
    pixels: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Set a run of `pixels` in `out` to the mean of what their patches propose, weighted by `say` and `falloff`."""
    width, radius, stride = features.shape[1], len(slots) // 2, targets.stride
    for index in range(start, stop):
        pixel = pixels[index]
        y, x = divmod(pixel, width)
        total, total_weight = splat(0), 0.0
        first_column, last_column = (x - radius + stride - 1) // stride, (x + radius) // stride
        for row in range((y - radius + stride - 1) // stride, (y + radius) // stride + 1):
            for column in range(first_column, last_column + 1):
                target, k = targets.lattice[row, column], slots[y - row * stride + radius, x - column * stride + radius]
                if target < 0 or k < 0:
                    continue
                weight = say[target] * falloff[k] * (targets.reach[target, k] + 1e-9)
                source = matches.places[target, 1] * width + matches.places[target, 0]
                proposal = load(features, (source + source_offsets[matches.places[target, 2], k]) * LANES)
                total = multiply_add(proposal + load(matches.shifts, target * LANES), splat(weight), total)
                total_weight += weight
        store(out, pixel * LANES, total * splat(1 / total_weight))
