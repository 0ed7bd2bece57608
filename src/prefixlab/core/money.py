"""Dollars: exact everywhere, rounded only to be shown. None stands for an unknown price."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

ZERO = Decimal(0)
MILLION = Decimal(1_000_000)


def total(amounts: Iterable[Decimal | None]) -> Decimal | None:
    """The sum, which is unknown if any part is."""
    result = ZERO
    for amount in amounts:
        if amount is None:
            return None
        result += amount
    return result


def difference(new: Decimal | None, old: Decimal | None) -> Decimal | None:
    return None if new is None or old is None else new - old


def exact(amount: Decimal | None) -> str | None:
    """Every digit, with no exponent and no trailing zeros."""
    return None if amount is None else f"{amount.normalize():f}"


def rounded(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def dollars(amount: Decimal | None, *, signed: bool = False) -> str:
    if amount is None:
        return "no price"
    sign = "−" if amount < 0 else "+" if signed and amount else ""
    return f"{sign}${rounded(abs(amount), 4):,}"


def rate(amount: Decimal | None) -> str:
    """Dollars a million tokens, with at least two places."""
    if amount is None:
        return "-"
    whole, _, cents = f"{round(amount, 6).normalize():f}".partition(".")
    return f"${whole}.{cents:0<2}"
