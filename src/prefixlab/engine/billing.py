"""From a model's price list and settings to the rate of each token."""

from datetime import date
from decimal import Decimal
from math import inf

from msgspec import Struct

from prefixlab.core.errors import spell
from prefixlab.core.models import Price
from prefixlab.core.money import MILLION
from prefixlab.core.request import Setup
from prefixlab.core.times import HOUR
from prefixlab.engine.cache import Entry, Served

ONE = Decimal(1)


class Rates(Struct, frozen=True, eq=False):
    """Dollars a token, with every multiplier applied."""

    price: Price
    input: Decimal
    read: Decimal
    output: Decimal
    write: dict[int, Decimal]
    multipliers: tuple[tuple[str, Decimal], ...]
    """What changed the list price of input, and by how much."""

    def input_usd(self, served: Served, tokens: int) -> Decimal | None:
        usd = self.read * served.read
        plain = tokens - served.read
        for ttl, written in served.writes:
            rate = self.write.get(ttl)
            if rate is None:
                return None
            usd += rate * written
            plain -= written
        return usd + self.input * plain if plain else usd

    def storage_usd(self, entry: Entry) -> Decimal | None:
        hourly = self.price.storage_per_hour
        return None if hourly is None else hourly * entry.tokens * entry.ttl / HOUR / MILLION


Factor = tuple[str, Decimal]


class Tariff:
    """A setup's rates on one day."""

    def __init__(self, setup: Setup, day: date) -> None:
        self._setup = setup
        self._price = price = setup.model.price_on(day)
        self.above = price.long_context.above if price and price.long_context else inf
        """The tokens up to which a request has the ordinary rates."""
        self._known: dict[tuple[bool, Factor | None], Rates | None] = {}

    def rates(self, tokens: int, factor: Factor | None) -> Rates | None:
        key = (tokens > self.above, factor)
        if key not in self._known:
            self._known[key] = _rates(self._price, self._setup, *key) if self._price else None
        return self._known[key]


def _rates(price: Price, setup: Setup, long: bool, timed: Factor | None) -> Rates | None:
    # Each has a name, and its multipliers on input, reads and output.
    factors = [(timed[0], timed[1], timed[1], timed[1])] if timed else []
    for name, setting in setup.model.settings.items():
        value = spell(setup.settings[name])
        if (factor := setting.multiplier.get(value)) is not None:
            factors.append(
                (
                    name if value == "true" else value,
                    factor,
                    setting.read_multiplier.get(value, factor),
                    factor,
                )
            )
    if long and (tier := price.long_context):
        if tier.input is None:
            return None
        factors.append((f"over {tier.above:,} tokens", tier.input, tier.input, tier.output))
    on_input = on_read = on_output = ONE / MILLION
    for _, for_input, for_read, for_output in factors:
        on_input, on_read, on_output = on_input * for_input, on_read * for_read, on_output * for_output
    write: dict[int, Decimal] = {ttl: rate * on_input for ttl, rate in price.write.items()}
    named = tuple((name, factor) for name, factor, _, _ in factors)
    return Rates(price, price.input * on_input, price.read * on_read, price.output * on_output, write, named)
