"""Errors that name their file, and writes that leave either the whole new file or the old one."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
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
    target = Path(os.path.realpath(path))  # a link is kept, and the file behind it replaced
    temporary = target.with_name(f".scf-{secrets.token_hex(4)}{path.suffix.lower()}")
    with concerning(path):
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError("the file is read-only")
        with suppress(FileExistsError):  # if that is a file, the next line says so more clearly
            target.parent.mkdir(parents=True)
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


def write_small(path: Path, content: bytes | str) -> None:
    """Text is written as UTF-8, with the same line ends on every system."""
    with writing(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def check_room(temporary: Path, size: int) -> None:
    """Refuse to start a file of up to `size` bytes that the disk, or the limit on a file's size, would cut short."""
    if shutil.disk_usage(temporary.parent).free < size:
        raise InputError(f"the disk is too full; saving needs up to {-(-size // 2**20):,} MB")
    os.truncate(temporary, size)


def read_small(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"the file is larger than the limit of {limit // 2**20} MB")
    if not data:
        raise InputError("the file is empty")
    return data


def suffix_of(path: Path, allowed: Collection[str]) -> str:
    """The path's suffix in lower case, which must be one of those allowed."""
    if path.suffix.lower() not in allowed:
        raise FileError(f"{path}: the name must end in one of {', '.join(allowed)}")
    return path.suffix.lower()
