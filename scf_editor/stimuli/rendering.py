"""A layout as pixels."""

import numpy as np

from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress
from scf_editor.stimuli import raster
from scf_editor.stimuli.layout import GABOR_REACH, Layout
from scf_editor.stimuli.levels import Levels

_BAND = 64  # rows, which stay in the cache


def render_layout(
    layout: Layout, shape: tuple[int, int], levels: Levels, progress: Progress = no_progress
) -> np.ndarray:
    """H x W, uint8 or uint16. Edges are averaged in luminance, before gamma, so that sizes hold on the screen."""
    image = np.empty(shape, np.uint8 if levels.white < 256 else np.uint16)
    groups = [_signed(group.polygons(), group.luminances - levels.background) for group in layout.shapes]
    strokes, gabors = layout.strokes, layout.gabors
    segments = strokes.segments() if strokes else None

    def draw(top: int) -> None:
        progress(top / shape[0])
        rows = image[top : top + _BAND]
        band = np.zeros((len(rows), shape[1] + 2))
        for polygons, steps, highest, lowest in groups:
            near = (lowest > top - 1) & (highest < top + _BAND)
            raster.add_polygons(band, top, polygons[near], steps[near])
        if groups:
            raster.sum_rows(band)
        if strokes:
            raster.add_strokes(band, top, segments, strokes.width / 2, strokes.luminance - levels.background)
        if gabors:
            raster.add_gabors(band, top, gabors.patches, *map(float, gabors[1:]), GABOR_REACH * gabors.envelope)
        raster.encode(band, levels.background, float(levels.gamma), levels.white, rows)

    parallel_map(draw, range(0, shape[0], _BAND))
    return image


def _signed(polygons: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, ...]:
    """Polygons, their steps in luminance signed by the way that they run, and their least and greatest y."""
    x, y = polygons[..., 0], polygons[..., 1]
    anticlockwise = np.sign(((np.roll(x, -1, axis=1) - x) * (np.roll(y, -1, axis=1) + y)).sum(axis=1))
    return polygons, steps * anticlockwise, y.min(axis=1), y.max(axis=1)
