"""The screen of bars: what it shows, and how it keeps up with a changing session."""

from collections.abc import Sequence
from functools import lru_cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from prefixlab.core.errors import InputError
from prefixlab.engine.outcome import Outcome
from prefixlab.render import inspector, summary
from prefixlab.render.bars import legend
from prefixlab.render.chart import cost_chart
from prefixlab.render.text import Line, safe, say, spread, width_of
from prefixlab.session.document import Session
from prefixlab.session.simulation import Applied
from prefixlab.tui.background import AT_ONCE_SECONDS, run_job
from prefixlab.tui.commands import COMMANDS, Keys
from prefixlab.tui.timeline import STRETCH, TimelineView
from prefixlab.tui.widgets import Hint, KeyBar, KeyTaker, Lines
from prefixlab.tui.workspace import Place
from prefixlab.whatif.better import Appraisal, appraise_step
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.jobs import SLICE_TURNS, Job, playing

if TYPE_CHECKING:
    from prefixlab.traffic.audit import Audit

SHORT_SESSION = 100
TALL = 36

_chart = lru_cache(maxsize=2)(cost_chart)


class Stage(KeyTaker, Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (22, "-medium"), (TALL, "-tall"), (48, "-taller")]

    def __init__(self, comparison: Comparison, keys: Keys) -> None:
        super().__init__()
        self.keys = keys
        self.shown = comparison
        self.appraisal: Appraisal | str | None = None
        """Of the selected edit: None while it is worked out, or the reason that it cannot be."""
        self._appraised: object = None
        self.audit: Audit | None = None
        """The recorded traffic that was opened last."""
        self.top = Lines(self.top_lines, "top", "panel")
        self.columns = Lines(lambda *_: [self.timeline.drawing().heading()], "columns")
        self.timeline = TimelineView(comparison.simulation, self.selection_changed, self.columns.redraw)
        self.legend = Lines(self._legend, "legend")
        self.inspector = Lines(self.lower_lines, "inspector")
        self.key_bar = KeyBar(self.hints)

    def compose(self) -> ComposeResult:
        yield from (self.top, self.columns, self.timeline, self.legend, self.inspector, self.key_bar)

    def hints(self) -> Sequence[Hint]:
        raise NotImplementedError

    def hint(self, name: str, what: str) -> Hint:
        return self.keys.label(name), what, f"screen.command({name!r})"

    def allows(self, command: str) -> bool:
        return True

    async def take_key(self, event: events.Key) -> bool:
        """Textual's keymap would do, but applying it costs a millisecond on every key."""
        name = self.keys.commands.get(event.key) or self.keys.commands.get(event.character or "")
        if name is None or not self.allows(name):
            return False
        self.perform(name)
        return True

    def open(self, dialog: Screen[None]) -> None:
        self.app.push_screen(dialog)

    def action_command(self, name: str) -> None:
        self.perform(name)

    def perform(self, name: str) -> None:
        if self.allows(name):
            module = next(command.module for command in COMMANDS if command.name == name)
            if module:
                try:
                    getattr(import_module(f"prefixlab.tui.{module}"), name)(self)
                except InputError as error:
                    self.complain(error)
            else:
                getattr(self, f"action_{name}")()

    def put_away(self) -> None:
        """Keep what can be kept without asking, before the screen is left."""

    def session_name(self) -> str:
        return ""

    def show(self, comparison: Comparison, place: Place) -> None:
        """Show a session with the selection at `place`. What takes long arrives when it is ready."""
        self.shown = comparison
        self.workers.cancel_group(self, "totals")
        run_job(self, "bars", self._bars(comparison, place), self.impossible)
        self.redraw()

    @property
    def at_once(self) -> float:
        """How long a job may hold up the repaint: not at all where it would not finish anyway."""
        return AT_ONCE_SECONDS if self.shown.simulation.turns <= SHORT_SESSION else 0

    def impossible(self, error: InputError) -> None:
        """A step of the session being shown turned out to make no sense."""
        self.complain(error)

    def complain(self, error: object) -> None:
        self.notify(safe(str(error)), severity="error", markup=False, timeout=8)

    def redraw(self) -> None:
        self.legend.set_class(bool(self.remarks()), "noted")
        for lines in (self.top, self.columns, self.legend, self.inspector, self.key_bar):
            lines.redraw()
        self.timeline.refresh()

    def _bars(self, comparison: Comparison, place: Place) -> Job[None]:
        """The rows in view come first. In a long session, the rest and the totals follow their repaint."""
        simulation = comparison.simulation
        while not simulation.done and simulation.played < place[0] + STRETCH + self.app.size.height:
            simulation.advance(SLICE_TURNS)
            yield False
        self.timeline.show(simulation)
        self.timeline.jump(self.timeline.index_of(place))
        self.redraw()
        run_job(self, "totals", self._totals(comparison), self.impossible, self.at_once)

    def _totals(self, comparison: Comparison) -> Job[None]:
        yield False
        yield from playing(comparison)
        self.timeline.show(comparison.simulation)
        self.selection_changed()
        self.redraw()

    def selection_changed(self) -> None:
        row = self.timeline.current
        wanted = (self.shown, row.index) if isinstance(row, Applied) and self.shown.done else None
        if wanted != self._appraised:
            self.forget_appraisal()
            self._appraised = wanted
            if wanted:
                # Painting a tall screen takes most of a frame, so there the verdict follows the bars.
                at_once = self.at_once * (self.app.size.height < TALL)
                run_job(self, "appraisal", self._appraise(*wanted), self.complain, at_once)
        self.inspector.redraw()
        self.key_bar.redraw()

    @property
    def better_way(self) -> Session | None:
        """The session with the best alternative found so far in place of the appraised edit."""
        ways = self.appraisal.alternatives if isinstance(self.appraisal, Appraisal) else ()
        return ways[0].session if ways else None

    def forget_appraisal(self) -> None:
        self._appraised = self.appraisal = None
        self.workers.cancel_group(self, "appraisal")

    def appraised(self, appraisal: Appraisal | str) -> None:
        self.appraisal = appraisal
        self.inspector.redraw()
        self.key_bar.redraw()

    def _appraise(self, comparison: Comparison, index: int) -> Job[None]:
        self.appraised((yield from appraise_step(comparison, index, self.appraised)))

    def top_lines(self, width: int, height: int) -> list[Line]:
        return [
            summary.heading(self.shown.simulation, width, self.session_name()),
            summary.totals(self.shown, width),
        ]

    def _legend(self, width: int, height: int) -> list[Line]:
        first, *others = self.remarks() or [[]]
        more = f"{self.keys.label('rules')} more " * bool(others or width_of(first) >= width)
        return [legend(width), spread(first, say(more, "accent"), width)]

    def remarks(self) -> list[Line]:
        """The first stands under the legend."""
        return [say(f" {note}", "warning") for note in self.shown.simulation.notes]

    def panels(self, *, compact: bool = False) -> list[inspector.Panel]:
        row = self.timeline.current
        if isinstance(row, Outcome):
            return inspector.request_panels(row, self.usage(row))
        if isinstance(row, Applied):
            return inspector.edit_panels(row.words, self.appraisal, self.keys.label("swap"), compact=compact)
        return []

    def usage(self, row: Outcome) -> dict[str, object]:
        try:
            return self.shown.simulation.catalogue.usage(row)
        except InputError as error:
            return {"error": str(error)}

    def lower_lines(self, width: int, height: int) -> list[Line]:
        chart = partial(_chart, self.shown) if self.shown.done else lambda *_: inspector.WORKING
        more = f"{self.keys.label('details')} more"
        return inspector.arrange(self.panels(compact=height < 10), width, height, more, chart)
