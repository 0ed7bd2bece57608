"""Line charts in Braille dots."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from prefixlab.engine.outcome import Outcome
from prefixlab.render.text import Line, fit, say
from prefixlab.session.simulation import Simulation
from prefixlab.whatif.comparison import Comparison

DOTS = {(0, 0): 1, (0, 1): 2, (0, 2): 4, (1, 0): 8, (1, 1): 16, (1, 2): 32, (0, 3): 64, (1, 3): 128}
"""The bit of each dot in a Braille character, by its column and its row."""


class Series(NamedTuple):
    label: str
    role: str
    values: Sequence[float]


def cost_chart(comparison: Comparison, width: int, height: int) -> list[Line]:
    """The input bill as it adds up. The edited line counts voided thinking as still sent."""
    edited, plain = comparison.edited.kept, comparison.unedited.kept
    if edited.totals.input_usd is None or plain.totals.input_usd is None or not edited.turns:
        return [say("There is no bill to draw.", "muted")]
    if edited.totals.unanswered:
        return [say("Some turns were rejected, so there is no comparable bill to draw.", "muted")]
    series = [Series("uncached", "muted", _cumulative(edited, uncached=True))]
    if not plain.totals.unanswered:
        series.append(Series("append-only", "good", _cumulative(plain)))
    if comparison.has_edits:
        series.append(Series("as edited", "warning", _cumulative(edited)))
    return chart(series, width, height, ("turn 1", str(edited.turns)))


def _cumulative(simulation: Simulation, *, uncached: bool = False) -> list[float]:
    by_turn = [0.0] * (simulation.turns + 1)
    for row in simulation.rows:
        if isinstance(row, Outcome) and row.rates:
            plain = row.rates.input * row.tokens * (row.kind != "keep-alive")
            by_turn[row.request.turn] += float(plain if uncached else row.input_usd or 0)
    return list(accumulate(by_turn))


def chart(series: Sequence[Series], width: int, height: int, ticks: Sequence[str]) -> list[Line]:
    """Each line is named where it ends, so the picture needs no colour. Later series are drawn on top.

    `ticks` are spread evenly from one end of the axis to the other.
    """
    top = max(max(one.values) for one in series) or 1.0
    labels = [f" {one.label} ${one.values[-1]:,.2f}" for one in series]
    columns, rows = max(2, width - max(map(len, labels)) - 1), max(len(series), height - 1)
    grid = [[(0, "text")] * columns for _ in range(rows)]
    for one in series:
        _trace(grid, one, top)
    lines: list[Line] = []
    for row in grid:
        runs = groupby(row, key=lambda cell: cell[1])
        dots = [("".join(chr(0x2800 + bits) if bits else " " for bits, _ in run), role) for role, run in runs]
        lines.append([("│", "border"), *dots])
    ranked = sorted(zip(series, labels, strict=True), key=lambda pair: -pair[0].values[-1])
    free = 0
    for rank, (one, label) in enumerate(ranked):
        place = min(max(free, int((1 - one.values[-1] / top) * rows)), rows - len(ranked) + rank)
        lines[place] += say(label, one.role)
        free = place + 1
    return [fit(line, width) for line in (*lines, _axis(ticks, columns))]


def _axis(ticks: Sequence[str], columns: int) -> Line:
    """A tick that has no room is left out."""
    line: Line = [("└", "border"), (f"{ticks[0]} ", "muted")]
    used, end = len(ticks[0]) + 1, columns - len(ticks[-1]) - 1
    for number, tick in enumerate(ticks[1:-1], 1):
        start = columns * number // (len(ticks) - 1) - len(tick) // 2 - 1
        if used < start and start + len(tick) + 2 < end:
            line += [("─" * (start - used), "border"), (f" {tick} ", "muted")]
            used = start + len(tick) + 2
    return [*line, ("─" * max(0, end - used), "border"), (f" {ticks[-1]}", "muted")]


def _trace(grid: list[list[tuple[int, str]]], series: Series, top: float) -> None:
    across, down, values = len(grid[0]) * 2, len(grid) * 4, series.values
    last = None
    for x in range(across):
        position = x / (across - 1) * (len(values) - 1)
        index = max(0, min(int(position), len(values) - 2))
        value = values[index] + (values[index + 1] - values[index]) * (position - index)
        y = round((1 - value / top) * (down - 1))
        for dot in (y,) if last is None else range(min(y, last + 1), max(y, last - 1) + 1):
            bits, role = grid[dot // 4][x // 2]
            grid[dot // 4][x // 2] = (bits * (role == series.role) | DOTS[x % 2, dot % 4], series.role)
        last = y
