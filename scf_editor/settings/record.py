"""The base of all settings and file records."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from scf_editor.errors import InputError


class Record(BaseModel):
    """An immutable record whose validation errors are one line."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)

    @classmethod
    def checked(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(describe(error)) from None

    def replace(self, **changes: Any) -> Self:
        return self.checked(dict(self) | changes)

    def at(self, path: str) -> Any:
        """The value at a path such as "edges.noise"."""
        return attrgetter(path)(self)

    def setting(self, path: str, value: Any) -> Self:
        """With a new value at such a path."""
        name, _, rest = path.partition(".")
        return self.replace(**{name: getattr(self, name).setting(rest, value) if rest else value})


def describe(error: ValidationError) -> str:
    """The first fault, such as 'sigma must be greater than 0, not -1'."""
    return " ".join(_described(error.errors(include_url=False)[0]).splitlines())


def _described(fault: Mapping[str, Any]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part:.40}" for part in fault["loc"]).lstrip(".")
    if fault["type"] == "missing":
        return f"{place} is missing"
    if fault["type"] == "model_type":
        return f"{place or 'the content'} must be a set of names and values"
    message = fault["msg"].removeprefix("Value error, ").partition(", unable to parse")[0]
    if fault["type"] == "too_long":
        message = f"Input should have at most {fault['ctx']['max_length']:,} values"
    if not message.startswith("Input should"):
        return f"{place}: {message}" if place else message
    wanted = message.removeprefix("Input should").replace("valid tuple", "valid list")
    shown = f", not {fault['input']!r:.40}" if isinstance(fault["input"], str | int | float) else ""
    return f"{place} must{wanted}{shown}"
