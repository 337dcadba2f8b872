"""Long loops as short calls, so that they spread over cores and can be cancelled between calls."""

from collections.abc import Callable

from scf_editor.kernels import parallel_map

Pulse = Callable[[], None]
"""Called between short calls. It raises to cancel."""

PIXELS_PER_BAND = 1 << 17


def in_runs(work: Callable[[int, int], object], count: int, run: int, pulse: Pulse) -> None:
    """Call `work(start, stop)` over range(count). The runs do not depend on the number of threads."""

    def one_run(start: int) -> None:
        pulse()
        work(start, min(start + run, count))

    parallel_map(one_run, range(0, count, run))


def in_bands(work: Callable[[int, int], object], shape: tuple[int, ...], pulse: Pulse) -> None:
    """Call `work(top, bottom)` over the rows of an image."""
    in_runs(work, shape[0], max(1, PIXELS_PER_BAND // shape[1]), pulse)
