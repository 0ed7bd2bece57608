"""The rows of a session: a bar and its figures for each request, and a line for each edit."""

from collections.abc import Sequence
from decimal import Decimal

from prefixlab.core.money import dollars, rounded
from prefixlab.core.times import Duration, roughly
from prefixlab.engine.outcome import Outcome
from prefixlab.render.bars import CHANGE, VOID, Bars
from prefixlab.render.models import metered
from prefixlab.render.text import Line, fit, safe, say, width_of
from prefixlab.session.simulation import Applied, Row

_KIND_LABELS = {"keep-alive": "↻", "storage": "▤", "compaction": "≡"}


class Timeline:
    """Draws `rows` to a scale that suits the ones in `window`: that of `like`, if it still does."""

    def __init__(
        self, rows: Sequence[Row], window: range, width: int, *, voids: bool, like: "Timeline | None" = None
    ) -> None:
        self._rows, self._width, self._voids = rows, width, voids
        requests = [row.request for row in rows[window.start : window.stop] if isinstance(row, Outcome)]
        self._turn = max(4, len(str(requests[-1].turn)) + 1 if requests else 0)
        self._tokens = max(9, len(f"{max((request.tokens for request in requests), default=0):,}") + 2)
        self._gap = 7 if width >= 100 else 0
        self._counts = (
            ("read", "write", "uncached") if width >= 100 else ("read", "not read") if width >= 70 else ()
        )
        self._flag = 20 if width >= 130 else 6
        meter = requests[0].model.meter if requests else None
        self._cost = safe(meter.name) if meter else "input"
        self._left = 2 + self._turn + self._gap
        right = self._tokens * len(self._counts) + 9 + self._flag
        self._bars: Bars = Bars(requests, max(6, width - self._left - right), like._bars if like else None)
        self._drawn: dict[int, Line] = {}

    def heading(self) -> Line:
        left = f" {'turn':>{self._turn}}{'after' * bool(self._gap):>{self._gap}} "
        right = "".join(f"{name:>{self._tokens}}" for name in self._counts) + f"{self._cost[:8]:>9}"
        return fit([(left, "muted"), *self._bars.heading(), (right, "muted")], self._width)

    def line(self, index: int, *, selected: bool = False) -> Line:
        if index not in self._drawn:
            row = self._rows[index]
            body = self._edit(row, index) if isinstance(row, Applied) else self._request(row, index)
            self._drawn[index] = fit(body, self._width - 1)
        return [("▸" if selected else " ", "bold accent"), *self._drawn[index]]

    def _edit(self, row: Applied, index: int) -> Line:
        later = (later for later in self._rows[index + 1 : index + 9] if isinstance(later, Outcome))
        outcome = next((outcome for outcome in later if outcome.kind in ("turn", "compaction")), None)
        column = self._change_column(outcome) if outcome else None
        words = say(row.words, "warning")
        label: Line = [(f"{'edit' if row.step.is_edit else 'fork':>{self._turn}} {'':{self._gap}}", "muted")]
        if column is None:
            return [*label, ("+ ", "warning"), *words]
        if column > width_of(words) + 1:
            return [
                *label,
                (" " * (column - width_of(words) - 1), "text"),
                *words,
                (f" {CHANGE}", "bold warning"),
            ]
        return [*label, (" " * column + f"{CHANGE} ", "bold warning"), *words]

    def _change_column(self, outcome: Outcome) -> int | None:
        difference = outcome.difference
        return self._bars.column(outcome.request, difference.offset, difference.cause) if difference else None

    def _request(self, row: Outcome, index: int) -> Line:
        request = row.request
        before = self._rows[index - 1] if index else None
        label = _KIND_LABELS.get(row.kind) or str(request.turn)
        line: Line = [
            (f"{label:>{self._turn}}", "bad" if row.error else "text" if row.kind == "turn" else "muted")
        ]
        line.append((f"{self._waited(row, index):>{self._gap}} " if self._gap else " ", "muted"))
        if row.served.rented and row.kind == "storage":
            words = f"store {row.served.rented.tokens:,} tokens for {Duration(row.served.rented.ttl)}"
            room = self._bars.width + self._tokens * len(self._counts)
            return [*line, *fit(say(words, "muted"), room), (f"{dollars(row.input_usd):>9}", "text")]
        unannounced = (
            isinstance(before, Outcome) and not before.error and (row.cause or "").endswith("_changed")
        )
        check = self._voids and bool(row.error or request.settings["thinking_check"] == "off")
        change_at = self._change_column(row) if unannounced else None
        line += self._bars.draw(row, check_thinking=check, change_at=change_at)
        if row.error:
            return [*line, (f"{'400 rejected':>{self._tokens * len(self._counts) + 9}}", "bold bad")]
        missed = row.missed
        counts = (
            (row.read, row.write, row.uncached)
            if len(self._counts) == 3
            else (row.read, row.tokens - row.read)
        )
        for number, value in enumerate(counts[: len(self._counts)]):
            line.append((f"{value:>{self._tokens},}", "warning" if missed and number and value else "muted"))
        return [
            *line,
            (f"{cost(row):>9}", "bold warning" if missed else "text"),
            *self._flags(row),
        ]

    def _waited(self, row: Outcome, index: int) -> str:
        earlier = (
            other for other in self._rows[max(0, index - 9) : index][::-1] if isinstance(other, Outcome)
        )
        last = next(earlier, None)
        return f"+{roughly(max(0, row.request.at - last.request.at), self._gap - 2)}" if last else ""

    def _flags(self, row: Outcome) -> Line:
        flags: Line = []
        if (times := row.times_warm) and times >= Decimal("1.05"):
            flags.append((f" {rounded(times, 1 if times < 100 else 0)}×", "warning"))
        elif row.voided:
            flags.append((f" {VOID}{row.voided.blocks}", "bad"))
        if self._flag > 6 and row.cause:
            words = row.cause.replace("_changed", "").replace("_", " ")
            flags += say(f" {words}", "muted")
        return flags


def cost(outcome: Outcome) -> str:
    meter = outcome.request.model.meter
    return (
        safe(metered(meter, outcome.tokens))
        if meter and outcome.input_usd is None
        else dollars(outcome.input_usd)
    )
