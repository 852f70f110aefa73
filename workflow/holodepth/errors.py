"""The one error that means "your input", as opposed to a fault in holodepth."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, option or array cannot be used. The message is one line that names the cause."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{source}: "):
            raise
        raise InputError(f"{source}: {error}") from error
