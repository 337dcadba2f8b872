"""A fill's network, opened once in each process that works on a batch."""

import sys
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self

from scf_editor.cli.console import say
from scf_editor.files.access import concerning
from scf_editor.neural.extra import require_torch
from scf_editor.neural.network import PROGRAM_NOTICE, Kind, Network

_opening = Lock()


class NetworkFiles(NamedTuple):
    """`times` are when they last changed, so that a cluster's worker notices new weights."""

    model: Path
    edge_generator: Path | None
    device: str
    times: tuple[int, ...]

    @classmethod
    def of(cls, model: Path, edge_generator: Path | None, device: str, runs_here: bool) -> Self:
        """One that `runs_here` is opened at once, so that a bad file stops the batch before it starts."""
        if runs_here:
            require_torch()
        times = []
        for path in filter(None, (model, edge_generator)):
            with concerning(path):
                times.append(path.stat().st_mtime_ns)
        files = cls(model.absolute(), edge_generator and edge_generator.absolute(), device, tuple(times))
        if runs_here:
            files.opened()
        return files

    def opened(self) -> Network:
        with _opening:
            return _opened(self)


@lru_cache(4)
def _opened(files: NetworkFiles) -> Network:
    from scf_editor.files.checkpoints import checkpoint_kind, open_network

    if checkpoint_kind(files.model) is Kind.PROGRAM:
        say(f"{files.model}: running it; {PROGRAM_NOTICE}", sys.stdout)
    return open_network(files.model, files.edge_generator, device=files.device)
