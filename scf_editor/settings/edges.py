"""The settings of edge detection."""

from typing import Annotated

from pydantic import Field

from scf_editor.settings.record import Record


class EdgeSettings(Record):
    """How edges are found in noise."""

    sensitivity: Annotated[float, Field(ge=0, le=1, title="Sensitivity", json_schema_extra={"usual": [0, 1]})] = 0.5
    """From 0, only the surest edges, to 1, faint and doubtful ones too."""

    completion: Annotated[bool, Field(title="Completion")] = True
    """Let the completion field strengthen weak edges that continue strong ones, and close gaps."""

    noise: Annotated[
        float | None,
        Field(ge=0, le=10, title="Noise", json_schema_extra={"usual": [0, 1]}),
    ] = None
    """The noise's standard deviation before any clipping, where black to white is 1. Left out, it is estimated."""

    downscale: Annotated[
        int | None, Field(ge=1, le=256, title="Downscale", json_schema_extra={"unit": "×", "usual": [1, 16]})
    ] = None
    """How many pixels across are averaged into one before edges are sought. Left out, it follows the noise."""
