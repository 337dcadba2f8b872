"""What the readers of files that people type have in common."""

import json
import re
from collections import Counter
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, ClassVar

from pydantic import model_validator

from scf_editor.errors import InputError
from scf_editor.settings.record import Record
from scf_editor.stimuli.cells import setting_value

MAX_NESTING = 100
_MOST_COMPARED = 50  # of a record's unknown names


class TypedRecord(Record):
    """Names and words in any letter case, and numbers with decimal commas. A name without a value counts as absent.

    Other programs add names of their own, so an unknown one is a mistake only if it is close to one that is absent.
    """

    synonyms: ClassVar[dict[str, str]] = {}

    @classmethod
    @cache
    def _spellings(cls) -> dict[str, str]:
        return {_letters(name): cls.synonyms.get(name, name) for name in (*cls.model_fields, *cls.synonyms)}

    @model_validator(mode="before")
    @classmethod
    def _standard(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        values: dict[str, Any] = {}
        spellings, unknown = cls._spellings(), []
        for typed, value in data.items():
            if not (name := spellings.get(_letters(str(typed)))):
                unknown.append(str(typed))
            elif name in values:
                raise ValueError(f"{name} is given twice, once as {typed}")
            else:
                values[name] = cls._typed(name, value) if isinstance(value, str) else value
        for typed in unknown[:_MOST_COMPARED]:
            if data.get(typed, "") is None and (typed.isdecimal() or ":" in typed):  # YAML's {x: 1,5} and {x:1}
                raise ValueError(f"{typed:.40} has no value; write a decimal point, and a space after each colon")
            absent = tuple(
                name for name in (*cls.model_fields, *cls.synonyms) if spellings[_letters(name)] not in values
            )
            if meant := _nearest(typed[:40].lower(), absent):
                raise ValueError(f"{typed:.40} is not a known name; did you mean {meant[0]}?")
        return {name: value for name, value in values.items() if value is not None}

    @classmethod
    def _typed(cls, name: str, text: str) -> Any:
        if re.fullmatch(r"\s*-?\d+,\d+\s*", text):
            return setting_value(name, cls.model_fields[name], text)
        return text.strip().lower() or None


def text_of(data: bytes) -> str:
    """UTF-8, or Windows's "Unicode". Any other letter becomes U+FFFD."""
    return data.decode(json.detect_encoding(data), errors="replace")


def json_content(data: bytes, most_values: int) -> Any:
    """Values are counted first, because each takes up to 30 times the room in memory that it has in the file."""
    if max(data.count(b","), data.count(b"[") + data.count(b"{")) > most_values:
        raise InputError(f"the file holds more than the limit of {most_values:,} values")
    try:
        return json.loads(data, object_pairs_hook=_once_each)
    except RecursionError:
        raise InputError("this is not valid JSON (nested too deeply)") from None
    except UnicodeError:
        raise InputError("this is not JSON, or its text is not in UTF-8") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"this is not valid JSON ({error}){_hint(error)}") from None


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would silently keep the last of two values."""
    if len(values := dict(pairs)) < len(pairs):
        raise InputError(f"{Counter(name for name, _ in pairs).most_common(1)[0][0]!r:.40} is given twice")
    return values


def _hint(error: ValueError) -> str:
    place = error.doc[error.pos :][:40] if isinstance(error, json.JSONDecodeError) else ""
    if re.match(r"[,\s]*[]}]|//|/\*|#|['“”]", place):
        return "; JSON has no comments, single quotes, or commas before a closing bracket"
    return "; write numbers with a decimal point" if place[:1].isdecimal() else ""


@lru_cache(256)
def _letters(name: str) -> str:
    """The same for screen_width_px, screenWidthPx and "Screen width (px)"."""
    return re.sub(r"[\W_]+", "", name).lower()


@lru_cache(256)
def _nearest(name: str, known: tuple[str, ...]) -> list[str]:
    return get_close_matches(name, known, 1, cutoff=0.8)
