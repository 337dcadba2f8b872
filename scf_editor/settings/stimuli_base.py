"""What the designs of all stimuli have in common."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from scf_editor.settings.display import Display
from scf_editor.settings.record import Record

MAX_SIDE = 8192
MAX_ELEMENTS = 5000
_LONGEST = 100_000

Unit = Literal["px", "deg"]


def number(title: str, low: float, high: float, usual: tuple[float, float] | None = None, unit: str = "") -> Any:
    """A setting with its limits, and the range of its slider."""
    return Field(ge=low, le=high, title=title, json_schema_extra={"unit": unit, "usual": [*(usual or (low, high))]})


def angle(title: str, low: float, high: float, usual: tuple[float, float] | None = None) -> Any:
    return number(title, low, high, usual, "°")


def length(title: str, low: float, high: float) -> Any:
    """A setting in the design's unit. Its slider runs from `low` to `high` pixels; if that takes in 0, it is signed."""
    extra: dict[str, Any] = {"unit": "px", "length": True, "usual": [low, high]}
    least: dict[str, Any] = {"gt": 0} if low > 0 else {"ge": -_LONGEST}
    return Field(le=_LONGEST, title=title, json_schema_extra=extra, **least)


def _depth(bits: object) -> object:
    """The command line gives text, which a Literal does not convert."""
    return int(bits) if isinstance(bits, str) and bits.isdecimal() else bits


class BaseDesign(Record):
    """The image that a stimulus is drawn on. The stimulus is centred on it."""

    model_config = ConfigDict(extra="forbid")

    needs_drawing: ClassVar[bool] = False

    kind: str

    control: Annotated[bool, Field(title="Control")] = False
    """Draw the matched control instead."""

    unit: Annotated[Unit, Field(title="Unit")] = "px"
    """The unit of all lengths but the image's own: pixels, or degrees of visual angle."""

    width: Annotated[int, number("Image width", 16, MAX_SIDE, (128, 2048), "px")] = 1024
    """The image's width in pixels."""

    height: Annotated[int, number("Image height", 16, MAX_SIDE, (128, 2048), "px")] = 1024
    """The image's height in pixels."""

    bits: Annotated[Literal[8, 16], BeforeValidator(_depth), Field(title="Bits")] = 8
    """The depth of a PNG. PsychoPy's ImageStim needs 8."""

    background: Annotated[float, number("Background", 0, 1)] = 0.5
    """The background's luminance, from 0 for the screen's black to 1 for its white."""

    rotation: Annotated[float, angle("Rotation", -360, 360, (-180, 180))] = 0.0
    """Turn the figure anticlockwise by this many degrees."""

    seed: Annotated[int, number("Seed", 0, 2**32 - 1, (0, 100))] = 0
    """Decides all that is random. A stimulus and its control share one."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @classmethod
    def lengths(cls) -> tuple[str, ...]:
        """The names of the settings that are in the design's unit."""
        extras = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return tuple(name for name, extra in extras.items() if isinstance(extra, dict) and extra.get("length"))

    def in_unit(self, unit: Unit, display: Display) -> Self:
        """The same stimulus with its lengths in another unit."""
        if unit == self.unit:
            return self
        old, new = display.pixels_per(self.unit), display.pixels_per(unit)
        return self.replace(unit=unit, **{name: getattr(self, name) * old / new for name in self.lengths()})


class InkDesign(BaseDesign):
    """A stimulus of sharp-edged shapes."""

    contrast: Annotated[float, number("Contrast", -1, 1000, (-1, 1))] = -1.0
    """Weber contrast: the figure's luminance is the background's times 1 + this. -1 is black."""

    ink: Annotated[float | None, number("Ink luminance", 0, 1)] = None
    """The figure's luminance, in place of a contrast. A black background needs it."""

    @model_validator(mode="after")
    def _one_luminance(self) -> Self:
        if self.ink is not None and self.contrast != -1:
            raise ValueError("give contrast or ink, not both")
        return self
