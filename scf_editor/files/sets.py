"""A folder of stimuli that an experiment can run from."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from scf_editor.errors import InputError, naming
from scf_editor.files.conditions import KNOWN_COLUMNS, identifier
from scf_editor.files.set_folder import CHECKSUMS, check_folder, staging
from scf_editor.files.set_tables import element_header, element_lines, prediction_row, short, table_bytes
from scf_editor.files.stimuli import drawing_bytes, png_bytes, prediction_bytes, svg_bytes
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.completion import WalkSettings
from scf_editor.settings.stimuli import setting_names
from scf_editor.stimuli.conditions import Condition, check_count, pair_numbers
from scf_editor.stimuli.stimulus import AUTOMATIC_WALK, Stimulus, build, shared_walk
from scf_editor.wording import as_text
from scf_editor.workers import Workers

_CHECKING = 0.1  # the share of the time that goes before anything is written
_SAFE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .+-]{0,99}(?<![ .])", re.IGNORECASE)
_CONVENTIONS = """\
Made by SCF Editor {scf-editor}, with NumPy {numpy}, numba {numba} and OpenCV {opencv}.

conditions.csv     A row for each image, with all its settings. Paths are relative to this folder.
                   A stimulus and its control share a pair_id and a seed.
                   To make the set again: scf-editor stimulus --conditions conditions.csv -o NEW_FOLDER
elements.csv       A row for each element of each image, in pixels and degrees.
predictions.csv    The model's strengths, all under one sigma (radians per root pixel) and one tau (pixels).
predictions/       Each image's keypoints and completed contours.
checksums.sha256   To check the files: sha256sum -c checksums.sha256

Positions    x runs right and y down, from 0 at the centre of the top left pixel.
             psychopy_x_px and psychopy_y_px run right and up from the middle of the image.
Angles       Degrees, anticlockwise on the screen, 0 pointing right: along a line, along a Gabor patch's stripes, or
             out of an inducer's notch. psychopy_ori_deg is the same direction, clockwise from straight up.
Degrees      A length in degrees times pixels_per_degree is its length in pixels, all over the screen.
Luminance    A share of the screen's greatest. A pixel's value is white * luminance ^ (1 / gamma), rounded.
             If gamma is not 1, the images are corrected already, and the experiment must not correct them again.
Contrast     Michelson for Gabor patches, and Weber for all else. shown_background and shown_contrast are what is
             left after rounding; background_value is the pixel value to give the window.
Showing      One image pixel to one screen pixel: units pix, size (width, height), and no interpolation.
             PsychoPy's ImageStim shows only 8-bit images correctly.
"""


class WrittenSet(NamedTuple):
    """The number of images, the walk that all were predicted with, and a line for each that may mislead."""

    images: int
    sigma: float
    tau: float
    warnings: list[str]


class _Entry(NamedTuple):
    condition: dict[str, object]
    prediction: dict[str, object]
    warning: str
    digests: dict[str, str]


def write_set(
    folder: Path | str,
    conditions: Sequence[Condition],
    *,
    walk: WalkSettings = AUTOMATIC_WALK,
    svg: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> WrittenSet:
    """Write the images, the tables and the predictions of a set: all of them, or after an error or a cancel none.

    Parameters
    ----------
    conditions : from `cross` or `read_conditions`. An impossible one is named before anything is written.
    walk : the one sigma and tau for all. Left out, they follow the conditions' median size.
    svg : write an SVG beside each PNG.
    overwrite : replace an earlier set in the folder. Without it, that raises `SetExists`. Other files are left alone.
    jobs, scheduler : how many images to draw at once, and the address of a Dask cluster that sees the folder.
    """
    check_folder(folder := Path(folder), overwrite)
    names = _names(conditions)
    element_columns = _check_all(conditions, portion(progress, 0, _CHECKING))
    sigma, tau = shared_walk((c.design.in_unit("px", c.display) for c in conditions), walk)
    walk, pairs = WalkSettings(sigma=sigma, tau=tau), pair_numbers(conditions)
    with staging(folder, overwrite) as stage:
        digests: dict[str, str] = {}
        put = partial(_put, stage, digests)
        used = {id(c.drawing): c.drawing for c in conditions if c.drawing and c.design.needs_drawing}
        drawings = {key: put(f"drawings/{n:04}.json", drawing_bytes(used[key])) for n, key in enumerate(used, 1)}
        items = [*zip(conditions, names, pairs, (drawings.get(id(c.drawing)) for c in conditions), strict=True)]
        make = partial(_make, stage.absolute(), walk, svg, element_columns)
        entries, header = [], f"image_file,{element_header(element_columns)}".encode()
        with (
            (stage / "elements.csv").open("wb") as elements,
            Workers(jobs, scheduler).running(make, items, portion(progress, _CHECKING, 1)) as made,
        ):
            digest = hashlib.sha256(header)
            elements.write(header)
            for entry, lines in made:
                entries.append(entry)
                digests |= entry.digests
                elements.write(lines)
                digest.update(lines)
        digests["elements.csv"] = digest.hexdigest()
        for name, rows in (
            ("conditions", [e.condition for e in entries]),
            ("predictions", [e.prediction for e in entries]),
        ):
            put(f"{name}.csv", table_bytes(rows, _columns(rows)))
        put("conventions.txt", _conventions())
        put(CHECKSUMS, "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode())
        progress(1)
    return WrittenSet(len(entries), sigma, tau, [entry.warning for entry in entries if entry.warning])


def _put(stage: Path, digests: dict[str, str], name: str, data: bytes) -> str:
    (stage / name).parent.mkdir(exist_ok=True)
    (stage / name).write_bytes(data)
    digests[name] = hashlib.sha256(data).hexdigest()
    return name


def _make(
    stage: Path,
    walk: WalkSettings,
    svg: bool,
    element_columns: list[str],
    item: tuple[Condition, str, int, str | None],
    progress: Progress,
) -> tuple[_Entry, bytes]:
    """Write one condition's files, given with its name, its pair's number and its drawing's file. Returns its rows."""
    condition, name, pair, drawing = item
    put = partial(_put, stage, digests := dict[str, str]())
    stimulus = build(condition.design, condition.display, condition.drawing, walk, portion(progress, 0, 0))
    image = put(f"images/{name}.png", png_bytes(stimulus.image))
    put(f"predictions/{name}.json", prediction_bytes(stimulus))
    row = {"image_file": image, "pair_id": pair, **_condition_row(condition, stimulus)}
    row |= {"drawing": drawing} if condition.design.needs_drawing else {}
    row |= {"svg_file": put(f"images/{name}.svg", svg_bytes(stimulus))} if svg else {}
    row |= {"image_sha256": digests[image]}
    warning = stimulus.warning and f"{image}: {stimulus.warning}"
    entry = _Entry(row, {"image_file": image, **prediction_row(stimulus)}, warning, digests)
    return entry, element_lines(stimulus, element_columns, f"{image},").encode()


