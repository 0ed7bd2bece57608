"""What a log holds: calls with their usage, and exchanges with their bodies."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Raw, Struct

MAX_COUNT = 10**10
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]


class Terms(Struct, frozen=True, cache_hash=True, gc=False):
    """What many calls have in common."""

    model: str
    settings: tuple[tuple[str, bool | int | str], ...] = ()
    """Under the names that the model's vendor gives them. Those that it lacks are passed over."""
    client: str = ""
    """The version of the program that sent the request."""


class Call(Struct, eq=False, gc=False):
    """One request's usage. `read + write + uncached` is its whole input."""

    terms: Terms
    read: int = 0
    write: int = 0
    uncached: int = 0
    output: int = 0
    long_write: int | None = None
    """The part of `write` that has the model's longest lifetime; None if the log does not say."""
    thinking: int = 0
    """The part of `output` that is thinking."""
    at: int | None = None
    """When the request started, in milliseconds since 1970."""
    line: int = 0
    id: str = ""
    """Calls with the same id are one request."""
    previous: str = ""
    """The id of the call whose prompt this one goes on from."""
    thread: int = 0
    """Tells a file's conversations apart."""
    passes: tuple["Call", ...] = ()
    """Where the server ran the model several times: each run, to be billed at its own model."""
    summed: bool = False
    """Whether the counts add up runs that the log does not list."""

    @property
    def tokens(self) -> int:
        return self.read + self.write + self.uncached

    @property
    def opening(self) -> "Call":
        """The run that was given the request's own prompt."""
        return self.passes[0] if self.passes else self

    @property
    def closing(self) -> "Call":
        """The run that the next request goes on from."""
        return self.passes[-1] if self.passes else self


class Exchange(Struct, gc=False):
    """A request and its response, each as the bytes of its body."""

    request: bytes | Raw
    response: bytes | Raw = b""
    url: str = ""
    status: int | None = None
    at: int | None = None
    waited: int = 0
    """Milliseconds until the response began."""
    line: int = 0


def milliseconds(time: str | float | None) -> int | None:
    """An ISO 8601 time, in UTC unless it says otherwise, or (milli)seconds since 1970. Else None."""
    if isinstance(time, str):
        try:
            moment = datetime.fromisoformat(
                time if time[-1:] == "Z" else time.upper().replace("UTC", "").strip()
            )
        except ValueError:
            return None
        time = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if time and 1e9 < time < 1e10:
        return int(time * 1000 + 0.5)
    return int(time) if time and 1e12 < time < 1e13 else None


def moment(at: int) -> datetime:
    return EPOCH + timedelta(milliseconds=at)
