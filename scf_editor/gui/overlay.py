"""The field's layers as pictures and lines, for the part of the image that is in view."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.colours import bright_value, heat_ramp, levels
from scf_editor.contours.edges import edge_map
from scf_editor.fields.summary import FIELDS, Layer, Summary
from scf_editor.fields.walks import sample_walks
from scf_editor.geometry import Grid, Keypoint, Role, direction, resample
from scf_editor.gui.sampling import Scene, grid_over, scenes, step_for
from scf_editor.gui.solution import Solution
from scf_editor.masks import Window, window_round, window_shared
from scf_editor.progress import Progress, portion
from scf_editor.settings.completion import MAX_SIGMA
from scf_editor.settings.document import LayerName, ViewSettings

COMPUTED: tuple[LayerName, ...] = ("edges", "fragments", *FIELDS, "hue", "arrows", "walks")
ARROW_SPACING = 20  # on the canvas

_LOOKUPS = {True: 500_000, False: 6_000_000}  # cells times keypoints, for a draft and for the final picture
_MOST_CELLS = {True: 40_000, False: 400_000}
_FAINTEST_ARROW = 40
_WALKS = 160
_PAIRS_TO_THE_TOP = 3
_RAMP_ENDS = {"source": ((0, 90, 50), (60, 220, 120)), "sink": ((20, 50, 170), (90, 160, 255))}


class Request(NamedTuple):
    view: ViewSettings
    selected: tuple[Keypoint, ...]
    window: Window
    zoom: float
    draft: bool


class Raster(NamedTuple):
    """Premultiplied BGRA on a grid."""

    layer: LayerName
    grid: Grid
    pixels: np.ndarray


@dataclass
class Overlay:
    """
    Attributes
    ----------
    arrows : rows of (x, y, angle, strength from 0 to 1).
    walk : sigma and tau, if all that is in view shares them.
    tops : for each field and each hole in view, the value from which it is at full brightness unless locked.
    """

    rasters: list[Raster] = field(default_factory=list)
    arrows: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    fragments: list[np.ndarray] = field(default_factory=list)
    walks: list[np.ndarray] = field(default_factory=list)
    walk: str = ""
    tops: dict[Layer, list[float]] = field(default_factory=dict)


def render(solution: Solution, request: Request, progress: Progress) -> Overlay:
    view, overlay = request.view, Overlay()
    shown = scenes(solution, request.selected if view.only_selected else ())
    if view.opacity("edges") and _area(request.window):
        overlay.rasters.append(_edges(solution, request))
    if view.opacity("fragments"):
        overlay.fragments = solution.analysis.fragments(solution.keypoints)
    if view.opacity("walks"):
        overlay.walks = _walks(shown, request)
    layers = [layer for layer in FIELDS if view.opacity(layer)]
    steering = (layers or ["completion"])[-1] if view.opacity("arrows") or view.opacity("hue") else None
    layers = layers or ([steering] if steering else [])
    parts = [(scene, _reach(scene, layers, request.window, solution.document.shape)) for scene in shown]
    parts = [(scene, window) for scene, window in parts if layers and _area(window)]
    walks = {f"σ {scene.sigma:.3g}, τ {scene.tau:.3g}, " for scene, _ in parts}
    overlay.walk = walks.pop() if len(walks) == 1 else ""
    step = _step(parts, len(layers) * (1 if view.orientation is None else 3), request.draft)
    for number, (scene, window) in enumerate(parts):
        grid, report = grid_over(window, step), portion(progress, number / len(parts), (number + 1) / len(parts))
        for layer in layers:
            summary = scene.summary(layer, grid, view.orientation, request.draft, report)
            # All slices share one scale, or an empty one would be stretched into noise.
            top = bright_value(summary.density if view.orientation is None else summary.magnitude)
            overlay.tops.setdefault(layer, []).append(top)
            brightness = levels(summary.density, (view.tops or {}).get(layer, top), view.log)
            if view.opacity(layer):
                _add(overlay, layer, grid, brightness, ramp(layer)[brightness])
            if layer == steering and view.opacity("hue"):
                _add(overlay, "hue", grid, brightness, hues(summary.theta_star, brightness))
            if layer == steering and view.opacity("arrows"):
                arrows = _arrows(summary, brightness, grid, request.zoom)
                if layer == "completion":
                    _break_ties(arrows, solution)
                overlay.arrows = np.vstack([overlay.arrows, arrows])
    return overlay


def field_raster(scene: Scene, shape: tuple[int, int], log: bool, draft: bool, progress: Progress) -> Raster | None:
    """A scene's completion field over a whole image, on a scale that depends only on its walk.

    The scale is set by the field half way between a straight pair of keypoints that are `gap` apart.
    """
    window, overlay = _reach(scene, ["completion"], np.s_[0 : shape[0], 0 : shape[1]], shape), Overlay()
    grid = grid_over(window, _step([(scene, window)], 1, draft))
    pair = scene._replace(
        keypoints=np.array([(-scene.gap / 2, 0, 0), (scene.gap / 2, 0, 180)]), roles=np.full(2, int(Role.AUTO))
    )
    top = _PAIRS_TO_THE_TOP * float(
        pair.summary("completion", Grid(1, 1, step=grid.step), None, draft, progress).density[0, 0]
    )
    brightness = levels(scene.summary("completion", grid, None, draft, progress).density, top, log)
    _add(overlay, "completion", grid, brightness, ramp("completion")[brightness])
    return overlay.rasters[0] if overlay.rasters else None


def _step(parts: list[tuple[Scene, Window]], weight: int, draft: bool) -> float:
    return max(
        step_for(weight * sum(_area(window) * len(scene.roles) for scene, window in parts), _LOOKUPS[draft]),
        step_for(weight * sum(_area(window) for _, window in parts), _MOST_CELLS[draft]),
    )


@cache
def ramp(layer: Layer) -> np.ndarray:
    """256 premultiplied BGRA colours, each as one number. Weak values fade out, so that the photo shows."""
    if layer == "completion":
        rgb = heat_ramp()[np.linspace(30, 255, 256).astype(int)].astype(float)
    else:
        stops = np.array([*_RAMP_ENDS[layer], (240, 255, 255)])
        rgb = np.column_stack([np.interp(np.arange(256), (0, 170, 255), channel) for channel in stops.T])
    alpha = np.clip(np.arange(256) / 110, 0, 1)[:, None] * (0.95 if layer == "completion" else 0.8)
    return (
        (np.column_stack([rgb[:, ::-1], np.full(256, 255)]) * alpha).astype(np.uint8, order="C").view(np.uint32)[:, 0]
    )


def _add(overlay: Overlay, layer: LayerName, grid: Grid, brightness: np.ndarray, pixels: np.ndarray) -> None:
    """Keep only the part that shows, since scaling it onto the canvas is most of a frame's cost."""
    left, top, width, height = cv2.boundingRect(brightness)
    if width:
        left, top = max(left - 1, 0), max(top - 1, 0)
        part = np.ascontiguousarray(pixels[top : top + height + 2, left : left + width + 2])
        corner = grid.x + left * grid.step, grid.y + top * grid.step
        overlay.rasters.append(Raster(layer, Grid(part.shape[0], part.shape[1], *corner, grid.step), part))


