"""Luminances and the pixel values that show them."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.settings.stimuli_base import BaseDesign, InkDesign


class Levels(NamedTuple):
    """The pixel values from 0 to `white` on a screen. Luminances are shares of the screen's greatest.

    Attributes
    ----------
    background : its luminance as shown. Contrast is taken about this, so that a patch fades into it without a seam.
    """

    white: int
    gamma: float
    background: float

    @classmethod
    def of(cls, design: BaseDesign, gamma: float) -> Self:
        white = 2**design.bits - 1
        return cls(white, gamma, float(cls(white, gamma, 0).shown(design.background)))

    def value(self, luminance: ArrayLike) -> np.ndarray:
        """The nearest pixel value."""
        return np.floor(np.asarray(luminance, float) ** (1 / self.gamma) * self.white + 0.5)

    def shown(self, luminance: ArrayLike) -> np.ndarray:
        """The luminance of the nearest pixel value."""
        return (self.value(luminance) / self.white) ** self.gamma

    def ink(self, design: InkDesign, share: ArrayLike = 1.0) -> np.ndarray:
        """The luminance shown for a share of a design's contrast."""
        if design.ink is None and self.background == 0:
            raise InputError("a black background has no contrast; give the figure's luminance as ink")
        ink = design.background * (1 + design.contrast) if design.ink is None else design.ink
        wanted = design.background + np.multiply(share, ink - design.background)
        if wanted.min() < -1e-9 or wanted.max() > 1 + 1e-9:
            worst = wanted.min() if wanted.min() < 0 else wanted.max()
            raise InputError(f"this contrast needs a luminance of {worst:.4g}, but the screen shows only 0 to 1")
        full = self.background * (1 + design.contrast) if design.ink is None else design.ink
        result = self.shown(np.clip(self.background + np.multiply(share, full - self.background), 0, 1))
        if design.ink != design.background and design.contrast != 0:
            self._check_visible(result[np.not_equal(share, 0)])
        return result

    def amplitude(self, design: BaseDesign, contrast: float, overlap: float) -> float:
        """The swing in luminance of a carrier with a Michelson contrast, to which neighbours add `overlap` times it."""
        if self.background == 0:
            raise InputError("patches swing about the background, so it cannot be black")
        room = min(design.background, 1 - design.background)
        if design.background * contrast * (1 + overlap) > room + 0.5 / self.white:
            most = np.floor(1000 * room / (design.background * (1 + overlap))) / 1000
            raise InputError(
                f"a contrast of {contrast:g} would be clipped on a background of {design.background:g}; "
                f"at most {most:g} fits"
            )
        swing = min(contrast * self.background, 1 - self.background)
        if contrast:
            self._check_visible(self.shown([self.background + swing]))
        return swing

    def _check_visible(self, luminances: np.ndarray) -> None:
        if (self.value(luminances) == self.value(self.background)).any():
            advice = "raise it or use 16 bits" if self.white < 256 else "raise it"
            raise InputError(f"the contrast is too low to change a pixel's value; {advice}")
