"""The rows of the edit menu that every vendor has. They carry no verdict: that comes from trying them."""

from collections.abc import Iterator

from prefixlab.core.chain import THOUGHTS
from prefixlab.core.models import Model
from prefixlab.core.times import MINUTE, Duration
from prefixlab.session.steps import (
    AddTool,
    AppendSystem,
    Compact,
    DeferTool,
    DeleteMessage,
    EditMessage,
    EditSystem,
    EditTools,
    Pause,
    RemoveThinking,
    RemoveTool,
    RestoreThinking,
    SetCache,
    SwapMessages,
    SwapTools,
    SwitchModel,
    Turn,
)
from prefixlab.whatif.edit import Edit, Spot


def common_edits(spot: Spot) -> Iterator[Edit]:
    for rows in (_prefix, _messages, _thinking, _settings, _appends):
        yield from rows(spot)


def _prefix(spot: Spot) -> Iterator[Edit]:
    two = spot.two_tools()
    yield Edit("", "Edit the system prompt", EditSystem())
    yield Edit("clock", "Put a clock in the system prompt", EditSystem(every_turn=True))
    yield Edit("", "Edit a tool", EditTools())
    yield Edit("", "Add a tool", AddTool(tokens=500))
    yield Edit("", "Remove a tool", RemoveTool(block=2), needs=two)
    yield Edit("", "Defer a loaded tool", DeferTool(block=2), needs=two)
    yield Edit("", "Reorder the tools", SwapTools(), "assumed", two)
    yield Edit("key-order", "Reorder a tool's JSON keys", EditTools(same_meaning=True))


