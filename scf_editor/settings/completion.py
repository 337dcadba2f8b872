"""The settings of fields, curves and fills."""

from typing import Annotated, Literal

from pydantic import Field

from scf_editor.settings.record import Record

MAX_SIGMA, MAX_TAU = 10, 1e6

Scheme = Literal["exact", "paper"]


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
