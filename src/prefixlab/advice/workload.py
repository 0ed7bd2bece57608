"""A month of short requests on one prefix, read as people type it."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, Literal, get_args

from msgspec import Struct

from prefixlab.core.errors import InputError, located, shorten, unknown
from prefixlab.core.times import OUTSIDE_YEARS, YEARS, parse_date
from prefixlab.session.content import MAX_TOKENS

Pattern = Literal["random", "steady"]

MAX_REQUESTS = 10**12

_NUMBER = re.compile(
    r"([+-]?(?:[1-9]\d{0,2}(?:[,_ ]\d{3})+(?:\.\d+)?|\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?) ?([kmbh%]?)"
)
_SCALES = {"": Decimal(1), "k": Decimal(10**3), "m": Decimal(10**6), "b": Decimal(10**9)}
_SCALES |= {"h": Decimal(1), "%": Decimal("0.01")}
_PATTERNS: dict[str, Pattern] = {
    "random": "random",
    "poisson": "random",
    "steady": "steady",
    "even": "steady",
}


class Workload(Struct, frozen=True, kw_only=True):
    requests: int
    """In a month of 30 days."""
    prefix: int
    variable: int = 0
    output: int = 0
    hit_rate: Decimal | None = None
    """The share of requests that find the prefix cached; None where it follows from the arrivals."""
    arrivals: Pattern = "random"
    hours: Decimal = Decimal(24)
    """Of each day, in one stretch, during which requests arrive."""
    burst: int = 1
    """How many requests come together, one right after another."""
    prices_on: date


def _number(value: object, suffixes: str, example: str) -> Decimal:
    text = shorten(str(value).strip())
    match = _NUMBER.fullmatch(text.lower())
    if not match or match[2] not in suffixes:
        raise InputError(f"{text!r} is not a number; write one like {example}")
    number = Decimal(re.sub("[,_ ]", "", match[1])) * _SCALES[match[2]]
    if number < 0:
        raise InputError(f"{text} is negative")
    return abs(number)


def _whole(least: int, most: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        number = _number(value, "kmb", "100000, 100,000 or 100k")
        if not least <= number <= most:
            raise InputError(f"{shorten(str(value))} is not between {least} and {most:,}")
        if number % 1:
            raise InputError(f"{value} is not a whole number")
        return int(number)

    return read


def _hit_rate(value: object) -> Decimal:
    rate = _number(value, "%", "0.95 or 95%")
    if rate > 1:
        raise InputError(f"{value} is more than every request; a hit rate is from 0 to 1, or from 0% to 100%")
    return round(rate, 12)


def _hours(value: object) -> Decimal:
    hours = _number(value, "h", "8")
    if not Decimal("0.01") <= hours <= 24:
        raise InputError(f"{value} is not between 0.01 and 24 hours a day")
    return hours


def _pattern(value: object) -> Pattern:
    if pattern := _PATTERNS.get(str(value).strip().lower()):
        return pattern
    raise unknown("pattern", value, get_args(Pattern))


def _day(value: object) -> date:
    day = parse_date(value)
    if day.year not in YEARS:
        raise InputError(OUTSIDE_YEARS)
    return day


_READERS: dict[str, Callable[[object], Any]] = {
    "requests": _whole(1, MAX_REQUESTS),
    "prefix": _whole(0, MAX_TOKENS),
    "variable": _whole(0, MAX_TOKENS),
    "output": _whole(0, MAX_TOKENS),
    "hit_rate": _hit_rate,
    "arrivals": _pattern,
    "hours": _hours,
    "burst": _whole(1, MAX_REQUESTS),
    "prices_on": _day,
}


def read_workload(given: Mapping[str, object], label: Callable[[str], str] = str) -> Workload:
    """Values that are None are left out, as are other keys. `label` gives a key as the user knows it."""
    values = {}
    for name, read in _READERS.items():
        with located(label(name)):
            if given.get(name) is not None:
                values[name] = read(given[name])
            elif name in ("requests", "prefix"):
                raise InputError("needs a number")
    if "hit_rate" in values and "arrivals" in values:
        raise InputError(f"give {label('hit_rate')} or {label('arrivals')}, from which it follows, not both")
    workload = Workload(**{"prices_on": date.today(), **values})
    if not workload.prefix + workload.variable:
        raise InputError(f"the request is empty; give {label('prefix')} or {label('variable')} some tokens")
    if workload.burst > workload.requests:
        raise InputError(f"{label('burst')}: {workload.burst:,} is more than the month's requests")
    return workload
