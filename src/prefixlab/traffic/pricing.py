"""List prices at each call's own date."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from operator import attrgetter

from msgspec import Struct, field
from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.core.models import THINKING_CHECK, CacheRules, Model, Value
from prefixlab.core.money import MILLION, ZERO, total
from prefixlab.core.request import Setup
from prefixlab.core.times import DAY, HOUR, MINUTE, Duration
from prefixlab.engine.billing import Rates, Tariff
from prefixlab.engine.cache import Served
from prefixlab.traffic.calls import MAX_COUNT, Call, Terms, moment
from prefixlab.traffic.wire import Stored
from prefixlab.vendors.catalogue import Catalogue

_UNKNOWN_RULES = CacheRules(kind="request-ends", minimum=1024, lifetimes=(Duration(5 * MINUTE),))
_COUNTS = ("read", "write", "uncached", "output")
_SNAPSHOT = re.compile(r"-\d{4}-?\d\d-?\d\d")


class Bill(Struct):
    """Of the calls that have a price, but for the counts, which are of all."""

    input_usd: Decimal = ZERO
    output_usd: Decimal = ZERO
    uncached_input_usd: Decimal = ZERO
    """What the input would cost with no caching."""
    requests: int = 0
    tokens: int = 0
    read: int = 0
    unpriced: Counter[str] = field(default_factory=Counter)
    """How many calls of each model have no price."""

    @property
    def usd(self) -> Decimal | None:
        nothing_priced = self.requests and sum(self.unpriced.values()) == self.requests
        return None if nothing_priced else self.input_usd + self.output_usd

    @property
    def hit_rate(self) -> float:
        return self.read / self.tokens if self.tokens else 0.0


class Prices:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._models: dict[str, Model] = {}
        self._setups: dict[object, Setup] = {}
        self._tariffs: dict[tuple[Terms, int | None], tuple[Tariff, Model | None]] = {}

    def model(self, name: str) -> Model:
        """The model as the vendor took it, whatever limits are listed. An unknown one has no vendor."""
        if name not in self._models:
            try:
                model = replace(self.catalogue.model(name), max_input=MAX_COUNT, conflicts={})
            except InputError:
                model = Model(
                    id=name,
                    name=name or "an unnamed model",
                    vendor="",
                    max_input=MAX_COUNT,
                    cache=_UNKNOWN_RULES,
                    settings={"thinking_check": THINKING_CHECK},
                )
            self._models[name] = next((m for m in self._models.values() if m.id == model.id), model)
        return self._models[name]

    def billed_name(self, asked: str, answered: str) -> str:
        """The model that answered, unless that is only a dated name for the one asked for."""
        dated = answered.startswith(asked) and _SNAPSHOT.fullmatch(answered, len(asked))
        return asked if not answered or (dated and not self.catalogue.listed(answered)) else answered

    def setup(self, name: str, settings: Iterable[tuple[str, Value]]) -> Setup:
        model = self.model(name)
        chosen = {name: value for name, value in settings if name in model.settings}
        key = (model, *sorted(chosen.items()))
        return self._setups.get(key) or self._setups.setdefault(key, Setup.of(model, chosen))

    def rates(self, call: Call, at: int | None) -> Rates | None:
        key = (call.terms, at and at // DAY)
        if key not in self._tariffs:
            setup = self.setup(call.terms.model, call.terms.settings)
            timed = self.catalogue.vendor(setup.model).prices_by_time and at
            self._tariffs[key] = Tariff(setup, _day(at)), setup.model if timed else None
        tariff, timed_model = self._tariffs[key]
        factor = None
        if timed_model and at:
            factor = self.catalogue.vendor(timed_model).price_factor(timed_model, moment(at))
        return tariff.rates(call.read + call.write + call.uncached, factor)

    def writes(self, call: Call) -> tuple[tuple[int, int], ...]:
        """(lifetime, tokens), longest first, as they lie in the prefix. A free write is plain input."""
        model, long = self.model(call.terms.model), call.long_write or 0
        if not call.write or not any(price.write for price in model.prices):
            return ()
        lifetimes = model.cache.lifetimes
        longest = max(lifetimes) if len(lifetimes) > 1 else HOUR
        return tuple(write for write in ((longest, long), (lifetimes[0], call.write - long)) if write[1])

    def input_usd(self, call: Call) -> Decimal | None:
        return total(self._input_usd(one, self.rates(one, call.at)) for one in call.passes or (call,))

    def _input_usd(self, call: Call, rates: Rates | None) -> Decimal | None:
        return rates.input_usd(Served(call.read, self.writes(call)), call.tokens) if rates else None

    def usd(self, call: Call) -> Decimal | None:
        return self.bill((call,)).usd

    def bill(self, calls: Iterable[Call]) -> Bill:
        """Calls that share their rates are added up, and only the sums are priced."""
        bill, groups = Bill(), defaultdict[Rates | None, list[Call]](list)
        terms, day, above, group = None, None, 0.0, groups[None]
        for call in calls:
            bill.requests += 1
            today = call.at and call.at // DAY
            if (
                call.terms is terms
                and today == day
                and call.read + call.write + call.uncached <= above
                and not call.passes
            ):
                group.append(call)
            elif call.passes:
                known = self.input_usd(call) is not None
                for one in call.passes if known else (call,):
                    groups[self.rates(one, call.at) if known else None].append(one)
            else:
                group = groups[self.rates(call, call.at)]
                group.append(call)
                tariff, timed = self._tariffs[call.terms, today]
                terms, day, above = (
                    call.terms,
                    today,
                    -1 if timed or call.tokens > tariff.above else tariff.above,
                )
        for rates, group in groups.items():
            self._add(bill, group, rates)
        return bill

    def _add(self, bill: Bill, calls: list[Call], rates: Rates | None) -> None:
        if not calls:
            return
        read, write, uncached, output = (sum(map(attrgetter(count), calls)) for count in _COUNTS)
        long = [call.long_write for call in calls if call.long_write]
        usd = self._input_usd(Call(calls[0].terms, read, write, uncached, output, sum(long)), rates)
        if usd is None and rates and 0 < len(long) < len(calls):
            # Only the longer lifetime lacks a price.
            self._add(bill, [call for call in calls if not call.long_write], rates)
            self._add(bill, [call for call in calls if call.long_write], None)
            return
        bill.tokens, bill.read = bill.tokens + read + write + uncached, bill.read + read
        if usd is None or rates is None:
            bill.unpriced.update(call.terms.model for call in calls)
        else:
            bill.uncached_input_usd += rates.input * (read + write + uncached)
            bill.input_usd, bill.output_usd = bill.input_usd + usd, bill.output_usd + rates.output * output

    def above_read(self, call: Call, tokens: int) -> Decimal | None:
        """What the first `tokens` that a call did not read cost above the read price."""
        opening = call.opening
        rates = self.rates(opening, call.at)
        writes, left = [], tokens
        for ttl, written in self.writes(opening):
            writes.append((ttl, min(left, written)))
            left -= writes[-1][1]
        paid = rates.input_usd(Served(0, tuple(writes)), tokens) if rates else None
        return None if rates is None or paid is None else paid - rates.read * tokens

    def storage_usd(self, stored: Stored) -> Decimal | None:
        """Creation at the input rate, and the whole lifetime."""
        price = self.model(stored.model).price_on(_day(stored.at))
        if price is None or price.storage_per_hour is None:
            return None
        return (price.input + price.storage_per_hour * stored.ttl / HOUR) * stored.tokens / MILLION


def _day(at: int | None) -> date:
    return date.today() if at is None else moment(at).date()
