"""Illusory figures with their true contours, drawn by formula and so independently of the product's own generators."""

import cv2
import numpy as np

STYLES = ("smooth", "aliased", "inverted", "grey", "transparent", "colour", "jpeg", "noisy", "faint", "scanned")


def unit(degrees):
    return np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])


def stamp(cover, inside, low, high):
    """Add to `cover` the share of each pixel in a box for which `inside(x, y)` holds."""
    (left, top), (right, bottom) = np.clip([np.floor(low), np.ceil(high) + 1], 0, cover.shape[::-1]).astype(int)
    fine = 5 if (right - left) * (bottom - top) < 40_000 else 3
    x, y = (np.arange(a * fine, b * fine, dtype=np.float32) for a, b in ((left, right), (top, bottom)))
    samples = inside((x + 0.5) / fine - 0.5, (y[:, None] + 0.5) / fine - 0.5)
    window = cover[top:bottom, left:right]
    np.maximum(window, samples.reshape(bottom - top, fine, right - left, fine).mean(axis=(1, 3)), out=window)


def disc(cover, centre, radius, facing=0.0, mouth=0.0):
    def inside(x, y):
        x, y = x - np.float32(centre[0]), y - np.float32(centre[1])
        distance, (dx, dy) = np.sqrt(x * x + y * y), unit(facing).tolist()
        return (distance <= radius) & (x * dx + y * dy <= distance * (float(np.cos(np.radians(mouth / 2))) + 1e-6))

    stamp(cover, inside, np.subtract(centre, radius), np.add(centre, radius))


def bar(cover, start, end, width):
    """A line with square ends."""
    length = np.hypot(*np.subtract(end, start))
    dx, dy = (np.subtract(end, start) / length).tolist()

    def inside(x, y):
        x, y = x - np.float32(start[0]), y - np.float32(start[1])
        return (np.abs(x * dx + y * dy - length / 2) <= length / 2) & (np.abs(y * dx - x * dy) <= width / 2)

    stamp(cover, inside, np.minimum(start, end) - width, np.maximum(start, end) + width)


def arc(start, end, lean):
    """Points on the circular arc that leaves its chord `lean` degrees to the left."""
    t, a = np.linspace(-1, 1, 200), np.radians(lean) or 1e-6
    chord = (end - start) / 2
    offsets = np.outer(np.sin(a * t), chord) + np.outer(np.cos(a * t) - np.cos(a), (chord[1], -chord[0]))
    return start + chord + offsets / np.sin(a)


def kanizsa(size, sides=3, rotation=0.0, support=0.5, fat=0.0, turned=0.0, outline=False):
    """The cover, 0 to 1, and each illusory side. `fat` bends the sides; `turned` spins every inducer."""
    cover, centre, reach = np.zeros((size, size), np.float32), np.array([0.497, 0.502]) * size, 0.3 * size
    angles = rotation + 360 * np.arange(sides) / sides
    corners, radius = centre + reach * unit(angles).T, support * reach * np.sin(np.pi / sides)
    opening = 180 - 360 / sides + 2 * fat
    for corner, angle in zip(corners, angles, strict=True):
        disc(cover, corner, radius, angle + 180 + turned, opening)
    if outline:
        tips = centre + reach * unit(angles + 60).T
        for tip, other in [*zip(tips, np.roll(tips, 1, 0), strict=True), *zip(tips, np.roll(tips, -1, 0), strict=True)]:
            bar(cover, tip, tip + (other - tip) / 3, max(size / 150, 1.2))
    leaving = corners + radius * unit(angles + 180 - opening / 2).T
    arriving = np.roll(corners + radius * unit(angles + 180 + opening / 2).T, -1, axis=0)
    return cover, [arc(start, end, -fat) for start, end in zip(leaving, arriving, strict=True)]


def ehrenstein(size, lines=8, rotation=0.0, width=3.0):
    """The cover and the illusory circle."""
    cover, centre = np.zeros((size, size), np.float32), np.full(2, size / 2)
    for angle in rotation + 360 * np.arange(lines) / lines:
        bar(cover, centre + 0.15 * size * unit(angle), centre + 0.42 * size * unit(angle), width)
    return cover, [centre + 0.15 * size * unit(np.linspace(0, 360, 600)).T]


def abutting_gratings(size, rotation=0.0, wave=0.0, phase=0.5, width=2.0):
    """The cover and the illusory border, which `wave` bends into a sine."""
    cover, centre = np.zeros((size, size), np.float32), np.full(2, size / 2)
    frame = np.array([unit(rotation), unit(rotation + 90)]) * size

    def border(along):
        return centre + np.stack([along, wave * np.sin(2 * np.pi * along / 0.6)], axis=-1) @ frame

    for along in np.arange(-5, 5) * 0.06:
        for place, side in ((along, 0.3), (along + 0.06 * phase, -0.3)):
            bar(cover, border(place), centre + (place, side) @ frame, width)
    return cover, [border(np.linspace(-0.3, 0.24 + 0.06 * phase, 600))]


def styled(cover, style, seed=0):
    """A cover as the image that someone might hand in."""
    random, grey = np.random.default_rng(seed), 255 - 255 * cover
    if style == "aliased":
        grey = np.where(cover > 0.5, 0, 255)
    elif style == "inverted":
        grey = 255 * cover
    elif style == "grey":
        grey = 128 + 127 * cover * np.where(cv2.connectedComponents(np.uint8(cover > 0))[1] % 2, 1, -1)
    elif style == "transparent":
        return np.dstack([np.zeros_like(cover)] * 3 + [255 * cover]).round().astype(np.uint8)
    elif style == "colour":
        return ((250, 240, 200) + cover[..., None] * np.float32((-50, -210, -160))).round().astype(np.uint8)
    elif style == "jpeg":
        return cv2.imdecode(cv2.imencode(".jpg", grey.round().astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 40])[1], 0)
    elif style == "noisy":
        grey = 210 - 170 * cover + 25 * random.standard_normal(cover.shape, np.float32)
    elif style == "faint":
        return (32768 - 1000 * cover).round().astype(np.uint16)
    elif style == "scanned":
        x, y = np.linspace(-1, 1, cover.shape[1]), np.linspace(-1, 1, len(cover))[:, None]
        grey = (225 + 18 * x - 20 * y * y) * (1 - 0.8 * cv2.GaussianBlur(cover, (0, 0), max(len(cover) / 700, 0.7)))
        grey += 4 * random.standard_normal(cover.shape, np.float32)
    return np.clip(np.rint(grey), 0, 255).astype(np.uint8)


def distances(points, paths):
    """From each point to the nearest of the polylines."""
    if not len(paths):
        return np.full(len(points), np.inf)
    starts, steps = np.vstack([path[:-1] for path in paths]), np.vstack([np.diff(path, axis=0) for path in paths])
    offsets = points[:, None] - starts
    shares = np.clip((offsets * steps).sum(axis=2) / ((steps**2).sum(axis=1) + 1e-12), 0, 1)
    return np.linalg.norm(offsets - shares[..., None] * steps, axis=2).min(axis=1)


def side_error(side, curves):
    """The Hausdorff distance from a true side to the curve nearest it, over the length of its illusory part."""
    paths = [curve.points for curve in curves]
    apart = [max(distances(side[::8], [path]).max(), distances(path[::4], [side]).max()) for path in paths]
    ends = [max(distances(side[[0, -1]], [path]).max(), distances(path[[0, -1]], [side]).max()) for path in paths]
    return np.maximum(apart, ends).min(initial=np.inf) / np.hypot(*(side[-1] - side[0]))