def _area(window: Window) -> int:
    return max(window[0].stop - window[0].start, 0) * max(window[1].stop - window[1].start, 0)


def _reach(scene: Scene, layers: list[Layer], view: Window, shape: tuple[int, int]) -> Window:
    """The part of the view in which a scene's fields can be strong enough to show."""
    margin = scene.gap + scene.tau if layers == ["completion"] else 7 * scene.tau
    return window_shared(window_round(scene.keypoints[:, :2], margin + 8, shape), view)


def hues(theta: np.ndarray, brightness: np.ndarray) -> np.ndarray:
    """Opposite headings share a hue, as they share a contour."""
    alpha = cv2.convertScaleAbs(brightness, alpha=2)
    hsv = cv2.merge([(theta % 180).astype(np.uint8), np.full_like(alpha, 230), alpha])
    return cv2.merge([cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR), alpha])


def _arrows(summary: Summary, brightness: np.ndarray, grid: Grid, zoom: float) -> np.ndarray:
    spacing = max(ARROW_SPACING / zoom, 1)

    def stations(first: float, cells: int) -> tuple[np.ndarray, np.ndarray]:
        places = np.arange(np.ceil(first / spacing), (first + (cells - 1) * grid.step) / spacing) * spacing
        return places, np.rint((places - first) / grid.step).astype(int)

    (xs, columns), (ys, rows) = stations(grid.x, grid.width), stations(grid.y, grid.height)
    row, column = np.nonzero(brightness[np.ix_(rows, columns)] >= _FAINTEST_ARROW)
    cells = rows[row], columns[column]
    return np.column_stack([xs[column], ys[row], summary.theta_star[cells], brightness[cells] / 255])


