"""Other ways to do the same jobs. A fill is function(image, hole) -> image on 8-bit RGB.

The patch-based fills and stimupy are optional: `pip install ".[peers]"`.
"""

from collections.abc import Callable
from importlib.util import find_spec

import cv2
import numpy as np

Fill = Callable[[np.ndarray, np.ndarray], np.ndarray]
MARGIN = 300


def telea(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    return cv2.inpaint(image, hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)


def pypatchmatch(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    from patchmatch import patch_match

    return patch_match.inpaint(np.ascontiguousarray(image), hole.astype(np.uint8), patch_size=3)


def resynthesizer(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    from PIL import Image
    from resynthesizer import resynthesize

    return np.array(resynthesize(Image.fromarray(image), Image.fromarray(hole.astype(np.uint8) * 255)).convert("RGB"))


def fill_near_hole(fill: Fill, image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """From the pixels within MARGIN of the hole's box, since a whole large photo would take a peer minutes."""
    x, y, width, height = cv2.boundingRect(hole.view(np.uint8))
    crop = np.s_[max(y - MARGIN, 0) : y + height + MARGIN, max(x - MARGIN, 0) : x + width + MARGIN]
    filled = image.copy()
    filled[crop] = fill(image[crop], hole[crop])
    return filled


def installed_peers() -> dict[str, Fill]:
    """The peers that can run here, by name."""
    peers = [
        ("PyPatchMatch", "patchmatch", pypatchmatch),
        ("Resynthesizer", "resynthesizer", resynthesizer),
        ("OpenCV Telea", "cv2", telea),
    ]
    return {name: fill for name, module, fill in peers if find_spec(module)}


def canny(image: np.ndarray, sigma: float, quantile: float) -> np.ndarray:
    smooth = cv2.GaussianBlur(np.float32(image), (0, 0), sigma)
    dx, dy = (np.int16(32 * cv2.Sobel(smooth, -1, *order)) for order in ((1, 0), (0, 1)))
    high = np.quantile(np.hypot(dx[::3, ::3], dy[::3, ::3]), quantile)
    return cv2.Canny(dx, dy, 0.65 * high, high, L2gradient=True) > 0


def average_linkage(segments: np.ndarray) -> np.ndarray:
    """Groups by the distances between midpoints, cut where that suits the scenes best."""
    from scipy.cluster.hierarchy import fcluster, linkage

    return fcluster(linkage((segments[:, :2] + segments[:, 2:]) / 2, "average"), 90, "distance")


def stimupy_patches(patches: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """stimupy has no fields of Gabor patches, so each is drawn by it, on whole pixels, and pasted."""
    from stimupy.stimuli.gabors import gabor

    image = np.zeros(shape)
    for x, y, angle, _ in patches:
        patch = gabor(
            visual_size=61, ppd=1, frequency=1 / 12, sigma=6, rotation=angle, intensities=(-1, 1), origin="center"
        )
        image[round(y) - 30 : round(y) + 31, round(x) - 30 : round(x) + 31] += patch["img"]
    return image
