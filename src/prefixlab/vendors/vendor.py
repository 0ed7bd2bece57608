"""The behaviour that a vendor's data file cannot state."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefixlab.core.models import CacheRules, Model
from prefixlab.engine.breakpoints import BreakpointCache
from prefixlab.engine.cache import Cache
from prefixlab.engine.implicit import IntervalCache, RequestEndCache
from prefixlab.engine.outcome import Outcome

if TYPE_CHECKING:
    from prefixlab.session.document import Step
    from prefixlab.whatif.edit import Edit, Spot

_CACHES: dict[str, Callable[[CacheRules], Cache]] = {
    "breakpoints": BreakpointCache,
    "request-ends": RequestEndCache,
    "intervals": IntervalCache,
}


class Vendor:
    """As it is, this serves a vendor with ordinary prefix caching. Subclass it for more."""

    steps: tuple[type[Step], ...] = ()
    """Session steps that only this vendor has."""

    def __init__(self, data: Path) -> None:
        self.data = data

    def open_cache(self, model: Model) -> Cache:
        """An empty cache for one of the vendor's models."""
        return _CACHES[model.cache.kind](model.cache)

    def usage(self, outcome: Outcome) -> dict[str, Any]:
        """The usage object that the API would return."""
        counts = {"read": outcome.read, "write": outcome.write, "uncached": outcome.uncached}
        return {f"{name}_tokens": count for name, count in (*counts.items(), ("output", outcome.output))}

    def edits(self, spot: Spot) -> Iterable[Edit]:
        """Rows for the edit menu, beside those that every vendor has."""
        return ()

    def instead(self, step: Step) -> Iterable[Step]:
        """Steps that do what `step` does at less cost to the cache or to thinking, best first."""
        return ()
