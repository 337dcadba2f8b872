"""The Edges task: every stage from a noisy picture to its curves."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from scf_editor.document import Document
from scf_editor.geometry import Curve, direction
from scf_editor.gui import marks
from scf_editor.gui.overlay import Raster, hues
from scf_editor.gui.tasks.base import Follower, Inputs
from scf_editor.gui.tasks.paths import Paths, screen_pen
from scf_editor.pixels import display_rgb
from scf_editor.progress import Progress, portion
from scf_editor.settings.document import StageName

if TYPE_CHECKING:
    from scf_editor.edges.detection import EdgeEvidence, EdgeStages

_RASTERS: tuple[StageName, ...] = ("downscaled", "operators", "strengthened")
_LINES: tuple[StageName, ...] = ("curves", "fragments", "completions", "keypoints")
_BRIDGE, _END = QColor(255, 120, 60), QColor(120, 255, 140)
_TICK = 3  # cells
_DRAFT_CELLS = 150_000


class Edges(NamedTuple):
    document: Document
    stages: "EdgeStages"
    rasters: dict[StageName, Raster]
    paths: dict[StageName, Paths]


class EdgesTask(Follower[Edges]):
    task, label = "edges", "Finding edges"

    def inputs(self, document: Document) -> Inputs:
        return (document.image,), (document.settings.edges, stages_on_show(document))

    def work(self, document: Document) -> Callable[[Edges | None, Progress], Edges]:
        return partial(_edges, document)

    def draft(self, document: Document) -> Document | None:
        step = math.ceil(math.sqrt(math.prod(document.shape) / _DRAFT_CELLS))
        if step < 3 * (document.settings.edges.downscale or 1):
            return None
        return replace(document, settings=document.settings.setting("edges.downscale", step))

    def curves(self) -> Callable[[Progress], list[Curve]]:
        """For a job: the outlines shaped by hand, and the curves as found unless those outlines have replaced them."""
        document, solve = self.session.document, self.solver()
        drawn = [Curve(guide.points) for guide in document.edits.guides]
        replaced = drawn and "curves" not in document.view.stages
        return lambda progress: drawn if replaced else drawn + solve(progress).stages.curves

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if not (result := self.result):
            return
        shown = stages_on_show(self.session.document)
        for name, raster in result.rasters.items():
            if name in shown:
                marks.draw_raster(painter, self.viewport, raster)
        pens = {
            "curves": [screen_pen(marks.TRACED, 1.6)],
            "fragments": [screen_pen(QColor.fromHsv(number * 137 % 360, 190, 255), 2) for number in range(21)],
            "completions": [screen_pen(_BRIDGE, 2.2)],
            "keypoints": [screen_pen(_END, 1.2)],
        }
        for name, paths in result.paths.items():
            if name in shown:
                paths.draw(painter, self.viewport, area, pens[name], edged=True)


def stages_on_show(document: Document) -> tuple[StageName, ...]:
    """Outlines take the place of the curves, which come back if those are undone."""
    return document.view.stages or (() if document.edits.guides else ("curves",))


def _edges(document: Document, earlier: Edges | None, progress: Progress) -> Edges:
    from scf_editor.edges.detection import measure_edges, trace_edges

    settings, rasters = document.settings.edges, {}
    before = earlier.document.settings.edges if earlier and earlier.document.image is document.image else None
    if earlier and before and (before.noise, before.downscale) == (settings.noise, settings.downscale):
        evidence, rasters = earlier.stages.evidence, earlier.rasters
    else:
        evidence = measure_edges(document.image, settings, progress=portion(progress, 0, 0.8))
    rasters = {name: rasters.get(name) or _raster(name, evidence) for name in _RASTERS if name in document.view.stages}
    if earlier and before == settings:
        stages, paths = earlier.stages, earlier.paths
    else:
        stages, paths = trace_edges(evidence, settings, progress=portion(progress, 0.8, 0.95)), {}
    paths = {
        name: paths.get(name) or Paths(_lines(name, stages)) for name in _LINES if name in stages_on_show(document)
    }
    return Edges(document, stages, rasters, paths)


def _lines(name: StageName, stages: "EdgeStages") -> list[np.ndarray]:
    if name != "keypoints":
        return [curve.points for curve in stages.curves] if name == "curves" else getattr(stages, name)
    places, angles, length = stages.keypoints[:, None, :2], stages.keypoints[:, 2:], _TICK * stages.evidence.grid.step
    tips = places + length * direction(angles)
    left, right = (tips - length / 3 * direction(angles + turn) for turn in (30, -30))
    return list(np.hstack([places, tips, left, tips, right]))  # an arrow as one line


def _raster(name: StageName, evidence: "EdgeEvidence") -> Raster:
    if name == "downscaled":
        return Raster("edges", evidence.grid, cv2.cvtColor(display_rgb(evidence.downscaled), cv2.COLOR_RGB2BGRA))
    strength, angle = evidence.strongest(strengthened=name == "strengthened")
    pixels = hues(angle, cv2.convertScaleAbs(strength, alpha=500))
    pixels[..., 3] = np.maximum(pixels[..., 3], 215)
    return Raster("edges", evidence.grid, pixels)
