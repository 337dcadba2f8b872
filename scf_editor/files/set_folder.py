"""Putting a set into a folder all at once, without touching anything that is not the set's."""

import hashlib
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scf_editor.errors import InputError
from scf_editor.files.access import FileError, concerning, read_small

CHECKSUMS = "checksums.sha256"
_ENTRIES = (
    *("images", "predictions", "drawings", "elements.csv", "predictions.csv", "conventions.txt", CHECKSUMS),
    "conditions.csv",  # last, so that it never names an image that has yet to arrive
)
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class SetExists(FileError):
    """The folder holds an earlier set, unchanged, which `overwrite` would replace."""


def check_folder(folder: Path, overwrite: bool) -> None:
    """Refuse a folder in which a set would replace anything but, with `overwrite`, an earlier set's own files."""
    with concerning(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("the output for a set must be a folder")
        listed = read_small(folder / CHECKSUMS).decode(errors="replace") if (folder / CHECKSUMS).is_file() else ""
        digests = {line[66:]: line[:64] for line in listed.splitlines()}
        taken = _taken(folder)
        for path in (path for entry in taken for path in (entry, *sorted(entry.rglob("*")))):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink() or not (name in digests or path.is_dir() or path.name in (*_LITTER, CHECKSUMS)):
                raise InputError(f"{name} is in the way, and is not part of a set; choose another folder")
            if name in digests and hashlib.sha256(path.read_bytes()).hexdigest() != digests[name]:
                raise InputError(f"{name} was changed after its set was written; choose another folder")
        if listed and "conditions.csv" not in digests:
            raise InputError(f"{CHECKSUMS} is in the way, and is not part of a set; choose another folder")
        if listed and not overwrite:
            raise SetExists(f"{folder}: the folder holds a set already; choose another, or overwrite it")


@contextmanager
def staging(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder to write the set in. Its entries move into `folder` if the block succeeds."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    hidden = folder / f".scf-{secrets.token_hex(4)}"
    new, old = hidden / "new", hidden / "old"
    moved: list[tuple[Path, Path]] = []
    with concerning(folder):
        try:
            new.mkdir(parents=True)
            old.mkdir()
            yield new
            check_folder(folder, overwrite)  # it may have changed meanwhile
            moves = [(entry, old / entry.name) for entry in reversed(_taken(folder))]
            for source, target in moves + [(entry, folder / entry.name) for entry in _taken(new)]:
                moved.append((source.rename(target), source))
        except BaseException:
            for target, source in reversed(moved):
                target.rename(source)
            shutil.rmtree(hidden, ignore_errors=True)
            with suppress(OSError):
                for path in created:
                    path.rmdir()
            raise
        shutil.rmtree(hidden, ignore_errors=True)


def _taken(folder: Path) -> list[Path]:
    return [path for name in _ENTRIES if (path := folder / name).exists() or path.is_symlink()]
