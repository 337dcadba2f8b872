"""Line drawings from SVG, from vecLD files and from scans."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from scf_editor.drawings.painting import Mark, drawing_picture, marks_drawing, painted
from scf_editor.drawings.scans import is_drawing, traced_drawing
from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError
from scf_editor.files.access import concerning
from scf_editor.files.images import read_picture
from scf_editor.files.matfiles import Structure
from scf_editor.files.vecld import vecld_drawing, vecld_name, vecld_records
from scf_editor.pictures import Picture
from scf_editor.wording import counted


def read_drawing(path: Path, which: int | str | None = None) -> Drawing:
    """The strokes of an SVG file, a vecLD `.mat` file or an image of a drawing.

    `which` chooses among the drawings of a `.mat` file that holds several: by number, counted from 1 as in MATLAB, or
    by one of `drawing_names`, whose letter case and extension do not matter.
    """
    return drawing_reader(path)(which)


def drawing_reader(path: Path) -> Callable[[int | str | None], Drawing]:
    """`read_drawing` for one file, which is read only once however many of its drawings are asked for."""
    with concerning(path := Path(path)):
        if path.suffix.lower() == ".mat":
            return _chooser(path, vecld_records(path))
        if path.suffix.lower() == ".svg":
            drawing = _with_lines(marks_drawing(*_svg_marks(path)))
        elif is_drawing(image := read_picture(path).pixels):
            drawing = _with_lines(traced_drawing(image))
        else:
            raise InputError("this is not a drawing of lines or flat figures on a plain ground")
    return lambda which: drawing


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
    return read_painted_drawing(path, which)[1]


def read_painted_drawing(path: Path, which: int | str | None = None) -> tuple[Drawing, Picture]:
    """The strokes and the picture, from one reading of the file."""
    with concerning(path := Path(path)):
        if path.suffix.lower() != ".svg":
            return (drawing := read_drawing(path, which)), Picture(drawing_picture(drawing))
        marks, shape = _svg_marks(path)
        return _with_lines(marks_drawing(marks, shape)), Picture(painted(marks, shape))


def _with_lines(drawing: Drawing) -> Drawing:
    if not drawing.strokes:
        raise InputError("the drawing holds no lines on its page")
    return drawing


def _svg_marks(path: Path) -> tuple[list[Mark], tuple[int, int]]:
    from scf_editor.files.svg import read_svg

    return read_svg(path)


def _names(records: list[Structure]) -> list[str]:
    return [vecld_name(record) or str(number) for number, record in enumerate(records, 1)]


def _chooser(path: Path, records: list[Structure]) -> Callable[[int | str | None], Drawing]:
    names, called = _names(records), defaultdict(list)
    for name, record in zip(names, records, strict=True):
        for spelling in {name.lower(), Path(name).stem.lower()}:
            called[spelling].append(record)
    numbered = {str(number): record for number, record in enumerate(records, 1)}

    def choose(which: int | str | None) -> Drawing:
        wanted = str(1 if which is None and len(records) == 1 else which).strip().lower()
        named = called[wanted]
        record = named[0] if len(named) == 1 and isinstance(which, str) else numbered.get(wanted.lstrip("0"))
        with concerning(path):
            if record is not None:
                return _with_lines(vecld_drawing(record))
            fault = "" if which is None else f"{counted(len(named), 'drawing')} match {which!r}; "
            raise InputError(
                f"{fault}the file holds {counted(len(records), 'drawing')}: "
                f"choose one by its number, from 1, or by its name, such as {names[0]}"
            )

    return choose
