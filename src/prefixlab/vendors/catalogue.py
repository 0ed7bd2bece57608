"""Every installed model, with its vendor, and every kind of step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from prefixlab.core.errors import InputError, unknown
from prefixlab.core.models import Model
from prefixlab.engine.cache import Cache
from prefixlab.engine.outcome import Outcome
from prefixlab.vendors.vendor import Vendor

if TYPE_CHECKING:
    from prefixlab.session.document import Step


class Catalogue:
    def __init__(self, steps: Iterable[type[Step]]) -> None:
        self.models: dict[str, Model] = {}
        self.steps = {step.do: step for step in steps}
        self.vendors: dict[str, Vendor] = {}
        self.faults: list[str] = []
        """What went wrong while loading. Everything else works."""
        self._ids: dict[str, str] = {}

    def add(self, vendor_id: str, vendor: Vendor, models: list[Model]) -> None:
        """Add all of a vendor, or raise and add none of it."""
        names = {name.lower(): model.id for model in models for name in (model.id, *model.aliases)}
        if vendor_id in self.vendors:
            raise InputError(f"the vendor {vendor_id} is installed already")
        for name in names.keys() & self._ids.keys():
            raise InputError(f"claims the model {name}, which is {self.model(name).vendor}'s")
        for step in vendor.steps:
            if step.do in self.steps:
                raise InputError(f"claims the step {step.do}, which exists already")
        self.vendors[vendor_id] = vendor
        self.steps |= {step.do: step for step in vendor.steps}
        self.models |= {model.id: model for model in models}
        self._ids |= names

    def model(self, name: str) -> Model:
        """The model with exactly this id or alias, in any letter case."""
        model_id = self._ids.get(name.strip().lower())
        if model_id is None:
            raise unknown("model", name, self._ids)
        return self.models[model_id]

    def vendor(self, model: Model) -> Vendor:
        return self.vendors[model.vendor]

    def open_cache(self, model: Model) -> Cache:
        return self.vendor(model).open_cache(model)

    def usage(self, outcome: Outcome) -> dict[str, Any]:
        """Empty for a row that got no response."""
        answered = not outcome.error and outcome.kind != "storage"
        return self.vendor(outcome.request.model).usage(outcome) if answered else {}
