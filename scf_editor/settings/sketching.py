"""The settings of a photo's sketch."""

from typing import Annotated

from pydantic import Field

from scf_editor.settings.record import Record


class SketchSettings(Record):
    """How much of a photo is drawn."""

    detail: Annotated[float, Field(ge=0, le=1, title="Detail", json_schema_extra={"unit": "", "usual": [0, 1]})] = 0.5
    """From 0, the subject's outline alone, to 1, its markings and the background too."""
