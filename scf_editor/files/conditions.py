"""Tables of conditions, as spreadsheets save them."""

import csv
import io
import json
import keyword
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cache
from itertools import islice
from pathlib import Path, PureWindowsPath
from types import MappingProxyType
from typing import Any, NamedTuple

from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError, naming
from scf_editor.files.access import concerning, read_small
from scf_editor.files.set_tables import RESULT_COLUMNS
from scf_editor.files.stimuli import read_design_drawing
from scf_editor.settings.completion import WalkSettings
from scf_editor.settings.display import Display
from scf_editor.settings.record import Record
from scf_editor.settings.stimuli import DESIGNS, design_from, design_type, plain_name
from scf_editor.stimuli.cells import decimal_marks, setting_value
from scf_editor.stimuli.conditions import Condition, check_count, derived_seed, pair_numbers

_SETTINGS = {name for model in DESIGNS.values() for name in model.model_fields}
_NUMBERS = _SETTINGS | {*Display.model_fields, *WalkSettings.model_fields}
_INPUTS = _NUMBERS | {"drawing", "which", "image_file"}
KNOWN_COLUMNS = _INPUTS | {*RESULT_COLUMNS}
SOURCE_LABEL = "drawing_source"

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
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
        separator, (_, headings), *rows = _rows(read_small(path))
        columns = _columns(headings, rows)
        check_count(len(rows))
        if not rows:
            raise InputError("the table has no rows under its header")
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


def _rows(data: bytes) -> list[Any]:
    """The separator, then the number and the cells of the header and of each row below it that holds anything."""
    text = data.decode(json.detect_encoding(data), errors="replace")  # UTF-8, or Excel's "Unicode Text"
    if "\0" in text:
        raise InputError(f"this is not a table in plain text; {_SAVE_AS}")

    def split(separator: str, strict: bool) -> Any:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)

    try:
        # The header is the row, under the separator, in which most cells are settings' names.
        known, _, first, separator = max(
            (len({*map(plain_name, row)} & _INPUTS), -place, -index, separator)
            for place, separator in enumerate(_SEPARATORS)
            for index, row in enumerate(islice(split(separator, False), _TITLE_ROWS))
        )
        rows = list(islice(enumerate(split(separator, True), 1), -first, None))
    except (csv.Error, ValueError) as error:
        raise InputError(f"this is not a CSV table, or a quotation mark is not closed ({error})") from None
    if not known:
        raise InputError("no row names the columns; the header needs kind, and a column for each setting")
    stripped = [(number, [cell.strip() for cell in row]) for number, row in rows]
    return [separator, *((n, row) for n, row in stripped if any(row[1:]) or (any(row) and row[0][0] != "#"))]


def _columns(headings: list[str], rows: list[tuple[int, list[str]]]) -> list[str]:
    """A setting's or a label's name for each heading, and "" where there is none."""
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
                f"{cell!r:.40} is in column {place + 1}, which has no heading; is a decimal comma unquoted?"
            )
        if "\ufffd" in cell:
            raise InputError(f"{columns[place]} is not in UTF-8; {_SAVE_AS}")
        if cell:
            cells[columns[place]] = cell
    if not cells.keys() & _INPUTS:
        raise InputError("the row sets nothing; fill it in or delete it")
    return cells


def _drawing_reader(folder: Path) -> Callable[[str, str | None], Drawing]:
    """Reads each drawing once, and each collection once, however many of its drawings the rows ask for."""

    @cache
    def collection(path: Path) -> dict[str, list[Drawing]]:
        from scf_editor.files.drawings import drawing_names, read_drawings

        found = defaultdict(list)
        for number, (name, drawing) in enumerate(zip(drawing_names(path), read_drawings(path), strict=True), 1):
            for key in {str(number), name.lower(), Path(name).stem.lower()}:
                found[key].append(drawing)
        return found

    @cache
    def read(name: str, which: str | None) -> Drawing:
        path = folder / name.replace("\\", "/")
        matches = collection(path)[which.lower()] if which and path.suffix.lower() == ".mat" else []
        return matches[0] if len(matches) == 1 else read_design_drawing(path, which)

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
