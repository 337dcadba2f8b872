"""Pictures with holes and known outlines, to fit the curve scorer on: masked photos and generated shapes."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np


class Case(NamedTuple):
    """`outline` is 1 on a sure outline, 0.5 on one that only some people drew, and 0 elsewhere.

    It is all 0 in a photo that nobody has outlined.
    """

    image: np.ndarray
    mask: np.ndarray
    outline: np.ndarray


def read_photo(path: Path) -> Case:
    edges = cv2.imread(str(path.with_suffix(".edges.png")), cv2.IMREAD_GRAYSCALE)
    mask = cv2.imread(str(path.with_suffix(".mask.png")), cv2.IMREAD_GRAYSCALE) > 127
    return Case(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), mask, np.round(edges / 127.5).astype(np.float32) / 2)


def read_plain_photos(archive: Path) -> list[Case]:
    """The photos in a zip file. They have no outlines, and teach only how visible edges go on."""
    with zipfile.ZipFile(archive) as files:
        images = [np.frombuffer(files.read(name), np.uint8) for name in files.namelist() if name.endswith(".jpg")]
    images = [cv2.imdecode(image, cv2.IMREAD_COLOR_RGB) for image in images]
    return [Case(image, np.zeros(image.shape[:2], bool), np.zeros(image.shape[:2], np.float32)) for image in images]


def with_new_hole(photo: Case, random: np.random.Generator) -> Case:
    """The photo at another size and in other colours, with one new hole, mostly across an outline."""
    zoom = np.exp(random.uniform(-0.4, 0.3))
    image = cv2.resize(
        photo.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    outline = np.zeros(image.shape[:2], np.float32)
    for level in (0.5, 1.0):
        y, x = ((np.argwhere(photo.outline == level) + 0.5) * zoom).astype(int).T
        outline[np.minimum(y, len(outline) - 1), np.minimum(x, outline.shape[1] - 1)] = level
    if random.random() < 0.12:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    elif random.random() < 0.5:
        image = image[..., random.permutation(3)]
    tones = 255 * random.uniform(0.6, 1.1) * (np.arange(256) / 255) ** np.exp(random.normal(0, 0.2))
    if random.random() < 0.1:  # out of focus
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(1, 3.5))
    mask = _hole(outline if outline.any() else cv2.Canny(cv2.blur(image, (5, 5)), 50, 100) / 255, random)
    return Case(cv2.LUT(image, np.clip(tones, 0, 255).astype(np.uint8)), mask, outline)


def shapes(random: np.random.Generator, size: int = 200) -> Case:
    """Flat or grainy shapes and thin lines that overlap, as in diagrams and man-made scenes."""
    fine = 3 * size
    regions = np.zeros((fine, fine), np.uint8)
    for label in range(1, random.integers(2, 6)):
        centre, kind, angle = random.uniform(0.15, 0.85, 2) * fine, random.integers(6), random.uniform(0, 180)
        axes = np.exp(random.uniform(-1.7, 0.2, 2)) * fine
        if kind == 0:
            cv2.ellipse(regions, (centre, axes if random.random() < 0.5 else axes[[0, 0]], angle), label, -1)
        elif kind == 1:
            cv2.fillPoly(regions, [(centre + random.normal(0, fine / 2, (3, 2))).astype(np.int32)], label)
        elif kind == 2:
            cv2.ellipse(regions, (centre, 2 * axes, angle), label, int(random.integers(3, 20)))
        elif kind == 5:  # slats
            pitch = random.uniform(15, 70) * np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
            sides = 3 * fine, np.hypot(*pitch) * random.uniform(0.25, 0.75)
            for slat in range(random.integers(2, 8)):
                cv2.fillPoly(regions, [cv2.boxPoints((centre + slat * pitch, sides, angle)).astype(np.int32)], label)
        else:
            sides = axes if kind == 3 else (3 * fine, np.exp(random.uniform(1.2, 6.5)))
            cv2.fillPoly(regions, [cv2.boxPoints((centre, sides, angle)).astype(np.int32)], label)
    image = np.zeros((size, size, 3), np.float32)
    palette = random.uniform(0, 1, (6, random.choice([1, 3, 3])))
    palette = palette.round() * 0.8 + 0.2 * palette if random.random() < 0.3 else palette
    for label in np.unique(regions):
        grain = cv2.GaussianBlur(random.normal(0, 1, (size, size, 3)), (0, 0), random.uniform(0.2, 1.5))
        grain = grain[..., : random.choice([1, 3])] / grain.std() * random.choice([0, 0, 0.01, 0.03, 0.06, 0.1])
        cover = np.float32(regions == label)
        image += cv2.resize(cover, (size, size), interpolation=cv2.INTER_AREA)[..., None] * (palette[label] + grain)
    image = cv2.GaussianBlur(image, (0, 0), random.choice([0.1, 0.1, 0.1, 0.7, 0.7, 1.5, 3]))
    borders = (regions != np.roll(regions, 1, 0)) | (regions != np.roll(regions, 1, 1))
    borders[0] = borders[:, 0] = False
    outline = np.float32(borders.reshape(size, 3, size, 3).any(axis=(1, 3)))
    return Case(np.uint8(np.clip(image, 0, 1) * 255), _hole(outline, random), outline)


def _hole(outline: np.ndarray, random: np.random.Generator) -> np.ndarray:
    on_outline = np.argwhere(outline == 1)[:, ::-1]
    across = len(on_outline) and random.random() < 0.88
    centre = random.choice(on_outline) + random.normal(0, 4, 2) if across else random.uniform(0, outline.shape[::-1])
    thickness, angle = np.exp(random.uniform(np.log(16), np.log(66))), random.uniform(0, 180)
    length = thickness * random.uniform(0, 1.4) * random.choice([1, 1, 1, 3])
    if random.random() < 0.08:  # a scratch
        thickness, length = random.uniform(2, 14), random.uniform(10, 120)
    mask = np.zeros(outline.shape, np.uint8)
    if random.random() < 0.2:
        box = cv2.boxPoints((centre.astype(float), (thickness + length, thickness), angle * random.integers(2)))
        cv2.fillPoly(mask, [box.astype(np.int32)], 1)
    else:
        half = length / 2 * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        cv2.line(mask, (centre - half).astype(int), (centre + half).astype(int), 1, int(thickness))
    if random.random() < 0.25:  # limbs, as on the mask of a person or an animal
        for _ in range(random.integers(1, 5)):
            start = centre + random.normal(0, 0.15 * thickness, 2)
            end = start + random.normal(0, thickness, 2)
            cv2.line(mask, start.astype(int), end.astype(int), 1, int(thickness * random.uniform(0.25, 0.8)) + 1)
    return mask > 0
