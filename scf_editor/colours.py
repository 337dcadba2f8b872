"""Fields as pictures. Arrays here are H x W x 3 or 4, uint8, in RGB order."""

from functools import cache

import cv2
import numpy as np

DECADES = 3
"""How many factors of ten a logarithmic picture spans."""

CURVE_COLOUR = (64, 230, 255)
GROUP_COLOURS = (
    *((31, 111, 224), (232, 89, 12), (26, 158, 72), (194, 24, 156), (224, 176, 0), (18, 181, 203), (122, 63, 209)),
    *((217, 32, 47), (124, 181, 24), (138, 90, 43), (240, 120, 176), (22, 64, 122), (11, 107, 93), (140, 140, 153)),
)
"""For groups, on a pale ground. The first are the easiest to tell apart."""


def levels(values: np.ndarray, top: float, log: bool = True) -> np.ndarray:
    """Values as 0 to 255, which stands for `top`."""
    share = values / np.float32(max(top, 1e-37))
    if log:
        share = 1 + cv2.log(np.maximum(share, np.float32(10.0**-DECADES))) / np.float32(DECADES * np.log(10))
    return cv2.convertScaleAbs(np.clip(share, 0, 1), alpha=255)


def bright_value(density: np.ndarray) -> float:
    """The value above which a tenth of the mass lies. The peak is a spike at a keypoint, which would dim the rest."""
    peak = float(density.max(initial=0))
    mass = np.cumsum(np.bincount(levels(density, peak).ravel(), density.ravel(), 256))
    return peak * 10 ** (DECADES * (int(np.searchsorted(mass, 0.9 * mass[-1])) / 255 - 1))


@cache
def heat_ramp() -> np.ndarray:
    """256 x 3, from black through purple and orange to pale yellow."""
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_INFERNO)[0, :, ::-1]


def heat_picture(density: np.ndarray, log: bool = True) -> np.ndarray:
    return heat_ramp()[levels(density, bright_value(density), log)]


def draw_paths(picture: np.ndarray, paths: list[np.ndarray], width: int = 1) -> None:
    """Draw antialiased paths in place, edged in black so that they show on any ground."""
    fixed = [np.rint(path * 16).astype(np.int32) for path in paths]
    for colour, thickness in (((0, 0, 0), width + 1), (CURVE_COLOUR, width)):
        cv2.polylines(picture, fixed, False, colour, thickness, cv2.LINE_AA, shift=4)
