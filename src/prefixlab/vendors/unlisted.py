"""Models that no plugin lists, priced from the data that genai-prices ships. Its import is slow."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal

import genai_prices
from genai_prices import types
from genai_prices.data import providers

from prefixlab.core.errors import InputError
from prefixlab.core.models import THINKING_CHECK, CacheRules, LongContext, Model, Price, Rule, Source
from prefixlab.core.times import HOUR, MINUTE, Duration

VENDOR = "genai-prices"
ASSUMED_MINIMUM = 1024
NO_LIMIT = 10**12

_SHORT, _LONG = Duration(5 * MINUTE), Duration(HOUR)
_WRITES = {_SHORT: "cache_write_mtok", _LONG: "cache_write_1h_mtok"}

Listing = tuple[types.Provider, types.ModelInfo]


def find_unlisted(name: str) -> Model | None:
    """`name` is a whole id in lower case, alone or after its provider's and a slash."""
    provider_id, _, bare = name.partition("/")
    found = [(p, m) for p, m in _listings() if p.id == provider_id and bare in _names(m)]
    found = found or [(p, m) for p, m in _listings() if name in _names(m)]
    makers = [(p, m) for p, m in found if p.model_match and p.model_match.is_match(name)]
    choices = {provider.id: (provider, model) for provider, model in reversed(makers or found)}
    if len(choices) > 1:
        ids = ", ".join(f"{provider}/{name}" for provider in sorted(choices)[:8])
        raise InputError(f"several providers sell {name!r}, each at its own price; write one of {ids}")
    return as_model(*next(iter(choices.values()))) if choices else None


def search_unlisted(words: list[str]) -> list[Model]:
    return [
        as_model(provider, model)
        for provider, model in _listings()
        if all(word in f"{provider.id}/{model.id} {model.name}".lower() for word in words)
    ]


def _listings() -> Iterator[Listing]:
    return ((provider, model) for provider in providers for model in provider.models)


def _names(model: types.ModelInfo) -> list[str]:
    """genai-prices also matches by the start of an id, which would be a guess."""
    clauses = model.match.or_ if isinstance(model.match, types.ClauseOr) else [model.match]
    return [model.id.lower(), *[c.equals.lower() for c in clauses if isinstance(c, types.ClauseEquals)]]


def as_model(provider: types.Provider, info: types.ModelInfo) -> Model:
    constraints = [price.constraint for price in info.prices] if isinstance(info.prices, list) else []
    days = [date.min, *[c.start_date for c in constraints if isinstance(c, types.StartDateConstraint)]]
    hours = [
        time(tzinfo=UTC),
        *[c.start_time for c in constraints if isinstance(c, types.TimeOfDateConstraint)],
    ]
    prices = []
    for day in days:
        by_hour = [_price(info.get_prices(datetime.combine(day, hour)), day) for hour in hours]
        if dearest := max(filter(None, by_hour), key=lambda price: price.input, default=None):
            prices.append(dearest)
    latest = max(prices, key=lambda price: price.since, default=None)
    name = info.name or info.id
    cache, rules = _assumed_rules(latest)
    caveats = {"unlisted": f"No plugin lists {name}: prices are from genai-prices; cache rules are {rules}."}
    if len(hours) > 1:
        caveats["hours"] = f"{name}'s price depends on the time of day; the highest is used."
    return Model(
        id=f"{provider.id}/{info.id}",
        name=name,
        vendor=VENDOR,
        max_input=info.context_window or NO_LIMIT,
        cache=cache,
        prices=tuple(prices),
        settings={"thinking_check": THINKING_CHECK},
        rules={"caching": Rule(text=f"The cache rules are {rules}.", standing="assumed")},
        caveats=caveats,
        sources={VENDOR: Source(title=f"genai-prices {genai_prices.__version__} (secondary)")},
    )


def _assumed_rules(price: Price | None) -> tuple[CacheRules, str]:
    shape = f"from {ASSUMED_MINIMUM:,} tokens, for {_SHORT}"
    if price and _SHORT in price.write:
        rules = CacheRules(
            kind="breakpoints",
            minimum=ASSUMED_MINIMUM,
            lifetimes=tuple(price.write),
            breakpoint_modes=("auto", "explicit"),
            opt_in=_LONG in price.write,
        )
        return rules, f"assumed: entries at breakpoints, {shape}"
    rules = CacheRules(kind="request-ends", minimum=ASSUMED_MINIMUM, lifetimes=(_SHORT,), any_lifetime=True)
    if price and price.read < price.input:
        return rules, f"assumed: entries where requests end, {shape}"
    return rules, "unknown; it has no price for a cached token, so one is billed as plain input"


def _price(listed: types.ModelPrice, since: date) -> Price | None:
    def rate(key: str) -> Decimal | None:
        value = getattr(listed, key, None)
        return value.base if isinstance(value, types.TieredPrices) else value

    plain, read, output = rate("input_mtok"), rate("cache_read_mtok"), rate("output_mtok")
    if plain is None or output is None:
        return None
    return Price(
        since=since,
        input=plain,
        read=plain if read is None else read,
        output=output,
        write={ttl: value for ttl, key in _WRITES.items() if (value := rate(key)) is not None},
        long_context=_long_context(listed),
        source=VENDOR,
    )


def _long_context(listed: types.ModelPrice) -> LongContext | None:
    """Tiers that are not one multiplier for all input and one for output are left unpriced."""
    keys = ("input_mtok", "cache_read_mtok", *_WRITES.values(), "output_mtok")
    rates = [value for key in keys if (value := getattr(listed, key, None)) is not None]
    starts = {tier.start for rate in rates if isinstance(rate, types.TieredPrices) for tier in rate.tiers}
    if not starts:
        return None
    *inputs, output = (
        rate.tiers[0].price / rate.base if isinstance(rate, types.TieredPrices) and rate.base else Decimal(1)
        for rate in rates
    )
    if len(starts) > 1 or len(set(inputs)) > 1:
        return LongContext(above=min(starts))
    return LongContext(above=min(starts), input=inputs[0], output=output)
