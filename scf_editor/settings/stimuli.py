"""The kinds of stimulus, and designs from names and values."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, get_args

from pydantic import Field

from scf_editor.errors import InputError
from scf_editor.settings.display import NO_DISPLAY, Display
from scf_editor.settings.stimuli_arrays import DotLattice, GaborOutline, GaborPath, SegmentArray
from scf_editor.settings.stimuli_base import BaseDesign
from scf_editor.settings.stimuli_figures import AbuttingGratings, ContourDeletion, Ehrenstein, Kanizsa, Occlusion

AnyDesign = (
    Kanizsa
    | Ehrenstein
    | AbuttingGratings
    | Occlusion
    | GaborPath
    | GaborOutline
    | DotLattice
    | SegmentArray
    | ContourDeletion
)
Design = Annotated[AnyDesign, Field(discriminator="kind")]
"""The type of a record's field that holds any design."""

DESIGNS: dict[str, type[AnyDesign]] = {model.model_fields["kind"].default: model for model in get_args(AnyDesign)}


def plain_name(text: str) -> str:
    """'Support ratio', 'supportRatio' and 'support-ratio' as 'support_ratio'."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text)).strip("_").lower()


def design_type(kind: object) -> type[AnyDesign]:
    if (name := plain_name(str(kind))) not in DESIGNS:
        raise InputError(f"the kind must be one of {', '.join(DESIGNS)}, not {kind!r:.40}")
    return DESIGNS[name]


def setting_names(model: type[BaseDesign]) -> list[str]:
    """A kind's own settings, then those that all kinds have; without `kind`."""
    shared = [name for name in BaseDesign.model_fields if name != "kind"]
    return [name for name in model.model_fields if name not in BaseDesign.model_fields] + shared


def check_setting(model: type[BaseDesign], name: str) -> None:
    if name not in model.model_fields:
        meant = "".join(f"; did you mean {near}?" for near in get_close_matches(name, model.model_fields, 1, 0.7))
        raise InputError(f"{model.model_fields['kind'].default} has no setting {name}{meant}")


def design_from(kind: str, values: Mapping[str, Any], display: Display = NO_DISPLAY) -> AnyDesign:
    """A checked design. In degrees, a length that is left out keeps its default size on the screen.

    >>> design_from("kanizsa", {"sides": 3}).sides
    3
    """
    model = design_type(kind)
    for name in values:
        check_setting(model, name)
    scale = display.pixels_per("deg" if values.get("unit") == "deg" else "px")
    # Few digits, so that a spreadsheet saves them unchanged.
    defaults = {name: float(f"{model.model_fields[name].default / scale:.6g}") for name in model.lengths()}
    return model.checked({**defaults, **values})
