"""The error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message is one line and names the cause."""


@contextmanager
def naming(origin: object) -> Iterator[None]:
    """Start the message of an InputError with what it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}" if origin else str(error)) from None
