"""The `scf-editor` command. Each command has a module of its name, which is loaded only to run it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from cyclopts import App, CycloptsError, Parameter
from pydantic import ValidationError

from scf_editor.errors import InputError
from scf_editor.settings.record import describe

app = App(
    name="scf-editor",
    help="Sees how broken outlines continue. Without a command, opens the window.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)

_COMMANDS = {
    "field": "Compute the completion field of a scene's keypoints.",
    "complete": "Find how an image's outlines go on under a mask, or across a drawing's gaps.",
    "inpaint": "Fill the masked part of an image, keeping its outlines.",
    "edges": "Find the edges of an image, however noisy.",
    "group": "Group the lines of a drawing, a photo or a segments file.",
    "learn": "Learn the weights of the grouping rules from labelled segments.",
    "sketch": "Turn a photo into a sketch.",
    "classify": "Rank the classes of a folder of sketches for a photo.",
    "stimulus": "Draw a stimulus, or a set of them from a table.",
}
for order, (name, summary) in enumerate(_COMMANDS.items()):
    app.command(f"scf_editor.cli.{name}:{name}", name=name, help=summary, sort_key=order)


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
