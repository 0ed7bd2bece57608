"""Work that can be done a slice at a time, so that the app answers keys in between."""

from collections.abc import Generator
from typing import Protocol, TypeVar

T = TypeVar("T")
Job = Generator[bool, None, T]
"""It yields True where it has something to show, and the rest can wait for the repaint."""

SLICE_TURNS = 12


class Advancing(Protocol):
    @property
    def done(self) -> bool: ...

    def advance(self, turns: int) -> None: ...


A = TypeVar("A", bound=Advancing)


def playing(work: A) -> Job[A]:
    while not work.done:
        work.advance(SLICE_TURNS)
        yield False
    return work


def complete(job: Job[T]) -> T:
    """Do a job all at once."""
    while True:
        try:
            next(job)
        except StopIteration as stop:
            result: T = stop.value
            return result
