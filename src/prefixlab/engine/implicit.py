"""Caches that need no breakpoints and charge nothing for writing."""

from bisect import bisect_right, insort
from operator import attrgetter
from typing import Self

from prefixlab.core.copying import shallow_copy
from prefixlab.core.models import CacheRules
from prefixlab.core.request import Request
from prefixlab.engine.cache import BELOW_MINIMUM, NO_BREAKPOINT, Cache, Entry, Served
from prefixlab.engine.difference import first_difference, shared_tokens
from prefixlab.engine.store import EntryStore

_BLOCKS = attrgetter("blocks")


class RequestEndCache(Cache):
    """Entries end where earlier requests ended, and are found however far back they are."""

    def __init__(self, rules: CacheRules) -> None:
        self._rules = rules
        self._store = EntryStore()
        self._by_length: list[Entry] = []

    def copy(self) -> Self:
        twin = shallow_copy(self)
        twin._store, twin._by_length = self._store.copy(), self._by_length.copy()
        return twin

    def lost(self, entry: Entry, at: int) -> str | None:
        return self._store.lost(entry, at)

    def serve(self, request: Request) -> Served:
        if not request.automatic:
            return NO_BREAKPOINT
        if request.tokens < max(1, self._rules.minimum):
            return BELOW_MINIMUM
        kept = hit = self._find(request)
        pending = False
        while hit and hit.request.answer_at > request.at:
            kept = hit = self._find(request, hit.blocks - 1)
            pending = True
        if hit:
            self._store.hit(hit, request.at)
        if not hit or hit.blocks < request.blocks:
            key = request.prefix(request.blocks)[0]
            kept = self._store.write(request, request.blocks, key, request.tokens, request.ttl)
            insort(self._by_length, kept, key=_BLOCKS)
        return Served(hit.tokens if hit else 0, (), hit, kept, "concurrent" if pending else None)

    def _find(self, request: Request, most: int | None = None) -> Entry | None:
        """The longest live entry that the request starts with. Each length is tried once."""
        entries, store = self._by_length, self._store
        index = bisect_right(entries, request.blocks if most is None else most, key=_BLOCKS)
        while index:
            candidate = entries[index - 1]
            if not store.is_live(candidate, request.at):
                index -= 1
                del entries[index]
                continue
            entry = store.entries.get(request.prefix(candidate.blocks)[0])
            if entry and store.is_live(entry, request.at):
                return entry
            index = bisect_right(entries, candidate.blocks - 1, key=_BLOCKS)
        return None


class IntervalCache(Cache):
    """Entries fall every `interval` tokens, so a request reads what it shares with any recent one.

    Whole requests are kept in dictionary order, in which the closest match is always a neighbour.
    """

    def __init__(self, rules: CacheRules) -> None:
        self._rules = rules
        self._recent: list[Entry] = []

    def copy(self) -> Self:
        twin = shallow_copy(self)
        twin._recent = self._recent.copy()
        return twin

    def lost(self, entry: Entry, at: int) -> str | None:
        if at < entry.request.at + entry.ttl:
            return None
        matches = self._matches(entry.request, self._place(entry.request), at)
        return None if any(shared >= entry.tokens for shared, _ in matches) else "expired"

    def serve(self, request: Request) -> Served:
        if not request.automatic:
            return NO_BREAKPOINT
        if not self._whole_intervals(request.tokens):
            return BELOW_MINIMUM
        read, pending, hit = 0, 0, None
        held, place = len(self._recent), self._place(request)
        for shared, entry in self._matches(request, place, request.at):
            if entry.request.answer_at > request.at:
                pending = max(pending, shared)
            elif shared > read:
                read, hit = shared, entry
        kept = Entry.of(request, self._whole_intervals(request.tokens))
        self._keep(kept, place if len(self._recent) == held else self._place(request))
        return Served(read, (), hit, kept, "concurrent" if pending > read else None)

    def _whole_intervals(self, tokens: int) -> int:
        tokens -= tokens % self._rules.interval
        return tokens if tokens >= self._rules.minimum else 0

    def _place(self, request: Request) -> int:
        def follows(entry: Entry) -> bool:
            difference = first_difference(entry.request, request)
            return difference is not None and difference.descending

        return bisect_right(self._recent, False, key=follows)

    def _matches(self, request: Request, place: int, at: int) -> list[tuple[int, Entry]]:
        """What the request shares with its live neighbours, out to the first readable one on each side."""
        matches, expired = [], []
        for side in (range(place, len(self._recent)), range(place - 1, -1, -1)):
            for index in side:
                entry = self._recent[index]
                if at >= entry.request.at + entry.ttl:
                    expired.append(index)
                    continue
                readable = entry.request.answer_at <= at
                if readable or index in (place, place - 1):
                    matches.append((self._whole_intervals(shared_tokens(entry.request, request)), entry))
                if readable:
                    break
        for index in sorted(expired, reverse=True):
            del self._recent[index]
        return matches

    def _keep(self, entry: Entry, place: int) -> None:
        request = entry.request
        before = self._recent[place - 1] if place else None
        superseded = (
            before is not None
            and request.answer_at == request.at
            and before.request.at + before.ttl <= request.at + entry.ttl
            and request.starts_with(before.key, before.blocks)
        )
        self._recent[place - superseded : place] = [entry]
