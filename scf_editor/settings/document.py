"""The settings that a project records."""

from typing import Annotated, Literal

from pydantic import Field

from scf_editor.settings.completion import FieldSettings, FillSettings
from scf_editor.settings.record import Record


class DocumentSettings(FieldSettings, FillSettings):
    """Everything that a project records."""

    detect: Annotated[bool, Field(title="Find outlines automatically")] = True
    """Put keypoints where outlines run under the mask."""

    filling: bool = False
    """Whether a fill is on show, waiting to be applied."""


Task = Literal["retouch", "field"]
LayerName = Literal[
    "mask", "edges", "fragments", "source", "sink", "completion", "hue", "arrows", "walks", "curves", "keypoints"
]


class ViewSettings(Record):
    """How a document is shown. A project records it, and undo leaves it alone."""

    task: Task = "retouch"
    layers: tuple[LayerName, ...] = ("mask", "completion", "arrows", "curves", "keypoints")
    opacities: dict[LayerName, Annotated[float, Field(ge=0, le=1)]] = {}

    log: Annotated[bool, Field(title="Log colours")] = True
    """Show three factors of ten below the top, so that weak completions are seen too."""

    tops: Annotated[dict[LayerName, Annotated[float, Field(gt=0)]] | None, Field(title="Lock range")] = None
    """Hold the value at the top of each colour bar, so that fields can be compared. Else it follows the field."""

    orientation: Annotated[float | None, Field(ge=0, le=360, title="One orientation")] = None
    """Show only the walks that head this way, in degrees."""

    only_selected: Annotated[bool, Field(title="Only the selection")] = False
    """Show the field of one selected keypoint, or that between several."""

    def opacity(self, layer: LayerName) -> float:
        """0 for a layer that is not shown. Retouching shows only the mask and the curves."""
        if self.task == "retouch":
            return float(layer in ("mask", "curves"))
        return self.opacities.get(layer, 1.0) * (layer in self.layers)
