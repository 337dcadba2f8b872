"""What a command is to do with each file, and which files those are."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scf_editor.cli.options import Batch
from scf_editor.files.access import FileError, concerning, suffix_of
from scf_editor.files.formats import IMAGE_SUFFIXES
from scf_editor.progress import Progress

_FILE_SUFFIXES = (*IMAGE_SUFFIXES, ".json", ".svg", ".npz")


class Files(NamedTuple):
    """Those of one result. `others` are the further inputs, such as its mask, each under its option's name."""

    source: Path
    target: Path
    others: Mapping[str, Path]

    def absolute(self) -> "Files":
        return Files(self.source.absolute(), self.target.absolute(), {k: p.absolute() for k, p in self.others.items()})


class Plan(NamedTuple):
    """
    Attributes
    ----------
    work : writes one result, and returns a note on what it did. It may run on another machine.
    listing : the inputs in a folder.
    suffixes : those that a result may have.
    suffix : that of the results in a folder, or None for each input's own.
    others : an input's further inputs, where it has them.
    overwrite : whether a result may replace its own source.
    """

    work: Callable[[Files, Progress], str]
    source: Path
    output: Path
    batch: Batch
    listing: Callable[[Path], list[Path]]
    suffixes: Collection[str]
    suffix: str | None
    others: Callable[[Path], Mapping[str, Path | None]] = lambda source: {}
    overwrite: bool = False

    @property
    def into_folder(self) -> bool:
        output = self.output
        with concerning(output):
            names_file = output.is_file() or output.suffix.lower() in (*self.suffixes, *_FILE_SUFFIXES)
            if self.source.is_dir() and names_file and not output.is_dir():
                raise FileError(f"{output}: the output for a folder must be a folder")
            return self.source.is_dir() or output.is_dir() or not (output.suffix or names_file)

    def targets(self, sources: list[Path], label: str) -> list[Path]:
        """In a folder a result keeps its input's name. The `label` is added to every name."""
        chosen = self.batch.format and suffix_of(Path(f"--format .{self.batch.format.lstrip('.')}"), self.suffixes)
        if self.into_folder:
            return [self.output / (path.stem + label + (chosen or self.suffix or path.suffix)) for path in sources]
        if suffix_of(self.output, self.suffixes) != chosen and chosen:
            raise FileError(f"{self.output}: the name does not end in the --format; leave one out")
        return [self.output.with_stem(self.output.stem + label)]


def inputs_at(source: Path, listing: Callable[[Path], list[Path]]) -> list[Path]:
    """A file itself, or a folder's `listing`."""
    with concerning(source):
        source.stat()
    if not (paths := listing(source) if source.is_dir() else [source]):
        raise FileError(f"{source}: the folder holds nothing that this command reads")
    return paths


def identity(path: Path) -> object:
    """The same for all names of a file, and None if there is no file."""
    with suppress(OSError):
        state = path.stat()
        return (state.st_dev, state.st_ino) if state.st_ino else path.resolve()
    return None


def is_same_file(a: Path, b: Path) -> bool:
    return (first := identity(a)) is not None and first == identity(b)


def protect(source: Path, output: Path) -> None:
    if is_same_file(source, output):
        raise overwriting(output)


def overwriting(output: Path) -> FileError:
    return FileError(f"{output}: this would overwrite an input; choose another output")
