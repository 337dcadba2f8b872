"""Documents that come from no file: the examples, and a blank scene."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scf_editor import masks
from scf_editor.document import Document, Edits, Picture
from scf_editor.files.images import read_picture
from scf_editor.geometry import Keypoint, Role, angle_of, direction
from scf_editor.pixels import as_shape
from scf_editor.settings.document import ViewSettings


class Example(NamedTuple):
    title: str
    caption: str
    make: Callable[[], Document]


def taped_photo() -> Document:
    """A photo with two strips of tape across its outlines, and a mask over them."""
    document = Document.new("coffee", read_picture(Path(str(files("scf_editor.resources") / "coffee.png"))))
    for centre, angle, length in (((474, 215), 12, 50), ((88, 56), 122, 44)):
        along, across = direction([angle, angle + 90])
        for margin, target, value in ((0, document.image, (70, 190, 200)), (4, document.masks["hole"], True)):
            corner = np.array([length + margin, 24 + margin])
            stamp = masks.polygon(centre + masks.box_corners(-corner, corner) @ [along, across], document.shape)
            target[stamp.window][stamp.pixels] = value
    return document


def kanizsa_triangle() -> Document:
    size, radius, side = 420, 46, 230
    corners = (size / 2, size / 2 + 30) + side / np.sqrt(3) * direction([90, 210, 330])
    points = np.dstack(np.meshgrid(np.arange(size), np.arange(size)))
    in_disc = radius - np.linalg.norm(points[..., None, :] - corners, axis=3).min(axis=2)
    beyond_triangle = ((points - corners.mean(axis=0)) @ direction([270, 30, 150]).T).max(axis=2) - side / np.sqrt(12)
    ink = np.clip(np.minimum(in_disc, beyond_triangle) + 0.5, 0, 1)
    aims = [(a, round(float(angle_of(b - a)), 6) % 360) for a in corners for b in corners if (a != b).any()]
    tips = [((corner + radius * direction(aim)).round(2).tolist(), aim) for corner, aim in aims]
    keypoints = [Keypoint(x, y, aim) for (x, y), aim in tips]
    return _scene("Kanizsa triangle", np.rint(200 * ink).astype(np.uint8), keypoints)


def two_keypoints() -> Document:
    keypoints = [Keypoint(53, 145, 35, Role.SOURCE), Keypoint(203, 145, 145, Role.SINK)]
    return _scene("Two keypoints", np.zeros((256, 256), np.uint8), keypoints)


def blank_scene(shape: tuple[int, int]) -> Document:
    return _scene("Scene", np.zeros(as_shape(shape), np.uint8), [])


def _scene(name: str, pixels: np.ndarray, keypoints: list[Keypoint]) -> Document:
    document = Document.new(name, Picture(pixels))
    document.edits, document.view = Edits(tuple(keypoints)), ViewSettings(task="field")
    return document


EXAMPLES = (
    Example("Retouch a photo", "Take the tape off, and keep the outlines", taped_photo),
    Example("Kanizsa triangle", "See the edges that are not there", kanizsa_triangle),
    Example("Two keypoints", "Drag one, and watch the field follow", two_keypoints),
)
