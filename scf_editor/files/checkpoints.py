"""Network files: telling what one holds without running any of it, and opening it."""

import io
import pickletools
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO

from scf_editor.errors import InputError
from scf_editor.files.access import FileError, concerning
from scf_editor.neural.extra import require_torch
from scf_editor.neural.isolation import ChildRunner
from scf_editor.neural.network import Kind, Network
from scf_editor.progress import Progress, no_progress

PROGRAM_SUFFIXES = (".pt", ".jit", ".torchscript")
MODEL_SUFFIXES = (".pth", *PROGRAM_SUFFIXES)
MAX_MODEL_BYTES = 2 * 2**30

_ZIP_START = b"PK\x03\x04"
_LEGACY_NUMBER = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")  # pickled first in files from before torch 1.6
_LEGACY_PICKLES = 4  # that number, a version, facts on the machine, and the content
_INDEX_BYTES = 2**18  # a generator's names take 20 kB; tensors are stored apart from them
_WANTED = "give EdgeConnect's InpaintingModel_gen.pth, or LaMa as TorchScript (big-lama.pt)"


def checkpoint_kind(path: str | PathLike[str]) -> Kind:
    """What a file holds, told from the names in it. This imports no torch and runs nothing.

    Any file but an EdgeConnect generator or a TorchScript program raises an InputError that says what it is.
    """
    path = Path(path)
    with concerning(path), path.open("rb") as file, _intact():
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_MODEL_BYTES // 2**30} GB")
        if not (start := file.read(_INDEX_BYTES)):
            raise InputError("the file is empty")
        if _LEGACY_NUMBER in start[:32]:
            return _generator_kind(start, _LEGACY_PICKLES)
        if not start.startswith(_ZIP_START):
            raise InputError(f"this is {_foreign(start)}; {_WANTED}")
        archive = zipfile.ZipFile(file)
        members = {PurePosixPath(name).name: name for name in archive.namelist()}
        if "constants.pkl" in members:
            if path.suffix.lower() not in PROGRAM_SUFFIXES:
                raise InputError("this is a TorchScript program, not plain weights; if you trust it, rename it to .pt")
            return Kind.PROGRAM
        if "data.pkl" not in members:
            raise InputError(f"this is a zip archive, not a PyTorch checkpoint; {_WANTED}")
        with archive.open(members["data.pkl"]) as index:
            return _generator_kind(index.read(_INDEX_BYTES), 1)


def open_network(
    path: str | PathLike[str],
    edge_generator: str | PathLike[str] | None = None,
    *,
    isolated: bool = False,
    device: str = "cpu",
    progress: Progress = no_progress,
) -> Network:
    """Load a network for `inpaint`, to use for many fills.

    Parameters
    ----------
    path : EdgeConnect's `InpaintingModel_gen.pth`, of which only tensors are read; or LaMa as TorchScript. A
        TorchScript file is a program, so open only one that you trust. `checkpoint_kind` tells them apart.
    edge_generator : EdgeConnect's `EdgeModel_gen.pth`, for `guides="guessed"`.
    isolated : run torch in a child process, which never holds up this one's threads and is killed by a cancel.
        It ends with `close`, or with this process. As with any use of multiprocessing, a script needs a main guard.
    device : where torch is to run it, such as "cuda".
    progress : called while the network loads; it may raise to cancel.
    """
    require_torch()
    kind = checkpoint_kind(path)
    if kind is Kind.EDGES:
        raise FileError(f"{path}: this is {kind}, which draws edges but fills nothing; {_WANTED}")
    files: dict[Kind, Path] = {kind: Path(path)}
    if edge_generator is not None:
        if kind is Kind.PROGRAM:
            raise FileError(f"{path}: LaMa takes no edges, so it has no use for an edge generator")
        if (second := checkpoint_kind(edge_generator)) is not Kind.EDGES:
            raise FileError(f"{edge_generator}: this is {second}, not an edge generator; give EdgeModel_gen.pth")
        files[Kind.EDGES] = Path(edge_generator)
    for file in files.values():
        _check_sums(file, progress)
    if isolated:
        return Network(files, ChildRunner(files, device, progress))
    from scf_editor.neural.runner import TorchRunner

    return Network(files, TorchRunner(files, device))


def _generator_kind(index: bytes, pickles: int) -> Kind:
    names = {name.removeprefix("module.") for name in _strings(io.BytesIO(index), pickles)}
    if "encoder.1.weight_orig" in names:  # only the edge generator has spectral norm
        return Kind.EDGES
    if "encoder.1.weight" in names:
        return Kind.INPAINTING
    if "discriminator" in names and "generator" not in names:
        raise InputError("this is a discriminator, which only serves in training; give the file that ends in _gen.pth")
    if any(name.startswith("generator.model.") for name in names):
        raise InputError("this is a training checkpoint of LaMa; give LaMa as TorchScript (big-lama.pt)")
    raise InputError(f"this is a PyTorch checkpoint of some other network; {_WANTED}")


def _strings(stream: IO[bytes], pickles: int) -> Iterator[str]:
    """The texts in pickles, which are only taken apart, never followed."""
    try:
        for _ in range(pickles):
            yield from (text for _, text, _ in pickletools.genops(stream) if isinstance(text, str))
    except ValueError:
        if stream.tell() < _INDEX_BYTES:
            raise EOFError from None


def _foreign(start: bytes) -> str:
    if start.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not the weights that it stands for"
    if b"<html" in start[:1024].lower():
        return "a web page, perhaps from a failed download"
    return "not a PyTorch checkpoint"


def _check_sums(path: Path, progress: Progress) -> None:
    """torch skips an archive's checksums, and would fill with damaged weights."""
    with concerning(path), path.open("rb") as file, _intact():
        if file.read(len(_ZIP_START)) == _ZIP_START:
            archive = zipfile.ZipFile(file)
            for member in filter(lambda member: member.CRC, archive.infolist()):  # torch can be told to write none
                with archive.open(member) as content:
                    while content.read(2**22):
                        progress(0.0)


@contextmanager
def _intact() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, RuntimeError):
        raise InputError("the checkpoint is damaged or cut short") from None
