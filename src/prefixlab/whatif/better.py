"""All that can be said of one edit: its verdict, the outcomes of the thinking check, and cheaper ways."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.core.models import Model
from prefixlab.core.money import ZERO, difference
from prefixlab.core.times import Interval
from prefixlab.session.document import Session, Step
from prefixlab.session.editing import insert, splice, turns_in
from prefixlab.session.simulation import Simulation
from prefixlab.session.steps import AppendSystem, EditMessage, EditSystem, Pause, Set, SwitchModel
from prefixlab.whatif.comparison import Comparison, Priced
from prefixlab.whatif.jobs import Job, playing
from prefixlab.whatif.verdict import Verdict, judge

APPENDED_TOKENS = 100


class Alternative(Struct, frozen=True):
    title: str
    session: Session
    verdict: Verdict


class Appraisal(Struct, frozen=True):
    verdict: Verdict
    dropped_usd: Decimal | None = None
    """What the edit adds if voided thinking is dropped; None unless the model checks it."""
    unchecked: bool = True
    """Whether the model can be used with the check off."""
    alternatives: tuple[Alternative, ...] = ()
    """Best first."""


def appraise(
    changed: Priced, index: int, base: Priced, early: Callable[[Appraisal], None] | None = None
) -> Job[Appraisal]:
    """Appraise step `index` of a session against `base`, which is the session without it.

    `early` is told as soon as a way is found that loses nothing; the lesser ones take longer.
    """
    session, catalogue = changed.session, changed.actual.catalogue
    turn = turns_in(session.steps[:index]) + 1
    yield False
    yield from playing(changed)
    yield from playing(base)
    verdict = judge(base, changed, turn)
    before = yield from playing(Simulation(session, catalogue, like=changed.actual, stop_before=turn))
    model = before.conversation.model
    dropped = None
    if verdict.voided and model.thinking.bound and not isinstance(session.steps[index], SwitchModel):
        dropped = verdict.own_delta_usd
        if before.conversation.setup.settings["thinking_check"] == "off":
            dropping = insert(session, turn, Set(settings={"thinking_check": "drop"}))
            run = yield from playing(Simulation(dropping, catalogue, like=changed.actual))
            dropped = difference(run.totals.input_usd, base.actual.totals.input_usd)
    found = Appraisal(verdict, dropped, "off" in model.settings["thinking_check"].values)
    for title, other in _candidates(session, index, before) if verdict.group != "loses neither" else ():
        if early and found.alternatives and found.alternatives[0].verdict.group == "loses neither":
            early(found)
            yield True
        with suppress(InputError):
            priced = yield from playing(Priced(other, catalogue, like=base))
            way = Alternative(title, other, judge(base, priced, turn))
            if _is_better(way.verdict, verdict):
                found = replace(found, alternatives=tuple(sorted((*found.alternatives, way), key=_rank)))
    return found


def appraise_step(
    comparison: Comparison, index: int, early: Callable[[Appraisal], None] | None = None
) -> Job[Appraisal | str]:
    """The same for a step of a whole session, or the reason that it has no price of its own."""
    try:
        return (yield from appraise(comparison.edited, index, comparison.without_step(index), early))
    except InputError as error:
        return f"It has no price of its own: without it, {error}"


def _rank(way: Alternative) -> tuple[bool, Decimal]:
    return bool(way.verdict.voided), way.verdict.delta_usd or ZERO


def _is_better(other: Verdict, verdict: Verdict) -> bool:
    if other.unanswered or other.voided > verdict.voided or other.fell_back:
        return False
    if other.voided < verdict.voided or other.delta_usd is None or verdict.delta_usd is None:
        return other.voided < verdict.voided or (other.cache == "kept" != verdict.cache)
    return other.delta_usd < verdict.delta_usd


def _candidates(session: Session, index: int, before: Simulation) -> Iterator[tuple[str, Session]]:
    step, conversation = session.steps[index], before.conversation
    with before.catalogue.blaming():
        others = (*appended(step), *before.catalogue.vendor(conversation.model).instead(step))
        titles = [other.describe() for other in others]
    for title, other in zip(titles, others, strict=True):
        yield title, splice(session, index, index + 1, other)
    plan = session.cache
    if isinstance(step, Pause):
        every = Interval.within(conversation.markers.ttl)
        yield f"send a keep-alive every {every}", replace(session, cache=replace(plan, keep_alive=every))
        for ttl in conversation.model.cache.lifetimes[1:]:
            yield f"use the {ttl} lifetime throughout", replace(session, cache=replace(plan, ttl=ttl))
    elif places := _unmarked(session, conversation.model):
        marked = replace(plan, breakpoints=(*places, *plan.breakpoints))
        yield f"mark {' and '.join(places)} from turn 1", replace(session, cache=marked)


def appended(step: Step) -> Iterator[Step]:
    trim = isinstance(step, EditMessage) and step.part == "tool_result" and step.tokens is not None
    if isinstance(step, EditSystem | EditMessage) and not (trim or step.same_meaning or step.version):
        yield AppendSystem(tokens=APPENDED_TOKENS, every_turn=step.every_turn)


def _unmarked(session: Session, model: Model) -> tuple[str, ...]:
    held = [place for place in ("tools", "system") if getattr(session.prefix, place)]
    return tuple(
        place for place in held if place in model.cache.markable and place not in session.cache.breakpoints
    )
