"""Long loops as short calls, so that they spread over cores and can be cancelled between calls."""

from collections.abc import Callable

from scf_editor.kernels import Result, parallel_map

Pulse = Callable[[], None]
"""Called between short calls. It raises to cancel."""

PIXELS_PER_BAND = 1 << 17


def in_runs(work: Callable[[int, int], Result], count: int, run: int, pulse: Pulse) -> list[Result]:
    """Call `work(start, stop)` over range(count). The runs do not depend on the number of threads."""

    def one_run(start: int) -> Result:
        pulse()
        return work(start, min(start + run, count))

    return parallel_map(one_run, range(0, count, run))


def in_bands(work: Callable[[int, int], Result], shape: tuple[int, ...], pulse: Pulse) -> list[Result]:
    """Call `work(top, bottom)` over the rows of an image."""
    return in_runs(work, shape[0], max(1, PIXELS_PER_BAND // shape[1]), pulse)
