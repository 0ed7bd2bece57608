"""`advise` and `estimate`."""

from argparse import Namespace
from pathlib import Path

from prefixlab.advice import adviser, estimator
from prefixlab.advice.plans import Advice
from prefixlab.advice.workload import read_workload
from prefixlab.cli.output import Context, holds_traffic
from prefixlab.core.errors import InputError, located
from prefixlab.core.tables import read_text
from prefixlab.render.advice import advice_report
from prefixlab.render.estimate import estimate_lines, workload_line
from prefixlab.render.text import say, wrap
from prefixlab.session.reading import parse_session
from prefixlab.session.writing import dump_session, write_atomically
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.jobs import complete


def advise(arguments: Namespace) -> None:
    context, path = Context(arguments), arguments.path
    if holds_traffic([path], context):
        from prefixlab.cli.traffic import audited
        from prefixlab.traffic.sampling import sessions_of

        audit, typed = audited([path], context), ""
        with located(path):
            sessions, notes = complete(sessions_of(audit))
    else:
        with located(path):
            typed = read_text(path)
            sessions, notes = [parse_session(typed, context.catalogue)], []
    with located(path):
        advice = complete(adviser.advise(sessions, context.catalogue, notes))
    written = _write(advice, arguments.write, typed, context.catalogue) if arguments.write else None
    if arguments.json:
        context.print_json({**advice.to_json(), "written": written})
    else:
        lines = [*advice_report(advice, context.width), *([[], say(written, "good")] if written else [])]
        context.print(wrap(lines, context.width))


def _write(advice: Advice, path: Path, typed: str, catalogue: Catalogue) -> str:
    """Returns what was written, in words."""
    if path.is_file() and path.stat().st_size:
        try:
            parse_session(read_text(path), catalogue)
        except InputError:
            raise InputError(
                f"--write: {path} exists and is not a session file; choose another name"
            ) from None
    sessions = advice.best.sessions
    write_atomically(path, dump_session(sessions[advice.dearest], catalogue, typed))
    which = f"the dearest of the {len(sessions):,} sessions" if len(sessions) > 1 else "the session"
    return f"Wrote {which} with the best plan to {path}."


def estimate(arguments: Namespace) -> None:
    context = Context(arguments)
    catalogue = context.catalogue
    workload = read_workload(vars(arguments), lambda name: f"--{name.replace('_', '-')}")
    names = [name for given in arguments.model for name in given.split(",")] or [context.config.file.model]
    with located("--model"):
        models = list(map(catalogue.model, names))
    result = complete(estimator.estimate(workload, models, catalogue))
    if arguments.json:
        context.print_json(result.to_json())
    else:
        context.print(
            wrap([workload_line(result), [], *estimate_lines(result, context.width)], context.width)
        )
