"""The `scf-editor` command. Modules that are slow to load are imported by the command that needs them."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TextIO

from cyclopts import App, CycloptsError, Parameter
from pydantic import ValidationError

from scf_editor.errors import InputError
from scf_editor.settings import CurveSettings, FieldSettings, InpaintSettings, describe

app = App(
    name="scf-editor",
    help="Sees how broken outlines continue. Without a command, opens the window.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Options = Parameter(name="*", group="Settings")


@app.default
def window(file: Path | None = None, /) -> int:
    """Open the window.

    Parameters
    ----------
    file
        An image, a project or a scene to open.
    """
    from scf_editor.gui import run

    return run(file)


@app.command
def field(scene: Path, /, *, output: Output, settings: Annotated[FieldSettings | None, Options] = None) -> int:
    """Compute the completion field of a scene's keypoints.

    Parameters
    ----------
    scene
        A YAML scene, a project, or a folder of them. Its own settings hold unless given here.
    output
        A .npz of arrays, a .png picture, the traced curves as .json or .svg, or a folder.
    """
    from scf_editor.cli import commands

    return commands.field(scene, output, settings or FieldSettings())


@app.command
def complete(
    image: Path,
    /,
    *,
    output: Output,
    mask: Path | None = None,
    settings: Annotated[CurveSettings | None, Options] = None,
) -> int:
    """Find how an image's outlines go on under a mask.

    Parameters
    ----------
    image
        An image, or a folder of them.
    output
        A .json, .svg or .png file, or a folder.
    mask
        White is the hole. By default NAME.mask.png beside the image.
    """
    from scf_editor.cli import commands

    return commands.complete(image, mask, output, settings or CurveSettings())


@app.command
def inpaint(
    image: Path,
    /,
    *,
    output: Output,
    mask: Path | None = None,
    guides: str = "auto",
    sample_area: Path | None = None,
    overwrite: bool = False,
    settings: Annotated[InpaintSettings | None, Options] = None,
) -> int:
    """Fill the masked part of an image, keeping its outlines.

    Parameters
    ----------
    image
        An image, or a folder of them.
    output
        An image file, or a folder.
    mask
        White is the hole. By default NAME.mask.png beside the image.
    guides
        'auto', 'none', a curves .json, or a folder of NAME.json.
    sample_area
        A mask of where texture may be copied from.
    overwrite
        Allow the output to replace the image itself.
    """
    from scf_editor.cli import commands

    return commands.inpaint(image, mask, output, guides, sample_area, settings or InpaintSettings(), overwrite)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line. A failure is one line on standard error."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        # Any other first word would be taken for a file to open in the window.
        if arguments and (word := arguments[0]) not in app and not word.startswith("-") and not os.path.lexists(word):
            raise InputError(f"{word}: no such file or command; see scf-editor --help")
        return app(arguments, print_error=False, exit_on_error=False) or 0
    except InputError as error:
        report(str(error))
        return 1
    except CycloptsError as error:
        cause = error.__cause__
        report(describe(cause) if isinstance(cause, ValidationError) else str(error))
        return 2


def report(message: str) -> None:
    say(f"scf-editor: {' '.join(message.splitlines())}", sys.stderr)


def say(line: str, stream: TextIO) -> None:
    """One write, so that threads' lines do not mix. A file name may hold characters that the stream cannot."""
    encoding = stream.encoding or "utf-8"
    stream.write(f"{line}\n".encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()
