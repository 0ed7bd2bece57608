"""The estimate, whose figures follow what is typed."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal
from textual.widget import Widget
from textual.widgets import Input, Label

from prefixlab.advice import estimator
from prefixlab.advice.workload import read_workload
from prefixlab.core.errors import located
from prefixlab.core.models import Model
from prefixlab.render.estimate import estimate_lines
from prefixlab.render.text import Line, say, wrap
from prefixlab.tui.background import run_job
from prefixlab.tui.composer import Composer
from prefixlab.tui.session_forms import pick_model
from prefixlab.tui.sheet import Sheet
from prefixlab.tui.typed_ahead import FieldDialog
from prefixlab.tui.widgets import Hint, Lines
from prefixlab.whatif.jobs import Job

# Each field's first value and its help.
FIELDS = {
    "requests": ("100,000", "in a month of 30 days, such as 100k"),
    "hits": ("95%", "a hit rate, or the arrivals that it follows from: random or steady"),
    "model": ("", "an id; enter lists the models"),
    "prefix": ("10,000", "the tokens that every request starts with"),
    "hours": ("24", "of each day in which requests arrive"),
    "prices_on": ("", "the day whose prices apply; empty for today"),
    "variable": ("500", "the tokens after the prefix, which change every time"),
    "burst": ("1", "how many requests come together, one right after another"),
    "output": ("300", "the tokens of each answer"),
}


def _label(key: str) -> str:
    return "hits" if key in ("hit_rate", "arrivals") else key


class Estimating(Sheet, FieldDialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,shift+tab", "field(-1)", priority=True),
        Binding("down,tab", "field(1)", priority=True),
        Binding("enter", "enter", priority=True),
    ]

    def __init__(self, composer: Composer) -> None:
        super().__init__("A month of requests on one prefix", self._figures)
        self._composer = composer
        simulation = composer.shown.simulation
        own = {"model": simulation.model.id, "prices_on": str(simulation.session.prices_on or "")}
        typed = {name: first for name, (first, _) in FIELDS.items()} | own | composer.workload
        self._inputs = {name: Input(text, name=name, compact=True) for name, text in typed.items()}
        self._labels = {name: Label(name) for name in typed}
        self._estimate: estimator.Estimate | None = None
        self._error = ""
        self._typed: dict[str, str] = {}
        self._status = Lines(self._status_lines, "remark")

    def body(self) -> Sequence[Widget]:
        rows = [Horizontal(self._labels[name], field) for name, field in self._inputs.items()]
        return [Grid(*rows), self._status, *super().body()]

    def hints(self) -> list[Hint]:
        return [("tab ↑↓", "field", ""), *super().hints()]

    def action_field(self, step: int) -> None:
        fields = list(self._inputs.values())
        here = fields.index(self.focused) if isinstance(self.focused, Input) else 0
        self.set_focus(fields[(here + step) % len(fields)])

    def on_descendant_focus(self) -> None:
        for name, label in self._labels.items():
            label.set_class(self._inputs[name] is self.focused, "focused")
        self._status.redraw()

    def action_enter(self) -> None:
        field = self._inputs["model"]

        def chosen(model: Model) -> None:
            field.value = model.id

        if field is self.focused:
            pick_model(self._composer, "The workload's model", chosen)
        else:
            self.action_field(1)

    def on_input_changed(self) -> None:
        typed = {name: field.value.strip() for name, field in self._inputs.items()}
        if typed != self._typed:
            self._typed = self._composer.workload = typed
            run_job(self, "estimate", self._work(typed), self._show)

    def _work(self, typed: dict[str, str]) -> Job[None]:
        given = {name: text for name, text in typed.items() if text}
        if hits := given.pop("hits", None):
            given["arrivals" if hits[0].isalpha() else "hit_rate"] = hits
        workload, catalogue = read_workload(given, _label), self._composer.workspace.catalogue
        with located("model"):
            model = catalogue.model(typed["model"])
        self._estimate = yield from estimator.estimate(workload, [model], catalogue)
        self._show("")

    def _show(self, error: object) -> None:
        self._error = str(error)
        self._status.redraw()
        self.redraw()

    def _status_lines(self, width: int, height: int) -> list[Line]:
        name = self.focused.name if self.focused else None
        words = f"{name}: {FIELDS[name][1]}" if name in FIELDS else ""
        return wrap([say(self._error, "bold bad") if self._error else say(words, "muted")], width)

    def _figures(self, width: int, height: int) -> list[Line]:
        """While a field is wrong, the last figures stay, greyed."""
        lines = estimate_lines(self._estimate, width, 10 if height < 30 else 13) if self._estimate else []
        return [[(text, "border") for text, _ in line] for line in lines] if self._error else lines


def estimate(screen: Composer) -> None:
    screen.open(Estimating(screen))
