"""How far the learner has come, kept in one JSON file."""

from pathlib import Path

import msgspec
from msgspec import Struct

from prefixlab.core.errors import InputError
from prefixlab.session.writing import write_atomically


class Progress(Struct):
    page: int = 0
    finished: bool = False
    answers: dict[int, str] = {}
    """By page, the label that was chosen."""
    attempts: dict[int, str] = {}
    """By page, the session file of the last attempt at a challenge."""


def read_progress(path: Path) -> dict[str, Progress]:
    """By lesson. A file that cannot be read counts as no progress."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Progress])
    except (OSError, ValueError, msgspec.DecodeError):
        return {}


def write_progress(path: Path, lesson: str, progress: Progress) -> None:
    """The other lessons' progress is read again, as a second prefixlab may have changed it."""
    others = read_progress(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not others and path.exists():
            path.replace(path.with_suffix(".broken"))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    write_atomically(path, msgspec.json.encode({**others, lesson: progress}).decode())
