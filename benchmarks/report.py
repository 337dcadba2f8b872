"""What the benchmarks share: their arguments, timing, and figures printed beside their targets."""

import argparse
import json
import resource
import runpy
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")


class Row(NamedTuple):
    """A figure and, if it has one, the most that it may be, or with `at_least` the least."""

    what: str
    figure: float
    limit: float | None = None
    unit: str = ""
    note: str = ""
    at_least: bool = False


def parser_for(description: str | None, parts: Iterable[str]) -> argparse.ArgumentParser:
    """SHARED, and --only some of the parts."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", nargs="+", choices=(names := list(parts)), default=names)
    return parser


def run_parts(description: str | None, parts: dict[str, Callable[[Path], Iterable[Row]]]) -> int:
    """The whole of a benchmark without other options. The exit status is 1 if a target is missed."""
    options = parser_for(description, parts).parse_args()
    return int(not print_rows(row for name in options.only for row in parts[name](options.shared)))


@cache
def yardstick(shared: Path) -> dict[str, Any]:
    return runpy.run_path(str(shared / "tools/score.py"))


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The median time."""
    return statistics.median(timeit.repeat(work, "gc.enable()", repeat=runs, number=1))


def repeated(work: Callable[[], Result]) -> list[Result]:
    """The results of up to five runs, of which none starts after the first second."""
    deadline, results = time.perf_counter() + 1, [work()]
    while len(results) < 5 and time.perf_counter() < deadline:
        results.append(work())
    return results


def megabytes(usage: resource.struct_rusage | None = None) -> float:
    """The peak memory of a process, by default this one."""
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss * (
        1e-6 if sys.platform == "darwin" else 1024e-6
    )


def print_figures(prepare: Callable[[Path], Callable[[], object]]) -> None:
    """For speed.py: time the work on the current folder's inputs, after a first use on the small ones."""
    prepare(Path("../small"))()
    work = prepare(Path())
    print(json.dumps({"seconds": statistics.median(repeated(lambda: seconds(work, 1))), "megabytes": megabytes()}))


def print_rows(rows: Iterable[Row | str]) -> bool:
    """Print each as it comes, and return whether all targets are met."""
    all_met = True
    for row in rows:
        if isinstance(row, str):
            print(row, flush=True)
            continue
        met = row.limit is None or (row.figure >= row.limit if row.at_least else row.figure <= row.limit)
        verdict = "MISSES" if not met else "reaches" if row.at_least else "within"
        target = "" if row.limit is None else f"{verdict} {row.limit:.4g}"
        figure = f"{row.figure:,.0f}" if row.figure >= 100 else f"{row.figure:.4g}"
        print(f"{row.what:<62} {figure:>8} {row.unit:<2}  {target:<13}  {row.note}".rstrip(), flush=True)
        all_met &= met
    return all_met
