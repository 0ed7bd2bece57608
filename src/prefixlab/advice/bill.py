"""The engine's rows, added up by what was paid for."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from prefixlab.core.money import ZERO, exact
from prefixlab.engine.outcome import Outcome


class Bill(NamedTuple):
    """Dollars, and the turns' tokens. `input` is the sum of the five that follow it."""

    input: Decimal = ZERO
    read: Decimal = ZERO
    write: Decimal = ZERO
    """It includes creating a cache that is rented."""
    uncached: Decimal = ZERO
    keep_alive: Decimal = ZERO
    storage: Decimal = ZERO
    output: Decimal = ZERO
    tokens: Decimal = ZERO
    read_tokens: Decimal = ZERO

    @property
    def total(self) -> Decimal:
        return self.input + self.output

    @property
    def hit_rate(self) -> float:
        return float(self.read_tokens / self.tokens) if self.tokens else 0.0

    def plus(self, other: "Bill", times: Decimal | int = 1) -> "Bill":
        return Bill(*[mine + theirs * times for mine, theirs in zip(self, other, strict=True)])

    def to_json(self) -> dict[str, str | None]:
        return {f"{name}_usd": exact(usd) for name, usd in self._asdict().items() if "tokens" not in name}


def bill_of(outcomes: Iterable[Outcome], before: Bill | None = None) -> Bill:
    """The rows must have their prices. Rejected ones cost nothing."""
    paid, read, write, uncached, keep_alive, storage, output, tokens, read_tokens = before or Bill()
    for row in outcomes:
        rates, usd = row.rates, row.input_usd
        if not rates or usd is None:
            continue
        paid += usd
        if row.kind == "keep-alive":
            keep_alive += usd
        elif row.kind == "storage" and row.served.rented:
            rent = rates.storage_usd(row.served.rented) or ZERO
            storage, write = storage + rent, write + usd - rent
        else:
            reading, plain = rates.read * row.read, rates.input * row.uncached
            read, uncached, write = read + reading, uncached + plain, write + usd - reading - plain
            output += row.output_usd or ZERO
            tokens, read_tokens = tokens + row.tokens, read_tokens + row.read
    return Bill(paid, read, write, uncached, keep_alive, storage, output, tokens, read_tokens)
