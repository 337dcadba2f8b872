"""Tiny jobs that call the kernels of curves and fills. As a program, it compiles one stage into numba's cache."""

import sys

import numpy as np

from scf_editor import pipeline
from scf_editor.fields.field import completion_field
from scf_editor.geometry import Curve
from scf_editor.guides import Guide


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


STAGES = {"curves": curves, "fill": fill}

if __name__ == "__main__":
    STAGES[sys.argv[1]]()
