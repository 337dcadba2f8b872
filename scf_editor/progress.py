"""Progress reports for long work. A callback cancels the work by raising."""

from collections.abc import Callable
from threading import Event

Progress = Callable[[float], None]
"""Called often, possibly from several threads, with the finished share of the work, 0 to 1."""

COMPILING = Event()
"""Set once a kernel has had to be compiled, which is why a first run is slow."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def no_progress(share: float) -> None:
    """The callback for work that nobody watches."""


def portion(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a stage that takes the whole from `start` to `stop`."""
    return lambda share: progress(start + share * (stop - start))