def _break_ties(arrows: np.ndarray, solution: Solution) -> None:
    """Without roles, opposite headings are equally likely. Point each arrow the way that its nearest curve runs."""
    curves = solution.completion.curves[:200]
    paths = [resample(curve.points, 6) for curve in curves] or [np.array([(0, 0), (1, -0.01)])]
    ends = [solution.ends(curve) for curve in curves] or [tuple(solution.keypoints)]
    tied = [all(keypoint.role == Role.AUTO for keypoint in keypoints) for keypoints in ends]
    places, tangents = np.vstack([p[:-1] + p[1:] for p in paths]) / 2, np.vstack([p[1:] - p[:-1] for p in paths])
    nearest = np.abs(arrows[:, :2] @ [[1], [1j]] - places @ (1, 1j)).argmin(axis=1)
    backward = (direction(arrows[:, 2]) * tangents[nearest]).sum(axis=1) < 0
    arrows[:, 2] += 180 * (backward & np.array(tied)[nearest // (len(paths[0]) - 1)])


def _edges(solution: Solution, request: Request) -> Raster:
    rows, columns = request.window
    cell = int(np.ceil(step_for(_area(request.window), _MOST_CELLS[request.draft])))
    grid = Grid.covering(columns.start, rows.start, columns.stop, rows.stop, cell)
    edges = edge_map(solution.document.image, solution.document.masks["hole"], grid)
    strength = np.sqrt(np.einsum("yxc,yxc->yx", edges.gradients[0], edges.gradients[0])) * edges.visible
    white = cv2.convertScaleAbs(strength / (strength + 10), alpha=300)
    return Raster("edges", grid, cv2.merge([white, white, white, np.maximum(white, 200)]))


def _walks(shown: list[Scene], request: Request) -> list[np.ndarray]:
    """From the selected keypoints, or else from every source."""
    chosen = {keypoint[:3] for keypoint in request.selected}
    starts = [
        (scene, keypoint)
        for scene in shown
        for keypoint, role in zip(scene.keypoints.tolist(), scene.roles, strict=True)
        if (tuple(keypoint) in chosen if chosen else role & Role.SOURCE)
    ][:_WALKS]
    result = []
    for number, (scene, (x, y, angle)) in enumerate(starts):
        # The walk is the same at any scale, so long ones are drawn from short ones, enlarged.
        unit, count = max(scene.tau / 30, 1), min(_WALKS // len(starts), 60)
        sigma = min(scene.sigma * np.sqrt(unit), MAX_SIGMA)
        walks = sample_walks((0, 0, angle), sigma=sigma, tau=scene.tau / unit, count=count, seed=number)
        result += [walk * unit + (x, y) for walk in walks]
    return result
