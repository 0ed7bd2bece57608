"""Models with their prices, and plugins with their models."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from prefixlab.core.errors import count
from prefixlab.core.models import Meter, Model
from prefixlab.core.money import rate, rounded
from prefixlab.render.text import Line, Run, say, table
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.vendors.facts import ModelFacts, model_facts, prices_checked


def metered(meter: Meter, tokens: int) -> str:
    amount = Decimal(tokens * meter.per_token)
    power = min(max(amount.adjusted() // 3, 0), 5)
    return f"{rounded(amount.scaleb(-3 * power), 1 if power else 0)} {' kMGTP'[power].strip()}{meter.unit}"


def model_table(models: Sequence[Model], day: date) -> list[Line]:
    names = ("model", "input", "read", "write", "miss/hit", "min", "ttl")
    rows = [_row(model_facts(model, day)) for model in models]
    return table([[(name, "muted") for name in names], *rows], "<>>>>><", gap=1)


def _row(facts: ModelFacts) -> list[Run]:
    ratio = f"{rounded(facts.miss_to_hit, 1).normalize():f}×" if facts.miss_to_hit else "-"
    guess = "?" * facts.assumed
    return [
        (facts.id, "bold text"),
        *[(f" {rate(amount)}", "text") for amount in (facts.input, facts.read, facts.write)],
        (ratio, "warning"),
        (f"{facts.minimum:,}{guess}", "muted"),
        (f"{'/'.join(facts.lifetimes) or 'none'}{guess}", "muted"),
    ]


def plugin_lines(catalogue: Catalogue, today: date) -> list[Line]:
    lines: list[Line] = []
    for plugin in catalogue.plugins:
        checked = prices_checked(plugin, catalogue)
        age = f", prices checked {checked} ({count((today - checked).days, 'day')} ago)" if checked else ""
        held = [count(len(plugin.models), "model") + age] + [count(len(plugin.lessons), "lesson")] * bool(
            plugin.lessons
        )
        lines.append(
            [
                *say(f"{plugin.name} {plugin.version}".strip(), "bold accent"),
                *say(f"  {plugin.origin}", "muted"),
            ]
        )
        if plugin.fault:
            lines += [say(f"  Left out: {plugin.fault}", "bad"), []]
        else:
            lines += [say(f"  {'; '.join(held)}"), say(f"  {', '.join(plugin.models)}", "muted"), []]
    return lines[:-1]
