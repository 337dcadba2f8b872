"""Tables of conditions, as spreadsheets save them."""

import csv
import io
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from itertools import islice
from pathlib import Path, PureWindowsPath
from types import MappingProxyType
from typing import Any, NamedTuple

from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError, naming
from scf_editor.files.access import concerning, read_small
from scf_editor.files.records import text_of
from scf_editor.files.set_tables import RESULT_COLUMNS
from scf_editor.files.stimuli import design_drawing_reader
from scf_editor.settings.completion import WalkSettings
from scf_editor.settings.display import Display
from scf_editor.settings.record import Record
from scf_editor.settings.stimuli import DESIGNS, design_from, design_type, plain_name
from scf_editor.stimuli.cells import decimal_marks, setting_value
from scf_editor.stimuli.conditions import MAX_CONDITIONS, Condition, derived_seed, pair_numbers

_SETTINGS = {name for model in DESIGNS.values() for name in model.model_fields}
_NUMBERS = _SETTINGS | {*Display.model_fields, *WalkSettings.model_fields}
_INPUTS = _NUMBERS | {"drawing", "which", "image_file"}
KNOWN_COLUMNS = _INPUTS | {*RESULT_COLUMNS}
SOURCE_LABEL = "drawing_source"

_SEPARATORS = ",;\t|"
_TITLE_ROWS, _TITLE_LETTERS = 50, 100_000
_MAX_COLUMNS, _MAX_LINES, _MAX_CELLS = 1000, 2**20, 20_000_000  # a sheet of Excel has 2**20 lines
_NOT_GIVEN = "NA"  # as R writes an empty cell
_TOO_MANY_CELLS = f"the table has more than the limit of {_MAX_CELLS:,} cells"
_SAVE_AS = 'save the table as "CSV UTF-8"'
# PsychoPy's Builder turns each heading into a variable of its script, where these mean something else.
_BUILDER_NAMES = "x y t win level filename buttons keyboard core data event visual sound clock colors layout random"
_RESERVED = {*keyword.kwlist, *_BUILDER_NAMES.split()}
_NONE: Mapping[str, Any] = MappingProxyType({})


class ConditionTable(NamedTuple):
    """The conditions, the walk that the table records, and whether it lists SVG files."""

    conditions: list[Condition]
    walk: WalkSettings
    svg: bool


def read_conditions(
    path: Path | str, settings: Mapping[str, Any] = _NONE, defaults: Mapping[str, Any] = _NONE
) -> ConditionTable:
    """A condition for each row. Columns are named after settings; an empty cell is the default; others are labels.

    `settings` of the design, the display or the walk, and a `drawing`, hold for every row. Its `kind` serves rows
    without one, and its `seed` is where the seeds of rows without one derive from. `defaults` of the
    display, the image or the walk, and a `drawing`, stand in where a row says nothing.
    """
    with concerning(path := Path(path)):
        separator, ((_, headings), *rows) = _rows(text_of(read_small(path)))
        columns = _columns(headings, rows)
        if not rows:
            raise InputError("the table has no rows under its header")
        if len(rows) * len(columns) > _MAX_CELLS:  # short rows are filled up
            raise InputError(_TOO_MANY_CELLS)
        numbers = [cell for _, row in rows for name, cell in zip(columns, row, strict=False) if name in _NUMBERS]
        marks = decimal_marks(numbers) or ({"."} if separator == "," and "," not in "".join(numbers) else set())
        mark = marks.pop() if len(marks) == 1 else ""
        drawing_at = _drawing_reader(path.parent)
        conditions, walk = [], {name: settings[name] for name in WalkSettings.model_fields if name in settings}
        for number, row in rows:
            with naming(origin := f"row {number}"):
                cells = _cells(columns, row)
                labels = {name: cells.get(name, "") for name in columns if name and name not in KNOWN_COLUMNS}
                condition = _condition(cells, mark, settings, defaults, drawing_at)
                conditions.append(condition._replace(labels=labels | dict(condition.labels), origin=origin))
                for name, value in WalkSettings.checked(_values(WalkSettings, cells, mark)):
                    if value and name not in settings and walk.setdefault(name, value) != value:
                        raise InputError(f"{name} is {value:g} here and {walk[name]:g} above; a set has only one")
        return ConditionTable(
            _seeded(conditions, settings), WalkSettings.checked({**defaults, **walk}), "svg_file" in columns
        )


