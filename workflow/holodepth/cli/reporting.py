"""What the user is told on standard error: one line for each finding or failure."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from holodepth.errors import InputError


def _say(subject: object, message: object) -> None:
    line = " ".join(str(message).split("\n"))
    prefix = f"{subject}: " if subject and not line.startswith(f"{subject}: ") else ""
    print(f"holodepth: {prefix}{line}", file=sys.stderr)


class _Findings(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(
            ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        )


@contextmanager
def reporting_failure(subject: object = None) -> Iterator[None]:
    """Print what was found about `subject` or, in its place, why it failed; then carry on."""
    log, findings = logging.getLogger("holodepth"), _Findings()
    outer, log.handlers = log.handlers, [findings]
    log.setLevel(logging.INFO)
    try:
        yield
        for line in findings.lines:
            _say(subject, line)
    except InputError as error:
        _say(subject, error)
    except OSError as error:
        _say(subject, f"{error.filename}: {error.strerror}" if error.filename else error)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "memory" not in str(error):  # as torch reports it
            raise
        _say(subject, "ran out of memory")
    finally:
        log.handlers = outer
