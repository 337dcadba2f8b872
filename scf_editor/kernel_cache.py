"""numba's cache of compiled kernels, mended for a program that starts often and is installed anywhere."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from scf_editor.progress import COMPILING


class KernelCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that its compiler knows, which takes as long as a small fill."""
        rtsys.initialize(context)
        loaded = None
        with suppress(OSError):
            loaded = self._load_overload(signature, context)
        if loaded is None:
            COMPILING.set()
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk is no reason to fail
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba notices a change only in a kernel's own file, though it holds copies of the kernels that it calls."""
        return super()._index_key(signature, codegen), tuple(sorted(map(_digest, _sources(self._py_func, set()))))


def _sources(function: Callable[..., Any], seen: set[object]) -> set[str]:
    """The files of a function and of all that it calls in this package."""
    seen.add(function)
    files = {function.__code__.co_filename}
    for name in function.__code__.co_names:
        called = function.__globals__.get(name)
        called = inspect.unwrap(called) if callable(called) else None
        if inspect.isfunction(called) and called.__module__.startswith(__package__) and called not in seen:
            files |= _sources(called, seen)
    return files


@cache
def _digest(file: str) -> str:
    return sha256(Path(file).read_bytes()).hexdigest()