def identifier(heading: str) -> str:
    """The nearest name that PsychoPy takes for a column."""
    name = unicodedata.normalize("NFKD", heading.replace("ß", "ss")).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", "_", name).strip("_")
    return f"column_{name}".rstrip("_") if name in _RESERVED or not name[:1].isalpha() else name


def _rows(text: str) -> tuple[str, list[tuple[int, list[str]]]]:
    """The separator; and the number and the cells of the header and of each row below it that holds anything."""
    if "\0" in text:
        raise InputError(f"this is not a table in plain text; {_SAVE_AS}")
    if max(text.count("\n"), text.count("\r")) > _MAX_LINES:
        raise InputError(f"the table has more than the limit of {_MAX_LINES:,} lines")

    def split(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)

    try:
        # The header is the row, under the separator, in which most cells are settings' names.
        known, _, first, separator = max(
            (len({*map(plain_name, {*row})} & _INPUTS), -place, -index, separator)
            for place, separator in enumerate(_SEPARATORS)
            for index, row in enumerate(islice(split(text[:_TITLE_LETTERS] + "\n", separator, False), _TITLE_ROWS))
        )
        if not known:
            raise InputError("no row names the columns; the header needs kind, and a column for each setting")
        if text.count(separator) > _MAX_CELLS:
            raise InputError(_TOO_MANY_CELLS)

        def filled() -> Iterator[tuple[int, list[str]]]:
            rows = islice(enumerate(split(text, separator, True), 1), -first, None)
            return ((number, row) for number, row in rows if number == 1 - first or _holds_anything(row))

        if next(islice(filled(), MAX_CONDITIONS + 1, None), None):
            raise InputError(f"the table has more than the limit of {MAX_CONDITIONS:,} rows")
        return separator, [(number, [cell.strip() for cell in row]) for number, row in filled()]
    except csv.Error as error:
        raise InputError(f"this is not a CSV table, or a quotation mark is not closed ({error})") from None


def _holds_anything(row: list[str]) -> bool:
    """False for a comment too."""
    return bool("".join(row[1:]).strip() or (row and row[0].strip()[:1] not in ("", "#")))


def _columns(headings: list[str], rows: list[tuple[int, list[str]]]) -> list[str]:
    """A setting's or a label's name for each heading, and "" where there is none."""
    headings = headings[: max((place for place, heading in enumerate(headings, 1) if heading), default=0)]
    if len(headings) > _MAX_COLUMNS:
        raise InputError(f"the table has more than the limit of {_MAX_COLUMNS:,} columns")
    given, columns = {*map(plain_name, headings)}, list[str]()
    for place, heading in enumerate(headings, 1):
        if "\ufffd" in heading:
            raise InputError(f"the heading of column {place} is not in UTF-8; {_SAVE_AS}")
        name = plain_name(heading)
        if name not in KNOWN_COLUMNS:
            bare = plain_name(re.sub(r"[(\[].*|_(px|deg)$", "", heading))
            if meant := get_close_matches(bare, sorted(_INPUTS - given), 1, 0.82):
                raise InputError(f"the column {heading!r:.40} is not a setting; name it {meant[0]}, or something else")
            name = identifier(heading) if heading else ""
            name = (
                f"column_{place}" if name == "column" or (place == 1 and not name and rows and rows[0][1][0]) else name
            )
        if name and name in columns:
            raise InputError(f"two columns are called {name}")
        columns.append(name)
    return columns


