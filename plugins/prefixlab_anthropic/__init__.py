"""Anthropic's Claude models."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prefixlab.plugin import Duration, Edit, Model, Outcome, Request, Spot, Step, Vendor, hookimpl
from prefixlab_anthropic import menu, plans
from prefixlab_anthropic.steps import AppendEffort, AppendTool, ClearThinking, ClearToolResults


class Anthropic(Vendor):
    steps = (AppendTool, AppendEffort, ClearToolResults, ClearThinking)

    def usage(self, outcome: Outcome) -> dict[str, Any]:
        """`input_tokens` leaves out what was read or written."""
        written = dict(outcome.served.writes)
        settings = outcome.request.settings
        return {
            "input_tokens": outcome.uncached,
            "cache_read_input_tokens": outcome.read,
            "cache_creation_input_tokens": outcome.write,
            "cache_creation": {
                f"ephemeral_{Duration(ttl)}_input_tokens": written.get(ttl, 0)
                for ttl in outcome.request.model.cache.lifetimes
            },
            "output_tokens": outcome.output,
            "output_tokens_details": {"thinking_tokens": outcome.thinking},
            "service_tier": "batch" if settings.get("batch") else "standard",
            **{name: settings[name] for name in ("inference_geo", "speed") if name in settings},
        }

    def diagnosis(self, outcome: Outcome) -> str:
        """`cache_miss_reason.type`. Requests are compared, not the cache, so an expiry gives null."""
        difference = outcome.difference
        if difference is None:
            return "null"
        return "unavailable" if difference.cause == "settings_changed" else difference.cause

    def edits(self, spot: Spot) -> Iterator[Edit]:
        return menu.edits(spot)

    def instead(self, step: Step) -> Iterator[Step]:
        return menu.instead(step)

    def cache_fields(self, request: Request) -> dict[str, dict[str, Any]]:
        return plans.cache_fields(request)

    def keep_alive_fields(self, model: Model) -> dict[str, Any]:
        return {"max_tokens": 0, "stream": False}


@hookimpl
def prefixlab_vendors() -> list[Vendor]:
    return [Anthropic(Path(__file__).with_name("vendor.toml"))]
