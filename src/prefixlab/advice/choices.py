"""The plans worth trying. Each is a policy: it names no turn, and no time that only hindsight gives."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, pairwise

from msgspec.structs import replace

from prefixlab.advice.replay import Replay, fitted, markers_for
from prefixlab.core.models import CacheRules, Mode, Model
from prefixlab.core.request import Head
from prefixlab.core.times import HOUR, MINUTE, Duration, Interval
from prefixlab.session.document import Breakpoint, CachePlan
from prefixlab.session.markers import PLACES

# Where a client names any lifetime, the choice is among round ones, not the one that ends with the session.
ROUND_LIFETIMES = (
    *[Duration(minutes * MINUTE) for minutes in (5, 10, 15, 20, 30, 45)],
    *[Duration(hours * HOUR) for hours in (1, 2, 4, 8, 12, 24)],
)


def keep_alive_for(ttl: int) -> Interval:
    """As late as leaves a minute for delays; less where the lifetime is short."""
    return Interval(ttl - min(MINUTE, ttl // 5))


def rents(rules: CacheRules) -> bool:
    """Whether a breakpoint stands for a cache that the client creates, for a time of its choosing."""
    return rules.any_lifetime and rules.kind != "breakpoints" and "explicit" in rules.breakpoint_modes


class Choices:
    def __init__(self, replays: Sequence[Replay]) -> None:
        self._replays = replays
        self._models = list(dict.fromkeys(replay.model for replay in replays))
        self._in_play = {(model, replay.fit) for replay in replays for model in replay.models}
        self._keep_alives: dict[int, int] = {}
        self._depth: dict[str, tuple[bool, int]] = {}
        worth: Counter[str] = Counter()
        for replay in replays:
            worth.update(self._partings(replay))
        ends = [place for place in ("system", "tools") if place in self._depth]
        self.places = list(dict.fromkeys([*ends[:1], *[place for place, _ in worth.most_common()], *ends]))
        """Where a breakpoint could help: the end of the prefix, then by the tokens that each could keep."""

    def _partings(self, replay: Replay) -> Counter[str]:
        """The last place before each point at which two of a session's prefixes part, with its tokens."""
        following: defaultdict[int, set[int]] = defaultdict(set)
        for head in replay.heads:
            for key, after in pairwise((*head.keys, head.salt)):
                following[key].add(after)
        worth: Counter[str] = Counter()
        for head in replay.heads:
            nearest: list[str] = []
            tokens = 0
            for index, key in enumerate(head.keys):
                if here := self._places_at(head, index, replay):
                    nearest, tokens = here, head.ends[index]
                if len(following[key]) > 1:
                    worth.update(dict.fromkeys(nearest, tokens))
        return worth

    def _places_at(self, head: Head, index: int, replay: Replay) -> list[str]:
        block = head.blocks[index]
        if block.kind not in replay.model.cache.markable or not replay.model.cache.breakpoint_modes:
            return []
        places: list[str] = [block.kind] * (index + 1 in (len(head.tools), len(head.blocks)))
        if block.name and block.name in replay.fit.names and block.name.lower() not in PLACES:
            places.append(block.name)
        for place in places:
            self._depth.setdefault(place, (block.kind == "system", index if place == block.name else 2**31))
        return places

    def marking(self, places: Sequence[str]) -> list[CachePlan]:
        """Every plan with breakpoints at just these places, and perhaps on the last block."""
        ordered = sorted(places, key=self._depth.__getitem__)
        plans = [plan for model in self._models for plan in _marking(ordered, model.cache)]
        return list(dict.fromkeys(plans))

    def keeping_alive(self, plan: CachePlan) -> list[CachePlan]:
        """The plan with a keep-alive for each of its lifetimes, where a pause is long enough for one."""
        lifetimes: set[int] = set()
        for model, fit in self._in_play:
            markers = markers_for(fitted(plan, fit), model)
            if markers.automatic or not rents(model.cache):
                lifetimes.update([markers.ttl] * markers.automatic, markers.breakpoints.values())
        intervals = [keep_alive_for(ttl) for ttl in sorted(lifetimes, reverse=True) if ttl]
        return [replace(plan, keep_alive=every) for every in intervals if self.keep_alives(every)]

    def keep_alives(self, every: int) -> int:
        if every not in self._keep_alives:
            self._keep_alives[every] = sum(replay.keep_alives(every) for replay in self._replays)
        return self._keep_alives[every]

    @property
    def most_breakpoints(self) -> int:
        return max(model.cache.max_breakpoints for model in self._models)


def _marking(places: Sequence[str], rules: CacheRules) -> Iterator[CachePlan]:
    if rents(rules):
        # A request uses one such cache, so there is one breakpoint.
        for ttl in dict.fromkeys((rules.default_lifetime("explicit"), *ROUND_LIFETIMES)):
            if len(places) <= 1:
                yield _plan("explicit", places or ["last"], [ttl], rules)
    if not places or ("auto" in rules.breakpoint_modes and len(places) < rules.max_breakpoints):
        yield from _with_lifetimes("auto", places, rules)
    if "explicit" in rules.breakpoint_modes and not rents(rules):
        if 0 < len(places) <= rules.max_breakpoints:
            yield from _with_lifetimes("explicit", places, rules)
        if len(places) < rules.max_breakpoints and not _last_is_automatic(rules):
            yield from _with_lifetimes("explicit", [*places, "last"], rules)


def _last_is_automatic(rules: CacheRules) -> bool:
    """Whether an explicit breakpoint on the last block does just what the automatic one does."""
    stock = rules.kind == "breakpoints" and "auto" in rules.breakpoint_modes
    return stock and not (rules.boundaries or rules.explicit_lookback)


def _with_lifetimes(mode: Mode, places: Sequence[str], rules: CacheRules) -> Iterator[CachePlan]:
    """Longer lifetimes come first in a request. A token is billed at the longest that covers it anyway."""
    count = len(places) + (mode == "auto")
    for rising in combinations_with_replacement(sorted(rules.lifetimes) or [Duration(0)], count):
        yield _plan(mode, places, rising[::-1], rules)


def _plan(mode: Mode, places: Sequence[str], lifetimes: Sequence[Duration], rules: CacheRules) -> CachePlan:
    own = lifetimes[-1]
    points = [
        at if ttl == own else Breakpoint(at=at, ttl=ttl) for at, ttl in zip(places, lifetimes, strict=False)
    ]
    return CachePlan(
        mode=mode, breakpoints=tuple(points), ttl=None if own == rules.default_lifetime(mode) else own
    )


def describe(plan: CachePlan, replays: Sequence[Replay]) -> str:
    """A plan in a few words: each of the ways in which the sessions' models carry it out."""
    fits = dict.fromkeys(replay.fit for replay in replays)
    ways = dict.fromkeys(_wording(fitted(plan, fit), fit.model) for fit in fits)
    return " / ".join(ways) + f", keep-alive {plan.keep_alive}" * bool(plan.keep_alive)


def _wording(plan: CachePlan, model: Model) -> str:
    markers = markers_for(plan, model)
    if markers.mode == "off" or not (markers.automatic or markers.breakpoints):
        return "no caching"
    by_lifetime: defaultdict[Duration, list[str]] = defaultdict(list)
    for point, ttl in markers.breakpoints.items():
        by_lifetime[ttl].append(point.at)
    if markers.automatic:
        by_lifetime[markers.ttl].append("auto")
    words = ", ".join(f"{' + '.join(places)} {ttl or ''}".strip() for ttl, places in by_lifetime.items())
    if markers.automatic:
        return words
    return f"explicit cache of {words}" if rents(model.cache) else f"only {words}"
