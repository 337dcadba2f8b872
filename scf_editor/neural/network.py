"""A network as the fill sees it: arrays in, arrays out, wherever torch runs."""

from collections import OrderedDict
from collections.abc import Mapping
from enum import StrEnum
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import Protocol, Self

import numpy as np

from scf_editor.errors import InputError
from scf_editor.progress import Progress, no_progress

PROGRAM_NOTICE = "a TorchScript file is a program, so run only one that you trust"
NO_EDGE_GENERATOR = "guessed edges need the checkpoints of both of EdgeConnect's generators"

POLL_SECONDS = 0.02
_MULTIPLE, _SHORTEST_SIDE = 8, 32
_KEPT_RESULTS = 16


class Kind(StrEnum):
    """What a checkpoint holds."""

    INPAINTING = "EdgeConnect's inpainting generator"
    EDGES = "EdgeConnect's edge generator"
    PROGRAM = "a TorchScript program"


Files = Mapping[Kind, Path]


class Runner(Protocol):
    """Forward passes, one at a time."""

    def run(self, kind: Kind, planes: np.ndarray, progress: Progress) -> np.ndarray:
        """From C x H x W float32 to the same with the network's own number of planes."""

    def close(self) -> None: ...


class Network:
    """An inpainting network, and perhaps an edge generator. `open_network` makes one; threads may share it.

    Attributes
    ----------
    files : the checkpoints, by kind.
    kind : `Kind.INPAINTING` for EdgeConnect, `Kind.PROGRAM` for LaMa.
    guesses_edges : whether it has an edge generator.
    """

    def __init__(self, files: Files, runner: Runner) -> None:
        self.files, self._runner = files, runner
        self.kind = Kind.PROGRAM if Kind.PROGRAM in files else Kind.INPAINTING
        self.guesses_edges = Kind.EDGES in files
        self._lock = Lock()
        self._results: OrderedDict[bytes, np.ndarray] = OrderedDict()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the child process, if there is one. Any thread may call this, even during a fill."""
        self._runner.close()

    def paint(
        self, rgb: np.ndarray, hole: np.ndarray, edges: np.ndarray | None, progress: Progress = no_progress
    ) -> np.ndarray:
        """H x W x 3 from 0 to 1, with the hole filled. EdgeConnect needs H x W `edges`, and LaMa takes none."""
        blank, fourth = (0, hole) if self.kind is Kind.PROGRAM else (1, edges)
        assert fourth is not None
        painted = self._run(self.kind, [*np.where(hole, blank, rgb.transpose(2, 0, 1)), fourth], progress)
        return np.where(hole[..., None], painted.transpose(1, 2, 0), rgb)

    def guess_edges(
        self, grey: np.ndarray, hole: np.ndarray, edges: np.ndarray, progress: Progress = no_progress
    ) -> np.ndarray:
        """H x W: how sure the edge generator is of an edge at each pixel, from 0 to 1."""
        if not self.guesses_edges:
            raise InputError(NO_EDGE_GENERATOR)
        return self._run(Kind.EDGES, [np.where(hole, 1, grey), edges * ~hole, hole], progress)[0]

    def _run(self, kind: Kind, planes: list[np.ndarray], progress: Progress) -> np.ndarray:
        """Recent results are kept, so that a preview, its full fill and edits to other holes share one pass."""
        height, width = planes[0].shape
        padding = [(0, max(side + -side % _MULTIPLE, _SHORTEST_SIDE) - side) for side in (height, width)]
        padded = np.pad(np.array(planes, np.float32), [(0, 0), *padding], "symmetric")
        key = blake2b(padded.tobytes() + str(padded.shape).encode()).digest()
        while not self._lock.acquire(timeout=POLL_SECONDS):
            progress(0.0)
        try:
            result = self._results.pop(key) if key in self._results else self._runner.run(kind, padded, progress)
            self._results[key] = result
            if len(self._results) > _KEPT_RESULTS:
                self._results.popitem(last=False)
        finally:
            self._lock.release()
        return result[:, :height, :width]
