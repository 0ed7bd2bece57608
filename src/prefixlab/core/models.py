"""What a vendor says about a model: prices, cache rules, thinking rules and settings."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from prefixlab.core.blocks import Kind
from prefixlab.core.errors import spell
from prefixlab.core.times import Duration

Standing = Literal["documented", "inferred", "assumed"]
Level = Literal["tools", "system", "messages"]
Mode = Literal["auto", "explicit", "off"]
Value = bool | int | str
Positive = Annotated[int, Meta(ge=1)]

LEVELS: tuple[Level, ...] = ("tools", "system", "messages")


class Record(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table in a TOML file."""


def _check_rates(*rates: Decimal | int) -> None:
    if not all(Decimal(rate).is_finite() and 0 <= rate <= 1_000_000 for rate in rates):
        raise ValueError("a price or a multiplier is a number from 0 to 1,000,000")


class Source(Record, frozen=True):
    title: str
    checked: date | None = None


class Rule(Record, frozen=True):
    text: str
    standing: Standing
    source: str = ""


class LongContext(Record, frozen=True):
    """Multipliers on the whole of a request whose input is longer than `above`."""

    above: Positive
    input: Decimal | None = None
    """None where the price of a long request is not known."""
    output: Decimal = Decimal(1)

    def __post_init__(self) -> None:
        _check_rates(self.input or 0, self.output)


class Meter(Record, frozen=True):
    """What a model with no price uses up instead, for each token of a request."""

    name: str
    unit: str
    per_token: Positive


class Price(Record, frozen=True):
    """US dollars a million tokens, from `since` until the next price starts."""

    input: Decimal
    read: Decimal
    output: Decimal
    source: str
    since: date = date.min
    write: dict[Duration, Decimal] = {}
    storage_per_hour: Decimal | None = None
    long_context: LongContext | None = None

    def __post_init__(self) -> None:
        _check_rates(self.input, self.read, self.output, self.storage_per_hour or 0, *self.write.values())


class Setting(Record, frozen=True):
    """A top-level request parameter. Tables keyed by value spell the value as TOML does."""

    help: str
    default: Value
    values: tuple[Value, ...] = ()
    """Empty where any value of the default's type will do."""
    level: Level | None = None
    """The first level of the cache that a change loses."""
    standing: Standing = "documented"
    multiplier: dict[str, Decimal] = {}
    read_multiplier: dict[str, Decimal] = {}
    """Replaces `multiplier` for cache reads."""
    implies: dict[str, dict[str, Value]] = {}
    """Defaults of other settings that a value changes."""
    refused: dict[str, str] = {}
    """Why the model does not take a value that others do."""
    derived: bool = False
    """Whether it follows from the request's content, and so cannot be set."""

    def __post_init__(self) -> None:
        _check_rates(*self.multiplier.values(), *self.read_multiplier.values())

    @property
    def choices(self) -> tuple[Value, ...]:
        """All the values that it can have, where they can be listed."""
        return self.values or ((False, True) if isinstance(self.default, bool) else ())


class Conflict(Record, frozen=True):
    """Settings that the API rejects together."""

    error: str
    when: dict[str, tuple[Value, ...]] = {}
    unless: dict[str, tuple[Value, ...]] = {}
    keep_alive_only: bool = False

    def applies(self, settings: Mapping[str, Value]) -> bool:
        excused = any(settings.get(name) in values for name, values in self.unless.items())
        return not excused and all(settings.get(name) in values for name, values in self.when.items())


class CacheRules(Record, frozen=True):
    kind: Literal["breakpoints", "request-ends", "intervals", "own"]
    minimum: Annotated[int, Meta(ge=0)]
    lifetimes: tuple[Duration, ...] = ()
    """The first is the default. Only a vendor's own kind of cache can have none."""
    any_lifetime: bool = False
    explicit_lifetime: Duration | None = None
    """The default in explicit mode, where that differs."""
    breakpoint_modes: tuple[Mode, ...] = ()
    """The modes in which breakpoints can be placed."""
    markable: tuple[Kind, ...] = tuple(kind for kind in get_args(Kind) if kind != "thinking")
    max_breakpoints: Positive = 4
    opt_in: bool = False
    """Whether a request that does not ask for caching gets none."""
    strict: bool = False
    """Whether too many breakpoints, or a longer lifetime after a shorter, are rejected."""
    lookback: Positive = 20
    """Positions that a breakpoint searches, its own included."""
    explicit_lookback: Positive | None = None
    """The same for an explicit breakpoint, where that differs."""
    boundaries: tuple[Kind, ...] = ()
    """The kinds of block that count as positions; empty for all."""
    runs: tuple[Kind, ...] = ()
    """The kinds of which consecutive blocks make one position."""
    interval: Positive = 1
    reads_rate_limited: bool | None = None
    """Whether tokens read from the cache count against the input rate limit; None where that is not known."""

    def __post_init__(self) -> None:
        if 0 in self.lifetimes or not (self.lifetimes or self.kind == "own"):
            raise ValueError('needs lifetimes that are longer than 0s, such as ["5m"]')

    def default_lifetime(self, mode: Mode) -> Duration:
        """0 where entries do not expire."""
        if not self.lifetimes:
            return Duration(0)
        return self.explicit_lifetime if mode == "explicit" and self.explicit_lifetime else self.lifetimes[0]


class ThinkingRules(Record, frozen=True):
    bound: bool = False
    """Whether a thinking block is valid only after the prefix that it was made under."""
    reads: tuple[str, ...] = ()
    """Glob patterns of the other models whose thinking this one can read."""
    strips: bool = False
    """Whether a user message removes all earlier thinking from the prompt."""
    error: str = "{path}: the thinking block was made under a different prefix"


class Feature(Record, frozen=True):
    """Something that not every model can do."""

    header: str = ""
    """The beta header that it needs."""
    least: int = 0
    """The smallest trigger that it takes, in tokens."""
    standing: Standing = "documented"


THINKING_CHECK = Setting(
    help="what happens to thinking that an edit voids: a 400, dropped, or not enforced",
    default="error",
    values=("error", "drop", "off"),
)


class Model(Record, frozen=True, eq=False):
    id: str
    name: str
    vendor: str
    max_input: Positive
    cache: CacheRules
    prices: tuple[Price, ...] = ()
    aliases: tuple[str, ...] = ()
    featured: bool = False
    """Whether `compare` shows the model when none is named."""
    thinking: ThinkingRules = ThinkingRules()
    settings: dict[str, Setting] = {}
    conflicts: dict[str, Conflict] = {}
    features: dict[str, Feature] = {}
    rules: dict[str, Rule] = {}
    caveats: dict[str, str] = {}
    """Shown beside every figure for the model."""
    sources: dict[str, Source] = {}
    meter: Meter | None = None
    extra: dict[str, Any] = {}
    """Facts that only the vendor's own code reads."""
    rejection: str = "400: {message}"

    def __repr__(self) -> str:
        return f"<Model {self.id}>"

    def price_on(self, day: date) -> Price | None:
        started = [price for price in self.prices if price.since <= day]
        return max(started, key=lambda price: price.since, default=None)

    def reads_thinking_of(self, other: "Model") -> bool:
        return other.id == self.id or any(fnmatchcase(other.id, glob) for glob in self.thinking.reads)

    def resolve(self, chosen: Mapping[str, Value]) -> dict[str, Value]:
        """Every setting's value, given those that were chosen."""
        values = {name: setting.default for name, setting in self.settings.items()}
        for name, value in chosen.items():
            values |= self.settings[name].implies.get(spell(value), {})
        return values | dict(chosen)
