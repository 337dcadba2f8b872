"""Time and peak memory of every feature, through the window, the command line and the functions, beside its peers.

Usage: python benchmarks/speed.py SHARED [--only FEATURE ...] [--through ROUTE ...] [--size small|large]

Each figure comes from a process of its own. A command is timed whole. Functions and the window are timed after a first
use on the small input, and quick ones are repeated for a median. Memory is that of the largest single process.
The window is offscreen unless QT_QPA_PLATFORM says otherwise. Peers are run if they are installed (see peers.py).
The exit status is 1 if a case fails.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import NamedTuple

from report import megabytes, parser_for, repeated
from speed_cases import CASES, MOST_MEGABYTES, MOST_SECONDS, MOST_STALL, SIZES, Case

ROUTES = ("function", "command", "window")
RANKED = 25
HERE = Path(__file__).resolve().parent


class Figures(NamedTuple):
    seconds: float
    megabytes: float
    stall: float = 0.0


class Result(NamedTuple):
    feature: str
    size: str
    route: str
    ours: Figures
    peers: dict[str, Figures]


def run(arguments: list[str], folder: Path, **environment: str) -> tuple[Figures, str]:
    """One Python process, and what it printed. It inherits the peak memory of this one, which imports little."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, **environment}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if child.returncode:
            raise ChildProcessError(errors.read().strip()[-2000:] or f"exit status {child.returncode}")
        return Figures(seconds, megabytes(usage)), out.read()


def reported(script: str, name: str, folder: Path, *options: str) -> tuple[Figures, Figures]:
    """The figures of a whole process, and those that it gives for its own work."""
    whole, printed = run([str(HERE / script), name, *options], folder)
    return whole, Figures(**json.loads(printed.splitlines()[-1]))


def medians(runs: list[Figures]) -> Figures:
    return Figures(*map(statistics.median, zip(*runs, strict=True)))


def launch(folder: Path) -> Figures:
    began = time.time()
    figures, printed = run([str(HERE / "launch.py")], folder, XDG_DATA_HOME=str(folder.parent))
    return figures._replace(seconds=float(printed.split()[0]) - began)


def measure(feature: str, route: str, folder: Path) -> Figures:
    if feature == "launch":
        return medians(repeated(partial(launch, folder)))
    if route != "command":
        return reported(f"speed_{'functions' if route == 'function' else route}.py", feature, folder)[1]
    case = CASES[feature]
    arguments = ["-m", "scf_editor", *case.command.split(), *(case.large_options.split() * (folder.name == "large"))]
    environment = {"NUMBA_CACHE_DIR": str(folder / "out/cache")} if case.uncompiled else {}
    return medians(repeated(lambda: run(arguments, folder, **environment)[0]))


def measure_peers(case: Case, route: str, folder: Path) -> Iterator[tuple[str, Figures]]:
    for peer in case.peers:
        if route == "window" or folder.name not in peer.sizes or not find_spec(peer.module):
            continue
        whole, work = reported("speed_peers.py", peer.function, folder, *["--once"] * (route == "command"))
        figures = whole if route == "command" else work
        yield peer.name, figures._replace(seconds=figures.seconds + work.seconds * (1 / peer.share - 1))


def compiled() -> dict[Path, float]:
    """numba's cache."""
    folder = os.environ.get("NUMBA_CACHE_DIR") or Path(find_spec("scf_editor").origin).parent
    return {path: path.stat().st_mtime for path in Path(folder).rglob("*.nbc")}


def result_of(feature: str, size: str, route: str, scratch: Path) -> Result:
    before, ours = compiled(), measure(feature, route, scratch / size)
    if compiled() != before:
        ours = measure(feature, route, scratch / size)
    return Result(feature, size, route, ours, dict(measure_peers(CASES[feature], route, scratch / size)))


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def line(result: Result) -> str:
    ours = result.ours
    notes = [f"longest stall {duration(ours.stall)}"] if ours.stall else []
    notes += [f"{name} {duration(peer.seconds)}, {peer.megabytes:,.0f} MB" for name, peer in result.peers.items()]
    return f"  {result.route:<9}{duration(ours.seconds):>9}{ours.megabytes:>7,.0f} MB   {'; '.join(notes)}".rstrip()


def gaps(result: Result) -> Iterator[tuple[float, str, str]]:
    """How many times over each of its marks the result is, the kind of mark, and both figures."""
    ours, took = result.ours, duration(result.ours.seconds)
    wait, memory = CASES[result.feature].most_seconds or MOST_SECONDS[result.size], MOST_MEGABYTES[result.size]
    yield ours.seconds / wait, "wait", f"{took}, against {duration(wait)}"
    yield ours.megabytes / memory, "memory", f"{ours.megabytes:,.0f} MB, against {memory:,} MB"
    yield ours.stall / MOST_STALL, "stall", f"{duration(ours.stall)}, against {duration(MOST_STALL)}"
    for name, peer in result.peers.items():
        yield ours.seconds / peer.seconds, "peer", f"{took}, against {duration(peer.seconds)} for {name}"


def ranking(results: list[Result]) -> list[str]:
    """Each feature's worst gap of each kind, the largest first."""
    found = sorted((gap, result[:3]) for result in results for gap in gaps(result) if gap[0] > 1)
    worst = {(case[0], kind): (factor, kind, ", ".join(case), text) for (factor, kind, text), case in found}
    return [f"{factor:7.1f}x  {kind:<7} {case:<32} {text}" for factor, kind, case, text in sorted(worst.values())[::-1]]


def main() -> int:
    parser = parser_for(__doc__, CASES)
    parser.add_argument("--through", nargs="+", choices=ROUTES, default=ROUTES)
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    options = parser.parse_args()
    results, failed, began = [], False, time.perf_counter()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run([str(HERE / "speed_inputs.py"), str(options.shared.resolve())], scratch)
        for feature, size in product(options.only, options.size):
            inputs = dict(zip(SIZES, CASES[feature].inputs, strict=False))
            routes = [route for route in options.through if size in inputs and getattr(CASES[feature], route)]
            if routes:
                print(f"{feature}, {size}: {inputs[size]}", flush=True)
            for route in routes:
                try:
                    results.append(result_of(feature, size, route, scratch))
                    print(line(results[-1]), flush=True)
                except ChildProcessError as error:
                    failed = True
                    print(f"  {route:<9}FAILED: {error}", flush=True)
    print(
        f"\nThe worst gaps, after {duration(time.perf_counter() - began)}:",
        *ranking(results)[:RANKED] or ["none"],
        sep="\n",
    )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
