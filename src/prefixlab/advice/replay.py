"""A session's requests, sent again under another cache plan.

A plan changes no content, so the conversation is played once and only the server's side is repeated.
"""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from prefixlab.core.models import Model
from prefixlab.core.money import ZERO
from prefixlab.core.request import Head, Marker
from prefixlab.core.times import Duration
from prefixlab.engine.billing import Rates
from prefixlab.engine.breakpoints import BreakpointCache
from prefixlab.engine.cache import Cache
from prefixlab.engine.outcome import Outcome
from prefixlab.engine.server import Server, storage_charge
from prefixlab.session.document import CachePlan, Session
from prefixlab.session.history import History
from prefixlab.session.markers import PLACES, Markers, as_breakpoint
from prefixlab.session.simulation import Simulation
from prefixlab.session.steps import SetCache

OFF = CachePlan(mode="off")

_NO_HISTORY = History()


def with_plan(session: Session, plan: CachePlan) -> Session:
    """The session with `plan` in place of its [cache] table and its set-cache steps."""
    steps = tuple(step for step in session.steps if not isinstance(step, SetCache))
    return replace(session, cache=plan, steps=steps)


@lru_cache(maxsize=4096)
def markers_for(plan: CachePlan, model: Model) -> Markers:
    return Markers(plan, model, lambda *_: None)


class Fit(NamedTuple):
    """What decides how a session can state a plan."""

    model: Model
    names: frozenset[str]
    """The blocks that a [cache] table can name."""
    ttl: Duration | None
    """The session's own, outside explicit mode."""


@lru_cache(maxsize=4096)
def fitted(plan: CachePlan, fit: Fit) -> CachePlan:
    """What the session's model or prefix lacks falls to the default."""
    rules, markers = fit.model.cache, markers_for(plan, fit.model)
    ttl = None if markers.ttl == rules.default_lifetime(markers.mode) else markers.ttl
    if markers.mode != "explicit" and rules.any_lifetime and rules.kind != "breakpoints":
        # No request sets this lifetime, so a session's ttl is a belief about the vendor and not a choice.
        ttl = fit.ttl
    points = tuple(
        point.at if lifetime == markers.ttl else point
        for point, lifetime in markers.breakpoints.items()
        if point.at in PLACES or point.at in fit.names
    )
    return CachePlan(mode=markers.mode, breakpoints=points, ttl=ttl, keep_alive=plan.keep_alive)


def _lowest(rates: Rates) -> Decimal:
    return min(rates.read, rates.input, *rates.write.values())


def _from_each_on(costs: list[Decimal]) -> list[Decimal]:
    return list(accumulate(reversed(costs), initial=ZERO))[::-1]


