"""A photo cut into small regions, with sums over each region and each border that add up when regions merge."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse

from scf_editor.contours.edges import CHANNELS, edge_map
from scf_editor.geometry import Grid
from scf_editor.grouping.merging import components
from scf_editor.progress import Progress, no_progress

_LIGHTNESS_BINS, _CHROMA_BINS, _GRAIN_BINS = 12, 7, 13
_HISTOGRAMS = np.cumsum([0, _LIGHTNESS_BINS, _CHROMA_BINS**2, _GRAIN_BINS])
_SCALES = 4
_SIZE, _MEANS, _SQUARES, _ROUGHNESS, _COUNTS = 0, np.s_[1:5], np.s_[5:9], np.s_[9:12], np.s_[12:]
_LENGTH, _PLACE, _SPREAD, _SLOPES, _FLUX = (
    0,
    np.s_[1:3],
    3,
    np.s_[4 : -_SCALES * CHANNELS],
    np.s_[-_SCALES * CHANNELS :],
)


class Cracks(NamedTuple):
    """The places where two side-by-side pixels lie in different regions.

    Attributes
    ----------
    first, second : the flat index of the left or upper pixel, and of the other.
    border : the border that each is part of.
    """

    first: np.ndarray
    second: np.ndarray
    border: np.ndarray


class Regions(NamedTuple):
    """Regions and the borders between them.

    Attributes
    ----------
    insides : a row of sums for each region.
    pairs : B x 2: the regions on the two sides of each border, the lower index first.
    borders : a row of sums for each border.
    """

    insides: np.ndarray
    pairs: np.ndarray
    borders: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return self.insides[:, _SIZE]

    @property
    def colours(self) -> np.ndarray:
        """The mean L, a, b and texture of each region."""
        return self.insides[:, _MEANS] / self.sizes[:, None]

    @property
    def lengths(self) -> np.ndarray:
        return self.borders[:, _LENGTH]

    def linked_by(self, borders: np.ndarray) -> np.ndarray:
        """A label for each region, alike across the borders that are true."""
        return components(self.pairs[borders, 0], self.pairs[borders, 1], len(self.insides))

    def merged(self, owners: np.ndarray) -> tuple["Regions", np.ndarray]:
        """Each region joined into the new one that `owners` names; and each border's new index, or -1 if it is gone."""
        sides = owners[self.pairs]
        kept = sides[:, 0] != sides[:, 1]
        pairs, index, borders = _gathered(sides[kept], self.borders[kept])
        fates = np.full(len(sides), -1)
        fates[kept] = index
        return Regions(sum_by(owners, self.insides), pairs, borders), fates

    def cues(self) -> np.ndarray:
        """B rows of what tells an outline from a border within one thing: along it, across it and around it."""
        first, second = self.pairs.T
        length = self.lengths[:, None]
        along = self.borders / length
        inside = self.insides / self.sizes[:, None]
        touching = sparse.coo_array((self.lengths, (first, second)), (len(inside),) * 2).tocsr()
        touching = touching + touching.T
        perimeter = touching.sum(axis=1)[:, None]
        # A small region is too small a sample of its texture, so its neighbours' colours are compared too.
        own = np.sqrt(inside[:, _COUNTS])
        around = np.sqrt(touching @ inside[:, _COUNTS] / perimeter)
        unlike = [np.add.reduceat((roots[first] - roots[second]) ** 2, _HISTOGRAMS[:-1], 1) for roots in (own, around)]
        means = inside[:, _MEANS]
        scatter = _by_kind(np.sqrt(np.maximum(inside[:, _SQUARES] - means**2, 0)))
        traits = np.hstack([self.sizes[:, None], perimeter, scatter, inside[:, _ROUGHNESS], _by_kind(means)[:, :2]])
        extent = np.sqrt(np.maximum(along[:, _SPREAD] - (along[:, _PLACE] ** 2).sum(axis=1), 0))
        amounts = [
            length,
            extent[:, None],
            along[:, _SLOPES],
            _by_kind(along[:, _FLUX].reshape(-1, CHANNELS)).reshape(len(along), -1),
            _by_kind(means[first] - means[second]),
            np.minimum(traits[first], traits[second]),
            np.maximum(traits[first], traits[second]),
        ]
        return np.hstack([np.log(np.hstack(amounts) + np.float32(0.1)), np.sqrt(np.hstack(unlike))])


