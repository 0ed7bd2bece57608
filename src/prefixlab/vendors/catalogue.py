"""Every installed model, with its vendor, and every kind of step."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefixlab.core.errors import InputError, unknown
from prefixlab.core.models import Model
from prefixlab.engine.outcome import Outcome
from prefixlab.vendors.plugins import Plugin, PluginError, culprit, describe_exception
from prefixlab.vendors.vendor import Vendor

if TYPE_CHECKING:
    from prefixlab.session.document import Step

_NO_PLUGIN = Vendor(Path())


class Catalogue:
    def __init__(self, steps: Iterable[type[Step]]) -> None:
        self.models: dict[str, Model] = {}
        """Those that plugins list."""
        self.unlisted: dict[str, Model] = {}
        """Those that have been asked for and were found in genai-prices."""
        self.steps = {step.do: step for step in steps}
        self.vendors: dict[str, Vendor] = {}
        self.plugins: list[Plugin] = []
        self._ids: dict[str, str] = {}

    @property
    def faults(self) -> list[str]:
        """The plugins that were left out, and why. Everything else works."""
        return [
            f"the plugin {plugin.name} is left out: {plugin.fault}" for plugin in self.plugins if plugin.fault
        ]

    @cached_property
    def formats(self) -> list[object]:
        """The plugins' wire formats and log formats. A third party's are tried before the bundled ones."""
        found = []
        for plugin in reversed(self.plugins):
            try:
                with redirect_stdout(sys.stderr):
                    found += plugin.formats() if plugin.formats else []
            except (Exception, SystemExit) as error:
                plugin.fault = f"its formats cannot be loaded: {describe_exception(error)}"
        return found

    def add(self, vendors: dict[str, Vendor], models: list[Model]) -> None:
        """Add new vendors, and new or changed models; or raise, and add nothing."""
        ids, steps = dict(self._ids), dict(self.steps)
        owners = {model.id: model.vendor for model in self.models.values()}
        for model in models:
            for name in (model.id.lower(), *map(str.lower, model.aliases)):
                holder = ids.setdefault(name, model.id)
                owner = owners.setdefault(holder, model.vendor)
                if holder != model.id or owner != model.vendor:
                    raise InputError(f"it claims the model {name}, which the vendor {owner} has")
        for step in (step for vendor in vendors.values() for step in vendor.steps):
            if steps.setdefault(step.do, step) is not step:
                raise InputError(f"it claims the step {step.do}, which exists already")
        self._ids, self.steps = ids, steps
        self.vendors |= vendors
        self.models |= {model.id: model for model in models}

    def replace(self, models: list[Model]) -> None:
        """Put models in the place of those with the same ids."""
        by_id = {model.id: model for model in models}
        for held in (self.models, self.unlisted):
            held |= {key: by_id[model.id] for key, model in held.items() if model.id in by_id}

    def listed(self, name: str) -> bool:
        return name.strip().lower() in self._ids

    def model(self, name: str) -> Model:
        """The model with exactly this id or alias, in any letter case; failing that, from genai-prices."""
        key = name.strip().lower()
        vendor_id, _, bare = key.partition("/")
        if key not in self._ids and bare in self._ids and self.model(bare).vendor == vendor_id:
            key = bare
        if key in self._ids:
            return self.models[self._ids[key]]
        if key not in self.unlisted:
            from prefixlab.vendors.unlisted import find_unlisted

            found = find_unlisted(key)
            if found is None:
                left_out = "".join(f" ({fault})" for fault in self.faults)
                raise InputError(f"{unknown('model', name, self._ids)}{left_out}")
            self.unlisted[key] = self.unlisted.setdefault(found.id.lower(), found)
        return self.unlisted[key]

    def vendor(self, model: Model) -> Vendor:
        return self.vendors.get(model.vendor, _NO_PLUGIN)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Turn an exception from a plugin's code into an error that names the plugin."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            plugin = culprit(error, self.plugins)
            if plugin is None:
                raise
            raise PluginError(f"the plugin {plugin.name} failed: {describe_exception(error)}") from error

    def usage(self, outcome: Outcome) -> dict[str, Any]:
        """Empty for a row that got no response."""
        if outcome.error or outcome.kind == "storage":
            return {}
        model = outcome.request.model
        try:
            usage = dict(self.vendor(model).usage(outcome))
        except Exception as error:
            raise PluginError(
                f"the vendor {model.vendor} failed to give a usage: {describe_exception(error)}"
            ) from error
        return usage

    def diagnosis(self, outcome: Outcome) -> str | None:
        if outcome.error or outcome.predecessor is None:
            return None
        with self.blaming():
            return self.vendor(outcome.request.model).diagnosis(outcome)
