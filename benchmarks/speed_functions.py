"""The features of speed.py as functions. Each reads a folder's inputs, and returns the work to be timed.

They import what they use, so that no other feature counts in their memory.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from report import print_figures

import scf_editor as scf
from scf_editor.files.images import read_mask, read_picture, write_picture

Work = Callable[[], object]


def pixels(path: Path) -> np.ndarray:
    return read_picture(path).pixels


def masked(folder: Path, mask: str = "photo.mask.png") -> tuple[np.ndarray, np.ndarray]:
    photo = pixels(folder / "photo.jpg")
    return photo, read_mask(folder / mask, photo.shape[:2])


def field(folder: Path) -> Work:
    scene = json.loads((folder / "scene.yml").read_text())
    keypoints, shape = [list(point.values()) for point in scene["keypoints"]], 2 * (scene["width"],)
    return lambda: scf.completion_field(keypoints, shape, sigma=scene["sigma"], tau=scene["tau"]).density


def complete(folder: Path) -> Work:
    return partial(scf.complete, *masked(folder))


def complete_spots(folder: Path) -> Work:
    return partial(scf.complete, *masked(folder, "spots.png"))


def complete_drawing(folder: Path) -> Work:
    return partial(scf.complete, pixels(folder / "drawing.png"))


def inpaint(folder: Path) -> Work:
    return partial(scf.inpaint, *masked(folder))


def edges(folder: Path) -> Work:
    return partial(scf.detect_edges, pixels(folder / "edges.png"))


def group(folder: Path) -> Work:
    return partial(scf.group, np.array(json.loads((folder / "segments.json").read_text())["segments"]))


def group_photo(folder: Path) -> Work:
    from scf_editor.primitives import lines_in
    from scf_editor.settings.grouping import PrimitiveSettings

    photo = pixels(folder / "photo.jpg")
    return lambda: scf.group(lines_in(photo, PrimitiveSettings()).segments, material="contours", image=photo)


def learn(folder: Path) -> Work:
    pages = [json.loads(path.read_text()) for path in sorted((folder / "lessons").iterdir())]
    return partial(scf.learn, [(page["segments"], page["labels"]) for page in pages])


def sketch(folder: Path) -> Work:
    return partial(scf.sketch_photo, pixels(folder / "photo.jpg"))


def classify(folder: Path) -> Work:
    from scf_editor.files.sketches import train_on_folder

    photo = pixels(folder / "object.jpg")
    return lambda: train_on_folder(folder / "sketches").rank(photo)


def stimulus(folder: Path) -> Work:
    design = json.loads((folder / "design.json").read_text())
    return lambda: scf.stimulus("gabor_path", **design).image


def stimulus_set(folder: Path) -> Work:
    return lambda: scf.write_set("out/set", scf.read_conditions(folder / "table.csv")[0], overwrite=True)


def open_image(folder: Path) -> Work:
    return partial(read_picture, folder / "photo.jpg")


def save_image(folder: Path) -> Work:
    return partial(write_picture, Path("out/copy.png"), read_picture(folder / "photo.jpg"))


def open_project(folder: Path) -> Work:
    from scf_editor.files.projects import read_project

    return partial(read_project, folder / "project.scf")


def save_project(folder: Path) -> Work:
    from scf_editor.files.projects import write_project

    return partial(write_project, Path("out/copy.scf"), open_project(folder)())


if __name__ == "__main__":
    print_figures(globals()[sys.argv[1]])
