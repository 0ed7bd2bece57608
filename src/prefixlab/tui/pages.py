"""Commands that only show something."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import cast

from prefixlab.core.models import Model
from prefixlab.engine.outcome import Outcome
from prefixlab.render import explain, summary
from prefixlab.render.chart import cost_chart
from prefixlab.render.compare import compare_notes, compare_table
from prefixlab.render.models import plugin_lines
from prefixlab.render.text import Line, plain, say
from prefixlab.tui.background import run_job
from prefixlab.tui.commands import help_lines
from prefixlab.tui.dialogs import Page
from prefixlab.tui.session_forms import pick_model
from prefixlab.tui.stage import Stage
from prefixlab.tui.widgets import PaletteApp
from prefixlab.whatif.jobs import Job
from prefixlab.whatif.models import Attempt, attempt, models_to_compare


def help(screen: Stage) -> None:
    screen.open(Page("prefixlab", lambda width, _: help_lines(screen.keys, width)))


def theme(screen: Stage) -> None:
    cast(PaletteApp, screen.app).next_theme()


def details(screen: Stage) -> None:
    row = screen.timeline.current
    if isinstance(row, Outcome):
        diagnosis = screen.shown.simulation.catalogue.diagnosis(row)
        title, lines = plain(explain.title(row)), explain.details(row, screen.usage(row), diagnosis)
    else:
        title = "Details"
        lines = [
            line for name, body in screen.panels() for line in (say(plain(name), "bold accent"), *body, [])
        ]
    screen.open(Page(title, lambda *_: lines))


def rules(screen: Stage) -> None:
    simulation = screen.shown.simulation
    notes = [say(note, "warning") for note in simulation.notes]
    lines = [*notes, *[[]] * bool(notes), *summary.rules(simulation.model)]
    screen.open(Page(f"Notes, and the rules of {simulation.model.name}", lambda *_: lines))


def plugins(screen: Stage) -> None:
    lines = plugin_lines(screen.shown.simulation.catalogue, date.today())
    screen.open(Page("Plugins", lambda *_: lines))


def chart(screen: Stage) -> None:
    comparison = screen.shown

    def draw(width: int, height: int) -> list[Line]:
        if not comparison.done:
            return [say("The session is still being played.", "muted")]
        totals = summary.totals_in_full(comparison)
        return [*cost_chart(comparison, width, max(5, height - len(totals) - 2)), [], *totals]

    screen.open(Page("The input bill as it adds up", draw))


def compare(screen: Stage, models: Sequence[Model] = ()) -> None:
    session, catalogue = screen.shown.simulation.session, screen.shown.simulation.catalogue
    models = models or models_to_compare(session, catalogue)
    done: list[Attempt] = []

    def draw(width: int, height: int) -> list[Line]:
        waiting = [say(f"{model.name} …", "muted") for model in models[len(done) :]]
        return [*compare_table(done, width), *waiting, [], *compare_notes(done)]

    def work() -> Job[None]:
        for model in models:
            done.append((yield from attempt(session, catalogue, model)))
            if page.is_mounted:
                page.redraw()

    def toggled(model: Model) -> None:
        compare(screen, [other for other in models if other is not model] + [model] * (model not in models))

    choose = partial(pick_model, screen, "Add a model, or take one out", toggled, models)
    page = Page("The same session on other models", draw, [("m", "add or remove a model", choose)])
    run_job(screen, "compare", work(), screen.complain)
    screen.open(page)
