"""What the engine asks of a vendor's cache."""

from abc import ABC, abstractmethod
from typing import Self

from msgspec import Struct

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
    """0 if it does not expire."""

    @classmethod
    def of(cls, request: Request, tokens: int) -> "Entry":
        """For a cache that cuts requests by tokens rather than at the ends of blocks."""
        return cls(request, request.blocks, request.prefix(request.blocks)[0], tokens, request.ttl)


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

    def fits(self, tokens: int) -> bool:
        """Whether the counts are possible for a request of that size."""
        for _, written in self.writes:
            tokens -= written if written >= 0 else tokens + 1
        return 0 <= self.read <= tokens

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

    def answered(self, request: Request) -> None:  # noqa: B027
        """For caches that keep output: the request that was just served, with its answer appended."""
