"""What commands print."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TextIO, cast

from scf_editor.progress import COMPILING, Progress, no_progress


def report(message: str) -> None:
    say(f"scf-editor: {' '.join(message.splitlines())}", sys.stderr)


def say(line: str, stream: TextIO) -> None:
    """One write, so that threads' lines do not mix. A file name may hold characters that the stream cannot."""
    encoding = stream.encoding or "utf-8"
    with suppress(BrokenPipeError):  # nobody is reading, but the files are still wanted
        stream.write(f"{line}\n".encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()


@dataclass
class _Title:
    """Asked for its text at each redraw, which goes on while the work reports nothing."""

    text: str

    def __str__(self) -> str:
        return self.text + " (first use: compiling, which takes a while)" * COMPILING.is_set()


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        yield no_progress
        return
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(transient=True) as bar:
        task = bar.add_task(cast(str, _Title(escape(title))), total=1)
        yield lambda share: bar.update(task, completed=share)
