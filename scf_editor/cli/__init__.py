"""The `scf-editor` command. Each command has a module of its name, which is loaded only to run it.

A command returns its exit status, or a `Plan` for `batches` to carry out. It imports the algorithms only once its
input is read, so that help and refusals come quickly.
"""

import atexit
import gc
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import App, CycloptsError, Parameter

from scf_editor.cli.console import report
from scf_editor.errors import InputError, explained

if TYPE_CHECKING:
    from scf_editor.cli.plans import Plan

_STARTING_SECONDS = 2

app = App(
    name="scf-editor",
    help="Sees how broken outlines continue. Without a command, opens the window.",
    default_parameter=Parameter(negative=()),
    help_format="plaintext",  # a Markdown parser would take a quarter of the time to answer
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


def program() -> int:
    """`main`, in a process of its own."""
    # BLAS's own threads gain nothing on matrices this small, and spin against ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make objects that all live on. Looking through them for garbage would add a tenth to a short run.
    gc.disable()
    timer = threading.Timer(_STARTING_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    warnings.showwarning = lambda message, *_: report(str(message))
    status: list[int] = []
    if not _COMMANDS.keys().isdisjoint(sys.argv[1:2]):
        # Registered first, so it runs last. Taking the libraries apart object by object would add another tenth.
        atexit.register(lambda: status and os._exit(status[0]))
    status.append(main())
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    return status[0]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line. A failure is one line on standard error."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        # Any other first word would be taken for a file to open in the window.
        if arguments and (word := arguments[0]) not in app and not word.startswith("-") and not os.path.lexists(word):
            raise InputError(f"{word}: no such file or command; see scf-editor --help")
        result, options = _called(arguments)
        if isinstance(result, int | None):
            return result or 0
        from scf_editor.cli.batches import run

        def planned(more: Sequence[str]) -> tuple["Plan", str]:
            return _called([arguments[0], *more, *arguments[1:]]) if more else (result, options)

        return run(arguments[0], result, planned)
    except (InputError, MemoryError) as error:
        report(explained(error))
        return 1
    except CycloptsError as error:
        report(_option_fault(error))
        return 2
    except KeyboardInterrupt:
        report("interrupted")
        return 130


def _called(arguments: Sequence[str]) -> tuple[Any, str]:
    """What a command returns, and a text that differs if its results could."""
    command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    options = {name: value for name, value in bound.kwargs.items() if name not in ("batch", "output")}
    # A setting that is given overrides a project's, even at its default.
    given = [sorted(getattr(value, "model_fields_set", ())) for value in options.values()]
    return command(*bound.args, **bound.kwargs), repr((options, given))


def _option_fault(error: CycloptsError) -> str:
    from pydantic import ValidationError

    from scf_editor.settings.record import describe

    return describe(error.__cause__) if isinstance(error.__cause__, ValidationError) else str(error)
