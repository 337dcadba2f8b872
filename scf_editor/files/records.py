"""What the readers of files that people type have in common."""

from difflib import get_close_matches
from typing import Any, ClassVar

from pydantic import model_validator

from scf_editor.settings.record import Record


class TypedRecord(Record):
    """Names in any letter case; one left without a value counts as absent.

    Other programs add names of their own, so an unknown one is a mistake only if it is close to one that is absent.
    """

    synonyms: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _standard_names(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        values: dict[str, Any] = {}
        for typed, value in data.items():
            name = cls.synonyms.get(str(typed).lower(), str(typed).lower())
            if name in values:
                raise ValueError(f"{name} is given twice, once as {typed}")
            values[name] = value
        if unknown := sorted(values.keys() - cls.model_fields.keys()):
            absent = [name for name in (*cls.model_fields, *cls.synonyms) if cls.synonyms.get(name, name) not in values]
            for name in unknown:
                if meant := get_close_matches(name, absent, 1, cutoff=0.8):
                    raise ValueError(f"{name} is not a known name; did you mean {meant[0]}?")
        return {name: value for name, value in values.items() if value is not None}