def _cells(columns: list[str], row: list[str]) -> dict[str, str]:
    cells = {}
    for place, cell in enumerate(row):
        if cell and not (place < len(columns) and columns[place]):
            raise InputError(
                f"{cell!r:.40} is in column {place + 1}, which has no heading; "
                "is a decimal comma unquoted, or has R written row names without one?"
            )
        if "\ufffd" in cell:
            raise InputError(f"{columns[place]} is not in UTF-8; {_SAVE_AS}")
        if cell and not (cell == _NOT_GIVEN and columns[place] in KNOWN_COLUMNS):
            cells[columns[place]] = cell
    if not cells.keys() & _INPUTS:
        raise InputError("the row sets nothing; fill it in or delete it")
    return cells


def _drawing_reader(folder: Path) -> Callable[[str, str | None], Drawing]:
    """Reads each drawing once, and each collection once, however many of its drawings the rows ask for."""
    reader = cache(design_drawing_reader)

    @cache
    def read(name: str, which: str | None) -> Drawing:
        # pandas writes a column of whole numbers as 3.0 if one of its cells is empty.
        return reader(folder / name.replace("\\", "/"))(which and re.sub(r"^(\d+)[.,]0+$", r"\1", which))

    return read


def _values(model: type[Record], cells: Mapping[str, str], mark: str) -> dict[str, Any]:
    fields = {name: field for name, field in model.model_fields.items() if name in cells and name != "kind"}
    return {name: setting_value(name, field, cells[name], mark) for name, field in fields.items()}


def _condition(
    cells: Mapping[str, str],
    mark: str,
    settings: Mapping[str, Any],
    defaults: Mapping[str, Any],
    drawing_at: Callable[[str, str | None], Drawing],
) -> Condition:
    if not (kind := cells.get("kind", settings.get("kind"))):
        raise InputError(f"kind is missing; it must be one of {', '.join(DESIGNS)}")
    model = design_type(kind)
    allowed = {*model.model_fields, *("drawing", "which") * model.needs_drawing}
    if foreign := [name for name in cells if name in _SETTINGS | {"drawing", "which"} and name not in allowed]:
        raise InputError(f"{plain_name(kind)} has no setting {foreign[0]}; leave that cell empty")
    shown_on = {name: value for name, value in settings.items() if name in Display.model_fields}
    display = Display.checked({**defaults, **_values(Display, cells, mark), **shown_on})
    if "pixels_per_degree" in cells and not display.pixels_per_degree:
        raise InputError("pixels_per_degree is worked out from screen_width_px, screen_width_cm and distance_cm")
    usual = {name: value for name, value in defaults.items() if name in model.model_fields}
    fixed = {name: value for name, value in settings.items() if name in _SETTINGS - {"kind", "seed"}}
    design = design_from(kind, usual | _values(model, cells, mark) | fixed, display)
    drawing, labels = settings.get("drawing", None if "drawing" in cells else defaults.get("drawing")), {}
    if model.needs_drawing and drawing is None:
        if "drawing" not in cells:
            raise InputError(f"{design.kind} needs the file of a drawing, in a column called drawing")
        drawing = drawing_at(cells["drawing"], cells.get("which"))
        source = " ".join([PureWindowsPath(cells["drawing"]).name, cells.get("which", "")]).strip()
        if not source.lower().endswith(".json"):  # a set's own copy, whose source is a label already
            labels = {SOURCE_LABEL: source}
    name = re.sub(r"\.(png|svg)$", "", PureWindowsPath(cells.get("image_file", "")).name, flags=re.IGNORECASE)
    return Condition(design, display, drawing, labels, name)


def _seeded(conditions: list[Condition], settings: Mapping[str, Any]) -> list[Condition]:
    """Rows without a seed each get their own, so that no display repeats, but a control gets its stimulus's."""
    return [
        condition
        if "seed" in condition.design.model_fields_set
        else condition._replace(design=condition.design.replace(seed=derived_seed(settings.get("seed", 0), pair - 1)))
        for condition, pair in zip(conditions, pair_numbers(conditions), strict=True)
    ]