def split_photo(photo: np.ndarray, progress: Progress = no_progress) -> tuple[np.ndarray, Regions, Cracks]:
    """Each pixel's region, the regions, and the cracks between them. No visible edge runs through a region."""
    height, width = photo.shape[:2]
    channels, fine, _ = edge_map(photo, np.zeros((height, width), bool), Grid(height, width))
    progress(0.3)
    small = cv2.GaussianBlur(fine[-1][::4, ::4], (0, 0), 1.7)
    gradients = [*fine, np.dstack([cv2.resize(half, (width, height)) for half in np.dsplit(small, 2)])]
    kinds = np.tile(np.array([[1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]], np.float32), (2, 1))
    slopes = [np.sqrt(gradient**2 @ kinds) for gradient in gradients]
    relief = slopes[0] @ np.array([1, 1, 0], np.float32) + slopes[1] @ np.array([0.7, 0.7, 0.3], np.float32)
    labels = _basins(cv2.GaussianBlur(relief, (0, 0), 0.8))
    flat = labels.ravel()
    progress(0.6)

    pixel = np.arange(height * width).reshape(height, width)
    beside, below = pixel[:, :-1][labels[:, :-1] != labels[:, 1:]], pixel[:-1][labels[:-1] != labels[1:]]
    first, second = np.concatenate([beside, below]), np.concatenate([beside + 1, below + width])
    vertical = (np.arange(len(first)) >= len(beside)).astype(int)
    place = np.column_stack([first % width, first // width]).astype(np.float32)
    # An edge counts for less among many as strong.
    crowding = np.dstack([cv2.blur(slopes[0], (side, side)) for side in (15, 61)])
    rows = [np.ones((len(first), 1), np.float32), place, (place**2).sum(axis=1, keepdims=True)]
    rows += [np.maximum(*(values.reshape(-1, 3).take(side, 0) for side in (first, second))) for values in slopes]
    rows.append(crowding.reshape(-1, 6).take(first, 0))
    rows += [sum(g.reshape(-1, CHANNELS).take(2 * side + vertical, 0) for side in (first, second)) for g in gradients]
    pairs, border, borders = _gathered(np.column_stack([flat[first], flat[second]]), np.hstack(rows))
    progress(0.8)

    values = np.dstack([np.ones_like(relief), channels, channels**2, slopes[0]]).reshape(len(flat), -1)
    bins = flat * _HISTOGRAMS[-1] + _histogram_bins(channels, fine[0], slopes[0][..., 0])
    counts = np.bincount(bins.ravel(), minlength=(flat.max() + 1) * _HISTOGRAMS[-1]).reshape(-1, _HISTOGRAMS[-1])
    insides = np.hstack([sum_by(flat, values), counts.astype(np.float32)])
    return labels, Regions(insides, pairs, borders), Cracks(first, second, border)


def sum_by(index: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Row k of the result is the sum of the rows whose index is k."""
    count = len(index)
    parts = np.ones(count, rows.dtype), index, np.arange(count + 1)
    return sparse.csc_array(parts, (index.max(initial=-1) + 1, count)) @ rows


def _gathered(sides: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pieces of border, summed by the pair of regions that they part: the pairs, each piece's pair, and the sums."""
    first, second = sides.T.astype(np.int64)
    # The flux of the gradients runs from the lower region to the higher, so that it adds up along a steady edge.
    rows[:, _FLUX] *= np.where(first < second, np.float32(1), np.float32(-1))[:, None]
    codes, index = np.unique(np.minimum(first, second) << 32 | np.maximum(first, second), return_inverse=True)
    return np.column_stack([codes >> 32, codes & 0xFFFFFFFF]), index, sum_by(index, rows)


def _by_kind(values: np.ndarray) -> np.ndarray:
    """Rows of L, a, b and texture as the sizes of their lightness, colour and texture."""
    return np.column_stack([np.abs(values[:, 0]), np.sqrt(values[:, 1] ** 2 + values[:, 2] ** 2), np.abs(values[:, 3])])


def _basins(relief: np.ndarray) -> np.ndarray:
    """Labels from 0, alike for pixels that drain to the same hollow."""
    height, width = relief.shape
    relief = np.maximum(relief, np.float32(0.25))  # ripples too faint to see make one hollow
    lowest, padded = cv2.erode(relief, np.ones((3, 3), np.uint8)), np.pad(relief, 1, constant_values=np.inf)
    steps = np.zeros(relief.shape, np.int32)
    for dy, dx in (-1, -1), (-1, 1), (1, -1), (1, 1), (-1, 0), (1, 0), (0, -1), (0, 1), (0, 0):
        np.putmask(steps, padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] == lowest, dy * width + dx)
    drain = np.arange(relief.size) + steps.ravel()
    while not np.array_equal(drain, further := drain[drain]):
        drain = further
    hollows = cv2.connectedComponents((steps == 0).view(np.uint8))[1]
    return hollows.ravel()[drain].reshape(height, width) - 1


def _histogram_bins(channels: np.ndarray, gradient: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """3 x pixels: each one's bin of lightness, of colour, and of grain (how steep, and which way)."""
    lightness = np.clip(channels[..., 0] * (_LIGHTNESS_BINS / 100), 0, _LIGHTNESS_BINS - 1).astype(np.int32)
    # Colour bins span the photo's own range, so that they part the browns of a dull photo.
    chroma = channels[..., 1:3].reshape(-1, 2).T
    middle, spread = chroma[:, ::16].mean(axis=1)[:, None], chroma[:, ::16].std(axis=1)[:, None] + 3
    a, b = np.clip(((chroma - middle) / (0.6 * spread) + _CHROMA_BINS / 2), 0, _CHROMA_BINS - 1).astype(np.int32)
    way = (np.arctan2(gradient[..., CHANNELS], gradient[..., 0]) * (4 / np.pi) + 4.5).astype(np.int32) & 3
    steepness = (slope > 0.4).astype(np.int32) + (slope > 1.2) + (slope > 3.5)
    grain = np.where(steepness, 4 * steepness - 3 + way, 0)
    return np.array([lightness.ravel(), a * _CHROMA_BINS + b, grain.ravel()]) + _HISTOGRAMS[:-1, None]
