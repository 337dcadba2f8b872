"""Running a command at every combination of some options' levels."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import product
from pathlib import Path

from scf_editor.cli.options import Batch
from scf_editor.errors import InputError
from scf_editor.files.access import write_small
from scf_editor.wording import as_text, level_words

Levels = Mapping[str, str]

MAX_COMBINATIONS = 10_000
_FIXED = ("output", "overwrite", "export-edgeconnect", "help", *(field.name for field in fields(Batch)))


def combinations(factors: Sequence[str]) -> list[Levels]:
    """From texts such as "sigma=0.05,0.1". Without any there is one, which sets nothing."""
    levels: dict[str, list[str]] = {}
    for factor in factors:
        typed, _, text = factor.partition("=")
        name = typed.strip().lower().lstrip("-").replace("_", "-")
        words = [re.sub(r"^(-?\d*),(\d+)$", r"\1.\2", word.strip()) for word in level_words(name, text)]
        if not name or not words:
            raise InputError(f"--vary takes an option and its levels, such as sigma=0.05,0.1; not {factor!r}")
        if name in _FIXED:
            raise InputError(f"--{name} cannot vary")
        if name in levels or len(set(words)) < len(words):
            raise InputError(f"--vary gives {name}, or one of its levels, twice")
        levels[name] = words
    if (count := math.prod(map(len, levels.values()))) > MAX_COMBINATIONS:
        raise InputError(f"{count:,} combinations are more than the limit of {MAX_COMBINATIONS:,}")
    return [dict(zip(levels, values, strict=True)) for values in product(*levels.values())]


def label_of(levels: Levels) -> str:
    """Such as "_sigma-0.05_tau-20", for a file's name."""
    return "".join(
        f"_{name}-{re.sub(r'([^0-9A-Za-z.+-]|[.](?![0-9]))+', '-', level).rstrip('-')}"
        for name, level in levels.items()
    )


def write_table(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    text, rows = io.StringIO(), list(rows)
    csv.writer(text, lineterminator="\n").writerows([rows[0], *([as_text(str(v)) for v in r.values()] for r in rows)])
    write_small(path, text.getvalue().encode("utf-8-sig", "backslashreplace"))
