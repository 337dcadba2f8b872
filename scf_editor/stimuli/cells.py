"""Settings from text, as people type it and as spreadsheets save it in any language."""

import re
from collections.abc import Iterable
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from scf_editor.errors import InputError

_YES = "1 true yes y on wahr vrai verdadero vero verdadeiro waar sant sand sann tosi prawda pravda igaz doğru истина"
_NO = "0 false no n off falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanliş yanlış ложь"  # noqa: RUF001
_TRUTHS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_SYNONYMS = {"pix": "px", "pixel": "px", "pixels": "px", "degree": "deg", "degrees": "deg"}

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[.,' ])\d{3}((?P=group)\d{3})*(?!(?P=group))([.,]\d+)?")
_SAME_SIGNS = str.maketrans("−\xa0\u202f\u2009’\u066b", "-   '.")


def setting_value(name: str, field: FieldInfo, text: str, decimal_mark: str = "") -> Any:
    """The value that text stands for. Its limits are left to the design.

    `decimal_mark` settles whether 1,024 is a little or a lot; without it, that is an error.
    """
    word, types = text.strip().lower(), get_args(field.annotation) or (field.annotation,)
    if field.annotation is bool:
        if (word := re.sub(r"^([01])[.,]0+$", r"\1", word)) not in _TRUTHS:
            raise InputError(f"{name} must be 0 or 1, not {text!r:.40}")
        return _TRUTHS[word]
    if get_origin(field.annotation) is Literal and isinstance(types[0], str):
        return _SYNONYMS.get(word, word)
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    if extra.get("unit") == "°":
        word = word.removesuffix("°")
    percent = word.endswith("%") and not extra.get("unit")
    word = (word[:-1] if percent else word).translate(_SAME_SIGNS).strip()
    whole = float not in types
    if grouped := _GROUPED.fullmatch(word):
        mark = grouped["group"]
        # Only a count with zeros after the mark, such as 8.000, could be meant the small way.
        doubtful = _PLAIN.fullmatch(word) and (not whole or word.endswith("000"))
        if doubtful and not decimal_mark:
            large, small = word.replace(mark, ""), float(word.replace(",", "."))
            raise InputError(f"{name} is {word}, which could be {large} or {small:g}; drop the mark, or add a final 0")
        if not doubtful or mark != decimal_mark:
            word = word.replace(mark, "")
    if not _PLAIN.fullmatch(word):
        raise InputError(f"{name} must be a number, not {text!r:.40}")
    value = float(word.replace(",", "."))
    value = float(f"{value / 100:.15g}") if percent else value
    return int(value) if whole and value.is_integer() else value


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those numbers that can be read only one way."""
    marks = set()
    for text in texts:
        word = text.lower().translate(_SAME_SIGNS).strip(" %°")
        plain, grouped = _PLAIN.fullmatch(word), _GROUPED.fullmatch(word)
        if bool(plain) != bool(grouped):
            marks |= {*word} & {*".,"} - {grouped["group"] if grouped else ""}
    return marks


def cell_text(value: object) -> str:
    """A value in a form that reads back exactly. Truths are 0 and 1, which no spreadsheet translates."""
    if isinstance(value, bool | float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return "" if value is None else str(value)
