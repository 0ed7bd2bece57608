"""`models` and `plugins`."""

from argparse import Namespace
from datetime import date
from decimal import Decimal

from msgspec.structs import asdict

from prefixlab.cli.output import FOUND_SOMETHING, Context
from prefixlab.core.errors import InputError, count
from prefixlab.core.money import exact
from prefixlab.extensions.conformance import check_plugin
from prefixlab.extensions.scaffold import write_project
from prefixlab.render.models import model_table, plugin_lines
from prefixlab.render.text import say, wrap
from prefixlab.vendors.facts import model_facts, prices_checked


def models(arguments: Namespace) -> None:
    context = Context(arguments)
    words, today = [word.lower() for word in arguments.search], date.today()
    listed = context.catalogue.models.values()
    found = [m for m in listed if all(w in f"{m.vendor}/{m.id} {m.name} {m.aliases}".lower() for w in words)]
    if words:
        from prefixlab.vendors.unlisted import search_unlisted

        known = {f"{model.vendor}/{name}" for model in listed for name in (model.id, *model.aliases)}
        found += [model for model in search_unlisted(words) if model.id not in known]
    if arguments.json:
        rows = [asdict(model_facts(model, today)).items() for model in found]
        context.print_json(
            {"models": [{k: exact(v) if isinstance(v, Decimal) else v for k, v in r} for r in rows]}
        )
        return
    more = (
        "? is assumed: the price is from genai-prices." if words else "Add a word to search genai-prices too."
    )
    note = f"US dollars a million tokens on {today}. {more}" if found else "No model matches."
    context.print([*(model_table(found, today) if found else []), *wrap([say(note, "muted")], context.width)])


def plugins(arguments: Namespace) -> int | None:
    context = Context(arguments)
    if arguments.action and not arguments.name:
        raise InputError(f"plugins {arguments.action} needs a NAME")
    if arguments.action == "new":
        return _new(context, arguments)
    context.warn_of_plugins = False
    return _check(context, arguments) if arguments.action else _list(context, arguments)


def _list(context: Context, arguments: Namespace) -> int:
    catalogue = context.catalogue
    if arguments.json:
        rows = [
            {
                "name": plugin.name,
                "version": plugin.version or None,
                "origin": plugin.origin,
                "models": plugin.models,
                "prices_checked": prices_checked(plugin, catalogue),
                "error": plugin.fault or None,
            }
            for plugin in catalogue.plugins
        ]
        context.print_json({"plugins": rows})
    else:
        context.print(wrap(plugin_lines(catalogue, date.today()), context.width))
    return 0


def _new(context: Context, arguments: Namespace) -> int:
    folder, *files = write_project(arguments.name, context.catalogue)
    if arguments.json:
        context.print_json({"folder": folder, "files": files})
    else:
        name = folder.name.removeprefix("prefixlab-")
        commands = (f"pip install -e ./{folder}", f"prefixlab plugins check {name}")
        lines = [*[f"Wrote {path}" for path in files], "", "Put the real prices in vendor.toml, then run:"]
        context.print([*map(say, lines), *[say(f"  {command}", "accent") for command in commands]])
    return 0


def _check(context: Context, arguments: Namespace) -> int:
    results = check_plugin(arguments.name, context.catalogue)
    failed = [result for result in results if result.failure]
    if arguments.json:
        context.print_json({"checks": len(results), "failures": [result._asdict() for result in failed]})
    else:
        lines = [[*say(f"{one.subject}: {one.check}: ", "bold bad"), *say(one.failure)] for one in failed]
        verdict = (
            f"{len(failed)} of {count(len(results), 'check')} failed."
            if failed
            else f"All {len(results)} checks passed."
        )
        context.print(wrap([*lines, say(verdict, "bad" if failed else "good")], context.width))
    return FOUND_SOMETHING if failed else 0
