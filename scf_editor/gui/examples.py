"""Documents that come from no file: the examples, and a blank scene."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor import masks
from scf_editor.document import Document
from scf_editor.edits import Edits
from scf_editor.files.documents import lines_document
from scf_editor.files.images import read_picture
from scf_editor.geometry import Keypoint, Role, angle_of, direction
from scf_editor.lines import Lines
from scf_editor.pictures import Picture
from scf_editor.pixels import as_shape
from scf_editor.settings.document import ViewSettings


class Example(NamedTuple):
    title: str
    caption: str
    make: Callable[[], Document]


def taped_photo() -> Document:
    """A photo with two strips of tape across its outlines, and a mask over them."""
    document = _coffee()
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


def proximity_or_similarity() -> Document:
    """Bars that are nearer along rows, and alike along columns."""
    centres = np.array([(90 + 52 * column, 42 + 70 * row) for row in range(6) for column in range(10)])
    return _display("Proximity or similarity", centres, np.tile([45, 135], 30), 30)


def proximity_or_continuity() -> Document:
    """Dashes that are nearer along columns, and in line along rows."""
    centres = np.array([(90 + 78 * column, 40 + 44 * row) for row in range(9) for column in range(7)])
    return _display("Proximity or continuity", centres, np.zeros(len(centres)), 40)


def _display(name: str, centres: np.ndarray, angles: np.ndarray, length: float) -> Document:
    half = direction(angles) * length / 2
    width, height = (centres.max(axis=0) + centres.min(axis=0) + 1).tolist()
    return lines_document(name, Lines.of(np.hstack([centres - half, centres + half])), (height, width))


def noisy_letters() -> Document:
    """Grey on grey, under noise of 39% of the range."""
    letters = cv2.putText(np.zeros((320, 480), np.uint8), "SCF", (35, 240), cv2.FONT_HERSHEY_SIMPLEX, 7, (255,), 28)
    values = np.random.default_rng(1).normal(0.36 + 0.28 * letters / 255, 0.39)
    document = Document.new("Noisy letters", Picture(np.rint(255 * values.clip(0, 1)).astype(np.uint8)))
    document.view = ViewSettings(task="edges")
    return document


def sketched_photo() -> Document:
    document = _coffee()
    document.view = ViewSettings(task="sketch")
    return document


def stimulus_bench() -> Document:
    document = blank_scene((512, 512))
    document.name, document.view = "stimulus", ViewSettings(task="stimulus")
    return document


def _coffee() -> Document:
    return Document.new("coffee", read_picture(Path(str(files("scf_editor.resources") / "coffee.png"))))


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
    Example("Design a stimulus", "From sliders to a set for PsychoPy", stimulus_bench),
    Example("Proximity or similarity", "Raise Similarity: rows become columns", proximity_or_similarity),
    Example("Proximity or continuity", "Raise Continuity: columns become rows", proximity_or_continuity),
    Example("Edges in noise", "Find outlines that are barely there", noisy_letters),
    Example("Photo to sketch", "Keep only the lines that matter", sketched_photo),
)
