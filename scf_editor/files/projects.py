"""Projects: a zip of `project.json` and NumPy arrays. docs/projects.md describes the format."""

import json
import math
import zipfile
import zlib
from itertools import pairwise
from pathlib import Path
from tokenize import TokenError
from typing import Annotated

import numpy as np
from pydantic import Field

from scf_editor.document import MASK_NAMES, Document
from scf_editor.drawings.strokes import MAX_POINTS, Drawing, packed, unpacked
from scf_editor.edits import Edits
from scf_editor.errors import InputError
from scf_editor.files.access import MAX_TEXT_BYTES, concerning, writing
from scf_editor.files.arrays import add_array
from scf_editor.files.records import json_content
from scf_editor.geometry import MAX_COORDINATE, MAX_KEYPOINTS, MAX_SEGMENTS, Curve, Keypoint, Role, as_keypoints
from scf_editor.lines import Lines
from scf_editor.pictures import Inks, Picture, Tags
from scf_editor.pixels import as_image, as_shape
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.document import DocumentSettings, ViewSettings
from scf_editor.settings.grouping import Material
from scf_editor.settings.record import Record

PROJECT_SUFFIX = ".scf"
VERSION = 3
MAX_UNPACKED_BYTES = 10 * 2**30
_MAX_VALUES = 4_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    KeyError,
    ValueError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
)
_MAX_RATIO = 1032  # the most that Deflate can achieve
_MAX_SIZES = dict.fromkeys(("segments", "truth", "taught"), 4 * MAX_SEGMENTS) | {
    "profile": MAX_TEXT_BYTES,
    "ink_profile": MAX_TEXT_BYTES,
    "stroke_points": 2 * MAX_POINTS,
    "stroke_bounds": MAX_POINTS,
}


class _Header(Record):
    version: Annotated[int, Field(ge=1, le=2**31)]


class _LinesHeader(Record):
    material: Material | None


class _DrawingHeader(Record):
    shape: tuple[int, int]
    width: Annotated[float, Field(ge=0, le=MAX_COORDINATE)]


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
    inked: bool = False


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
        inked=document.original.inks is not None,
    )
    arrays = {"original": document.original.pixels, "profile": np.frombuffer(document.original.profile, np.uint8)}
    if manifest.retouched:
        arrays["fills"] = _toggled(document.original.pixels, document.image)
    if inks := document.original.inks:
        arrays |= {"inks": inks.values, "ink_profile": np.frombuffer(inks.profile, np.uint8)}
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
                return _read(archive, Path(path).stat().st_size)
        except _Refused:
            raise
        except InputError as error:
            raise InputError(f"the project is damaged ({error})") from None
        except _DAMAGE:
            raise InputError("this is not an SCF Editor project, or it is damaged") from None


def _bits(pixels: np.ndarray) -> np.ndarray:
    return pixels.view(f"u{pixels.itemsize}")


def _toggled(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Zero wherever no fill was applied, which packs into almost nothing."""
    return _bits(a) ^ _bits(b)


class _Refused(InputError):
    """A project that may be sound, but that this release will not open."""


def _read(archive: zipfile.ZipFile, file_size: int) -> Document:
    _check_members(archive, file_size)
    with archive.open("project.json") as member:
        content = json_content(member.read(MAX_TEXT_BYTES), _MAX_VALUES)
    if (version := _Header.checked(content).version) > VERSION:
        raise _Refused(f"a newer SCF Editor saved this project (format {version}); update to open it")
    manifest = _Manifest.checked(content)
    _check_arrays(archive, manifest)

    def array(name: str) -> np.ndarray:
        with archive.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    original = array("original")
    masks = {name: np.unpackbits(array(name), axis=1, count=original.shape[1]).view(bool) for name in MASK_NAMES}
    image = _toggled(original, array("fills")).view(original.dtype) if manifest.retouched else original
    inks = Inks(array("inks"), array("ink_profile").tobytes(), original) if manifest.inked else None
    picture = Picture(original, array("profile").tobytes(), manifest.tags, inks)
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
            or len(bounds) < 2
            or np.diff(bounds.astype(float), prepend=-2, append=len(points) + 2).min() < 2
        ):
            raise InputError("a stroke has fewer than two points")
        document.drawing = Drawing(unpacked(points, bounds), as_shape(manifest.drawing.shape), manifest.drawing.width)
    for keypoints in (document.edits.keypoints, document.detected or ()):
        as_keypoints([keypoint[:3] for keypoint in keypoints], document.shape)
        if not all(0 < keypoint.role <= Role.AUTO for keypoint in keypoints):
            raise InputError("a keypoint has no role")
    document.edits.rules(document.edits.keypoints)  # KeyError if a link or a guide names one that is not there
    return document


def _check_members(archive: zipfile.ZipFile, file_size: int) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise _Refused(f"the project unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GB")
    if archive.getinfo("project.json").file_size > MAX_TEXT_BYTES:
        raise _Refused(f"project.json is larger than the limit of {MAX_TEXT_BYTES // 2**20} MB")
    # zipfile unpacks the other methods without regard to the stated size.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise _Refused("the project is packed by a method other than Deflate")
    if size > _MAX_RATIO * file_size:
        raise InputError("it is too short for what it lists")


def _check_arrays(archive: zipfile.ZipFile, manifest: _Manifest) -> None:
    """From the headers alone: NumPy allocates whatever shape one claims."""
    names = [
        name for name in ("original", "fills", "inks", *MASK_NAMES, *_MAX_SIZES) if f"{name}.npy" in archive.NameToInfo
    ]
    outlines = {name: _outline(archive, f"{name}.npy") for name in names}
    try:
        original = as_image(outlines["original"])
    except InputError as error:
        raise _Refused(str(error)) from None
    height, width, channels = np.atleast_3d(original).shape
    wanted: dict[str, object] = dict.fromkeys(MASK_NAMES, ((height, -(-width // 8)), np.dtype(np.uint8)))
    if manifest.retouched:
        wanted["fills"] = original.shape, _bits(original).dtype
    if manifest.inked:
        wanted["inks"] = (height, width, channels + 1), original.dtype
    if any((outlines[name].shape, outlines[name].dtype) != form for name, form in wanted.items()) or (
        manifest.inked and channels < 3
    ):
        raise InputError("its images and masks differ in size")
    for name, most in _MAX_SIZES.items():
        if name in outlines and outlines[name].size > most:
            raise _Refused(f"{name}.npy holds more than the limit of {most:,} values")


def _outline(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """An array of a member's shape and type that takes no memory."""
    with archive.open(name) as member:
        if np.lib.format.read_magic(member) != (1, 0):  # later ones may state a header of 4 GB
            raise InputError(f"{name} is not in version 1 of NumPy's format")
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        # Reading to the very end is what tests the checksum.
        if member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise InputError(f"{name} is not as long as it says")
    if dtype.kind not in "uif" or dtype.itemsize > 8 or not dtype.isnative:
        raise InputError(f"{name} does not hold plain numbers")
    return np.broadcast_to(np.zeros((), dtype), shape)
