"""Claude's rows of the edit menu, and its cheaper ways to make a change."""

from collections.abc import Iterator

from prefixlab.plugin import (
    AddTool,
    AppendSystem,
    DeferTool,
    Edit,
    EditMessage,
    EditTools,
    RemoveThinking,
    RemoveTool,
    Set,
    Spot,
    Step,
)
from prefixlab_anthropic.steps import AppendEffort, AppendTool, ClearThinking, ClearToolResults


def edits(spot: Spot) -> Iterator[Edit]:
    yield spot.setting(
        "thinking", "Change the thinking mode", "adaptive", "between_tools", "disabled", "enabled"
    )
    yield spot.setting("thinking_display", "Change the thinking configuration", "summarized", "omitted")
    yield spot.setting("budget_tokens", "Change the thinking budget", 4000, 8000)
    yield spot.setting("disable_parallel_tool_use", "Switch parallel tool use", True, False)
    yield spot.setting("speed", "Switch fast mode", "fast", "standard")
    yield spot.setting("output_format", "Change the output format", "schema", "other")
    yield spot.setting("task_budget", "Change the task budget", 50_000, 100_000)
    yield spot.setting("web_search", "Switch web search", True, False)
    yield spot.setting("web_fetch", "Switch web fetch", True, False)
    yield spot.setting("citations", "Switch citations", True, False)
    yield Edit(
        "", "Have the server clear old tool results", ClearToolResults(), needs=spot.earlier("tool_result")[1]
    )
    yield Edit("", "Have the server clear old thinking", ClearThinking(), needs=spot.earlier("thinking")[1])
    # Only some models' thinking check covers the tools that an MCP server lists.
    unchecked = "mcp-binding" not in spot.model.features
    yield Edit("mcp", "Let an unpinned MCP tool list change", EditTools(same_meaning=unchecked), "inferred")
    scoped = AppendSystem(tokens=100, scoped=True)
    yield Edit("scoped", "Append a turn-scoped message, which clears", scoped)
    turn = spot.turn - 2
    sent = (spot.earlier_step(f"a turn-scoped message in turn {turn}", scoped, turn),)
    reword = EditMessage(turn=max(1, turn), part="system_message", block=1)
    yield Edit("scoped", "Reword a cleared turn-scoped message", reword, needs=sent)
    yield Edit("", "Append a tool_addition", AppendTool(tokens=500))
    yield Edit("removal", "Append a tool_removal", AppendTool(remove=True))
    yield Edit("", "Append a per-message effort", AppendEffort(effort="low"))


def instead(step: Step) -> Iterator[Step]:
    if isinstance(step, AddTool) and not step.deferred:
        yield AppendTool(tokens=step.tokens)
    elif isinstance(step, RemoveTool | DeferTool):
        yield AppendTool(remove=True)
    elif isinstance(step, EditTools) and not (step.same_meaning or step.every_turn):
        yield AppendTool(tokens=500)
    elif isinstance(step, Set) and list(step.settings) == ["effort"]:
        yield AppendEffort.from_table(step.settings)
    elif isinstance(step, EditMessage) and step.part == "tool_result" and step.tokens is not None:
        yield ClearToolResults()
    elif isinstance(step, RemoveThinking) and step.turn:
        yield ClearThinking()