class Replay:
    def __init__(self, session: Session, uncached: Simulation) -> None:
        """`uncached` is the session played to its end with caching off."""
        self.session, self.uncached = session, uncached
        self.model = uncached.model
        self.rows = uncached.requests
        self.heads = list(dict.fromkeys(row.request.head for row in self.rows if not row.error))
        self.models = list(dict.fromkeys([self.model, *[head.setup.model for head in self.heads]]))
        opening = Simulation(uncached.session, uncached.catalogue).conversation
        names = frozenset(block.name for block in (*opening.tools, *opening.system) if block.name)
        self.fit = Fit(self.model, names, None if session.cache.mode == "explicit" else session.cache.ttl)
        day = uncached.prices_on
        self._server = Server(uncached.catalogue.vendor, day, session.start_in_utc(day))
        """It stays empty. Its copies share the rates that it looks up."""
        self._floors: dict[tuple[int, bool], list[Decimal]] = {}
        self._learnt: dict[CachePlan, list[Decimal]] = {}
        vendors = [(uncached.catalogue.vendor(model), model) for model in self.models]
        caches = {type(vendor.open_cache(model)) for vendor, model in vendors}
        self._keeps_output = any(cache.answered is not Cache.answered for cache in caches)
        self._stock = caches == {BreakpointCache}
        self._bounded = not self._keeps_output and not any(
            vendor.prices_by_time or model.cache.kind == "own" for vendor, model in vendors
        )

    def _idle(self, every: int) -> Iterator[tuple[Outcome | None, range, Outcome]]:
        """Each row, after the last accepted request and the times at which that is sent again."""
        last: Outcome | None = None
        clock = 0
        for row in self.rows:
            at = row.request.at
            yield last, range(clock + every, at, every) if every and last else range(0), row
            clock, last = at, last if row.error else row

    def keep_alives(self, every: int) -> int:
        return sum(len(times) for _, times, _ in self._idle(every))

    def floors(self, plan: CachePlan) -> list[Decimal]:
        """The least that the rows from each one on can cost: all that the plan could cache is read."""
        if learnt := self._learnt.get(replace(plan, breakpoints=())):
            return learnt
        whole = plan.mode == "auto" or any(as_breakpoint(point).at == "last" for point in plan.breakpoints)
        key = (plan.keep_alive or 0, whole or len(self.models) > 1)
        if key not in self._floors:
            costs = [
                self._least(row, key[1]) + (self._least(last, key[1]) * len(times) if last and times else 0)
                for last, times, row in self._idle(key[0])
            ]
            self._floors[key] = _from_each_on(costs)
        return self._floors[key]

    def _least(self, row: Outcome, whole: bool) -> Decimal:
        rates = row.rates
        if not (rates and self._bounded):
            return ZERO
        cached = row.tokens if whole else row.request.head.tokens
        return _lowest(rates) * cached + rates.input * (row.tokens - cached)

    def outcomes(self, plan: CachePlan) -> Iterator[tuple[Outcome, int]]:
        """What a fitted plan is billed for or refused, each with the number of `rows` that it completes."""
        if self._keeps_output:
            return self._played(plan)
        plain = self._stock and self._bounded and plan.mode == "auto" and not plan.breakpoints
        return self._learning(plan) if plain else self._resent(plan)

    def _learning(self, plan: CachePlan) -> Iterator[tuple[Outcome, int]]:
        """Breakpoints in the prefix can save on the prefix alone, so the plan without them gives a floor."""
        costs = [ZERO] * len(self.rows)
        for row, done in self._resent(plan):
            if (rates := row.rates) and row.input_usd:
                paid = max(rates.input, rates.write.get(row.request.ttl, ZERO))
                unread = max(0, row.request.head.tokens - row.read)
                costs[done - 1] += row.input_usd - unread * (paid - _lowest(rates))
            yield row, done
        self._learnt[plan] = _from_each_on(costs)

    def _resent(self, plan: CachePlan) -> Iterator[tuple[Outcome, int]]:
        server = self._server.copy()
        by_model = {model: markers_for(plan, model) for model in self.models}
        moving = "last" in [as_breakpoint(point).at for point in plan.breakpoints]
        head: Head | None = None
        placed: tuple[Marker, ...] = ()
        sent = self.rows[0].request
        for done, (_, times, row) in enumerate(self._idle(plan.keep_alive or 0), 1):
            for at in times:
                outcome = server.send("keep-alive", replace(sent, at=at, answer_at=at), None)
                if outcome.served.rented:
                    yield storage_charge(outcome, outcome.served.rented), done
                yield outcome, done
            if row.error:
                continue
            request = row.request
            if moving or request.head is not head:
                head, markers = request.head, by_model[request.model]
                placed = markers.place(head, _NO_HISTORY, request.messages)
            sent = replace(request, automatic=markers.automatic, ttl=markers.ttl, markers=placed)
            outcome = server.send(row.kind, sent, None, row.output)
            if outcome.served.rented:
                yield storage_charge(outcome, outcome.served.rented), done
            yield outcome, done

    def _played(self, plan: CachePlan) -> Iterator[tuple[Outcome, int]]:
        """A cache that keeps output needs the answers too, so the whole session is played again."""
        simulation = Simulation(with_plan(self.session, plan), self.uncached.catalogue)
        anyway = {(row.turn, row.error) for row in self.rows if row.error}
        while not simulation.done:
            seen = len(simulation.rows)
            simulation.advance(1)
            for row in simulation.rows[seen:]:
                if isinstance(row, Outcome) and (row.turn, row.error) not in anyway:
                    yield row, 0
