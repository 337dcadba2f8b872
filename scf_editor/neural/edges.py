"""Edge maps as EdgeConnect was trained on them: 1 on lines a pixel wide, 0 elsewhere."""

from collections.abc import Sequence

import cv2
import numpy as np

from scf_editor.geometry import Curve
from scf_editor.inpainting.guides import guides_near
from scf_editor.neural.crops import Scene
from scf_editor.neural.network import Network
from scf_editor.progress import Progress

_CANNY_SIGMA = 2
_GREY = np.array([0.2125, 0.7154, 0.0721])  # scikit-image's, which EdgeConnect uses
_SUBPIXEL_BITS = 4
_RIM_CELLS = 2  # a scene's hole is up to a cell wider than the mask, and Canny stops a cell short of that


def guided_edges(scene: Scene, curves: Sequence[Curve]) -> np.ndarray:
    """h x w float32: the visible edges, and the curves through the hole."""
    return np.where(_blind(scene), drawn(scene, curves), _visible(scene)).astype(np.float32)


def guessed_edges(scene: Scene, network: Network, progress: Progress) -> np.ndarray:
    """The same with the edge generator's guess, from 0 to 1, in place of the curves."""
    visible = _visible(scene)
    return np.where(_blind(scene), network.guess_edges(_grey(scene), scene.hole, visible, progress), visible)


def in_cells(scene: Scene, curves: Sequence[Curve]) -> list[Curve]:
    """The curves that count, in a scene's coordinates. Their ends are carried on to meet the visible edges."""
    return [Curve(*guide) for guide in guides_near(curves, scene.box, _RIM_CELLS, scene.step)]


def drawn(scene: Scene, curves: Sequence[Curve]) -> np.ndarray:
    """h x w bool: the curves, a cell wide."""
    lines = np.zeros(scene.hole.shape, np.uint8)
    paths = [np.rint(curve.points * 2**_SUBPIXEL_BITS).astype(np.int32) for curve in in_cells(scene, curves)]
    cv2.polylines(lines, paths, False, (1,), shift=_SUBPIXEL_BITS)
    return lines.view(bool)


def _grey(scene: Scene) -> np.ndarray:
    return scene.as_rgb(scene.values) @ _GREY


def _visible(scene: Scene) -> np.ndarray:
    from skimage.feature import canny  # slow to import

    return canny(_grey(scene), sigma=_CANNY_SIGMA, mask=~scene.hole)


def _blind(scene: Scene) -> np.ndarray:
    """Where Canny reports nothing: in the hole, and next to it."""
    return cv2.dilate(scene.hole.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
