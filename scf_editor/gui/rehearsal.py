"""Tiny jobs that call the kernels of each task. As a program, it compiles one stage into numba's cache."""

import sys

import cv2
import numpy as np

import scf_editor as scf
from scf_editor import pipeline
from scf_editor.fields.field import completion_field
from scf_editor.geometry import Curve
from scf_editor.grouping.primitives import curve_segments
from scf_editor.guides import Guide
from scf_editor.settings.grouping import PrimitiveSettings
from scf_editor.settings.stimuli import DESIGNS


def _scene() -> tuple[np.ndarray, np.ndarray]:
    image, hole = np.random.default_rng(0).integers(0, 20, (96, 96, 3), np.uint8), np.zeros((96, 96), bool)
    image[48:] += 150
    hole[32:64, 32:64] = True
    return image, hole


def curves() -> None:
    pipeline.complete(*_scene())
    field = completion_field([(8, 16, 10), (24, 16, 170)], (32, 32))
    Guide.fitted(field.curves[0].points, 0.5)
    field.density.max()


def fill() -> None:
    image, hole = _scene()
    pipeline.inpaint(image, hole, guides=[Curve(np.array([(30, 47.5), (66, 47.5)]))])


def _figure() -> np.ndarray:
    """Two notched discs, a dashed line and a T."""
    page = np.full((200, 200), 255, np.uint8)
    for x, start in ((40, 90), (160, 180)):
        cv2.ellipse(page, (x, 40), (25, 25), 0, start, start + 270, 0, -1)
    page[120:123, 20:180] = page[123:170, 60:63] = 0
    page[120:123, 110:130] = 255
    return page


def _photo() -> np.ndarray:
    blobs = cv2.resize(np.random.default_rng(0).integers(0, 255, (5, 7, 3), np.uint8), (224, 160), interpolation=0)
    return cv2.add(cv2.GaussianBlur(blobs, (0, 0), 1), np.random.default_rng(0).integers(0, 60, blobs.shape, np.uint8))


def drawing() -> None:
    pipeline.complete(_figure())


def edges() -> None:
    scf.detect_edges(_photo())


def group() -> None:
    segments = curve_segments([np.random.default_rng(0).random((20, 2))])[0]
    for material in ("contours", "elements"):
        scf.group([*segments, *(segments + 0.01)], material=material)
    scf.group(segments, rules="paper")


def primitives() -> None:
    from scf_editor.primitives import lines_in

    group()
    for picture in (_figure(), _photo()):
        lines_in(picture, PrimitiveSettings())


def sketch() -> None:
    classifier = scf.train_classifier([_figure(), _figure().T], ["a", "b"])
    classifier.rank(_photo())
    scf.sketch_photo(_figure()[100:])


def stimulus() -> None:
    from scf_editor.drawings.scans import traced_drawing

    for kind in DESIGNS:
        made = scf.stimulus(kind, drawing=traced_drawing(_figure()))
        _ = made.image, made.prediction.curves, made.prediction.saliency


STAGES = {stage.__name__: stage for stage in (curves, fill, drawing, edges, group, primitives, sketch, stimulus)}

if __name__ == "__main__":
    STAGES[sys.argv[1]]()
