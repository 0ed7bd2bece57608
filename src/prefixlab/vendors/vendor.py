"""The behaviour that a vendor's data file cannot state."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefixlab.core.errors import InputError
from prefixlab.core.models import CacheRules, Model
from prefixlab.core.request import Request
from prefixlab.engine.breakpoints import BreakpointCache
from prefixlab.engine.cache import Cache
from prefixlab.engine.implicit import IntervalCache, RequestEndCache
from prefixlab.engine.outcome import Outcome
from prefixlab.vendors.data import fill_usage

if TYPE_CHECKING:
    from prefixlab.session.document import Step
    from prefixlab.whatif.edit import Edit, Spot

_CACHES: dict[str, Callable[[CacheRules], Cache]] = {
    "breakpoints": BreakpointCache,
    "request-ends": RequestEndCache,
    "intervals": IntervalCache,
}
_PLAIN_USAGE = {f"{name}_tokens": name for name in ("read", "write", "uncached", "output")}


class Vendor:
    """As it is, this serves a vendor with ordinary prefix caching. Subclass it for more."""

    steps: tuple[type[Step], ...] = ()
    """Session steps that only this vendor has."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self.usage_shape: dict[str, Any] = {}
        """The data file's [usage] table, once that is read."""

    def prepare(self, model: Model) -> Model:
        """Called once for each model as it is loaded, to work out what follows from its `extra` table."""
        return model

    def open_cache(self, model: Model) -> Cache:
        """An empty cache for one of the vendor's models."""
        if model.cache.kind not in _CACHES:
            raise InputError(f'{model.id} has cache.kind = "own", so its Vendor must define open_cache')
        return _CACHES[model.cache.kind](model.cache)

    def price_factor(self, model: Model, moment: datetime) -> tuple[str, Decimal] | None:
        """A named multiplier on all of the price of a request sent at `moment`, which is in UTC."""
        return None

    @property
    def prices_by_time(self) -> bool:
        return type(self).price_factor is not Vendor.price_factor

    def usage(self, outcome: Outcome) -> dict[str, Any]:
        """The usage object that the API would return."""
        counts = {
            "input": outcome.tokens,
            "read": outcome.read,
            "write": outcome.write,
            "uncached": outcome.uncached,
            "output": outcome.output,
            "thinking": outcome.thinking,
            "reply": outcome.output - outcome.thinking,
        }
        return fill_usage(self.usage_shape or _PLAIN_USAGE, counts)

    def diagnosis(self, outcome: Outcome) -> str | None:
        """What the API's cache diagnostics, if it has any, would say of a request and its predecessor."""
        return None

    def edits(self, spot: Spot) -> Iterable[Edit]:
        """Rows for the edit menu, beside those that every vendor has."""
        return ()

    def instead(self, step: Step) -> Iterable[Step]:
        """Steps that do what `step` does at less cost to the cache or to thinking, best first."""
        return ()

    def cache_fields(self, request: Request) -> dict[str, dict[str, Any]]:
        """The JSON that asks for a request's caching, by the API call that it goes in, such as "request"."""
        return {}

    def keep_alive_fields(self, model: Model) -> dict[str, Any]:
        """What changes in a request that is sent again only to renew the cache."""
        return {}
