"""`run`, `edits` and `compare`."""

from argparse import Namespace

from prefixlab.cli.output import Context
from prefixlab.core.errors import located
from prefixlab.core.money import dollars, exact
from prefixlab.render.compare import compare_notes, compare_table
from prefixlab.render.edits import menu_lines
from prefixlab.render.report import report
from prefixlab.render.summary import heading
from prefixlab.render.text import say, wrap
from prefixlab.session.reading import EXAMPLE, read_session
from prefixlab.whatif.comparison import Comparison, Priced
from prefixlab.whatif.jobs import complete
from prefixlab.whatif.menu import middle_turn, open_menu
from prefixlab.whatif.models import TOKENISERS, Failed, attempt, models_to_compare
from prefixlab.whatif.report import Report


def run(arguments: Namespace) -> None:
    context = Context(arguments)
    session = read_session(arguments.file, context.catalogue)
    if arguments.model:
        with located("--model"):
            context.catalogue.model(arguments.model)
    with located(arguments.file):
        comparison = Comparison(session, context.catalogue, model=arguments.model).finish()
    if arguments.json:
        context.print_json(Report(comparison).to_json())
    else:
        context.print(report(comparison, context.width))


def edits(arguments: Namespace) -> None:
    context = Context(arguments)
    session = read_session(arguments.file or EXAMPLE, context.catalogue)
    turn = middle_turn(session.turns) if arguments.turn is None else arguments.turn
    with located(arguments.file or "the example"):
        base = Priced(session, context.catalogue).finish()
        trials = complete(complete(open_menu(base, turn)).price_all())
    if arguments.json:
        rows = [trial.to_json() for trial in trials]
        context.print_json(
            {
                "turn": turn,
                "input_usd": exact(base.actual.totals.input_usd),
                "edits": [row for row in rows if "cache" in row],
                "unavailable": [row for row in rows if "cache" not in row],
                "notes": base.actual.notes,
            }
        )
        return
    width = min(context.width, 110)
    usd = base.actual.totals.input_usd
    whole = "the session" if usd is None else f"the input bill of {dollars(usd)}"
    intro = (
        f"Each edit is made before turn {turn}. The figure is what it adds to {whole}, "
        "counting any thinking that it voids as still sent."
    )
    words = wrap([say(text, "muted") for text in (intro, *base.actual.notes)], width)
    context.print([heading(base.actual, width), *words, *wrap(menu_lines(trials, width), width)])


def compare(arguments: Namespace) -> None:
    context = Context(arguments)
    catalogue = context.catalogue
    session = read_session(arguments.file, catalogue)
    with located("--model"):
        models = models_to_compare(
            session, catalogue, [n for names in arguments.model for n in names.split(",")]
        )
    with located(arguments.file):
        attempts = [complete(attempt(session, catalogue, model)) for model in models]
    played = [one for one in attempts if isinstance(one, Comparison)]
    if arguments.json:
        failed = [{"model": one.model.id, "error": one.error} for one in attempts if isinstance(one, Failed)]
        context.print_json(
            {"models": [Report(one).summary() for one in played], "failed": failed, "notes": [TOKENISERS]}
        )
    else:
        width = context.width
        lines = [*compare_table(attempts, width), [], *compare_notes(attempts)]
        context.print([heading(played[0].simulation, width), [], *wrap(lines, max(width, 80))])
