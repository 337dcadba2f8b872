"""From a design to its geometry, its pixels and its prediction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError
from scf_editor.fields.gaps import walk_for
from scf_editor.geometry import direction
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.completion import WalkSettings
from scf_editor.settings.display import NO_DISPLAY, Display
from scf_editor.settings.stimuli import AnyDesign, design_from
from scf_editor.stimuli import arrays, deletion, figures, gabors, occlusion
from scf_editor.stimuli.layout import Layout, Table
from scf_editor.stimuli.levels import Levels
from scf_editor.stimuli.prediction import Prediction
from scf_editor.stimuli.rendering import render_layout
from scf_editor.stimuli.scatter import GIVEN_AWAY

AUTOMATIC_WALK = WalkSettings()
_SMALLEST = 0.01

# Each kind's generator, and the gap that its walk follows. The gap leaves out what is usually varied, such as the
# support ratio, so that stimuli made one at a time can be compared.
_KINDS: dict[str, tuple[Callable[..., Layout], Callable[[Any], float]]] = {
    "kanizsa": (figures.kanizsa, lambda design: design.side_length / 2),
    "ehrenstein": (figures.ehrenstein, lambda design: design.inner_radius),
    "abutting_gratings": (figures.abutting_gratings, lambda design: design.period / 2),
    "occlusion": (occlusion.occlusion, lambda design: design.figure_size / 2),
    "gabor_path": (gabors.gabor_path, lambda design: design.spacing),
    "gabor_outline": (gabors.gabor_outline, lambda design: design.spacing),
    "dot_lattice": (arrays.dot_lattice, lambda design: design.spacing),
    "segment_array": (arrays.segment_array, lambda design: design.line_length),
    "contour_deletion": (deletion.contour_deletion, lambda design: design.drawing_size / 16),
}


@dataclass(frozen=True, eq=False)
class Stimulus:
    """A design that is known to be possible, with its exact geometry in image pixels."""

    design: AnyDesign
    display: Display
    layout: Layout
    levels: Levels
    sigma: float
    tau: float
    progress: Progress = no_progress

    def __repr__(self) -> str:
        return f"Stimulus({self.design!r})"

    @cached_property
    def image(self) -> np.ndarray:
        """H x W, uint8 or uint16."""
        return render(self, self.progress)

    @cached_property
    def prediction(self) -> Prediction:
        return predict(self, self.progress)

    @property
    def keypoints(self) -> np.ndarray:
        """K x 3 of (x, y, angle)."""
        return self.layout.keypoints

    @property
    def elements(self) -> Table:
        """Columns of N values: role, x, y, angle, length, width, and whatever else the kind has."""
        return self.layout.elements

    @property
    def segments(self) -> np.ndarray:
        """N x 4 of (x1, y1, x2, y2), for `group`. A dot or a disc has no length."""
        centres = np.column_stack([self.elements["x"], self.elements["y"]])
        half = direction(self.elements["angle"]) * self.elements["length"][:, None] / 2
        return np.hstack([centres - half, centres + half])

    @property
    def measures(self) -> dict[str, float]:
        """What is shown, once luminances are rounded to pixel values, and what the generator measured."""
        background, shown = self.levels.background, {}
        if self.layout.gabors and background:
            shown = {"shown_contrast": self.layout.gabors.amplitude / background}
        elif background:
            shown = {"shown_contrast": float(self.levels.ink(self.design)) / background - 1}  # type: ignore[arg-type]
        value = float(self.levels.value(background))
        return {"background_value": value, "shown_background": background, **shown, **self.layout.measures}

    @property
    def warning(self) -> str:
        """Why the display may not test what it is meant to; usually empty."""
        if (p := self.layout.measures.get("density_p", 1)) >= GIVEN_AWAY:
            return ""
        state = "more" if self.layout.measures["density_auc"] > 0.5 else "less"
        return f"the contour is {state} crowded than the distractors (p = {p:.2g}), so density shows where it lies"


def stimulus(
    kind: str,
    *,
    drawing: Drawing | None = None,
    display: Display = NO_DISPLAY,
    sigma: float | None = None,
    tau: float | None = None,
    **settings: Any,
) -> Stimulus:
    """A stimulus, with its `.image`, `.elements` and `.prediction`.

    Parameters
    ----------
    kind : "kanizsa", "ehrenstein", "abutting_gratings", "occlusion", "gabor_path", "gabor_outline", "dot_lattice",
        "segment_array" or "contour_deletion".
    drawing : the lines for "gabor_outline" and "contour_deletion".
    display : the screen, for its gamma and for `unit="deg"`.
    sigma, tau : the prediction's walk, in pixels. By default they follow the size of the figure.
    settings : those of the kind's design. `control=True` gives the matched control.

    Examples
    --------
    >>> weak, strong = (stimulus("kanizsa", support_ratio=ratio) for ratio in (0.3, 0.6))
    >>> strong.image.shape, strong.prediction.strength > weak.prediction.strength
    ((1024, 1024), True)
    """
    walk = WalkSettings.checked({"sigma": sigma, "tau": tau})
    return build(design_from(kind, settings, display), display, drawing, walk)


def build(
    design: AnyDesign,
    display: Display = NO_DISPLAY,
    drawing: Drawing | None = None,
    walk: WalkSettings = AUTOMATIC_WALK,
    progress: Progress = no_progress,
) -> Stimulus:
    """Lay a design out. Raises InputError, with the reason, if it is impossible.

    `progress` is called later, while the result's `.image` and the values of its `.prediction` are computed.
    """
    exact, levels, generate = design.in_unit("px", display), Levels.of(design, display.gamma), _KINDS[design.kind][0]
    for name in exact.lengths():
        if type(exact).model_fields[name].default and getattr(exact, name) < _SMALLEST:
            raise InputError(f"{name} is under {_SMALLEST} px, which is too small to draw")
    if not design.needs_drawing:
        layout = generate(exact, levels)
    elif isinstance(drawing, Drawing):
        layout = generate(exact, levels, deletion.fitted(drawing, exact.drawing_size))  # type: ignore[union-attr]
    else:
        raise InputError(f"{design.kind} needs a drawing")
    # Distractors fill an upright box, so there the generator turns the contour alone.
    layout = layout.placed(0 if layout.gabors else design.rotation, design.shape)
    return Stimulus(design, display, layout, levels, *shared_walk([exact], walk), progress)


def render(stimulus: Stimulus, progress: Progress = no_progress) -> np.ndarray:
    """A new H x W image, uint8 or uint16."""
    return render_layout(stimulus.layout, stimulus.design.shape, stimulus.levels, progress)


def predict(stimulus: Stimulus, progress: Progress = no_progress) -> Prediction:
    """The prediction, whose values call `progress` as they are computed."""
    return Prediction(stimulus.layout, stimulus.design.shape, stimulus.sigma, stimulus.tau, progress)


def shared_walk(designs: Iterable[AnyDesign], walk: WalkSettings = AUTOMATIC_WALK) -> tuple[float, float]:
    """One sigma and tau for designs in pixels: as set, or else from their median gap, to four digits."""
    gap = max(float(np.median([_KINDS[design.kind][1](design) for design in designs])), 1.0)
    sigma, tau = (float(f"{value:.4g}") for value in walk_for(gap, AUTOMATIC_WALK))
    return walk.sigma or sigma, walk.tau or tau
