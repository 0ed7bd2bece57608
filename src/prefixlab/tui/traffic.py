"""The summary of recorded traffic: its findings, and its conversations."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import monotonic

from textual.app import ComposeResult
from textual.worker import get_current_worker

from prefixlab.advice.adviser import advise
from prefixlab.advice.plans import Advice, Plan
from prefixlab.core.errors import InputError
from prefixlab.render import audit as report
from prefixlab.render.recorded import conversation_row
from prefixlab.render.text import Line, box, say
from prefixlab.traffic.audit import Audit, audit_of
from prefixlab.traffic.incidents import Finding
from prefixlab.traffic.sampling import sessions_of
from prefixlab.tui.advising import Advising, apply_plan
from prefixlab.tui.composer import Composer
from prefixlab.tui.dialogs import Page
from prefixlab.tui.lists import Rows
from prefixlab.tui.recording import RecordingScreen, TrafficScreen
from prefixlab.tui.widgets import Hint, KeyBar, Lines
from prefixlab.whatif.jobs import Job

_PROGRESS_SECONDS = 0.5


def traffic(screen: Composer, audit: Audit | None = None) -> None:
    """Open an audit's summary, or the last one again."""
    screen.audit = audit or screen.audit
    if screen.audit is None:
        raise InputError(f"no traffic is open; {screen.keys.label('open')} opens a log or a folder of them")
    screen.open(SummaryScreen(screen, screen.audit))


def read_traffic(screen: Composer, path: Path) -> None:
    """In a thread, so that keys are answered meanwhile."""
    app, due = screen.app, monotonic() + _PROGRESS_SECONDS

    def tell(words: str) -> None:
        app.clear_notifications()
        screen.notify(words, timeout=2)

    def progress(doing: str, share: float) -> None:
        nonlocal due
        if get_current_worker().is_cancelled:
            raise InputError("cancelled")
        if monotonic() > due:
            due = monotonic() + _PROGRESS_SECONDS
            app.call_from_thread(tell, f"{doing.capitalize()}: {share:.0%}")

    def work() -> None:
        try:
            done = partial(traffic, screen, audit_of([path], screen.workspace.catalogue, progress))
        except InputError as error:
            done = partial(screen.complain, error)
        if not get_current_worker().is_cancelled:
            app.call_from_thread(done)

    screen.run_worker(work, group="traffic", exclusive=True, thread=True)


class _List(Rows):
    """The findings, and below them the conversations, each under a heading."""

    def __init__(self, audit: Audit, on_select: Callable[[], None]) -> None:
        super().__init__("findings", on_select)
        self._audit, self._ranked = audit, audit.ranked()
        self._second = len(audit.findings) + 2 if audit.findings else 0
        self.count, self.selected = self._second + 1 + len(self._ranked), 1

    @property
    def finding(self) -> Finding | None:
        return self._audit.findings[self.selected - 1] if 0 < self.selected < self._second else None

    @property
    def conversation_index(self) -> int:
        return self.selected - self._second - 1

    def selectable(self, index: int) -> bool:
        return index not in (0, self._second - 1, self._second)

    def row(self, index: int, width: int) -> Line:
        mark = ("▸" if index == self.selected else " ", "bold accent")
        if index == self._second:
            return say(f"{'lost':>12}{'spend':>12}{'calls':>7}  conversations", "muted")
        if index > self._second:
            return [mark, *conversation_row(self._audit, *self._ranked[index - self._second - 1])]
        if self.selectable(index):
            return [mark, *report.finding_row(self._audit.findings[index - 1])]
        return say(f"{'cost':>12}{'times':>7}  causes" * (index == 0), "muted")

    def open(self, composer: Composer) -> None:
        audit = self._audit
        if finding := self.finding:
            call = finding.example.call
            composer.open(RecordingScreen(composer, audit, audit.conversation_of[call], call))
        elif self._ranked:
            conversation = self._ranked[self.conversation_index][0]
            missed = next((call for call in conversation.calls if call in audit.by_call), None)
            composer.open(RecordingScreen(composer, audit, conversation, missed))


class SummaryScreen(TrafficScreen):
    def __init__(self, composer: Composer, audit: Audit) -> None:
        super().__init__(composer, audit)
        self._totals, self._limits = report.totals(audit), report.limits(audit)
        self._detail = Lines(self._detail_lines, "inspector")
        self._list = _List(audit, self._detail.redraw)

    def compose(self) -> ComposeResult:
        gaps = [line for line in self._limits if line[0][1] == "warning"]
        lines = [[(" ", "text"), *line] for line in (*self._totals, *gaps[:1])]
        top = Lines(lambda width, _: [report.heading(self.audit, width), *lines], "summary", "panel")
        top.styles.height = len(lines) + 1
        yield from (top, self._list, self._detail, KeyBar(self._hints))

    def _detail_lines(self, width: int, height: int) -> list[Line]:
        if finding := self._list.finding:
            title = say("the dearest time" if finding.incidents[1:] else "what happened", "bold text")
            return box(
                title,
                report.incident_lines(self.audit, finding.example, max(14, width // 2 - 8)),
                width,
                height,
            )
        return box(
            say("notes", "bold text"),
            self._limits,
            width,
            height,
            f"{self.composer.keys.label('details')} more",
        )

    def _hints(self) -> Sequence[Hint]:
        return [
            ("↑↓", "select", ""),
            self.hint("enter", "open its bars"),
            self.hint("advise", "advise"),
            self.hint("details", "notes"),
            self.hint("escape", "composer"),
            self.hint("theme", "theme"),
            self.hint("quit", "quit"),
        ]

    def actions(self) -> dict[str, Callable[[], object]]:
        own = {"details": self._show_notes, "help": self._show_notes, "advise": self._advise}
        return {**super().actions(), **own, "enter": partial(self._list.open, self.composer)}

    def _show_notes(self) -> None:
        self.composer.open(Page("Notes", lambda *_: self._limits))

    def _advise(self) -> None:
        composer = self.composer

        def work() -> Job[Advice]:
            sessions, notes = yield from sessions_of(self.audit)
            return (yield from advise(sessions, composer.workspace.catalogue, notes))

        def apply(advice: Advice, plan: Plan) -> None:
            dearest, remark = advice.current.sessions[advice.dearest], "The dearest recorded conversation."
            self.compose_from(dearest, remark, 1, partial(apply_plan, composer, advice, plan))

        composer.open(Advising(composer, work(), apply))
