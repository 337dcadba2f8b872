"""From matches to pixels: every patch that covers a pixel has a say in it."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_runs
from scf_editor.inpainting.diffusion import diffuse
from scf_editor.inpainting.layout import Sources, Targets
from scf_editor.inpainting.matching import Matches
from scf_editor.inpainting.pyramid import KNOWN, MAX_DEPTH, Level
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store

PIXELS_PER_CALL, RIM_PIXELS_PER_CALL = 16384, 256
SAY_AT_DEPTH = 0.8 ** np.arange(MAX_DEPTH + 1)
"""Patches nearer the rim have seen more of the photo."""

SAY_BEHIND_WALL = 0.1
"""Between two close guides, few patches are centred on a pixel's own side. Alone, they would show their lattice."""

SEAM_SWEEPS = 30
LARGEST_SEAM = 0.25
"""A greater step at the rim is an outline, or a sample area of another colour, and must not bleed."""


@dataclass(frozen=True)
class Ballot:
    """Turns a level's current matches into its pixels."""

    level: Level
    targets: Targets
    sources: Sources
    matches: Matches
    pulse: Pulse

    def vote(self, sharpness: float) -> None:
        """Set the hole's pixels. The greater the `sharpness`, the more the best match outweighs the others."""
        self._cast(sharpness, self.level.hole_pixels, self.level.features)

    def close_seam(self, sharpness: float) -> None:
        """Spread into the hole whatever the patches get wrong about the visible pixels on its rim."""
        level = self.level
        self.pulse()
        beside = cv2.dilate(level.hole.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))).view(bool)
        rim = np.flatnonzero(beside & (level.state >= KNOWN))
        errors = np.zeros(level.features.shape, np.float32)
        flat_errors, flat_features = errors.reshape(-1, LANES), level.features.reshape(-1, LANES)

        def copy_rim(start: int, stop: int) -> None:
            flat_errors[rim[start:stop]] = flat_features[rim[start:stop]]

        # In short runs, because the first write to each page of a large new array is slow.
        in_runs(copy_rim, len(rim), RIM_PIXELS_PER_CALL, self.pulse)
        self._cast(sharpness, rim, errors)
        flat_errors[rim] = (flat_features[rim] - flat_errors[rim]).clip(-LARGEST_SEAM, LARGEST_SEAM)
        diffuse(errors, level, SEAM_SWEEPS, self.pulse)

        def correct(start: int, stop: int) -> None:
            pixels = level.hole_pixels[start:stop]
            flat_features[pixels] = flat_features.take(pixels, axis=0) + flat_errors.take(pixels, axis=0)

        in_runs(correct, len(level.hole_pixels), PIXELS_PER_CALL, self.pulse)

    def _cast(self, sharpness: float, pixels: np.ndarray, out: np.ndarray) -> None:
        x, y = self.targets.centres.T
        say = self.matches.costs.astype(float) ** -sharpness * SAY_AT_DEPTH[self.level.depths[y, x]]
        patch, offsets = self.sources.patch, self.sources.offsets
        work = partial(_vote, self.level.features, self.targets, offsets, patch.slots, self.matches, say, pixels, out)
        in_runs(work, len(pixels), PIXELS_PER_CALL, self.pulse)


@fast_kernel
def _vote(
    features: np.ndarray,
    targets: Targets,
    offsets: np.ndarray,
    slots: np.ndarray,
    matches: Matches,
    say: np.ndarray,
    pixels: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Set a run of `pixels` in `out` to the weighted mean of what their patches propose, if any covers them."""
    width, radius, stride, places = features.shape[1], len(slots) // 2, targets.stride, matches.places
    for index in range(start, stop):
        y, x = divmod(pixels[index], width)
        total, total_weight = splat(0.0), 0.0
        first_column, last_column = (x - radius + stride - 1) // stride, (x + radius) // stride
        for row in range((y - radius + stride - 1) // stride, (y + radius) // stride + 1):
            for column in range(first_column, last_column + 1):
                target, k = targets.lattice[row, column], slots[y - row * stride + radius, x - column * stride + radius]
                if target < 0 or k < 0:
                    continue
                weight = say[target] * (targets.reach[target, k] + SAY_BEHIND_WALL)
                source = places[target, 1] * width + places[target, 0] + offsets[places[target, 2], k]
                proposal = load(features, source * LANES) + load(matches.shifts, target * LANES)
                total = multiply_add(proposal, splat(weight), total)
                total_weight += weight
        if total_weight > 0:
            store(out, pixels[index] * LANES, total * splat(1 / total_weight))
