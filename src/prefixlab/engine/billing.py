"""From a model's price list and settings to the rate of each token."""

from datetime import date
from decimal import Decimal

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


class Tariff:
    """A setup's rates on one day, for short and for long requests."""

    def __init__(self, setup: Setup, day: date) -> None:
        self._short = self._long = None
        self._above = 0
        if price := setup.model.price_on(day):
            self._short = self._long = _rates(price, setup, long=False)
            if price.long_context:
                self._above = price.long_context.above
                self._long = _rates(price, setup, long=True)

    def rates(self, tokens: int) -> Rates | None:
        return self._long if tokens > self._above else self._short


def _rates(price: Price, setup: Setup, *, long: bool) -> Rates:
    multipliers = []
    on_input = on_read = on_output = ONE / MILLION
    for name, setting in setup.model.settings.items():
        value = spell(setup.settings[name])
        if factor := setting.multiplier.get(value):
            multipliers.append((name if value == "true" else value, factor))
            on_input *= factor
            on_output *= factor
            on_read *= setting.read_multiplier.get(value, factor)
    if long and price.long_context:
        multipliers.append((f"over {price.long_context.above:,} tokens", price.long_context.input))
        on_input *= price.long_context.input
        on_read *= price.long_context.input
        on_output *= price.long_context.output
    write: dict[int, Decimal] = {ttl: rate * on_input for ttl, rate in price.write.items()}
    read, output = price.read * on_read, price.output * on_output
    return Rates(price, price.input * on_input, read, output, write, tuple(multipliers))
