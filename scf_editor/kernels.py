"""How numba kernels are compiled and spread over cores.

Kernels are serial and release the GIL. numba's own `parallel=True` aborts when two threads enter it at once, which
the window's two job lanes would do.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, ExitStack, suppress
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

from scf_editor.kernel_cache import KernelCache

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="scf-kernel")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk. Arithmetic keeps its written order."""
    return _compiled(function)


def fast_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `kernel`, but arithmetic may be reordered and fused, so that sums vectorise. Input must be finite."""
    return _compiled(function, fastmath=True)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `kernel`, for a hot helper that makes no arrays. It skips the atomic reference count of each argument."""
    return _compiled(function, _nrt=False)


def _compiled(function: Callable[..., Any], **options: bool) -> Callable[..., Any]:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # no folder can be written, so each run compiles afresh
        dispatcher._cache = KernelCache(function)
    return dispatcher


@cache
def _blas_libraries(with_scipy: bool) -> Any:
    """Finding them takes milliseconds. SciPy brings one of its own, once it is imported."""
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas(ContextDecorator):
    """Keeps BLAS to its caller's thread in a block or a call. Its own threads would spin against ours, and stall."""

    def __init__(self) -> None:
        self._lock, self._maps, self._limits = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._maps:
                self._limits.enter_context(_blas_libraries("scipy.linalg" in sys.modules).limit(limits=1))
            self._maps += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._maps -= 1
            if not self._maps:
                self._limits.close()


serial_blas = _SerialBlas()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, on all cores. The first exception stops the rest and is raised.

    The caller works too, so calls may nest, and a preview advances while a long job holds the pool.
    """
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}

    def work() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException:
                waiting.clear()
                raise

    with serial_blas:
        helpers = [_pool.submit(work) for _ in range(min(THREADS, len(waiting)) - 1)]
        try:
            work()
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
    return [results[index] for index in range(len(results))]
