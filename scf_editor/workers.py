"""Many separate jobs at once, through joblib: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from threading import Condition
from typing import Any, TypeVar

from scf_editor.errors import InputError
from scf_editor.progress import Cancelled, Progress, no_progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECTING_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """`jobs` threads, by default one for each core, or else the cluster at `scheduler`, which must see the files."""

    jobs: int | None = None
    scheduler: str | None = None

    @contextmanager
    def running(
        self,
        work: Callable[[Item, Progress], Result],
        items: Sequence[Item],
        progress: Progress = no_progress,
        in_order: bool = True,
    ) -> Iterator[Iterator[Result]]:
        """The results as they come. Once the block is left, no work goes on in this process."""
        shares, local = _Shares(len(items), progress), _Threads()

        def here(index: int) -> tuple[int, Result]:
            def report(share: float) -> None:
                local.check()
                shares.set(index, share)

            with local.working():
                return index, work(items[index], report)

        def counted(results: Iterator[tuple[int, Result]]) -> Iterator[Result]:
            for index, result in results:
                shares.set(index, 1)
                yield result

        if not items or (not self.scheduler and 1 in (self.jobs, len(items))):
            yield counted(map(here, range(len(items))))
            return
        import joblib

        from scf_editor.kernels import THREADS, serial_blas

        with ExitStack() as stack:
            if self.scheduler:
                stack.enter_context(_connected(self.scheduler))
                stack.enter_context(joblib.parallel_config("dask", wait_for_workers_timeout=60))
                calls = (joblib.delayed(_elsewhere)(work, item, index) for index, item in enumerate(items))
            else:
                stack.enter_context(serial_blas)
                stack.enter_context(joblib.parallel_config("threading"))
                calls = (joblib.delayed(here)(index) for index in range(len(items)))
            results = joblib.Parallel(
                self.jobs or (-1 if self.scheduler else THREADS),
                return_as="generator" if in_order else "generator_unordered",
                pre_dispatch=self.jobs if self.jobs and self.scheduler else "2*n_jobs",
                batch_size=1,
            )(calls)
            stack.callback(local.stop)
            stack.callback(_abandon, results)
            yield counted(results)


class _Shares:
    """The progress of the whole, from that of its parts."""

    def __init__(self, count: int, progress: Progress) -> None:
        self._parts, self._sum, self._progress = [0.0] * count, 0.0, progress

    def set(self, index: int, share: float) -> None:
        self._sum += share - self._parts[index]
        self._parts[index] = share
        self._progress(min(self._sum / len(self._parts), 1))


class _Threads:
    """joblib leaves its threads running when it gives up, and they would go on writing files."""

    def __init__(self) -> None:
        self._changed, self._count, self._stopped = Condition(), 0, False

    def check(self) -> None:
        if self._stopped:
            raise Cancelled

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._changed:
            self.check()
            self._count += 1
        try:
            yield
        finally:
            with self._changed:
                self._count -= 1
                self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.wait_for(lambda: not self._count)


def _abandon(results: Generator[Any, None, None]) -> None:
    """Closing the generator would print a warning."""
    with suppress(Cancelled):
        results.throw(Cancelled())


def _elsewhere(work: Callable[[Item, Progress], Result], item: Item, index: int) -> tuple[int, Result]:
    return index, work(item, no_progress)


@contextmanager
def _connected(address: str) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a cluster needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS)
    except (OSError, ValueError):
        raise InputError(f"{address}: no Dask scheduler answers there") from None
    with client:
        try:
            yield
        except (KilledWorker, CancelledError, TimeoutError, ImportError) as error:
            raise InputError(f"{address}: the cluster gave up ({str(error).partition('. ')[0]})") from None
