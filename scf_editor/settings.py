"""Every setting, declared once. The functions, the commands, the window and project files all read these."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scf_editor.errors import InputError

MAX_SIGMA, MAX_TAU = 10, 1e6

Scheme = Literal["exact", "paper"]


class Record(BaseModel):
    """An immutable record whose validation errors are one line."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def checked(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(describe(error)) from None

    def replace(self, **changes: Any) -> Self:
        return self.checked(dict(self) | changes)


def describe(error: ValidationError) -> str:
    """The first fault, such as 'sigma must be greater than 0, not -1'."""
    fault = error.errors()[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    if fault["type"] == "missing":
        return f"{place} is missing"
    if fault["type"] == "model_type":
        return f"{place or 'the content'} must be a set of names and values"
    message = fault["msg"].removeprefix("Value error, ")
    message = message.partition(", unable to parse")[0]
    if not message.startswith("Input should"):
        return f"{place}: {message}" if place else message
    shown = f", not {fault['input']!r:.40}" if isinstance(fault["input"], str | int | float) else ""
    return f"{place} must{message.removeprefix('Input should')}{shown}"


class WalkSettings(Record):
    """The random walk that models a contour."""

    sigma: Annotated[
        float | None, Field(gt=0, le=MAX_SIGMA, title="Wobble σ", json_schema_extra={"unit": "rad/√px"})
    ] = None
    """How freely contours bend, in radians per √pixel. Left out, it follows the size of the gaps."""

    tau: Annotated[float | None, Field(gt=0, le=MAX_TAU, title="Reach τ", json_schema_extra={"unit": "px"})] = None
    """How far contours reach: the mean walk length in pixels. Left out, it follows the size of the gaps."""


class FieldSettings(WalkSettings):
    """How a field is computed."""

    scheme: Scheme = "exact"
    """'exact' is the same at every rotation. 'paper' is the paper's Algorithm 1."""

    bins: Annotated[int, Field(ge=1, le=360, title="Orientations")] = 36
    """The number of orientations."""


class CurveSettings(WalkSettings):
    """How the outlines through a hole are found."""

    sensitivity: Annotated[float, Field(ge=0, le=1, title="Sensitivity")] = 0.5
    """From 0, only the surest outlines, to 1, faint and doubtful ones too."""


class FillSettings(CurveSettings):
    """How a hole is filled."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Another seed gives another variation of the fill."""

    feather: Annotated[float, Field(ge=0, le=500, title="Feather", json_schema_extra={"unit": "px"})] = 0
    """Blend the fill into the photo over this many pixels outside the mask."""


class InpaintSettings(FillSettings):
    """How a hole is filled when its mask comes ready-made."""

    grow: Annotated[float, Field(ge=0, le=500)] = 0
    """Widen the mask by this many pixels first, to take in an object's halo."""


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
