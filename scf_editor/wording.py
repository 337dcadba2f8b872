"""Text that the commands, the window and the tables share."""

import re

from scf_editor.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@](?![\d.,]*\s*$)")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_text(label: str) -> str:
    """A label that no spreadsheet will run as a formula."""
    return f"'{label}" if _FORMULA.match(label) else label


def level_words(name: str, text: str) -> list[str]:
    """A factor's levels, from text such as "0.3, 0.5, 0.7" or, with decimal commas, "0,3; 0,5; 0,7"."""
    if ";" not in text and re.search(r"\d,\d", text) and re.search(r"\S\s+\S", text):
        raise InputError(f"the levels of {name} can be read two ways; put semicolons between them")
    return [word for word in re.split(";" if ";" in text else r"[,\s]", text) if word.strip()]
