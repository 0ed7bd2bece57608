"""The advice: plans to choose from, above what the selected one takes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from prefixlab.advice import adviser
from prefixlab.advice.plans import Advice, Plan
from prefixlab.core.errors import InputError
from prefixlab.render.advice import other_lines, plan_lines, plan_table, verdict
from prefixlab.render.text import Line, safe, say
from prefixlab.tui.background import run_job
from prefixlab.tui.composer import Composer
from prefixlab.tui.lists import Rows
from prefixlab.tui.sheet import Sheet
from prefixlab.tui.widgets import Hint, Lines
from prefixlab.whatif.jobs import Job


class _Plans(Rows, inherit_bindings=False):
    """The table's heading and legend are rows that cannot be selected."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", priority=True),
        Binding("down", "step(1)", priority=True),
    ]

    advice: Advice | None = None
    _lines: Sequence[Line] = ()

    def on_resize(self) -> None:
        if self.advice:
            self._lines = plan_table(self.advice, self.size.width - 3)
            self.styles.height = len(self._lines)
            self.set_count(len(self._lines))
            self.select(self.selected)

    def selectable(self, index: int) -> bool:
        return self.advice is not None and 0 < index <= len(self.advice.plans)

    def row(self, index: int, width: int) -> Line:
        return [("▸ " if index == self.selected else "  ", "bold accent"), *self._lines[index]]


class Advising(Sheet):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "apply", priority=True)]

    def __init__(self, composer: Composer, work: Job[Advice], apply: Callable[[Advice, Plan], None]) -> None:
        super().__init__("The cheapest cache plan", self._details)
        self._composer, self._advising, self._apply = composer, work, apply
        self._verdict: Line = say("Trying plans …", "muted")
        self._heading = Lines(lambda *_: [self._verdict], "advice")
        self._plans = _Plans("plans", self.redraw_from_top)

    def body(self) -> Sequence[Widget]:
        return [self._heading, self._plans, *super().body()]

    def hints(self) -> list[Hint]:
        return [("↑↓", "plan", ""), ("enter", "apply it", "screen.apply"), *super().hints()]

    def on_mount(self) -> None:
        run_job(self, "advice", self._work(), self._failed)

    def _work(self) -> Job[None]:
        advice = self._plans.advice = yield from self._advising
        self._verdict = verdict(advice)
        self._heading.redraw()
        self._plans.on_resize()

    def _failed(self, error: InputError) -> None:
        self.action_close()
        self._composer.complain(f"No advice: {error}")

    def _details(self, width: int, height: int) -> list[Line]:
        advice = self._plans.advice
        return (
            [*plan_lines(advice.plans[self._plans.selected - 1], width), *other_lines(advice)]
            if advice
            else []
        )

    def on_rows_chosen(self) -> None:
        self.action_apply()

    def action_apply(self) -> None:
        if (advice := self._plans.advice) and self.is_active:
            self.dismiss()
            self._apply(advice, advice.plans[self._plans.selected - 1])


def apply_plan(composer: Composer, advice: Advice, plan: Plan) -> None:
    """The composer holds the dearest of the sessions."""
    session = plan.sessions[advice.dearest]
    if not plan.current:
        composer.attempt(lambda: (session, (composer.timeline.place[0], None)))
    if composer.session == session:
        words = "It stays as it is." if plan.current else f"{composer.keys.label('undo')} undoes it."
        composer.notify(safe(f"Caching: {plan.title}. {words}"), markup=False)


def advise(screen: Composer) -> None:
    work = adviser.advise([screen.session], screen.workspace.catalogue)
    screen.open(Advising(screen, work, partial(apply_plan, screen)))
