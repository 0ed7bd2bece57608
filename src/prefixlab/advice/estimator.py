"""A month's bill for a workload: by strategy on one model, and by model."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import floor
from typing import Any, NamedTuple

from msgspec.structs import asdict

from prefixlab.advice.arrivals import DAYS
from prefixlab.advice.bill import Bill
from prefixlab.advice.strategies import UNCACHED, Strategy, Unpriced, Way, ways
from prefixlab.advice.workload import Workload
from prefixlab.core.errors import InputError
from prefixlab.core.models import Model
from prefixlab.core.money import exact
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.jobs import Job
from prefixlab.whatif.models import TOKENISERS, Failed


class Month(NamedTuple):
    """A strategy's bill for the workload."""

    strategy: Strategy
    bill: Bill
    hit_rate: Decimal
    """The share of requests that find the prefix cached."""

    @property
    def way(self) -> Way:
        return self.strategy.way

    @property
    def limited_tokens(self) -> int | None:
        """The input tokens that count against the rate limit in an average open minute, if known."""
        counts, bill = self.strategy.model.cache.reads_rate_limited, self.bill
        if self.way.batch or (counts is None and bill.read_tokens):
            return None
        tokens = bill.tokens if counts else bill.tokens - bill.read_tokens
        return round(tokens / (DAYS * 60 * self.strategy.workload.hours))


class Padding(NamedTuple):
    """Whether to lengthen a prefix that is under the minimum."""

    minimum: int
    saves_usd: Decimal
    pays_from: int
    """The shortest prefix for which it pays, at this hit rate."""
    never_up_to: int
    """The longest for which it would not pay even if every request hit."""


class Costing:
    """A workload on one model."""

    def __init__(self, workload: Workload, model: Model, catalogue: Catalogue) -> None:
        self.workload, self.model, self._catalogue = workload, model, catalogue
        self.left_out: dict[str, str] = {}
        """Strategies' titles, each with the reason."""
        self.uncached = self._month(UNCACHED)
        cached = list(self._months(*ways(model, workload)))
        self.headline = next(iter(cached), self.uncached)
        way, minimum = self.headline.way, model.cache.minimum
        self.months = [self.uncached, *cached]
        self.padding: Padding | None = None
        if 0 < workload.prefix < minimum <= model.max_input - workload.variable:
            for padded in self._months(Way("padded", "padded", f"prefix padded to {minimum:,}", way.cache)):
                self.months.append(padded)
                self.padding = self._padding(padded)
        if "batch" in model.settings:
            self.months += self._months(
                UNCACHED._replace(id="batch-uncached", title="batch, no caching", batch=True),
                way._replace(id="batch", title="batch, cached", batch=True),
            )

    @property
    def cheapest(self) -> Month:
        """Of those that answer at once, which a batch does not."""
        return min(
            (month for month in self.months if not month.way.batch), key=lambda month: month.bill.total
        )

    def _month(self, way: Way) -> Month:
        strategy = Strategy(way, self.model, self.workload, self._catalogue)
        requests, given = self.workload.requests, self.workload.hit_rate
        return Month(
            strategy, strategy.month(requests, given), 1 - strategy.misses(requests, given) / requests
        )

    def _months(self, *some: Way) -> Iterator[Month]:
        for way in some:
            try:
                yield self._month(way)
            except Unpriced as error:
                self.left_out[way.title] = str(error)

    def _padding(self, padded: Month) -> Padding | None:
        workload, plain = self.workload, self.uncached.strategy.cold
        a_token = plain.input / plain.tokens
        if not a_token:
            return None
        average, warm = padded.bill.input / workload.requests, padded.strategy.warm.input
        even, at_best = (floor(usd / a_token) - workload.variable for usd in (average, warm))
        return Padding(
            padded.strategy.prefix, self.uncached.bill.input - padded.bill.input, even + 1, at_best
        )

    def notes(self) -> Iterator[str]:
        model, workload = self.model, self.workload
        yield from model.caveats.values()
        if self._catalogue.vendor(model).prices_by_time:
            yield f"{model.name}'s prices are averaged over the hours of a week."
        automatic = [month.strategy for month in self.months if month.way.kind == "automatic"]
        if any(strategy.on_trust for strategy in automatic):
            yield (
                f"{model.name}'s automatic entries are taken to end where requests end, which gives this "
                "shape no hits. The hit rate that was given is used all the same."
            )
        elif workload.prefix >= max(1, model.cache.minimum) and any(not one.warm_up for one in automatic):
            yield (
                f"{model.name}'s automatic entries are taken to end where requests end, so a changing last "
                "part gets no hits. If you measure some, give the hit rate."
            )
        if any(month.strategy.rented for month in self.months):
            yield (
                f"An explicit cache on {model.name} is created when a request finds none, at the input "
                "price, and paid for until its lifetime ends. So it misses at most once a lifetime."
            )


