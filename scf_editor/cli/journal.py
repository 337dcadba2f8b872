"""What a batch has written, so that it can resume."""

import hashlib
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import platformdirs

from scf_editor.cli.plans import Files


class Journal:
    """A line for each result: its note, under a digest of the options and of all its files' sizes and times.

    It lies in the user's cache, so that the output folder holds results alone. Without it, work is only done again.
    """

    def __init__(self, command: str, output: Path, resume: bool) -> None:
        self._path = platformdirs.user_cache_path("scf-editor", False) / "batches" / _digest(command, output.resolve())
        self._release, self._notes = version("scf-editor"), dict[str, str]()
        with suppress(OSError):
            if not resume:
                self._path.unlink()
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # a kill cut it short
                    self._notes.update(json.loads(line))

    def note_of(self, options: str, files: Files) -> str | None:
        """None unless the result is there, and would come out the same."""
        try:
            return self._notes.get(self._key(options, files))
        except OSError:
            return None

    def add(self, options: str, files: Files, note: str) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps({self._key(options, files): note}))

    def _key(self, options: str, files: Files) -> str:
        states = [(path.resolve(), path.stat()) for path in (files.source, files.target, *files.others.values())]
        return _digest(self._release, options, [(path, state.st_size, state.st_mtime_ns) for path, state in states])


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
