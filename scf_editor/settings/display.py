"""The screen that stimuli are shown on."""

import math
from typing import Annotated

from pydantic import Field

from scf_editor.errors import InputError
from scf_editor.settings.record import Record


class Display(Record):
    """A display profile. Sizes in degrees need its three measurements; sizes in pixels need none."""

    screen_width_px: Annotated[
        int | None,
        Field(ge=16, le=100_000, title="Screen resolution", json_schema_extra={"unit": "px", "usual": [800, 3840]}),
    ] = None
    """The number of pixels across the screen. Pixels are taken to be square."""

    screen_width_cm: Annotated[
        float | None, Field(gt=0, le=10_000, title="Screen width", json_schema_extra={"unit": "cm", "usual": [20, 120]})
    ] = None
    """The width of the lit part of the screen, in centimetres."""

    distance_cm: Annotated[
        float | None,
        Field(gt=0, le=10_000, title="Viewing distance", json_schema_extra={"unit": "cm", "usual": [30, 200]}),
    ] = None
    """From the eye to the middle of the screen, in centimetres."""

    gamma: Annotated[float, Field(ge=0.2, le=5, title="Gamma", json_schema_extra={"usual": [1, 3]})] = 1.0
    """The screen's luminance goes as the pixel value to this power. Leave it at 1 if PsychoPy linearises the screen."""

    @property
    def pixels_per_degree(self) -> float | None:
        """In the first degree from the middle of the screen, as in PsychoPy's "deg". None without all measurements."""
        if self.screen_width_px and self.screen_width_cm and self.distance_cm:
            return self.distance_cm * math.tan(math.radians(1)) * self.screen_width_px / self.screen_width_cm
        return None

    def pixels_per(self, unit: str) -> float:
        """The pixels in one "px" or one "deg"."""
        if scale := 1.0 if unit == "px" else self.pixels_per_degree:
            return scale
        missing = ", ".join(name for name, value in self if value is None)
        raise InputError(f"sizes in degrees need a display profile with {missing}")


NO_DISPLAY = Display()
