"""Writes the inputs of speed.py under the same names into `small` and `large`, in the current folder."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
from broken_drawings import broken, cropped, objects
from fields import PAIR, SIGMA, TAU, scattered_pairs
from groups import mosaic

import scf_editor as scf
from scf_editor.drawings.painting import drawing_picture
from scf_editor.files.documents import read_document
from scf_editor.files.images import read_mask
from scf_editor.files.projects import write_project


def spots(shape: tuple[int, int], count: int) -> np.ndarray:
    """A mask over dust, and over a wire that sags from side to side."""
    (height, width), mask, random = shape, np.zeros(shape, np.uint8), np.random.default_rng(0)
    along = np.linspace(0, 1, 50)
    wire = np.column_stack([along * width, (0.3 + 0.25 * np.sin(2 * along)) * height])
    cv2.polylines(mask, [np.int32(wire)], False, 255, max(width // 400, 4))
    for x, y in random.uniform(0, (width, height), (count, 2)).astype(int).tolist():
        cv2.circle(mask, (x, y), max(int(random.uniform(1, 5) * width / 1000), 4), 255, -1)
    return mask


def photos(shared: Path, folder: Path, large: bool) -> None:
    holes = sorted((shared / "data/holes").glob("*.jpg"))
    source = shared / "data/removal/large_1.jpg" if large else holes[0]
    shutil.copyfile(source, folder / "photo.jpg")
    shutil.copyfile(source.with_suffix(".mask.png"), folder / "photo.mask.png")
    document = read_document(folder / "photo.jpg")
    document.masks["hole"] = read_mask(folder / "photo.mask.png", document.shape)
    write_project(folder / "project.scf", document)
    cv2.imwrite(folder / "spots.png", spots(document.shape, 100 if large else 10))
    cv2.imwrite(folder / "empty.png", np.zeros(document.shape, np.uint8))
    if large:
        cv2.imwrite(folder / "edges.png", cv2.imread(source))
    else:
        noisy = np.random.default_rng(0).normal(cv2.imread(source, cv2.IMREAD_GRAYSCALE), 0.39 * 255)
        cv2.imwrite(folder / "edges.png", noisy.clip(0, 255).astype(np.uint8))
    (folder / "photos").mkdir()
    for path in holes[: 40 if large else 4]:
        for file in (path, path.with_suffix(".mask.png")):
            shutil.copyfile(file, folder / "photos" / file.name)


def lines(shared: Path, folder: Path, large: bool) -> None:
    points = [
        {"x": x, "y": y, "theta": theta} for x, y, theta in (scattered_pairs(200, 1024) if large else PAIR).tolist()
    ]
    scene = {"keypoints": points, "width": 1024 if large else 256, "sigma": SIGMA, "tau": TAU}
    (folder / "scene.yml").write_text(json.dumps(scene))
    drawing = cropped(objects(shared)[0], *((6000, 12) if large else (600, 2.5)))
    cv2.imwrite(folder / "drawing.png", drawing_picture(broken(drawing, "dashes", 0.3, 0)[0]))
    scenes = mosaic(shared, 5000 if large else 500)
    size = np.ceil(scenes.segments.reshape(-1, 2).max(axis=0) + 1).astype(int).tolist()
    page = {"size": size, "segments": scenes.segments.tolist(), "labels": scenes.truth.tolist()}
    (folder / "segments.json").write_text(json.dumps(page))
    (folder / "lessons").mkdir()
    for path in sorted((shared / "data/groups").glob("*/*.json"))[:: 1 if large else 10]:
        shutil.copyfile(path, folder / "lessons" / path.name)


def sketches(shared: Path, folder: Path, large: bool) -> None:
    with zipfile.ZipFile(shared / "data/sketches/human_sketches.zip") as archive:
        classes = np.reshape(sorted(archive.namelist()), (40, 80))
        archive.extractall(folder / "sketches", (classes if large else classes[:10, :32]).ravel().tolist())
    with zipfile.ZipFile(shared / "data/sketches/photos.zip") as archive:
        (folder / "object.jpg").write_bytes(archive.read(archive.namelist()[0]))


def stimuli(shared: Path, folder: Path, large: bool) -> None:
    design = {"width": 4096, "height": 4096, "distractors": 4000} if large else {}
    (folder / "design.json").write_text(json.dumps(design))
    np.save(folder / "patches.npy", scf.stimulus("gabor_path", **design).layout.gabors.patches)
    rows = [f"gabor_path,{15 * (seed % 5)},{seed}" for seed in range(100 if large else 10)]
    (folder / "table.csv").write_text("\n".join(["kind,path_angle,seed", *rows]))


if __name__ == "__main__":
    for size in ("small", "large"):
        Path(size).mkdir()
        for write in (photos, lines, sketches, stimuli):
            write(Path(sys.argv[1]), Path(size), size == "large")
    Path("shared").symlink_to(sys.argv[1])
