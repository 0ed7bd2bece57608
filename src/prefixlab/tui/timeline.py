"""The list of bars."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from prefixlab.engine.outcome import Outcome
from prefixlab.render.text import Line
from prefixlab.render.timeline import Timeline
from prefixlab.session.simulation import Applied, Row, Simulation
from prefixlab.tui.lists import Rows
from prefixlab.tui.workspace import Place

# Bars are scaled to a stretch of rows, so that the start of a long session is not drawn one cell wide.
STRETCH = 40


def _turn(row: Row) -> int:
    return row.turn


class BarsView(Rows):
    rows: Sequence[Row] = ()
    voids = False
    """Whether any of the rows has voided thinking."""

    def __init__(self, on_select: Callable[[], None], on_scale: Callable[[], None]) -> None:
        super().__init__("timeline", on_select)
        self._on_scale = on_scale
        self._drawing: tuple[Sequence[Row], object, Timeline] | None = None

    def jump(self, index: int) -> None:
        self.select(index)
        self.on_resize()

    def on_resize(self) -> None:
        """Keep some rows above the selection in view, and more below it, where an edit's effects are."""
        height, top = self.size.height, self.top
        if not top + height // 5 <= self.selected < top + height - min(3, height // 2 + 1):
            self.scroll_top(self.selected - height // 3)

    def drawing(self) -> Timeline:
        rows, width, last = self.rows, self.size.width - 1, self._drawing
        start = self.top // STRETCH * STRETCH
        window = range(start, min(len(rows), start + STRETCH + self.size.height))
        key = (window, width, self.voids)
        if last is None or last[0] is not rows or last[1] != key:
            last = rows, key, Timeline(rows, window, width, voids=self.voids, like=last[2] if last else None)
        self._drawing = last
        return last[2]

    def scroll_top(self, top: int) -> None:
        stretch = self.top // STRETCH
        super().scroll_top(top)
        if stretch != self.top // STRETCH:
            self._on_scale()

    def row(self, index: int, width: int) -> Line:
        return self.drawing().line(index, selected=index == self.selected)


class TimelineView(BarsView):
    """A session's rows. After the last comes one more, at which turns can be added."""

    def __init__(
        self, simulation: Simulation, on_select: Callable[[], None], on_scale: Callable[[], None]
    ) -> None:
        super().__init__(on_select, on_scale)
        self.simulation, self.rows = simulation, simulation.rows

    def show(self, simulation: Simulation) -> None:
        self.simulation, self.rows = simulation, simulation.rows
        self.voids = simulation.totals.thinking_voided > 0
        # Until the simulation is done, each turn still to come is taken to be one row.
        self.set_count(len(simulation.rows) + simulation.turns - simulation.played + 1)

    @property
    def current(self) -> Row | None:
        return self.rows[self.selected] if self.selected < len(self.rows) else None

    @property
    def place(self) -> Place:
        row = self.current
        if row is None:
            return self.simulation.turns + 1, None
        return row.turn, row.index if isinstance(row, Applied) else None

    def index_of(self, place: Place) -> int:
        """The edit's row, or else the turn's last request."""
        turn, step = place
        rows = self.rows
        # An edit comes before the last turn's keep-alives, so the rows are only nearly in order.
        start = bisect_left(rows, turn - 1, key=_turn)
        found = len(rows)
        for index in range(start, len(rows)):
            row = rows[index]
            if isinstance(row, Applied) and row.index == step:
                return index
            if isinstance(row, Outcome) and row.turn == turn and row.kind == "turn":
                found = index
            if row.turn > turn + 1:
                break
        return found

    def row(self, index: int, width: int) -> Line:
        if index < len(self.rows):
            return super().row(index, width)
        words = "   + the next turn" if self.simulation.done else "   …"
        return [("▸" if index == self.selected else " ", "bold accent"), (words, "muted")]
