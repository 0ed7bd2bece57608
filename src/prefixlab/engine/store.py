"""Entries with lifetimes, in which a hit renews every live entry that is a prefix of what it read."""

from bisect import bisect_left
from operator import itemgetter

from prefixlab.core.request import Head, Request
from prefixlab.engine.cache import Entry

_TIME = itemgetter(0)


class EntryStore:
    """Renewing every shorter entry on each hit would be quadratic.

    So hits are only logged, and the log is searched when an entry that seems to have expired is asked for.
    """

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.longest: Entry | None = None
        """The entry of the most blocks that was ever written."""
        self._hits: list[tuple[int, Entry]] = []
        self._live_until: dict[Entry, int] = {}
        self._dead: set[Entry] = set()
        self._salts: set[int] = set()

    def copy(self) -> "EntryStore":
        twin = EntryStore()
        twin.entries, twin._hits = self.entries.copy(), self._hits.copy()
        twin._live_until, twin._dead = self._live_until.copy(), self._dead.copy()
        twin._salts, twin.longest = self._salts.copy(), self.longest
        return twin

    def may_hold(self, head: Head) -> bool:
        """False where no entry can be a prefix of a request with this head, which saves the search."""
        return head.salt in self._salts or not self.entries.keys().isdisjoint(head.keys)

    def write(self, request: Request, blocks: int, key: int, tokens: int, ttl: int) -> Entry:
        entry = Entry(request, blocks, key, tokens, ttl)
        rival = self.entries.get(key)
        if rival and rival.request.answer_at <= request.answer_at and self.is_live(rival, request.at):
            # Two requests in flight wrote the same prefix. It is usable once the first one answers.
            self._live_until[rival] = max(self._live_until[rival], request.at + ttl)
            return rival
        self.entries[key] = entry
        if self.longest is None or blocks >= self.longest.blocks:
            self.longest = entry
        self._salts.add(request.head.salt)
        self._live_until[entry] = request.at + ttl
        return entry

    def hit(self, entry: Entry, at: int) -> None:
        self._hits.append((at, entry))

    def is_live(self, entry: Entry, at: int) -> bool:
        until = self._live_until[entry]
        if at < until:
            return True
        while until <= at and entry not in self._dead:
            renewed = self._renewed(entry, until)
            if renewed > until:
                until = self._live_until[entry] = renewed
            else:
                self._dead.add(entry)
        return at < until

    def lost(self, entry: Entry, at: int) -> str | None:
        return None if self.is_live(self.entries[entry.key], at) else "expired"

    def _renewed(self, entry: Entry, until: int) -> int:
        """The entry's end after the last hit that came in time to renew it."""
        for index in range(bisect_left(self._hits, until, key=_TIME) - 1, -1, -1):
            at, read = self._hits[index]
            if at + entry.ttl <= until:
                break
            if read is entry or (
                entry.blocks <= read.blocks and read.request.starts_with(entry.key, entry.blocks)
            ):
                # Whatever has since renewed the longer entry has renewed this one too.
                known = self._live_until[read] if read.ttl <= entry.ttl and read.request.at < at else 0
                return max(at + entry.ttl, known)
        return until
