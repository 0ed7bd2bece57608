"""Ways to cache a workload. Each is priced by playing a few of its requests as a session."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from math import floor
from typing import Literal, NamedTuple

from prefixlab.advice.arrivals import MONTH, Arrivals
from prefixlab.advice.bill import Bill, bill_of
from prefixlab.advice.choices import rents
from prefixlab.advice.replay import OFF
from prefixlab.advice.workload import MAX_REQUESTS, Workload
from prefixlab.core.errors import InputError
from prefixlab.core.models import Mode, Model, Value
from prefixlab.core.times import Duration
from prefixlab.engine.outcome import Outcome
from prefixlab.session.document import CachePlan, Prefix, Session, Turn
from prefixlab.session.simulation import Simulation
from prefixlab.vendors.catalogue import Catalogue

Kind = Literal["uncached", "breakpoint", "trap", "automatic", "explicit", "padded"]

PROBES = 4
WEEK_HOURS = 168
_PROBE_GAP = Duration(10)


class Way(NamedTuple):
    id: str
    kind: Kind
    title: str
    cache: CachePlan
    batch: bool = False


UNCACHED = Way("uncached", "uncached", "no caching", OFF)


def ways(model: Model, workload: Workload) -> Iterator[Way]:
    """Those that cache. The first has a breakpoint after the prefix and the default lifetime, if one can."""
    rules = model.cache
    mode: Mode = "explicit" if "explicit" in rules.breakpoint_modes else "auto"
    marks = mode in rules.breakpoint_modes and "system" in rules.markable
    default = rules.default_lifetime(mode)
    if marks and rents(rules):
        for ttl, words in ((default, f"{default} each"), (Duration(MONTH), "all month")):
            plan = CachePlan(mode=mode, breakpoints=("system",), ttl=ttl)
            yield Way(f"explicit-{ttl}", "explicit", f"explicit cache, {words}", plan)
    elif marks:
        for ttl in dict.fromkeys((default, *rules.lifetimes)):
            plan = CachePlan(mode=mode, breakpoints=("system",), ttl=ttl or None)
            yield Way(f"breakpoint-{ttl}", "breakpoint", f"breakpoint after prefix, {ttl}", plan)
    if not marks or rules.kind != "breakpoints":
        for ttl in rules.lifetimes:
            yield Way(f"automatic-{ttl}", "automatic", f"automatic caching, {ttl}", CachePlan(ttl=ttl))
        if not rules.lifetimes:
            yield Way("automatic", "automatic", "automatic caching", CachePlan())
    elif workload.variable:
        yield Way("trap", "trap", "breakpoint on changing part", CachePlan())


class Unpriced(InputError):
    """One of the prices that a way needs is not known."""


class Strategy:
    """A way with the bills of two requests: one that finds nothing cached, and one that finds all it can."""

    def __init__(self, way: Way, model: Model, workload: Workload, catalogue: Catalogue) -> None:
        self.way, self.model, self.workload, self._catalogue = way, model, workload, catalogue
        self.prefix = model.cache.minimum if way.kind == "padded" else workload.prefix
        self.ttl = way.cache.ttl or model.cache.default_lifetime(way.cache.mode)
        self.warm_up = 0
        """How many requests in a row miss before one hits; 0 if none ever does."""
        self.rented = self.on_trust = False
        """`on_trust`: the given hit rate is used, though the model's rules give this shape no hits."""
        cold = warm = Bill()
        starts = self._starts()
        for start, hours in starts.items():
            first, later = self._probe(start)
            cold, warm = cold.plus(first, hours), warm.plus(later, hours)
        self.cold, self.warm = (Bill(*[part / sum(starts.values()) for part in one]) for one in (cold, warm))

    def _starts(self) -> dict[datetime | None, int]:
        """Where prices go by the clock: a moment at each price, and the hours of a week that have it."""
        vendor = self._catalogue.vendor(self.model)
        if not vendor.prices_by_time:
            return {None: 1}
        midnight = datetime.combine(self.workload.prices_on, time(), UTC)
        moments = [midnight + timedelta(hours=hour) for hour in range(WEEK_HOURS)]
        factors = [vendor.price_factor(self.model, moment) for moment in moments]
        return {moments[factors.index(factor)]: hours for factor, hours in Counter(factors).items()}

    def _probe(self, start: datetime | None) -> tuple[Bill, Bill]:
        workload = self.workload
        question = Turn(user=workload.variable, reply=workload.output, branch=True, repeat=PROBES)
        turns = self._play(start, question)
        self.rented = turns[0][0].kind == "storage"
        self.warm_up = next((n for n, rows in enumerate(turns) if rows[-1].served.reused), 0)
        warm = turns[self.warm_up]
        if not self.warm_up and workload.hit_rate and self.prefix and self.way.cache.mode == "auto":
            # Such a cache holds the prefix only once a request has ended there.
            primed = self._play(start, Turn(branch=True), question)[1]
            if self.way.kind != "trap" and primed[-1].read:
                warm, self.warm_up, self.on_trust = primed, 1, True
        return bill_of(turns[0]), bill_of(warm)

    def _play(self, start: datetime | None, *steps: Turn) -> list[list[Outcome]]:
        settings: dict[str, Value] = {"batch": True} if self.way.batch else {}
        session = Session(
            model=self.model.id,
            prices_on=self.workload.prices_on,
            gap=_PROBE_GAP,
            start=start,
            prefix=Prefix(system=self.prefix),
            cache=self.way.cache,
            settings=settings,
            steps=steps,
        )
        turns: list[list[Outcome]] = [[] for _ in range(session.turns)]
        for row in Simulation(session, self._catalogue).finish().requests:
            if row.error:
                raise InputError(f"{self.model.name} rejects such a request: {row.error}")
            if row.input_usd is None:
                what = " for storage" if row.kind == "storage" else " for that lifetime" if row.rates else ""
                raise Unpriced(f"{self.model.name} has no price{what} on {self.workload.prices_on}")
            turns[row.turn - 1].append(row)
        return turns

    def misses(self, requests: int, hit_rate: Decimal | None) -> Decimal:
        """The requests of a month that find nothing cached; with no hit rate, by their arrivals."""
        if not self.warm_up:
            return Decimal(requests)
        arrivals = Arrivals(self.workload, requests)
        if self.rented and hit_rate is None:
            return Decimal(arrivals.creations(self.ttl))
        if hit_rate is None:
            hit_rate = round(Decimal(arrivals.hit_rate(self.ttl, self.warm_up)), 9)
        misses = requests * (1 - hit_rate)
        # A rented cache lasts its whole lifetime, so a month has room for only so many.
        return max(Decimal(1), min(misses, Decimal(-(-MONTH // self.ttl)))) if self.rented else misses

    def month(self, requests: int, hit_rate: Decimal | None = None) -> Bill:
        misses = self.misses(requests, hit_rate)
        return Bill().plus(self.cold, misses).plus(self.warm, requests - misses)

    def reads_to_pay(self, plain: "Strategy") -> int | None:
        """The fewest reads after a write with which it beats `plain`; None if no number does."""
        extra, saving = self.cold.input - plain.cold.input, plain.cold.input - self.warm.input
        if saving <= 0:
            return None
        return floor(extra / saving) + 1 if extra > 0 else 0

    def requests_to_pay(self, plain: "Strategy") -> int | None:
        """The fewest requests a month with which it beats `plain`, as they arrive; 0 if it never loses."""
        reads = self.reads_to_pay(plain)
        if not reads:
            return reads
        low, high = 0, MAX_REQUESTS
        while high - low > 1:
            middle = (low + high) // 2 if high < 4 * (low + 1) else int(((low + 1) * high) ** 0.5)
            low, high = (
                (low, middle) if self.month(middle).input < plain.cold.input * middle else (middle, high)
            )
        return None if high == MAX_REQUESTS else high
