"""Errors that name their file, and writes that leave either the whole new file or the old one."""

import json
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from scf_editor.errors import InputError

MAX_TEXT_BYTES = 64 * 2**20


class FileError(InputError):
    """An InputError whose message starts with the file that it concerns."""


@contextmanager
def concerning(path: Path) -> Iterator[None]:
    """Turn input and system errors into one line that names the file, unless they already name one."""
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(f"{path}: {error}") from None
    except OSError as error:
        raise FileError(f"{path}: {(error.strerror or str(error)).lower()}") from None
    except MemoryError:
        raise FileError(f"{path}: there is not enough memory") from None


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A temporary path beside `path`, with its suffix, which replaces it if the block succeeds."""
    target = path.resolve()
    temporary = target.with_name(f".scf-{secrets.token_hex(4)}{path.suffix.lower()}")
    with concerning(path):
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError("the file is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch()
        try:
            if target.is_file():
                shutil.copymode(target, temporary)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def read_small(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    if path.stat().st_size > limit:
        raise InputError(f"the file is larger than the limit of {limit // 2**20} MB")
    return path.read_bytes()


def suffix_of(path: Path, allowed: Collection[str]) -> str:
    """The path's suffix in lower case, which must be one of those allowed."""
    if path.suffix.lower() not in allowed:
        raise FileError(f"{path}: the name must end in one of {', '.join(allowed)}")
    return path.suffix.lower()


def parse_json(data: bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON ({error})") from None