def _messages(spot: Spot) -> Iterator[Edit]:
    turn, needs = spot.earlier("reply", newest=True)
    yield Edit("", "Edit an earlier message", EditMessage(turn=turn, part="reply"), needs=needs)
    yield Edit("", "Delete an earlier message", DeleteMessage(turn=turn, part="reply"), needs=needs)
    yield Edit("", "Reorder two earlier messages", SwapMessages(turn=max(1, turn - 1), with_turn=turn))
    turn, needs = spot.earlier("user")
    yield Edit("first", "Re-render the first user message", EditMessage(turn=turn, part="user"), needs=needs)
    clock = EditMessage(turn=turn, part="user", every_turn=True)
    yield Edit("clock", "Put a clock in the first user message", clock, needs=needs)
    for variant, age, newest in (("trim", "oldest", False), ("trim-last", "last", True)):
        turn, needs = spot.earlier("tool_result", newest=newest)
        trim = EditMessage(turn=turn, part="tool_result", tokens=spot.size(turn, "tool_result") // 6, block=1)
        yield Edit(
            variant, f"Trim the {age} tool result", trim, "inferred" if newest else "documented", needs
        )
    turn, needs = spot.earlier("tool_call")
    yield Edit(
        "tool-call", "Alter an old tool call's input", EditMessage(turn=turn, part="tool_call"), needs=needs
    )
    reordered = EditMessage(turn=turn, part="tool_call", same_meaning=True)
    yield Edit("key-order", "Reorder an old tool call's JSON keys", reordered, needs=needs)
    turn, needs = spot.earlier("image")
    yield Edit("image", "Re-encode an image", EditMessage(turn=turn, part="image"), needs=needs)
    yield Edit(
        "url-bytes",
        "Let an image's URL serve other bytes",
        EditMessage(turn=turn, part="image"),
        "inferred",
        needs,
    )
    signed = EditMessage(turn=turn, part="image", same_meaning=True)
    yield Edit("url", "Give the same image a new signed URL", signed, "inferred", needs)
    yield Edit("", "Compact the history on demand", Compact(tokens=2000, keep=min(2, max(0, spot.turn - 2))))
    feature = spot.model.features.get("threshold-compaction")
    trigger = max(feature.least if feature else 1, spot.conversation.tokens // 1000 * 1000, 4000)
    yield Edit("trigger", "Compact at a threshold", Compact(tokens=2000, trigger=trigger))


def _thinking(spot: Spot) -> Iterator[Edit]:
    chain = spot.conversation.history.chain
    needs = spot.earlier("thinking")[1]
    middle = RemoveThinking(turn=chain.through(THOUGHTS, (chain.thoughts + 1) // 2).last.turn or 1)
    enough = () if chain.thoughts > 2 else (spot.too_early(),)
    yield Edit("middle", "Remove a middle thinking block", middle, "inferred", enough)
    oldest, newest = RemoveThinking(which="oldest"), RemoveThinking(which="newest", count=2)
    yield Edit("oldest", "Remove the oldest thinking block", oldest, "inferred", needs)
    yield Edit("newest", "Remove the two newest thinking blocks", newest, "inferred", needs)
    yield Edit("all", "Remove all thinking", RemoveThinking(), "inferred", needs)
    if not spot.conversation.history.removed_thinking():
        what = f"thinking removed before turn {spot.turn - 1}"
        needs = (spot.earlier_step(what, RemoveThinking(which="newest"), spot.turn - 1),)
    yield Edit("", "Restore a removed thinking block", RestoreThinking(), "inferred", needs)


def _settings(spot: Spot) -> Iterator[Edit]:
    yield spot.setting("effort", "Change the top-level effort", "low", "high")
    yield spot.setting("tool_choice", "Change tool_choice", "none", "auto")
    for variant, reads, words in (("", True, "reads"), ("unreadable", False, "cannot read")):
        if other := _neighbour(spot, reads=reads):
            yield Edit(
                variant, f"Switch to {other.name}, which {words} the thinking", SwitchModel(model=other.id)
            )
    markers, rules = spot.conversation.markers, spot.model.cache
    yield Edit(
        "",
        "Stay idle past the lifetime" if markers.ttl else "Stay idle",
        Pause(duration=Duration(markers.ttl + 15 * MINUTE)),
        "inferred",
    )
    places = tuple(place for place in ("tools", "system") if place in rules.markable) or ("system",)
    yield Edit("", f"Add breakpoints after {' and '.join(places)}", SetCache(breakpoints=places))
    yield Edit(
        "back", "Move the only breakpoint back to system", SetCache(mode="explicit", breakpoints=("system",))
    )
    for ttl in rules.lifetimes:
        if ttl != markers.ttl:
            yield Edit(f"ttl-{ttl}", f"Change the lifetime to {ttl}", SetCache(ttl=ttl), "inferred")


def _neighbour(spot: Spot, *, reads: bool) -> Model | None:
    """The vendor's nearest model in its list that can, or cannot, read this one's thinking."""
    family = [
        model for model in spot.conversation.catalogue.models.values() if model.vendor == spot.model.vendor
    ]
    here = family.index(spot.model) if spot.model in family else 0
    fitting = [
        (not model.featured, abs(index - here), index)
        for index, model in enumerate(family)
        if model is not spot.model and model.reads_thinking_of(spot.model) == reads
        if model.caveats.keys() <= spot.model.caveats.keys()
    ]
    return family[min(fitting)[-1]] if fitting else None


def _appends(spot: Spot) -> Iterator[Edit]:
    yield Edit("", "Append an ordinary turn", Turn(tool_result=500, reply=100))
    yield Edit("user", "Append a user message", Turn(user=500, reply=100))
    yield Edit("image", "Append a message with an image", Turn(user=100, image=1000, reply=100))
    calls = (50,) * 12
    yield Edit("calls", "Append a turn with 12 parallel calls", Turn(tool_result=500, tool_call=calls))
    wide = Turn(tool_result=500, thinking=calls, tool_call=calls, interleave=True)
    yield Edit("wide", "Append a turn that thinks between 12 calls", wide, "inferred")
    yield Edit("", "Append a system message", AppendSystem(tokens=100))
    yield Edit("deferred", "Add a deferred tool", AddTool(tokens=500, deferred=True))
