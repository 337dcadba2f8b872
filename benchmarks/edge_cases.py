"""Pictures with known outlines, to fit and to measure edge detection on."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from skimage.morphology import skeletonize
from training_cases import read_photo

from scf_editor.geometry import angle_of, arc_lengths, resample

_FINE = 4


class Outlined(NamedTuple):
    """An image, and rows of (x, y, angle, weight) along its true outlines."""

    image: np.ndarray
    outline: np.ndarray


def read_outlined(path: Path) -> Outlined:
    """A photo of `data/holes`. Outlines that only some people drew weigh less."""
    image, _, drawn = read_photo(path)
    agreed = drawn == 1
    apart = cv2.distanceTransform(np.uint8(~agreed), cv2.DIST_L2, 5) > 3
    lines = agreed | (skeletonize(cv2.dilate(np.uint8(drawn > 0), np.ones((3, 3))) > 0) & apart)
    smooth = cv2.GaussianBlur(np.float32(lines), (0, 0), 1.5)
    doubled = (cv2.Sobel(smooth, -1, 1, 0) - 1j * cv2.Sobel(smooth, -1, 0, 1)) ** 2
    real, imaginary = (cv2.GaussianBlur(part, (0, 0), 1.5)[lines] for part in (doubled.real, doubled.imag))
    y, x = np.nonzero(lines)
    angles = np.degrees(np.arctan2(imaginary, real)) / 2 + 90
    return Outlined(image, np.column_stack([x, y, angles, np.where(agreed[lines], 1, 0.6)]))


def varied(photo: Outlined, random: np.random.Generator, zoom: float) -> Outlined:
    """The photo as floats, turned, mirrored, enlarged by `zoom` and in other tones."""
    height, width = photo.image.shape[:2]
    angle = random.choice([0, 0, random.uniform(-45, 45)])
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, zoom)
    if angle:  # the middle of it, so that no blank corner shows
        side = int(zoom * min(height, width) / (abs(np.sin(np.radians(angle))) + abs(np.cos(np.radians(angle)))))
        size = np.array([side, side])
    else:
        size = (zoom * np.array([width, height])).astype(int)
    matrix[:, 2] += (size - (width, height)) / 2
    image = cv2.warpAffine(photo.image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    tones = random.uniform(0.75, 1) * (np.arange(256) / 255) ** np.exp(random.normal(0, 0.2))
    places = photo.outline[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    image, outline = cv2.LUT(image, np.float32(tones)), np.column_stack([places, photo.outline[:, 2:] + (angle, 0)])
    if random.random() < 0.5:
        return Outlined(cv2.flip(image, 1), outline * (-1, 1, -1, 1) + (size[0] - 1, 0, 0, 0))
    return Outlined(image, outline)


def letter(character: str, size: int, weight: int = 700) -> np.ndarray:
    """A size x size bool mask of one character that nearly fills it."""
    canvas = np.zeros((2 * size, 2 * size), np.uint8)
    cv2.putText(canvas, character, (size // 4, 3 * size // 2), 255, cv2.FontFace("sans"), int(0.9 * size), weight)
    left, top, width, height = cv2.boundingRect(canvas)
    return cv2.getRectSubPix(canvas, (size, size), (left + width // 2 + 0.5, top + height // 2 + 0.5)) > 127


def shapes(random: np.random.Generator, patterns: bool, size: int = 144) -> Outlined:
    """Letters, shapes and thin lines that overlap, on flat or shaded ground, as in stimuli and diagrams.

    With `patterns`, text and gratings too. Under heavy noise those would teach a model to see edges everywhere.
    """
    fine, colour = _FINE * size, random.random() < 0.3
    image, rows = np.empty((fine, fine, 3), np.float32), np.empty((0, 4))
    tones = (
        random.uniform(0, 1, (9, 3))
        if colour
        else random.permutation(np.linspace(0, 1, 9) ** random.choice([1, 1, 2]))[:, None]
    )
    if colour and random.random() < 0.4:  # all equally light
        tones += 0.5 - tones.mean(axis=1, keepdims=True)
    image[:] = tones[0]
    for tone in tones[1 : random.choice([2, 2, 3, 4, 6])]:
        mask, paths = _shape(random, fine, patterns)
        image[mask] = tone
        x, y = np.clip(np.rint(rows[:, :2]), 0, fine - 1).astype(int).T
        rows = np.vstack([rows[~mask[y, x]], *(_along(path) for path in paths if len(path) > 8)])
    rows = rows[((rows[:, :2] > 1) & (rows[:, :2] < fine - 2)).all(axis=1)]
    rows[:, :2] = (rows[:, :2] + 0.5) / _FINE - 0.5
    if random.random() < 0.15:
        image = cv2.resize(image[2::_FINE, 2::_FINE], (size, size))  # not antialiased
        rows[:, :2] -= 0.5 / _FINE
    else:
        image = cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
    if random.random() < 0.4 and not patterns:  # a blurred pattern could pass for blurred noise
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 3))
    image /= max(np.ptp(image, axis=(0, 1)).max(), 0.1)
    if random.random() < 0.25:
        image += cv2.resize(np.float32(random.normal(0, 0.5, (2, 2))), (2 * size, 2 * size))[
            size // 2 : -size // 2, size // 2 : -size // 2, None
        ]
    return Outlined(image if colour else image[..., :1], rows)


def _shape(random: np.random.Generator, fine: int, patterns: bool) -> tuple[np.ndarray, list[np.ndarray]]:
    canvas, kind = np.zeros((fine, fine), np.uint8), random.integers(10)
    centre, angle = random.uniform(0.25, 0.75, 2) * fine, random.choice([0, random.uniform(0, 360)])
    axes = np.exp(random.uniform(-2.3, -0.1, 2)) * fine
    if kind == 0:
        cv2.ellipse(canvas, (centre, axes, angle), 1, -1)
    elif kind == 1:
        cv2.fillPoly(canvas, [(centre + random.normal(0, fine / 3, (3, 2))).astype(np.int32)], 1)
    elif kind == 2:
        cv2.fillPoly(canvas, [cv2.boxPoints((centre, axes, angle)).astype(np.int32)], 1)
    elif kind == 3:  # a thin line has one outline, along its middle
        corners = cv2.ellipse2Poly(
            np.int32(centre), np.int32(axes), int(angle), 0, random.integers(90, 500), random.choice([3, 3, 90])
        )
        cv2.polylines(canvas, [corners], False, 1, int(random.integers(3, 11)))
        return canvas > 0, [resample(corners, int(arc_lengths(corners)[-1]) + 2)]
    elif kind == 4 and patterns:  # a grating, rings or a chessboard
        period = _FINE * np.exp(random.uniform(2, 3.7))
        y, x = (np.mgrid[:fine, :fine] - centre[:, None, None]).astype(np.float32) * np.float32(2 * np.pi / period)
        u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        form = random.integers(3)
        canvas = np.uint8(
            (np.sin(u) if form == 0 else np.sin(np.hypot(x, y)) if form == 1 else np.sin(u / 1.5) * np.sin(v / 1.5)) > 0
        )
    elif kind in (5, 7) and patterns:  # lines of text
        height = int(_FINE * random.uniform(20, 60))
        for bottom in range(height, int(random.uniform(0.5, 1.2) * fine), height):
            words = "".join(random.choice(list("abcdefghijklmnopqrstuvwxyzCDFGHMN23456 "), 16))
            cv2.putText(canvas, words, (8, bottom), 255, cv2.FontFace("sans"), height, int(random.uniform(450, 800)))
        canvas = np.uint8(canvas > 127)
    elif kind == 6:  # small things
        for _ in range(random.integers(2, 14)):
            box = (random.uniform(0, fine, 2), _FINE * random.uniform(6, 22, 2), angle * random.integers(4))
            if random.random() < 0.4:
                cv2.ellipse(canvas, box, 1, -1)
            else:
                cv2.fillPoly(canvas, [cv2.boxPoints(box).astype(np.int32)], 1)
    else:
        side = int(random.uniform(0.35, 0.95) * fine)
        glyph = letter(str(random.choice(list("CDFGHJLMNPQTUVXYZ2345679"))), side, int(random.uniform(500, 900)))
        matrix = (
            cv2.getRotationMatrix2D((side / 2, side / 2), angle, 1)
            + np.array([[0, 0, 1], [0, 0, 1]]) * (centre - side / 2)[:, None]
        )
        canvas = cv2.warpAffine(np.uint8(glyph), matrix, (fine, fine))
    # Contours run through the last pixels inside, half a pixel from the true outline, so find them at twice the size.
    contours, _ = cv2.findContours(
        cv2.resize(canvas, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    return canvas > 0, [contour[::2, 0] / 2 - 0.25 for contour in contours]


def _along(path: np.ndarray) -> np.ndarray:
    angles = angle_of(gaussian_filter1d(path.astype(float), 2.5, axis=0, order=1, mode="nearest"))
    return np.column_stack([path, angles, np.ones(len(path))])[::2]


def pure_noise(random: np.random.Generator, kind: str, shape: tuple[int, ...], level: float) -> np.ndarray:
    """A uint8 image with nothing in it but one of the NOISE_KINDS."""
    values = random.uniform(-1.73, 1.73, shape) if kind == "uniform" else random.normal(0, 1, shape)
    if kind == "blurred":
        values = cv2.GaussianBlur(values, (0, 0), random.uniform(0.5, 3))
        values /= values.std()
    elif kind == "specks":
        values = np.where(random.random(shape) < min(level, 1) / 2, np.sign(values) / level, 0)
    image = np.uint8(np.clip((random.uniform(0, 1) if kind == "clipped" else 0.5) + level * values, 0, 1) * 255 + 0.5)
    if kind == "JPEG":
        image = cv2.imdecode(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 75))[1], cv2.IMREAD_UNCHANGED)
    return image


NOISE_KINDS = ("Gaussian", "clipped", "uniform", "specks", "blurred", "JPEG")


def noisy_letter(
    character: str, contrast: float, random: np.random.Generator, size: int = 256
) -> tuple[np.ndarray, np.ndarray]:
    """A uint8 picture of a light or dark letter on grey under noise of 0.39, and the letter's mask."""
    mask = letter(character, size)
    picture = 0.5 + random.choice([-1, 1]) * contrast * (mask - 0.5) + random.normal(0, 0.39, mask.shape)
    return np.uint8(picture.clip(0, 1) * 255), mask


def is_enclosed(edges: np.ndarray, mask: np.ndarray) -> bool:
    """Whether the edges wall a shape off: the regions that lie mostly inside it overlap it by at least 80%."""
    _, regions = cv2.connectedComponents(np.uint8(~edges), connectivity=4)
    inside = np.bincount(regions.ravel(), mask.ravel()) > np.bincount(regions.ravel()) / 2
    found, wanted = inside[regions][~edges], mask[~edges]
    return bool((found & wanted).sum() >= 0.8 * (found | wanted).sum())
