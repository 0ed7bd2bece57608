"""Judging an attempt at a challenge: the same work, under the budget, with no thinking lost."""

from decimal import Decimal

from prefixlab.core.money import dollars
from prefixlab.engine.outcome import Outcome
from prefixlab.session.simulation import Applied, Simulation
from prefixlab.session.steps import Pause, SetCache
from prefixlab.whatif.comparison import Comparison


def objection(attempt: Comparison, given: Comparison, budget: Decimal) -> str | None:
    """Why an attempt does not pass; None if it does."""
    run, usd = attempt.simulation, attempt.simulation.totals.input_usd
    if run.totals.unanswered:
        return "a turn is rejected"
    ours, theirs = _turns(run), _turns(given.simulation)
    if run.prices_on != given.simulation.prices_on or list(map(_work, ours)) != list(map(_work, theirs)):
        return "the turns, their times, the model and the prices must stay as they were"
    if attempt.loses_thinking:
        return "thinking is lost"
    if any(now.tokens < was.tokens for now, was in zip(ours, _turns(given.unedited.actual), strict=False)):
        return "the model must still see all that it saw"
    if missing := _changes(given.simulation) - _changes(run):
        return f"the change before turn {min(missing)[0]} must still be made, in some way"
    if usd is None or usd > budget:
        return f"{dollars(usd)} is over the budget"
    return None


def _turns(simulation: Simulation) -> list[Outcome]:
    return [row for row in simulation.requests if row.answers_turn]


def _work(row: Outcome) -> tuple[object, ...]:
    return row.request.at, row.output, row.request.model.id, row.rates and row.rates.multipliers


def _changes(simulation: Simulation) -> set[tuple[int, bool]]:
    """The turns before which the model is told something new, and whether that goes on each turn."""
    steps = (row for row in simulation.rows if isinstance(row, Applied))
    return {
        (row.turn, getattr(row.step, "every_turn", False))
        for row in steps
        if not isinstance(row.step, Pause | SetCache)
    }