def _names(conditions: Sequence[Condition]) -> list[str]:
    if not conditions:
        raise InputError("there are no conditions")
    check_count(len(conditions))
    names: dict[str, str] = {}
    digits = max(len(str(len(conditions))), 4)
    for number, condition in enumerate(conditions, 1):
        name = condition.name or f"{number:0{digits}}_{condition.design.kind}{'_control' * condition.design.control}"
        with naming(condition.origin):
            if not _SAFE_NAME.fullmatch(name):
                raise InputError(f"{name!r:.40} cannot name an image; use letters, digits, - and _")
            if name.casefold() in names:
                raise InputError(f"another image is also called {name}; change image_file, or leave it empty")
            if faulty := [label for label in condition.labels if label in KNOWN_COLUMNS or label != identifier(label)]:
                raise InputError(f"{faulty[0]!r:.40} cannot head a column of labels")
        names[name.casefold()] = name
    return [*names.values()]


def _check_all(conditions: Sequence[Condition], progress: Progress) -> list[str]:
    """Lay every condition out, and return the columns that their elements have. Keeping them would take gigabytes."""
    columns: dict[str, None] = {}
    for index, condition in enumerate(conditions):
        progress(index / len(conditions))
        with naming(condition.origin or f"condition {index + 1}"):
            columns |= dict.fromkeys(build(condition.design, condition.display, condition.drawing).elements)
    return [*columns]


def _condition_row(condition: Condition, stimulus: Stimulus) -> dict[str, object]:
    design = condition.design
    row: dict[str, object] = {name: as_text(str(label)) for name, label in condition.labels.items()}
    row |= {name: getattr(design, name) for name in ("kind", "control", *setting_names(type(design)))}
    row |= {"contrast": None} if row.get("ink") is not None else {}
    row |= condition.display.model_dump(exclude_none=True) | {"sigma": stimulus.sigma, "tau": stimulus.tau}
    shown = {name: value for name, value in stimulus.measures.items() if name not in stimulus.layout.measures}
    results = {
        "pixels_per_degree": condition.display.pixels_per_degree,
        "predicted_strength": stimulus.prediction.strength,
    }
    return row | short(shown | results)


def _columns(rows: Iterable[Mapping[str, object]]) -> list[str]:
    """The names in all the rows, each new one placed after the one that it follows in its own row."""
    columns: list[str] = []
    for names in dict.fromkeys(tuple(row) for row in rows):
        for before, name in zip((None, *names), names, strict=False):
            if name not in columns:
                columns.insert(columns.index(before) + 1 if before else 0, name)
    return columns


def _conventions() -> bytes:
    from cv2 import __version__ as opencv

    versions = {name: version(name) for name in ("scf-editor", "numpy", "numba")}
    return _CONVENTIONS.format_map(versions | {"opencv": opencv}).encode()
