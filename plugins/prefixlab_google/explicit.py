"""cachedContents: resources that a client creates, pays for by the hour, and refers to."""

from typing import Self

from prefixlab.plugin import BELOW_MINIMUM, Cache, Entry, Request, Served


class ExplicitCaches(Cache):
    """The client creates a cache at the last breakpoint whenever it has no live one for that prefix."""

    def __init__(self, minimum: int, implicit: Cache) -> None:
        self._minimum = minimum
        self._implicit = implicit
        self._created: dict[int, Entry] = {}

    def copy(self) -> Self:
        twin = type(self)(self._minimum, self._implicit.copy())
        twin._created = self._created.copy()
        return twin

    def lost(self, entry: Entry, at: int) -> str | None:
        if not entry.request.markers:
            return self._implicit.lost(entry, at)
        newest = self._created[entry.key]
        return "expired" if at >= newest.request.at + newest.ttl else None

    def serve(self, request: Request) -> Served:
        if not request.markers:
            return self._implicit.serve(request)
        marker = request.markers[-1]
        key, tokens, _ = request.prefix(marker.blocks)
        if tokens < self._minimum:
            return BELOW_MINIMUM
        entry = self._created.get(key)
        if entry and not self.lost(entry, request.at):
            return Served(tokens, hit=entry, kept=entry)
        entry = self._created[key] = Entry(request, marker.blocks, key, tokens, marker.ttl)
        return Served(tokens, hit=entry, kept=entry, rented=entry)
