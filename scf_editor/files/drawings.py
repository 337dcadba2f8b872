"""Line drawings from SVG, from vecLD files and from scans."""

from pathlib import Path
from typing import Any

from scf_editor.document import Picture
from scf_editor.drawings.painting import drawing_picture, marks_drawing, painted
from scf_editor.drawings.scans import is_drawing, traced_drawing
from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError
from scf_editor.files.access import concerning
from scf_editor.files.images import read_picture
from scf_editor.files.vecld import vecld_drawing, vecld_name, vecld_records
from scf_editor.wording import counted

DRAWING_SUFFIXES = (".svg", ".mat")


def read_drawing(path: Path, which: int | str | None = None) -> Drawing:
    """The strokes of an SVG file, a vecLD `.mat` file or an image of a drawing.

    `which` chooses among the drawings of a `.mat` file that holds several: by number, counted from 1 as in MATLAB, or
    by one of `drawing_names`, whose letter case and extension do not matter.
    """
    path = Path(path)
    with concerning(path):
        if path.suffix.lower() == ".mat":
            drawing = vecld_drawing(_chosen(vecld_records(path), which))
        elif path.suffix.lower() == ".svg":
            from scf_editor.files.svg import read_svg

            drawing = marks_drawing(*read_svg(path))
        elif is_drawing(image := read_picture(path).pixels):
            drawing = traced_drawing(image)
        else:
            raise InputError("this is not a drawing of lines or flat figures on a plain ground")
        if not drawing.strokes:
            raise InputError("the drawing holds no lines")
    return drawing


def read_drawings(path: Path) -> list[Drawing]:
    """Every drawing in a file, in the order of `drawing_names`."""
    if Path(path).suffix.lower() != ".mat":
        return [read_drawing(path)]
    with concerning(path):
        return [vecld_drawing(record) for record in vecld_records(Path(path))]


def drawing_names(path: Path) -> list[str]:
    """The name of each drawing in a file: that of the image it was traced from, or else its number."""
    if Path(path).suffix.lower() != ".mat":
        return [Path(path).stem]
    with concerning(path):
        return _names(vecld_records(Path(path)))


def read_drawing_picture(path: Path, which: int | str | None = None) -> Picture:
    """An SVG or vecLD drawing as pixels, at its own size. An SVG keeps its fills and colours."""
    if Path(path).suffix.lower() != ".svg":
        return Picture(drawing_picture(read_drawing(path, which)))
    from scf_editor.files.svg import read_svg

    with concerning(path):
        marks, shape = read_svg(Path(path))
        if not marks:
            raise InputError("the drawing holds no lines")
        return Picture(painted(marks, shape))


def _names(records: list[Any]) -> list[str]:
    return [vecld_name(record) or str(number) for number, record in enumerate(records, 1)]


def _chosen(records: list[Any], which: int | str | None) -> Any:
    names, wanted = _names(records), str(1 if which is None and len(records) == 1 else which).strip().lower()
    named = [index for index, name in enumerate(names) if wanted in (name.lower(), Path(name).stem.lower())]
    if len(named) == 1 and isinstance(which, str):
        return records[named[0]]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(records):
        return records[int(wanted) - 1]
    fault = "" if which is None else f"{counted(len(named), 'drawing')} match {which!r}; "
    raise InputError(
        f"{fault}the file holds {counted(len(records), 'drawing')}: "
        f"choose one by its number, from 1, or by its name, such as {names[0]}"
    )
