"""OpenAI's GPT models."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prefixlab.plugin import (
    AddTool,
    Duration,
    Edit,
    EditTools,
    Model,
    Outcome,
    RemoveTool,
    Request,
    Set,
    Spot,
    Step,
    Vendor,
    hookimpl,
)
from prefixlab_openai import plans
from prefixlab_openai.steps import AdditionalTools, ConfigurationUpdate

_REASONS = {
    "model_changed": "model_changed",
    "tools_changed": "tools_changed",
    "system_changed": "input_changed",
    "messages_changed": "input_changed",
    "prompt_cache_key": "prompt_cache_key_changed",
    "service_tier": "service_tier_changed",
    "output_format": "text_format_changed",
    "effort": "reasoning_effort_changed",
    "verbosity": "verbosity_changed",
}


class OpenAI(Vendor):
    steps = (ConfigurationUpdate, AdditionalTools)

    def usage(self, outcome: Outcome) -> dict[str, Any]:
        """The Responses API's shape, in which `input_tokens` includes what was read or written."""
        rules = outcome.request.model.cache
        details: dict[str, Any] = {"cached_tokens": outcome.read}
        if rules.kind == "breakpoints":
            details["cache_write_tokens"] = outcome.write
            written = dict(outcome.served.writes)
            if written.keys() - {rules.lifetimes[0]}:
                details["cache_write_tokens_details"] = {
                    f"ttl_{Duration(ttl)}_tokens": written.get(ttl, 0) for ttl in rules.lifetimes
                }
        return {
            "input_tokens": outcome.tokens,
            "input_tokens_details": details,
            "output_tokens": outcome.output,
            "output_tokens_details": {"reasoning_tokens": outcome.thinking},
            "total_tokens": outcome.tokens + outcome.output,
        }

    def diagnosis(self, outcome: Outcome) -> str | None:
        """`prompt_cache_diagnostics`: the reason for a miss, where one of the documented ones fits."""
        difference = outcome.difference
        if outcome.request.model.cache.kind != "breakpoints":
            return None
        if difference is None:
            return None if outcome.cause else "cache_hit"
        if difference.new and difference.new.kind == "summary":
            return "context_compacted"
        return _REASONS.get(difference.settings[0] if difference.settings else difference.cause)

    def edits(self, spot: Spot) -> Iterator[Edit]:
        yield spot.setting("parallel_tool_calls", "Switch parallel tool calls", False, True)
        yield spot.setting("output_format", "Change text.format", "schema", "other")
        yield spot.setting("verbosity", "Change text.verbosity", "low", "high")
        yield spot.setting("prompt_cache_key", "Change the prompt_cache_key", "other", "another")
        yield spot.setting("service_tier", "Change the service tier", "priority", "flex", "default")
        yield spot.setting("allowed_tools", "Restrict the tools with allowed_tools", "some", "all")
        yield Edit("", "Append a configuration_update of effort", ConfigurationUpdate(effort="low"))
        yield Edit("tools", "Append a configuration_update of tools", ConfigurationUpdate(tokens=500))
        yield Edit("", "Append additional_tools", AdditionalTools(tokens=500))

    def instead(self, step: Step) -> Iterator[Step]:
        if isinstance(step, AddTool) and not step.deferred:
            yield AdditionalTools(tokens=step.tokens)
        elif isinstance(step, RemoveTool):
            yield Set(settings={"allowed_tools": "some"})
        elif isinstance(step, EditTools) and not (step.same_meaning or step.every_turn):
            yield ConfigurationUpdate(tokens=500)
        elif isinstance(step, Set) and step.settings.keys() <= {"effort", "output_format"}:
            yield ConfigurationUpdate.from_table(step.settings)

    def cache_fields(self, request: Request) -> dict[str, dict[str, Any]]:
        return plans.cache_fields(request)

    def keep_alive_fields(self, model: Model) -> dict[str, Any]:
        return {"prompt_cache_options": {"prewarm": True}} if model.cache.kind == "breakpoints" else {}


@hookimpl
def prefixlab_vendors() -> list[Vendor]:
    return [OpenAI(Path(__file__).with_name("vendor.toml"))]
