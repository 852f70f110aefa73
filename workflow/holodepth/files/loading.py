"""A user's file as a hologram that is ready for use."""

from pathlib import Path

from holodepth.description import Description
from holodepth.errors import InputError, naming
from holodepth.files.inputs import read_recording
from holodepth.prepare import Prepared, prepare


def load_hologram(
    path: Path, given: Description, variable: str | None = None, background: Path | None = None
) -> tuple[Prepared, Description]:
    """What is `given` goes before what the file stores; the second result is the two together."""
    behind = None
    if background is not None:
        with naming(f"background {background}"):
            try:
                behind = read_recording(background, given).data
            except InputError:
                if variable is None:
                    raise
                behind = read_recording(background, given, variable).data
    with naming(path):
        recording = read_recording(path, given, variable)
        description = given.over(recording.stored)
        return prepare(recording.data, description, behind), description
