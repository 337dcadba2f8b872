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
from scf_editor.errors import InputError
from scf_editor.files.access import MAX_TEXT_BYTES, concerning, parse_json, writing
from scf_editor.files.arrays import add_array
from scf_editor.geometry import MAX_KEYPOINTS, Keypoint, Role, as_keypoints
from scf_editor.pixels import as_image
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.document import DocumentSettings, ViewSettings
from scf_editor.settings.record import Record

PROJECT_SUFFIX = ".scf"
VERSION = 1
MAX_UNPACKED_BYTES = 10 * 2**30


class _Header(Record):
    version: Annotated[int, Field(ge=1)]


class _Manifest(_Header):
    name: str
    retouched: bool
    tags: Tags
    settings: DocumentSettings
    view: ViewSettings
    edits: Edits
    detected: Annotated[tuple[Keypoint, ...], Field(max_length=MAX_KEYPOINTS)] | None


def write_project(path: Path, document: Document, compress: bool = True, progress: Progress = no_progress) -> None:
    """Save everything. Without `compress` the file is larger, and several times quicker to write."""
    manifest = _Manifest(
        version=VERSION,
        name=document.name,
        retouched=document.image is not document.original.pixels,
        tags=dict(document.original.tags),
        settings=document.settings,
        view=document.view,
        edits=document.edits,
        detected=document.detected,
    )
    arrays = {"original": document.original.pixels, "profile": np.frombuffer(document.original.profile, np.uint8)}
    if manifest.retouched:
        arrays["fills"] = _toggled(document.original.pixels, document.image)
    arrays |= {name: np.packbits(mask, axis=1) for name, mask in document.masks.items()}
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
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo("project.json").file_size > MAX_TEXT_BYTES:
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
    packed = {name: array(name) for name in MASK_NAMES}
    if (fills is not None and (fills.shape, fills.dtype) != (original.shape, _bits(original).dtype)) or any(
        (bits.shape, bits.dtype) != ((height, -(-width // 8)), np.uint8) for bits in packed.values()
    ):
        raise InputError("its images and masks differ in size")
    masks = {name: np.unpackbits(bits, axis=1, count=width).view(bool) for name, bits in packed.items()}
    image = original if fills is None else _toggled(original, fills).view(original.dtype)
    picture = Picture(original, array("profile").tobytes(), manifest.tags)
    document = Document(
        manifest.name, picture, image, masks, manifest.edits, manifest.settings, manifest.detected, manifest.view
    )
    as_keypoints([keypoint[:3] for keypoint in document.keypoints], document.shape)
    if not all(0 < keypoint.role <= Role.AUTO for keypoint in document.keypoints):
        raise InputError("a keypoint has no role")
    document.edits.rules(document.edits.keypoints)  # KeyError if a link or a guide names one that is not there
    return document
