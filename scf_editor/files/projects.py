"""Projects: a zip of `project.json` and NumPy arrays. docs/projects.md describes the format."""

import json
import zipfile
import zlib
from itertools import pairwise
from pathlib import Path
from tokenize import TokenError
from typing import Annotated

import numpy as np
from pydantic import Field

from scf_editor.document import MASK_NAMES, Document, Edits, Picture, Tags
from scf_editor.drawings.strokes import Drawing, packed, unpacked
from scf_editor.errors import InputError
from scf_editor.files.access import MAX_TEXT_BYTES, concerning, parse_json, writing
from scf_editor.files.arrays import add_array
from scf_editor.geometry import MAX_KEYPOINTS, Curve, Keypoint, Role, as_keypoints
from scf_editor.lines import Lines
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.document import DocumentSettings, ViewSettings
from scf_editor.settings.grouping import Material
from scf_editor.settings.record import Record

PROJECT_SUFFIX = ".scf"
VERSION = 2
MAX_UNPACKED_BYTES = 10 * 2**30


class _Header(Record):
    version: Annotated[int, Field(ge=1)]


class _LinesHeader(Record):
    material: Material | None


class _DrawingHeader(Record):
    shape: tuple[int, int]
    width: Annotated[float, Field(ge=0)]


class _Manifest(_Header):
    """What an earlier version lacks has a default, under which that version's work comes out as it did."""

    name: str
    retouched: bool
    tags: Tags
    settings: DocumentSettings
    view: ViewSettings
    edits: Edits
    detected: Annotated[tuple[Keypoint, ...], Field(max_length=MAX_KEYPOINTS)] | None
    lines: _LinesHeader | None = None
    drawing: _DrawingHeader | None = None


def write_project(path: Path, document: Document, compress: bool = True, progress: Progress = no_progress) -> None:
    """Save everything. Without `compress` the file is larger, and several times quicker to write."""
    lines, drawing = document.lines, document.drawing
    manifest = _Manifest(
        version=VERSION,
        name=document.name,
        retouched=document.image is not document.original.pixels,
        tags=dict(document.original.tags),
        settings=document.settings,
        view=document.view,
        edits=document.edits,
        detected=document.detected,
        lines=None if lines is None else _LinesHeader(material=lines.material),
        drawing=_DrawingHeader(shape=drawing.shape, width=drawing.width) if drawing else None,
    )
    arrays = {"original": document.original.pixels, "profile": np.frombuffer(document.original.profile, np.uint8)}
    if manifest.retouched:
        arrays["fills"] = _toggled(document.original.pixels, document.image)
    arrays |= {name: np.packbits(mask, axis=1) for name, mask in document.masks.items()}
    if lines is not None:
        arrays |= {"segments": lines.segments, "truth": lines.truth, "taught": lines.taught}
    if drawing:
        arrays["stroke_points"], arrays["stroke_bounds"] = packed(drawing.strokes)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with writing(path) as temporary, zipfile.ZipFile(temporary, "w", method, compresslevel=1) as archive:
        archive.writestr("project.json", json.dumps(manifest.model_dump()))
        sizes = np.cumsum([0, *(array.nbytes for array in arrays.values())]) / sum(a.nbytes for a in arrays.values())
        for (name, array), (start, stop) in zip(arrays.items(), pairwise(sizes), strict=True):
            add_array(archive, name, array, portion(progress, start, stop))


def read_project(path: Path) -> Document:
    with concerning(path):
        try:
            with zipfile.ZipFile(path) as archive:
                return _read(archive)
        except _Refused:
            raise
        except InputError as error:
            raise InputError(f"the project is damaged ({error})") from None
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, TokenError):
            raise InputError("this is not an SCF Editor project, or it is damaged") from None


def _bits(pixels: np.ndarray) -> np.ndarray:
    return pixels.view(f"u{pixels.itemsize}")


def _toggled(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Zero wherever no fill was applied, which packs into almost nothing."""
    return _bits(a) ^ _bits(b)


class _Refused(InputError):
    """A project that may be sound, but that this release will not open."""


def _read(archive: zipfile.ZipFile) -> Document:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES or archive.getinfo("project.json").file_size > MAX_TEXT_BYTES:
        raise _Refused(f"the project unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GB")
    content = parse_json(archive.read("project.json"))
    if (version := _Header.checked(content).version) > VERSION:
        raise _Refused(f"a newer SCF Editor saved this project (format {version}); update to open it")
    manifest = _Manifest.checked(content)

    def array(name: str) -> np.ndarray:
        with archive.open(f"{name}.npy") as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # the checksum is tested only at the end
                raise InputError(f"{name}.npy is longer than it says")
            return values

    original = as_image(array("original"))
    fills = array("fills") if manifest.retouched else None
    height, width = original.shape[:2]
    bits = {name: array(name) for name in MASK_NAMES}
    if (fills is not None and (fills.shape, fills.dtype) != (original.shape, _bits(original).dtype)) or any(
        (mask.shape, mask.dtype) != ((height, -(-width // 8)), np.uint8) for mask in bits.values()
    ):
        raise InputError("its images and masks differ in size")
    masks = {name: np.unpackbits(mask, axis=1, count=width).view(bool) for name, mask in bits.items()}
    image = original if fills is None else _toggled(original, fills).view(original.dtype)
    picture = Picture(original, array("profile").tobytes(), manifest.tags)
    document = Document(
        manifest.name, picture, image, masks, manifest.edits, manifest.settings, manifest.detected, manifest.view
    )
    if manifest.lines:
        document.lines = Lines.of(array("segments"), manifest.lines.material, array("truth"), array("taught"))
    if manifest.drawing:
        points, bounds = Curve(array("stroke_points")).points, array("stroke_bounds")
        if (
            bounds.dtype.kind != "i"
            or bounds.ndim != 1
            or np.diff(bounds, prepend=-2, append=len(points) + 2).min() < 2
        ):
            raise InputError("a stroke has fewer than two points")
        document.drawing = Drawing(unpacked(points, bounds), manifest.drawing.shape, manifest.drawing.width)
    as_keypoints([keypoint[:3] for keypoint in document.keypoints], document.shape)
    if not all(0 < keypoint.role <= Role.AUTO for keypoint in document.keypoints):
        raise InputError("a keypoint has no role")
    document.edits.rules(document.edits.keypoints)  # KeyError if a link or a guide names one that is not there
    return document
