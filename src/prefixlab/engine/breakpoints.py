"""A cache that writes only at breakpoints, and finds entries by looking back from them."""

from itertools import pairwise
from typing import Self

from prefixlab.core.blocks import Block
from prefixlab.core.copying import shallow_copy
from prefixlab.core.models import CacheRules
from prefixlab.core.request import Marker, Request
from prefixlab.core.times import Duration
from prefixlab.engine.cache import BELOW_MINIMUM, NO_BREAKPOINT, Cache, Entry, Rejected, Served
from prefixlab.engine.store import EntryStore

# A breakpoint with its prefix worked out: blocks, key, tokens and lifetime.
Point = tuple[int, int, int, int]


class BreakpointCache(Cache):
    def __init__(self, rules: CacheRules) -> None:
        self._rules = rules
        self._store = EntryStore()
        self._automatic_kinds = frozenset(rules.boundaries or rules.markable)

    def copy(self) -> Self:
        twin = shallow_copy(self)
        twin._store = self._store.copy()
        return twin

    def lost(self, entry: Entry, at: int) -> str | None:
        return self._store.lost(entry, at)

    def serve(self, request: Request) -> Served:
        automatic = self._automatic(request) if request.automatic else None
        points = self._points(request, automatic) if request.markers else [automatic] if automatic else []
        if not points:
            return NO_BREAKPOINT
        if points[-1][2] < self._rules.minimum:
            return BELOW_MINIMUM
        hit, pending = None, 0
        for point in reversed(points) if self._store.may_hold(request.head) else ():
            if hit and hit.blocks >= point[0]:
                break
            reach = (point is not automatic and self._rules.explicit_lookback) or self._rules.lookback
            found, waiting = self._look_back(request, point[0], reach, hit.blocks if hit else 0)
            hit, pending = found or hit, max(pending, waiting)
        if hit:
            self._store.hit(hit, request.at)
        read = hit.tokens if hit else 0
        writes, kept = self._write(request, points[-self._rules.max_breakpoints :], hit)
        return Served(read, writes, hit, kept, "concurrent" if pending > read else None)

    def _automatic(self, request: Request) -> Point | None:
        """The breakpoint on the last block that can take one."""
        messages = request.messages
        if (
            messages.last.visible
            and messages.last.kind in self._automatic_kinds
            and not messages.last.fleeting
        ):
            return request.blocks, request.head.salt + messages.digest, request.tokens, request.ttl
        for blocks, key, tokens, block in request.prefixes(request.blocks):
            if block.kind in self._automatic_kinds and not block.fleeting:
                return blocks, key, tokens, request.ttl
        return None

    def _points(self, request: Request, automatic: Point | None) -> list[Point]:
        if self._rules.strict:
            self._refuse_illegal(request, automatic)
        points = {m.blocks: (m.blocks, *request.prefix(m.blocks)[:2], m.ttl) for m in request.markers}
        if automatic:
            points[automatic[0]] = automatic
        return sorted(points.values())

    def _refuse_illegal(self, request: Request, automatic: Point | None) -> None:
        markers = request.markers
        limit = self._rules.max_breakpoints
        if len(markers) + request.automatic > limit:
            places = [request.path(marker.blocks) for marker in markers] + ["top level"] * request.automatic
            raise Rejected(f"at most {limit} breakpoints, found {len(places)}: {', '.join(places)}")
        if automatic:
            markers = (*markers, Marker(automatic[0], automatic[3]))
        for first, second in pairwise(markers):
            if second.ttl > first.ttl or (second.blocks == first.blocks and second.ttl != first.ttl):
                raise Rejected(
                    f"the {Duration(second.ttl)} breakpoint at {request.path(second.blocks)} must not follow "
                    f"the {Duration(first.ttl)} one at {request.path(first.blocks)}"
                )

    def _look_back(self, request: Request, start: int, reach: int, floor: int) -> tuple[Entry | None, int]:
        """The longest readable entry in reach, and the tokens of a longer one still being written.

        A run of blocks is one position. Where the rules name boundaries, only those are positions.
        """
        store, boundaries, runs = self._store, self._rules.boundaries, self._rules.runs
        # Most requests only add a few blocks to the longest entry, which saves the walk.
        entry = store.longest
        if (
            entry
            and not boundaries
            and floor < entry.blocks <= start < entry.blocks + reach
            and entry.request.answer_at <= request.at
            and request.prefix(entry.blocks)[0] == entry.key
            and store.is_live(entry, request.at)
        ):
            return entry, 0
        pending = 0
        later: Block | None = None
        for blocks, key, tokens, block in request.prefixes(start):
            if blocks <= floor:
                break
            counts = not later or not (
                (block.kind == later.kind and block.turn == later.turn and block.kind in runs)
                or (boundaries and block.kind not in boundaries)
            )
            later = block
            if counts and (reach := reach - 1) < 0:
                break
            entry = store.entries.get(key) if counts or not boundaries else None
            if entry and store.is_live(entry, request.at):
                if entry.request.answer_at <= request.at:
                    return entry, pending
                pending = max(pending, tokens)
        return None, pending

    def _write(
        self, request: Request, points: list[Point], hit: Entry | None
    ) -> tuple[tuple[tuple[int, int], ...], Entry | None]:
        """Write an entry at each breakpoint past the hit. A token is billed at the longest life it gets."""
        kept = None
        writes: dict[int, int] = {}
        longest = end = 0
        for blocks, key, tokens, ttl in reversed(points):
            if tokens < self._rules.minimum or (hit and blocks <= hit.blocks):
                break
            entry = self._store.write(request, blocks, key, tokens, ttl)
            kept = kept or entry
            if ttl > longest:
                if longest:
                    writes[longest] = end - tokens
                longest, end = ttl, tokens
        if longest:
            writes[longest] = end - (hit.tokens if hit else 0)
        return tuple(writes.items()), kept or hit
