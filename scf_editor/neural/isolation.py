"""Running torch in a child process.

Importing torch holds the interpreter's lock for long stretches, and a forward pass cannot be interrupted. A child does
neither to its parent, and can be killed.
"""

import multiprocessing
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

import numpy as np

from scf_editor.errors import InputError
from scf_editor.neural.network import POLL_SECONDS, Files, Kind
from scf_editor.progress import Progress


class ChildRunner:
    """Keeps one child between passes. A cancel kills it, and the next pass starts another."""

    def __init__(self, files: Files, device: str, progress: Progress) -> None:
        self._files, self._device = {kind: path.absolute() for kind, path in files.items()}, device
        self._child: BaseProcess | None = None
        self._start(progress)

    def run(self, kind: Kind, planes: np.ndarray, progress: Progress) -> np.ndarray:
        if not (self._child and self._child.is_alive()):
            self._start(progress)
        return self._answer(progress, (kind, planes))

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()

    def _start(self, progress: Progress) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit the locks that other threads hold
        self._pipe, far_end = context.Pipe()
        child = context.Process(target=_serve, args=(far_end, self._files, self._device), daemon=True)
        with far_end:
            child.start()
        self._child = child
        self._answer(progress, None)

    def _answer(self, progress: Progress, request: tuple[Kind, np.ndarray] | None) -> Any:
        """The child sends shares of its progress, then an error or its answer."""
        share = 0.0
        try:
            if request:
                self._pipe.send(request)
            while True:
                progress(share)
                message = self._pipe.recv() if self._pipe.poll(POLL_SECONDS) else share
                if isinstance(message, InputError):
                    raise message
                if not isinstance(message, float):
                    return message
                share = message
        except BaseException as error:
            self.close()
            if isinstance(error, EOFError | OSError):
                raise InputError("the network's process has ended; it may have run out of memory") from None
            raise


def _serve(pipe: Connection, files: Files, device: str) -> None:
    """The child's life. It ends when the parent's end of the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is the parent's to answer
    from scf_editor.neural.runner import TorchRunner

    with suppress(EOFError, OSError):
        try:
            runner = TorchRunner(files, device)
            pipe.send(None)
            while True:
                kind, planes = pipe.recv()
                pipe.send(runner.run(kind, planes, pipe.send))
        except InputError as error:
            pipe.send(error)