class Break(NamedTuple):
    """From where a strategy beats no caching. None for never, and 0 where it never loses."""

    reads: int | None
    requests: int | None


class Estimate:
    def __init__(self, own: Costing, others: Sequence[Costing | Failed], breaks: dict[str, Break]) -> None:
        self.own, self.others, self.breaks = own, others, breaks
        self.workload = own.workload
        self.total_usd = own.headline.bill.total
        """With a breakpoint after the prefix and the default lifetime, or else with automatic caching."""

    @property
    def notes(self) -> list[str]:
        own = self.own
        notes = list(own.notes())
        if self.workload.hit_rate is not None and len(own.model.cache.lifetimes) > 1:
            notes.append(
                "Every lifetime gets the given hit rate; from arrivals, a longer one gets more hits."
            )
        if batch := own.model.settings.get("batch"):
            notes.append(f"Batch: {batch.help}. It is given the same hit rate, and its answers come later.")
        notes += [TOKENISERS] * bool(self.others)
        notes += [note for other in self.others if isinstance(other, Costing) for note in other.notes()]
        return list(dict.fromkeys(notes))

    def to_json(self) -> dict[str, Any]:
        own, padding = self.own, self.own.padding
        given = {name: exact(v) if isinstance(v, Decimal) else v for name, v in asdict(self.workload).items()}
        rule = own.model.rules.get("rate_limits")
        return {
            "model": own.model.id,
            "prices_on": str(given.pop("prices_on")),
            "workload": given,
            **self._month_json(own.headline),
            "strategies": [self._month_json(month) for month in own.months],
            "cheapest": own.cheapest.way.id,
            "left_out": [{"title": title, "reason": reason} for title, reason in own.left_out.items()],
            "padding": padding and {**padding._asdict(), "saves_usd": exact(padding.saves_usd)},
            "rate_limits": {"reads_count": own.model.cache.reads_rate_limited, "rule": rule and rule.text},
            "models": [_model_json(one) for one in (own, *self.others)],
            "notes": self.notes,
        }

    def _month_json(self, month: Month) -> dict[str, Any]:
        even = self.breaks.get(month.way.id)
        return {
            "strategy": month.way.id,
            "title": month.way.title,
            "total_usd": exact(month.bill.total),
            **{name: usd for name, usd in month.bill.to_json().items() if name != "keep_alive_usd"},
            "hit_rate": float(month.hit_rate),
            "break_even": even and even._asdict(),
            "rate_limited_tokens_a_minute": month.limited_tokens,
        }


def _model_json(one: Costing | Failed) -> dict[str, Any]:
    if isinstance(one, Failed):
        return {"model": one.model.id, "error": one.error}
    totals = {"total": one.headline, "uncached": one.uncached, "cheapest": one.cheapest}
    dollars = {f"{name}_usd": exact(month.bill.total) for name, month in totals.items()}
    return {"model": one.model.id, **dollars, "cheapest": one.cheapest.way.id}


def estimate(workload: Workload, models: Sequence[Model], catalogue: Catalogue) -> Job[Estimate]:
    """The first model is the workload's own, and must have a price. With no others, the featured ones."""
    model, *named = models
    compared = named or [other for other in catalogue.models.values() if other.featured]
    with catalogue.blaming():
        own = Costing(workload, model, catalogue)
        breaks, plain = {}, own.uncached.strategy
        for strategy in (month.strategy for month in own.months[1:] if not month.way.batch):
            breaks[strategy.way.id] = Break(strategy.reads_to_pay(plain), strategy.requests_to_pay(plain))
            yield False
        others: list[Costing | Failed] = []
        for other in dict.fromkeys(other for other in compared if other is not model):
            try:
                others.append(Costing(workload, other, catalogue))
            except InputError as error:
                others.append(Failed(other, str(error)))
            yield False
    return Estimate(own, others, breaks)
