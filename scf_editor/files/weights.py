"""The weights of the grouping rules."""

import json
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator

from scf_editor.errors import InputError
from scf_editor.files.access import concerning, read_small, suffix_of, write_small
from scf_editor.files.records import TypedRecord, json_content
from scf_editor.settings.grouping import RULES, RuleSet, Weights

VERSION = 1
_MAX_BYTES, _MAX_VALUES = 2**20, 10_000


class _WeightsFile(TypedRecord):
    synonyms: ClassVar = {"weights": "importance"}

    version: Annotated[int, Field(le=2**31)] = VERSION
    rules: str | None = None
    importance: dict[str, Any] = {}
    fits: dict[str, Any] = {}

    @field_validator("importance")
    @classmethod
    def _standard_rules(cls, typed: dict[str, Any]) -> dict[str, Any]:
        values = {name.strip().lower().replace("color", "colour"): value for name, value in typed.items()}
        if unknown := [name for name in values if name not in RULES["full"]]:
            raise ValueError(f"{unknown[0]:.40} is no rule; the rules are {', '.join(RULES['full'])}")
        if len(values) < len(typed):
            raise ValueError("a rule is given twice")
        return values


def read_weights(path: Path, rules: RuleSet | None = None) -> Weights:
    """`rules` is the model of a file that names none. A file may be as short as {"proximity": 1, "closure": 0}."""
    with concerning(path):
        data = json_content(read_small(path, _MAX_BYTES), _MAX_VALUES)
        if isinstance(data, dict) and not {"importance", "weights", "fits"} & {name.lower() for name in data}:
            head = {name: value for name, value in data.items() if name.lower() in ("version", "rules")}
            data = head | {"importance": {name: value for name, value in data.items() if name not in head}}
        content = _WeightsFile.checked(data)
        if content.version > VERSION:
            raise InputError(f"a newer SCF Editor saved these weights (format {content.version}); update to use them")
        if not content.importance and not content.fits:
            raise InputError("the file holds no weights")
        weights = Weights.checked(dict(content) | {"rules": content.rules or rules or "full"})
        if empty := [material for material, fit in weights.fits.items() if not fit.importance]:
            raise InputError(f"fits.{empty[0]}.importance names no rule")
        return weights


def write_weights(path: Path, weights: Weights) -> None:
    suffix_of(path, [".json"])
    write_small(path, json.dumps({"version": VERSION, **weights.model_dump()}, indent=1) + "\n")
