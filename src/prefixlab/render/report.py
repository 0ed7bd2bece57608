"""A whole session, to be printed."""

from collections.abc import Iterator
from itertools import islice

from prefixlab.engine.outcome import Outcome
from prefixlab.render.bars import legend
from prefixlab.render.explain import explain
from prefixlab.render.summary import heading, totals_in_full
from prefixlab.render.text import Line, fit, say, wrap
from prefixlab.render.timeline import Timeline
from prefixlab.session.simulation import Simulation
from prefixlab.whatif.comparison import Comparison

MAX_EXPLAINED = 10


def bars(simulation: Simulation, width: int) -> Iterator[Line]:
    rows = simulation.rows
    timeline = Timeline(rows, range(len(rows)), width, voids=simulation.totals.thinking_voided > 0)
    yield timeline.heading()
    yield from map(timeline.line, range(len(rows)))
    yield fit(legend(width), width)


def findings(simulation: Simulation) -> list[Line]:
    """The first few requests that lost something, explained."""
    notable = (row for row in simulation.requests if row.error or row.voided or _missed(row))
    lines = []
    for row in islice(notable, MAX_EXPLAINED):
        first, *rest = explain(row)
        lines.append([(f"Turn {row.turn}{f', {row.kind}' * (row.kind != 'turn')}. ", "bold text"), *first])
        lines += [[("  ", "text"), *line] for line in rest]
    if more := sum(1 for _ in notable):
        lines.append(say(f"…and {more:,} more; --json gives each request's cause.", "muted"))
    return lines


def _missed(row: Outcome) -> bool:
    return row.missed and row.request.automatic + len(row.request.markers) > 0


def report(comparison: Comparison, width: int) -> Iterator[Line]:
    simulation = comparison.simulation
    yield heading(simulation, width)
    yield []
    yield from bars(simulation, width)
    notes = [say(note, "muted") for note in simulation.notes]
    for section in (findings(simulation), totals_in_full(comparison), notes):
        if section:
            yield []
            yield from wrap(section, width)
