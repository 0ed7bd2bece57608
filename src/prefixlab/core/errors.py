"""Errors that a user can put right, and the wording of messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message names the place and the cause."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unknown(what: str, word: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one if there is one."""
    from difflib import get_close_matches

    names = [spell(name) for name in known]
    message = f"unknown {what} {shorten(spell(word))!r}"
    if near := get_close_matches(spell(word)[:100], names, n=1):
        return InputError(f"{message}; did you mean {near[0]!r}?")
    if 0 < len(names) <= 16:
        return InputError(f"{message}; expected one of {', '.join(names)}")
    return InputError(message)


def spell(value: object) -> str:
    """A value as it is written in TOML, without quotes."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def shorten(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def first_few(items: Sequence[object], most: int) -> str:
    return ", ".join(map(str, items[:most])) + ", …" * (len(items) > most)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
