"""What the engine asks of a vendor's cache."""

from abc import ABC, abstractmethod
from typing import Self

from msgspec import Struct

from prefixlab.core.chain import Chain
from prefixlab.core.request import Request


class Rejected(Exception):
    """The API answers the request with a 400."""


class Entry(Struct, frozen=True, eq=False, gc=False):
    """A cached prefix of the request that wrote it."""

    request: Request
    blocks: int
    key: int
    tokens: int
    ttl: int


class Served(Struct, frozen=True, eq=False, gc=False):
    """What a cache did with one request. Input that is neither read nor written is billed as plain."""

    read: int = 0
    writes: tuple[tuple[int, int], ...] = ()
    """(lifetime, tokens) of each stretch that is billed as a write."""
    hit: Entry | None = None
    kept: Entry | None = None
    """The longest entry that the request read or left behind."""
    miss: str | None = None
    """A cause that holds whatever was edited, such as `below_minimum`."""
    rented: Entry | None = None
    """An entry that had to be created first, and is charged for by the hour."""

    @property
    def reused(self) -> int:
        """The tokens read from what was there before."""
        return 0 if self.rented else self.read


NO_BREAKPOINT = Served(miss="no_breakpoint")
BELOW_MINIMUM = Served(miss="below_minimum")


class Cache(ABC):
    """One model's cache. It gets requests in order of time."""

    @abstractmethod
    def serve(self, request: Request) -> Served:
        """Read and write for a request, or raise Rejected and change nothing."""

    @abstractmethod
    def lost(self, entry: Entry, at: int) -> str | None:
        """Why an entry is gone by now, such as `expired`; None if it is still there."""

    @abstractmethod
    def copy(self) -> Self:
        """An independent cache in the same state, from which a what-if goes on."""

    def answered(self, request: Request, messages: Chain) -> None:  # noqa: B027
        """Told of the messages with the answer appended, for caches that keep output."""
