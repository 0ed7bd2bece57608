"""Whole screens without the app, for exports and snapshots."""

from collections.abc import Iterator
from functools import partial

from prefixlab.engine.outcome import Outcome
from prefixlab.lessons.challenge import objection
from prefixlab.lessons.lesson import Lesson
from prefixlab.render import inspector, summary
from prefixlab.render import lesson as words
from prefixlab.render.bars import legend
from prefixlab.render.chart import cost_chart
from prefixlab.render.text import Line, box, fit, say, wrap
from prefixlab.render.timeline import Timeline
from prefixlab.session.simulation import Applied
from prefixlab.whatif.better import appraise_step
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.jobs import complete

Still = list[tuple[Line, str]]
"""Lines, each with its background."""

SESSION_ROWS = 40
LESSON_ROWS = 10
PANEL_HEIGHT = 10


def session_still(comparison: Comparison, width: int, turn: int | None = None) -> Still:
    """With a turn selected; by default the first edit, or else the last turn."""
    rows = comparison.simulation.rows
    edits = [index for index, row in enumerate(rows) if isinstance(row, Applied)]
    selected = edits[0] if edits and turn is None else _row_of(comparison, turn)
    row = rows[selected] if rows else None
    panels = []
    if isinstance(row, Outcome):
        panels = inspector.request_panels(row, comparison.simulation.catalogue.usage(row))
    elif row:
        appraisal = complete(appraise_step(comparison, row.index))
        panels = inspector.edit_panels(row.words, appraisal, "", compact=False)
    top = [summary.heading(comparison.simulation, width), summary.totals(comparison, width)]
    below = inspector.arrange(panels, width, PANEL_HEIGHT, "…", partial(cost_chart, comparison))
    return _still(comparison, width, selected, SESSION_ROWS, top, below)


def page_stills(lesson: Lesson, number: int, width: int) -> Iterator[Still]:
    """The page; for a question, as it is asked and then as it is answered."""
    page = lesson.pages[number]
    heading, text = words.lesson_heading(lesson, number, width), words.paragraphs(page.say)
    if page.choices:
        asked = _framed(words.question(page, width - 4), width)
        yield _still(page.before_answer, width, None, LESSON_ROWS, [heading, []], asked)
        text = words.answer(page, None)
    elif page.budget is not None:
        text = words.challenge(page, page.budget, objection(page.comparison, page.comparison, page.budget))
    top = [heading, summary.totals(page.comparison, width)]
    yield _still(
        page.comparison, width, _row_of(page.comparison, page.focus), LESSON_ROWS, top, _framed(text, width)
    )


def _framed(text: list[Line], width: int) -> list[Line]:
    return box([], text, width, len(wrap(text, width - 4)) + 2)


def _row_of(comparison: Comparison, turn: int | None) -> int:
    rows = comparison.simulation.rows
    turns = [
        n
        for n, row in enumerate(rows)
        if isinstance(row, Outcome) and row.kind == "turn" and turn in (None, row.turn)
    ]
    return turns[-1] if turns else 0


def bar_lines(comparison: Comparison, width: int, turn: int, most: int) -> Still:
    """The rows around a turn, under their heading."""
    return _bars(comparison, width, _row_of(comparison, turn), most)


def _bars(comparison: Comparison, width: int, selected: int | None, most: int) -> Still:
    simulation = comparison.simulation
    count = len(simulation.rows)
    start = max(0, min(count if selected is None else selected - most // 2, count - most))
    window = range(start, min(count, start + most))
    timeline = Timeline(simulation.rows, window, width, voids=simulation.totals.thinking_voided > 0)
    rows = [
        (timeline.line(n, selected=n == selected), "selection" if n == selected else "background")
        for n in window
    ]
    notes = wrap([say(f" {note}", "warning") for note in simulation.notes], width)
    return [
        (timeline.heading(), "background"),
        *rows,
        *[(line, "background") for line in (legend(width), *notes)],
    ]


def _still(
    comparison: Comparison, width: int, selected: int | None, most: int, top: list[Line], below: list[Line]
) -> Still:
    lines = [*[(line, "panel") for line in top], *_bars(comparison, width, selected, most)]
    return [
        (fit(line, width), ground) for line, ground in (*lines, *[(line, "background") for line in below])
    ]
