"""A finding's fix, made on the replay of a conversation."""

from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.core.money import ZERO, dollars
from prefixlab.core.times import Interval
from prefixlab.session import steps
from prefixlab.session.document import Breakpoint, Session, Step, Turn
from prefixlab.session.editing import insert
from prefixlab.session.simulation import Simulation
from prefixlab.traffic.incidents import Finding
from prefixlab.traffic.replay import Replay

_TOOL_EDITS = (steps.EditTools, steps.AddTool, steps.RemoveTool, steps.SwapTools)
_MESSAGE_EDITS = (steps.EditMessage, steps.DeleteMessage)
_EDITS: dict[str, tuple[type[Step], ...]] = {
    "tools_changed": _TOOL_EDITS,
    "system_changed": (steps.EditSystem,),
    "messages_changed": _MESSAGE_EDITS,
    "settings_changed": (steps.Set,),
    "model_changed": (steps.SwitchModel,),
    "thinking_voided": (*_TOOL_EDITS, steps.EditSystem, *_MESSAGE_EDITS, steps.SwitchModel),
}


def fixed(replay: Replay, finding: Finding) -> tuple[str, Session]:
    """What was done and what it saves, and the session with that done wherever the finding occurs in it."""
    turns = {replay.turn_of[one.call] for one in finding.incidents if one.call in replay.turn_of}
    tried = []
    for title, session in _candidates(replay, finding.example.cause, turns):
        with suppress(InputError):
            totals = Simulation(session, replay.simulation.catalogue).finish().totals
            if session != replay.session and totals.unanswered <= replay.simulation.totals.unanswered:
                tried.append((totals.input_usd, title, session))
    if not tried:
        raise InputError("this has no fix that a session can show")
    usd, title, session = min(tried, key=lambda one: one[0] or ZERO)
    return f"{title}. Input {dollars(usd)}, from {dollars(replay.simulation.totals.input_usd)}", session


def _candidates(replay: Replay, cause: str, turns: Container[int]) -> Iterator[tuple[str, Session]]:
    session, rules = replay.session, replay.simulation.model.cache
    if cause in _EDITS:
        yield "the edit is left out", _without(session, _EDITS[cause], turns)
    elif cause == "expired" and rules.lifetimes:
        every = Interval.within(session.cache.ttl or rules.lifetimes[0])
        yield f"a keep-alive is sent every {every}", _planned(session, keep_alive=every)
        for ttl in rules.lifetimes[1:]:
            places = tuple(
                point if isinstance(point, str) else point.at for point in session.cache.breakpoints
            )
            yield f"the lifetime is {ttl}", _planned(session, ttl=ttl, breakpoints=places)
    elif cause == "no_breakpoint":
        yield "the last block has a breakpoint", _planned(session, mode="auto")
    elif cause == "lookback_exceeded":
        for turn in (turn for turn in range(2, session.turns + 1) if turn in turns):
            points = (*session.cache.breakpoints[: rules.max_breakpoints - 2], Breakpoint(turn=turn - 1))
            session = insert(session, turn, steps.SetCache(breakpoints=points))
        yield "the turn before keeps its breakpoint", session


def _planned(session: Session, **changes: Any) -> Session:
    """The change holds throughout, whatever the client did to its caching later."""
    kept = (replace(step, **changes) if isinstance(step, steps.SetCache) else step for step in session.steps)
    return replace(session, cache=replace(session.cache, **changes), steps=tuple(kept))


def _without(session: Session, kinds: tuple[type[Step], ...], turns: Container[int]) -> Session:
    kept, turn = [], 1
    for step in session.steps:
        if isinstance(step, Turn):
            turn += 1
            if step.note and turn in turns and steps.DeleteMessage in kinds:
                parts = (
                    part if isinstance(part, tuple) else (part,) for part in (step.user, step.note) if part
                )
                step = replace(step, user=tuple(block for part in parts for block in part), note=0)
        if not (isinstance(step, kinds) and turn in turns):
            kept.append(step)
    return replace(session, steps=tuple(kept))
