"""Telling a picture's marks from its ground."""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander2d

from scf_editor.pixels import colour_channels, has_alpha, white_level

MOST_TONES = 8
_SAMPLES = 64  # along each side, to fit the ground
_LIGHTING = 4  # the degree of the polynomial that follows uneven light
_CLEAN = 14.0  # contrast over noise, from which no blur is needed
_FAINTEST_LINE, _FAINTEST_TONE = 0.18, 0.08  # of the contrast; JPEG's ringing stays below the first
_TONE_APART = 0.15
_BOX = np.ones((3, 3), np.uint8)


class Ink(NamedTuple):
    """A picture prepared for tracing. Levels are stretched to span 0 to 255.

    Attributes
    ----------
    colours : H x W x C uint8, blurred if the picture is noisy.
    ground : the C levels of the paper.
    depth : H x W uint8, how far each pixel is from the paper there.
    contrast, noise : the depth of full ink, and the standard deviation that is left of the noise.
    reach : the distance from an edge, in pixels, at which its blur has faded.
    """

    colours: np.ndarray
    ground: np.ndarray
    depth: np.ndarray
    contrast: float
    noise: float
    reach: float

    @property
    def faintest(self) -> float:
        """The depth of the faintest line that counts."""
        return max(_FAINTEST_LINE * self.contrast, 3.5 * self.noise)

    def marks(self) -> np.ndarray:
        """H x W uint8: 1 where the ink is at least half as deep as anywhere close by. Dust is left out."""
        side = 2 * int(self.reach) + 1
        half = cv2.dilate(self.depth, np.ones((side, side), np.uint8)) // 2
        marks = (self.depth > np.maximum(half, np.uint8(min(self.faintest, 255)), out=half)).view(np.uint8)
        count, labels = cv2.connectedComponents(marks)
        inked = np.flatnonzero(marks.view(bool))
        owners, deep = labels.ravel()[inked].astype(int), self.depth.ravel()[inked] > 1.5 * self.faintest
        kept = (np.bincount(owners, deep, count) > 0) & (np.bincount(owners, minlength=count) > 3)
        marks.ravel()[inked[~kept[owners]]] = 0
        return marks

    def flat(self) -> np.ndarray:
        """H x W bool: the pixels well inside an area of one tone other than the ground's."""
        steps = strongest(cv2.morphologyEx(self.colours, cv2.MORPH_GRADIENT, _BOX))
        even = (steps <= 0.1 * self.contrast / self.reach + 4.5 * self.noise) & (self.depth > self.faintest_tone)
        return cv2.erode(even.view(np.uint8), _BOX).view(bool)

    @property
    def faintest_tone(self) -> float:
        return _FAINTEST_TONE * self.contrast + 3 * self.noise

    def tones(self, colours: np.ndarray) -> np.ndarray:
        """The few colours, T x C, round which most of N x C colours gather, the commonest first."""
        left = colours[:: len(colours) // 4000 + 1].astype(float)
        tones: list[np.ndarray] = []
        fewest = max(len(left) // 100, 6)
        apart = _TONE_APART * self.contrast + 3 * self.noise
        while len(left) >= fewest and len(tones) < MOST_TONES:
            near = differences(left[:: len(left) // 40 + 1], left) < apart / 2
            members = left[near[near.sum(axis=1).argmax()]]
            if len(members) < fewest:
                break
            tones.append(np.median(members, axis=0))
            left = left[np.abs(left - tones[-1]).max(axis=1) >= apart]
        return np.reshape(tones, (-1, colours.shape[1]))


def ink_of(image: np.ndarray) -> Ink:
    """The ink of a checked image. The ground is its commonest colour, under light that may vary slowly."""
    colours = _stretched(image)
    noise = _noise(colours)
    if _CLEAN * noise > 60:
        soft = np.atleast_3d(cv2.GaussianBlur(colours, (0, 0), 1))
        contrast = _contrast(depth_of(soft, noise / 3.5)[1], noise / 3.5)
        # A Gaussian of width s divides white noise by 3.5 s.
        if (excess := _CLEAN * noise / max(contrast, noise)) > 1:
            blur = max(excess / 3.5, 0.6)
            colours, noise = np.atleast_3d(cv2.GaussianBlur(colours, (0, 0), blur)), noise / (3.5 * blur)
    ground, depth = depth_of(colours, noise)
    contrast = _contrast(depth, noise)
    return Ink(colours, ground, depth, contrast, noise, _reach(depth, contrast))


def without_pinholes(marks: np.ndarray, area: float) -> np.ndarray:
    """The marks with their holes of up to `area` pixels filled."""
    rings = cv2.findContours(marks, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    # A hole's ring winds clockwise through the pixels round it, so Pick's theorem counts those inside.
    inside = [(cv2.contourArea(ring, oriented=True), len(ring)) for ring in rings]
    small = [ring for ring, (own, edge) in zip(rings, inside, strict=True) if 0 < own <= area + edge / 2 - 1]
    return cv2.fillPoly(marks.copy(), small, 1) if small else marks


def strongest(channels: np.ndarray) -> np.ndarray:
    """The largest of the channels at each pixel."""
    return reduce(np.maximum, cv2.split(channels))


def differences(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """N x M: the largest difference in any channel between N x C and M x C colours."""
    return reduce(np.maximum, (np.abs(a[:, None] - b) for a, b in zip(ours.T, theirs.T, strict=True)))


def _stretched(image: np.ndarray) -> np.ndarray:
    if image.dtype.kind == "f":
        image = np.nan_to_num(image.astype(np.float32), posinf=1, neginf=0)
    colours, white = colour_channels(image), white_level(image)
    if colours.shape[2] == 3 and all((colours[..., c] == colours[..., 0]).all() for c in (1, 2)):
        colours = colours[..., :1]
    if has_alpha(image) and image[..., -1].min() < white:
        alpha = image[..., -1:] / np.float32(white)
        colours = (colours - (backdrop := _backdrop(colours, alpha[..., 0], white))) * alpha + backdrop
    return np.atleast_3d(cv2.normalize(np.ascontiguousarray(colours), np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))


def _backdrop(colours: np.ndarray, alpha: np.ndarray, white: float) -> np.ndarray:
    """What to lay under transparency: the paper if most is opaque, or else a grey that the ink does not use."""
    opaque = colours[alpha >= alpha.max() / 2]
    if len(opaque) > 0.75 * alpha.size:
        return np.median(opaque[:: len(opaque) // 10_000 + 1], axis=0).astype(np.float32)
    greys = np.array([white, 0, white / 2], np.float32)
    distances = np.abs(opaque[:: len(opaque) // 10_000 + 1, :, None] - greys).max(axis=1)
    return greys[np.quantile(distances, 0.05, axis=0).argmax()]


def _noise(colours: np.ndarray) -> float:
    rows = colours[:: len(colours) // 128 + 1].astype(np.int16)
    steps = np.abs(rows[:, 2:] - rows[:, :-2])
    # Two thirds, because on white or black paper half of the noise is clipped away.
    return float(np.quantile(steps, 2 / 3)) / 1.37 if steps.size else 0.0


def depth_of(colours: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The ground's colour, and each pixel's distance from the ground under it."""
    height, width, channels = colours.shape
    across = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    samples = colours[np.ix_((across * height).astype(int), (across * width).astype(int))].reshape(-1, channels)
    x, y = (axis.ravel() for axis in np.meshgrid(2 * across - 1, 2 * across - 1))
    votes = np.where(np.maximum(np.abs(x), np.abs(y)) > 0.85, 4.0, 1.0)  # a figure seldom fills the margin
    near = differences(samples[::37], samples.astype(np.int16)) <= 8 + 2 * noise
    paper = near[(near @ votes).argmax()]
    ground, basis = np.median(samples[paper], axis=0), legvander2d(x, y, [_LIGHTING] * 2)
    lighting = np.zeros(samples.shape)
    for _ in range(8):
        errors = reduce(np.maximum, np.abs(samples - ground - lighting).T)
        paper = errors <= min(4 * np.median(errors[paper]), 12) + 1 + 2 * noise
        terms = basis[paper]
        lighting = basis @ np.linalg.solve(
            terms.T @ terms + np.eye(basis.shape[1]), terms.T @ (samples[paper] - ground)
        )
    sheet = np.clip(np.rint(ground + lighting), 0, 255).astype(np.uint8).reshape(_SAMPLES, _SAMPLES, channels)
    return ground, strongest(cv2.absdiff(colours, cv2.resize(sheet, (width, height))))


def _contrast(depth: np.ndarray, noise: float) -> float:
    counts = cv2.calcHist([depth], [0], None, [256], [0, 256]).ravel()
    counts[: int(max(5 * noise, depth.max() / 4)) + 1] = 0
    return float(np.searchsorted(np.cumsum(counts), 0.9 * counts.sum()))


def _reach(depth: np.ndarray, contrast: float) -> float:
    """From the slope of the depth where it passes half the contrast."""
    most, least = cv2.dilate(depth, _BOX), cv2.erode(depth, _BOX)
    edge = (depth > contrast / 2) & (least <= contrast / 2)
    if not edge.any():
        return 2.0
    return float(np.clip(1 + 1.3 * contrast / np.quantile(most[edge] - least[edge], 0.75), 2, 24))
