"""Tables whose rows are bills."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

from prefixlab.advice.bill import Bill
from prefixlab.render.bars import READ, UNCACHED, WRITTEN
from prefixlab.render.text import Line, Run, fit, plain, say, table, width_of

LEAST_BAR, LONGEST_BAR = 10, 48

_PARTS = (
    ("read", READ, "good"),
    ("write", WRITTEN, "warning"),
    ("uncached", UNCACHED, "muted"),
    ("keep_alive", "↻", "accent"),
    ("storage", "≡", "tools"),
)


def section(title: str) -> list[Line]:
    return [[], say(title, "bold accent")]


def narrowed(rows: Sequence[Sequence[Run]], align: str, width: int, least: int = 2) -> list[Line]:
    """A table without as many of its last columns as do not fit. After those, the first column gives way."""
    for columns in range(len(align), least - 1, -1):
        lines = table([row[:columns] for row in rows], align[:columns])
        over = width_of(lines[0]) - width
        if over <= 0:
            return lines
    return [[*fit(line[:1], max(1, width_of(line[:1]) - over)), *line[1:]] for line in lines]


def with_bars(lines: Sequence[Line], bills: Sequence[Bill], width: int) -> list[Line]:
    """A table with a bar of each row's input bill where there is room, and then a legend."""
    room = min(LONGEST_BAR, width - width_of(lines[0]) - 2)
    longest = max(bill.input for bill in bills)
    if room < LEAST_BAR or not longest:
        return list(lines)
    drawn = [
        [*line, ("  ", "text"), *_bar(bill, room / longest)]
        for line, bill in zip(lines[1:], bills, strict=True)
    ]
    used = "".join(map(plain, drawn))
    legend: Line = []
    for name, mark, role in _PARTS:
        legend += [(f"  {mark}", role), (f" {name.replace('_', '-')}", "muted")] * (mark in used)
    return [
        lines[0],
        *drawn,
        [(" " * max(0, width_of(lines[0]) + 2 + room - width_of(legend)), "text"), *legend],
    ]


def _bar(bill: Bill, cells_a_dollar: Decimal) -> Line:
    ends = [round(usd * cells_a_dollar) for usd in accumulate(getattr(bill, name) for name, _, _ in _PARTS)]
    spans = zip(_PARTS, pairwise([0, *ends]), strict=True)
    return [(mark * (end - start), role) for (_, mark, role), (start, end) in spans]


def parts(bill: Bill) -> list[tuple[str, Decimal]]:
    """What the input bill is made of."""
    return [(name.replace("_", "-"), usd) for name, _, _ in _PARTS if (usd := getattr(bill, name))]
