"""Running a command on one file or on a folder."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scf_editor.cli import report, say
from scf_editor.errors import InputError
from scf_editor.files.access import FileError, concerning
from scf_editor.files.curves import CURVE_SUFFIXES
from scf_editor.files.fields import FIELD_SUFFIXES
from scf_editor.files.images import IMAGE_SUFFIXES
from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress, no_progress

Work = Callable[[Path, Path, Progress], str]
"""Turns an input file into an output file, and returns a note on what it did."""

_LARGE_FILE = 2**20
_FILE_SUFFIXES = (*IMAGE_SUFFIXES, *CURVE_SUFFIXES, *FIELD_SUFFIXES)


def run(
    work: Work,
    source: Path,
    output: Path,
    listing: Callable[[Path], list[Path]],
    suffix: str | None,
    overwrite: bool = False,
) -> int:
    """Do `work` on a file, or on a folder's `listing`, going on past failures. Returns the exit status.

    In an output folder, a result keeps its input's name, with `suffix` if one is given. Only with `overwrite` may a
    result replace its input.
    """
    with concerning(source):
        source.stat()
    with concerning(output):
        names_file = output.is_file() or (output.suffix.lower() in _FILE_SUFFIXES and not output.is_dir())
    if source.is_dir():
        if names_file:
            raise FileError(f"{output}: the output for a folder must be a folder")
        if not (inputs := listing(source)):
            raise FileError(f"{source}: the folder holds nothing that this command reads")
    else:
        inputs = [source]
    into_folder = source.is_dir() or output.is_dir() or not (output.suffix or names_file)
    outputs = [output / (path.stem + (suffix or path.suffix)) if into_folder else output for path in inputs]
    claims = Counter(str(path).lower() for path in outputs)
    shares = [0.0] * len(inputs)

    def attempt(index: int) -> bool:
        def progress(share: float) -> None:
            shares[index] = share
            show(sum(shares) / len(shares))

        try:
            with concerning(inputs[index]):
                if claims[str(outputs[index]).lower()] > 1:
                    raise InputError(f"another input would also be written to {outputs[index]}; rename one")
                if not overwrite:
                    protect(inputs[index], outputs[index])
                say(f"{outputs[index]}: {work(inputs[index], outputs[index], progress)}", sys.stdout)
        except InputError as error:
            report(str(error))
            return False
        finally:
            progress(1)
        return True

    with progress_bar(source.name) as show:
        # Small pictures leave cores idle, so they run side by side. Large ones would multiply the memory.
        small = suffix != ".npz" and all(path.stat().st_size < _LARGE_FILE for path in inputs)
        done = parallel_map(attempt, range(len(inputs))) if small else [attempt(i) for i in range(len(inputs))]
    return 0 if all(done) else 1


def protect(source: Path, output: Path) -> None:
    if output.exists() and source.exists() and output.samefile(source):
        raise FileError(f"{output}: this would overwrite an input; choose another output")


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        yield no_progress
        return
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(transient=True) as bar:
        task = bar.add_task(escape(title), total=1)
        yield lambda share: bar.update(task, completed=share)
