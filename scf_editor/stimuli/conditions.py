"""The conditions of an experiment, and crossing factors into them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError, naming
from scf_editor.settings.display import NO_DISPLAY, Display
from scf_editor.settings.stimuli import AnyDesign, check_setting
from scf_editor.stimuli.cells import cell_text, setting_value
from scf_editor.wording import level_words

MAX_CONDITIONS = 100_000


class Condition(NamedTuple):
    """One image of a set.

    Attributes
    ----------
    labels : the experimenter's own columns, which are copied to the set's table.
    name : the image's name without its suffix. By default it is numbered.
    origin : where the condition came from, for messages, such as "row 7".
    """

    design: AnyDesign
    display: Display = NO_DISPLAY
    drawing: Drawing | None = None
    labels: Mapping[str, str] = MappingProxyType({})
    name: str = ""
    origin: str = ""


def factor_levels(design: AnyDesign, name: str, text: str) -> list[Any]:
    """The values of a setting in text such as "0.3, 0.5, 0.7" or, with decimal commas, "0,3; 0,5; 0,7"."""
    check_setting(type(design), name)
    words = level_words(name, text)
    field = type(design).model_fields[name]
    return [setting_value(name, field, word, "," if "," in word else ".") for word in words]


def cross(
    design: AnyDesign,
    factors: Mapping[str, str | Sequence[Any]] = MappingProxyType({}),
    *,
    repeats: int = 1,
    controls: bool = False,
    display: Display = NO_DISPLAY,
    drawing: Drawing | None = None,
) -> list[Condition]:
    """Every combination of the factors' levels, with the rest as in `design`.

    Parameters
    ----------
    factors : the levels of each setting that varies, as a list or as text.
    repeats : the number of each. Every stimulus gets a seed of its own, derived from the design's.
    controls : follow each stimulus with its control, which shares its seed.

    Examples
    --------
    >>> from scf_editor.settings.stimuli import Kanizsa
    >>> conditions = cross(Kanizsa(), {"support_ratio": "0.3, 0.5", "sides": [3, 4]}, controls=True)
    >>> len(conditions), conditions[1].origin
    (8, 'support_ratio 0.3, sides 3, control 1')
    """
    count_crossed(design, factors, repeats, controls)
    levels = _all_levels(design, factors, controls)
    switch = levels.pop("control", None)
    conditions = []
    for number, (*values, repeat) in enumerate(product(*levels.values(), range(repeats))):
        changes = dict(zip(levels, values, strict=True))
        if "seed" in changes:  # the experimenter wants the same draw at each level of the other factors
            seed = derived_seed(changes["seed"], repeat) if repeat else changes["seed"]
        else:
            seed = derived_seed(design.seed, number)
        for control in switch or [design.control]:
            named = changes | ({"control": control} if switch else {})
            origin = ", ".join(f"{name} {cell_text(value)}" for name, value in named.items())
            with naming(origin):
                varied = design.replace(**named | {"seed": seed})
            labels = {"repeat": str(repeat + 1)} if repeats > 1 else {}
            conditions.append(Condition(varied, display, drawing, labels, origin=origin))
    return conditions


def count_crossed(design: AnyDesign, factors: Mapping[str, str | Sequence[Any]], repeats: int, controls: bool) -> int:
    """How many conditions `cross` would give, after the checks that need none to be made."""
    if repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}")
    check_count(count := repeats * math.prod(map(len, _all_levels(design, factors, controls).values())))
    return count


def _all_levels(design: AnyDesign, factors: Mapping[str, str | Sequence[Any]], controls: bool) -> dict[str, list[Any]]:
    levels = {name: _checked_levels(design, name, given) for name, given in factors.items()}
    return levels if "control" in levels or not controls else levels | {"control": [False, True]}


def _checked_levels(design: AnyDesign, name: str, given: str | Sequence[Any]) -> list[Any]:
    check_setting(type(design), name)
    if name in ("kind", "unit"):
        raise InputError(f"{name} cannot be a factor; a table of conditions can vary it")
    values = factor_levels(design, name, given) if isinstance(given, str) else np.ravel(given).tolist()
    if not values:
        raise InputError(f"{name} has no levels")
    if (most := Counter(values).most_common(1)[0])[1] > 1:
        raise InputError(f"{name} has the level {cell_text(most[0])} twice")
    for value in values if name == "seed" else ():
        design.replace(seed=value)
    return values


def check_count(count: int) -> None:
    if count > MAX_CONDITIONS:
        raise InputError(f"{count:,} conditions are more than the limit of {MAX_CONDITIONS:,}")


def derived_seed(seed: int, number: int) -> int:
    """Unrelated for neighbouring seeds, so that two observers' sets share no display. Short enough for Excel."""
    return int(np.random.SeedSequence([int(seed), number]).generate_state(1)[0]) % 10**9


def pair_numbers(conditions: Iterable[Condition]) -> list[int]:
    """From 1: the number that each stimulus shares with its control, and with no other."""
    seen: Counter[object] = Counter()
    numbers: dict[object, int] = {}
    result = []
    for design, display, drawing, *_ in conditions:
        key = (design.model_copy(update={"control": False}), display, id(drawing))
        seen[key, design.control] += 1
        result.append(numbers.setdefault((key, seen[key, design.control]), len(numbers) + 1))
    return result
