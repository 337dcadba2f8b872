"""Other fills, each as function(image, hole) -> image on 8-bit RGB.

The patch-based ones are optional: `pip install ".[peers]"`.
"""

from collections.abc import Callable
from importlib.util import find_spec

import cv2
import numpy as np

Fill = Callable[[np.ndarray, np.ndarray], np.ndarray]


def telea(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    return cv2.inpaint(image, hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)


def pypatchmatch(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    from patchmatch import patch_match

    return patch_match.inpaint(np.ascontiguousarray(image), hole.astype(np.uint8), patch_size=3)


def resynthesizer(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    from PIL import Image
    from resynthesizer import resynthesize

    return np.array(resynthesize(Image.fromarray(image), Image.fromarray(hole.astype(np.uint8) * 255)).convert("RGB"))


def installed_peers() -> dict[str, Fill]:
    """The peers that can run here, by name."""
    peers = [
        ("PyPatchMatch", "patchmatch", pypatchmatch),
        ("Resynthesizer", "resynthesizer", resynthesizer),
        ("OpenCV Telea", "cv2", telea),
    ]
    return {name: fill for name, module, fill in peers if find_spec(module)}
