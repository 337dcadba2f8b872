"""The settings that a project records."""

from typing import Annotated, Literal

from pydantic import Field

from scf_editor.settings.completion import FieldSettings, FillSettings, WalkSettings
from scf_editor.settings.display import NO_DISPLAY, Display
from scf_editor.settings.edges import EdgeSettings
from scf_editor.settings.grouping import GroupSettings, PrimitiveSettings
from scf_editor.settings.record import Record
from scf_editor.settings.sketching import SketchSettings
from scf_editor.settings.stimuli import Design
from scf_editor.settings.stimuli_figures import Kanizsa


class BenchSettings(WalkSettings):
    """A stimulus, the walk of its prediction, and the set that is crossed from it."""

    design: Design = Kanizsa()
    display: Display = NO_DISPLAY

    factors: dict[str, str] = {}
    """The levels of each setting that varies, as typed."""

    repeats: Annotated[int, Field(ge=1, le=100_000, title="Repeats")] = 1
    """How many of each combination to make, each with a seed of its own."""

    controls: Annotated[bool, Field(title="Add the matched controls")] = True
    """Follow each stimulus with its control."""

    svg: Annotated[bool, Field(title="Write SVG too")] = False
    """Write an SVG beside each PNG."""


class DocumentSettings(FieldSettings, FillSettings):
    """Everything that a project records."""

    detect: Annotated[bool, Field(title="Find outlines automatically")] = True
    """Put keypoints where outlines run under the mask."""

    filling: bool = False
    """Whether a fill is on show, waiting to be applied."""

    as_drawing: Annotated[bool, Field(title="Complete a drawing’s own gaps")] = False
    """Without a mask, take the picture for a drawing, and put keypoints on its line ends and inducers."""

    edges: EdgeSettings = EdgeSettings()
    primitives: PrimitiveSettings = PrimitiveSettings()
    grouping: GroupSettings = GroupSettings()
    sketch: SketchSettings = SketchSettings()
    bench: BenchSettings = BenchSettings()


Task = Literal["retouch", "field", "edges", "group", "sketch", "stimulus"]
LayerName = Literal[
    "mask", "edges", "fragments", "source", "sink", "completion", "hue", "arrows", "walks", "curves", "keypoints"
]
StageName = Literal["downscaled", "operators", "strengthened", "fragments", "keypoints", "completions", "curves"]
PredictionName = Literal["field", "curves", "keypoints", "saliency"]
SketchLook = Literal["photo", "groups"]


class ViewSettings(Record):
    """How a document is shown. A project records it, and undo leaves it alone."""

    task: Task = "retouch"
    layers: tuple[LayerName, ...] = ("mask", "completion", "arrows", "curves", "keypoints")
    opacities: dict[LayerName, Annotated[float, Field(ge=0, le=1)]] = {}

    stages: tuple[StageName, ...] = ("completions", "curves")
    predictions: tuple[PredictionName, ...] = ("field", "curves")
    sketch: tuple[SketchLook, ...] = ()

    log: Annotated[bool, Field(title="Log colours")] = True
    """Show three factors of ten below the top, so that weak completions are seen too."""

    tops: Annotated[dict[LayerName, Annotated[float, Field(gt=0)]] | None, Field(title="Lock range")] = None
    """Hold the value at the top of each colour bar, so that fields can be compared. Else it follows the field."""

    orientation: Annotated[float | None, Field(ge=0, le=360, title="One orientation")] = None
    """Show only the walks that head this way, in degrees."""

    only_selected: Annotated[bool, Field(title="Only the selection")] = False
    """Show the field of one selected keypoint, or that between several."""

    def opacity(self, layer: LayerName) -> float:
        """0 for a layer that is not shown. Only the Field task lets the user choose."""
        if self.task != "field":
            return float(layer in {"retouch": ("mask", "curves"), "edges": ("curves",)}.get(self.task, ()))
        return self.opacities.get(layer, 1.0) * (layer in self.layers)
