"""The options of the `stimulus` command that are not a design's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from scf_editor.cli.options import NO_SPREAD, Spread
from scf_editor.files.stimuli import read_display
from scf_editor.settings.completion import WalkSettings
from scf_editor.settings.display import NO_DISPLAY, Display
from scf_editor.stimuli.stimulus import AUTOMATIC_WALK

KINDS_GROUP, DESIGN_GROUP, SCREEN_GROUP, MODEL_GROUP, SET_GROUP = (
    Group(name, sort_key=order) for order, name in enumerate(("Kinds", "Design", "Display", "Prediction", "Sets"))
)


@Parameter(name="*")
@dataclass(frozen=True)
class Shared:
    display: Annotated[Path | None, Parameter(group=SCREEN_GROUP)] = None
    """A display profile, as saved by `scf-editor stimulus display`. The options below override it."""

    screen: Annotated[Display, Parameter(name="*", group=SCREEN_GROUP)] = NO_DISPLAY
    walk: Annotated[WalkSettings, Parameter(name="*", group=MODEL_GROUP)] = AUTOMATIC_WALK

    conditions: Annotated[Path | None, Parameter(group=SET_GROUP)] = None
    """A CSV table with a row for each image, and a column for kind and for each setting."""

    svg: Annotated[bool, Parameter(group=SET_GROUP)] = False
    """Write an SVG beside each PNG of a set."""

    overwrite: Annotated[bool, Parameter(group=SET_GROUP)] = False
    """Replace an earlier set in the folder. Other files are never replaced."""

    spread: Spread = NO_SPREAD

    def screen_values(self) -> dict[str, Any]:
        saved = read_display(self.display).model_dump(exclude_none=True) if self.display else {}
        return saved | self.screen.model_dump(exclude_unset=True)


@Parameter(name="*")
@dataclass(frozen=True)
class Extras:
    prediction: Annotated[Path | None, Parameter(group=MODEL_GROUP)] = None
    """Also write the completed contours (.json), or the field (.png or .npz)."""

    element_table: Annotated[Path | None, Parameter(group=MODEL_GROUP)] = None
    """Also write the elements and their saliency (.csv)."""

    vary: Annotated[tuple[str, ...], Parameter(group=SET_GROUP, show_default=False)] = ()
    """A factor and its levels, such as rotation=0,15,30. Several are crossed."""

    repeats: Annotated[int, Parameter(group=SET_GROUP)] = 1
    """The number of each condition, each with a seed of its own."""

    with_controls: Annotated[bool, Parameter(group=SET_GROUP)] = False
    """Follow each stimulus with its control."""


NO_SHARED, NO_EXTRAS = Shared(), Extras()
