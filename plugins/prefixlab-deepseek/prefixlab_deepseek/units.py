"""A cache in which a hit needs a whole stored unit to match."""

from typing import NamedTuple, Self

from prefixlab.plugin import NO_BREAKPOINT, Cache, Entry, Request, Served, shared_tokens

# Units along one text, longest first, as a linked list that longer texts share.
Units = tuple[Entry, "Units"] | None


class Text(NamedTuple):
    """A recent request, perhaps with its answer, and the units that are prefixes of it."""

    request: Request
    units: Units

    def live(self, at: int) -> bool:
        return at < self.request.at + self.request.ttl

    def units_within(self, tokens: int) -> Units:
        units = self.units
        while units and units[0].tokens > tokens:
            units = units[1]
        return units


def _length(units: Units) -> int:
    return units[0].tokens if units else 0


def _with_unit(units: Units, request: Request, tokens: int) -> Units:
    return (Entry.of(request, tokens), units) if tokens > _length(units) else units


class UnitCache(Cache):
    def __init__(self) -> None:
        self._texts: list[Text] = []

    def copy(self) -> Self:
        twin = type(self)()
        twin._texts = self._texts.copy()
        return twin

    def lost(self, entry: Entry, at: int) -> str | None:
        live = (text for text in reversed(self._texts) if text.live(at))
        return (
            None
            if any(shared_tokens(text.request, entry.request) >= entry.tokens for text in live)
            else "expired"
        )

    def serve(self, request: Request) -> Served:
        if not request.automatic:
            return NO_BREAKPOINT
        matches = [
            (text, shared_tokens(text.request, request)) for text in self._texts if text.live(request.at)
        ]
        readable = [
            text.units_within(shared) for text, shared in matches if text.request.answer_at <= request.at
        ]
        hit = max(readable, key=_length, default=None)
        pending = any(_length(text.units_within(shared)) > _length(hit) for text, shared in matches)
        common = max((shared for _, shared in matches), default=0)
        units = _with_unit(_with_unit(hit, request, common), request, request.tokens)
        # A text that this request starts with lives on in it.
        self._texts = [
            text
            for text, shared in matches
            if shared < text.request.tokens or text.units is not hit or request.answer_at > request.at
        ]
        self._texts.append(Text(request, units))
        kept = units[0] if units else None
        return Served(
            _length(hit), hit=hit[0] if hit else None, kept=kept, miss="concurrent" if pending else None
        )

    def answered(self, request: Request) -> None:
        if request.automatic:
            self._texts[-1] = Text(request, _with_unit(self._texts[-1].units, request, request.tokens))
