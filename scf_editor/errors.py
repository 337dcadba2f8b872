"""The error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message is one line and names the cause."""


def explained(error: BaseException) -> str:
    """One line for any failure. That of a fault in the program names it, for a report."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError) or "Insufficient memory" in str(error):  # OpenCV has no class for it
        return "there is not enough memory for that"
    return f"something went wrong ({type(error).__name__}: {' '.join(str(error).split())[:300]})"


@contextmanager
def naming(origin: object) -> Iterator[None]:
    """Start the message of an InputError with what it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}" if origin else str(error)) from None
