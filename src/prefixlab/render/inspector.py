"""The panels under the bars."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from prefixlab.engine.outcome import Outcome
from prefixlab.render import explain
from prefixlab.render.edits import alternative_lines, verdict_lines
from prefixlab.render.text import Line, beside, box, say
from prefixlab.whatif.better import Appraisal

CHART_FROM_WIDTH = 132

Panel = tuple[Line, Sequence[Line]]
Chart = Callable[[int, int], list[Line]]

WORKING = [say("…", "muted")]


def request_panels(outcome: Outcome, usage: Mapping[str, Any]) -> list[Panel]:
    figures = explain.bill(outcome)
    if usage:
        figures += [say("usage", "bold muted"), *explain.usage_lines(usage)]
    return [
        (explain.title(outcome), explain.explain(outcome)),
        ([("bill", "bold text"), (" · $ a million tokens" * bool(outcome.rates), "muted")], figures),
    ]


def edit_panels(
    title: str,
    appraisal: Appraisal | str | None,
    swap_key: str,
    *,
    compact: bool,
    remarks: Sequence[Line] = (),
) -> list[Panel]:
    """`appraisal` is None while it is worked out, and a reason if it cannot be. `compact` gives one panel."""
    name = say(title, "bold text")
    if not isinstance(appraisal, Appraisal):
        return [(name, [say(appraisal, "muted")] if appraisal else WORKING)]
    verdict = [*verdict_lines(appraisal, compact=compact), *remarks]
    ways = alternative_lines(appraisal, swap_key, compact=compact)
    notes = [say(note, "muted") for note in appraisal.verdict.notes]
    if compact:
        return [(name, [*verdict, *(ways if appraisal.alternatives or not notes else []), *notes])]
    return [(name, [*verdict, *notes]), (say("instead", "bold text"), ways)]


def arrange(
    panels: Sequence[Panel], width: int, height: int, more: str, chart: Chart | None = None
) -> list[Line]:
    """Side by side, with the chart too where there is room."""
    chart_width = max(44, width * 3 // 10) if chart and width >= CHART_FROM_WIDTH else 0
    room = width - chart_width
    shown = panels if width >= 70 else panels[:1]
    second = max(38, room * 19 // 40) if len(shown) > 1 else 0
    boxes = [
        box(*panel, size, height, more) for panel, size in zip(shown, (room - second, second), strict=False)
    ]
    if chart and chart_width:
        title = [("input so far", "bold text")]
        boxes.append(box(title, chart(chart_width - 4, height - 2), chart_width, height))
    return beside(*boxes)
