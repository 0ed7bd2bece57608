"""The block pool.

A block's key holds its parent's, so two requests share exactly the full blocks before their first
difference. That lets the pool keep runs of blocks, not each block's hash: the same hits, without a
step for every 16 tokens.
"""

from typing import NamedTuple, Self

from prefixlab.plugin import NO_BREAKPOINT, Cache, Entry, Rejected, Request, Served, shared_tokens

GB = 10**9


class Run(NamedTuple):
    """The blocks of a request, as token offsets, that no later request has used."""

    request: Request
    start: int
    end: int


def _block_size(request: Request) -> int:
    return int(request.settings["block_size"])


def _full_blocks(tokens: int, request: Request) -> int:
    return tokens - tokens % _block_size(request)


class BlockPool(Cache):
    def __init__(self, bytes_a_token: int) -> None:
        self._bytes_a_token = bytes_a_token
        self._runs: list[Run] = []
        """Least recently used first."""

    def copy(self) -> Self:
        twin = type(self)(self._bytes_a_token)
        twin._runs = self._runs.copy()
        return twin

    def lost(self, entry: Entry, at: int) -> str | None:
        return "evicted" if self._longest(entry.request)[0] < entry.tokens else None

    def serve(self, request: Request) -> Served:
        if request.tokens > self._capacity(request):
            raise Rejected(
                f"the prompt needs more than the {self._capacity(request):,} tokens that the pool holds"
            )
        if not request.automatic:
            return NO_BREAKPOINT
        read, run = self._longest(request)
        self._use(request)
        kept = Entry.of(request, _full_blocks(request.tokens, request))
        return Served(read, hit=Entry.of(run.request, read) if run else None, kept=kept)

    def answered(self, request: Request) -> None:
        if request.automatic:
            self._use(request)

    def _capacity(self, request: Request) -> int:
        return _full_blocks(int(request.settings["pool_gb"]) * GB // self._bytes_a_token, request)

    def _longest(self, request: Request) -> tuple[int, Run | None]:
        """A block is never evicted before those that follow it, so those before a match are there too."""
        best: tuple[int, Run | None] = (0, None)
        for run in self._runs:
            end = min(run.end, _full_blocks(shared_tokens(run.request, request), request))
            if end > max(run.start, best[0]):
                best = (end, run)
        return best

    def _use(self, request: Request) -> None:
        """Make the request's blocks the most recent, and evict from the oldest tails to fit them."""
        capacity = self._capacity(request)
        own = min(_full_blocks(request.tokens, request), capacity)
        others = [
            run._replace(start=max(run.start, _full_blocks(shared_tokens(run.request, request), request)))
            for run in self._runs
        ]
        # The last block takes up room even if it is not full.
        room = capacity - _full_blocks(request.tokens + _block_size(request) - 1, request)
        self._runs = [Run(request, 0, own)]
        for run in reversed(others):
            size = min(run.end - run.start, room)
            if size > 0:
                self._runs.append(run._replace(end=run.start + size))
                room -= size
        self._runs.reverse()
