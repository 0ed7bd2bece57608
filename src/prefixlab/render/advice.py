"""Cache plans side by side, and what it takes to carry one out."""

import json
from typing import Any

from prefixlab.advice.appends import Append
from prefixlab.advice.plans import Advice, Plan
from prefixlab.core.errors import count, first_few
from prefixlab.core.money import dollars
from prefixlab.render.bills import narrowed, parts, section, with_bars
from prefixlab.render.summary import change
from prefixlab.render.text import Line, Run, say
from prefixlab.session.writing import inline

TURNS_NAMED = 5


def verdict(advice: Advice) -> Line:
    best, about = advice.best, "≈" * advice.estimated
    bill, saving = (about + dollars(best.input_usd), "bold text"), advice.saving(best)
    if saving is None:
        return [("The caching as it is does not work. The best plan's input costs ", "warning"), bill]
    if not saving:
        return [(f"None of {count(advice.tried, 'plan')} beats the caching as it is: input ", "text"), bill]
    saved = (f"{about}{dollars(saving)} ({saving / advice.input_usd:.0%})", "bold good")
    was = (f" instead of {dollars(advice.input_usd)}", "text")
    return [("The best plan saves ", "text"), saved, (": input ", "text"), bill, was]


def plan_table(advice: Advice, width: int) -> list[Line]:
    """A heading, a line for each plan, and perhaps a legend."""
    rows: list[list[Run]] = [[(name, "muted") for name in ("plan", "input", "against now", "hits")]]
    for plan in advice.plans:
        saving = advice.saving(plan)
        against = ("-", "muted") if saving is None else change(-saving)[0]
        rows.append(
            [
                (plan.title, "bold text" if plan is advice.best else "text"),
                ("≈" * advice.estimated + dollars(plan.input_usd), "text"),
                ("as it is", "accent") if plan.current else against,
                (f"{plan.bill.hit_rate:.0%}", "muted"),
            ]
        )
    return with_bars(narrowed(rows, "<>>>", width), [plan.bill for plan in advice.plans], width)


def plan_lines(plan: Plan, width: int) -> list[Line]:
    made_of = [f"{name} {dollars(usd)}" for name, usd in parts(plan.bill)]
    made_of += [f"{plan.keep_alives:,} sent"] * bool(plan.keep_alives)
    table = {"mode": plan.cache.mode, **plan.cache.to_table()}
    lines = [
        say(plan.title, "bold accent"),
        say(" · ".join(made_of), "muted"),
        [("[cache] ", "muted"), *say(", ".join(f"{key} = {inline(value)}" for key, value in table.items()))],
    ]
    several = len({fields.model for fields in plan.fields}) > 1
    for model, call, fields in plan.fields:
        name = say(f"{call}{f' to {model}' * several}: ", "muted")
        first, *rest = _json(fields, width - len(name[0][0]), width) if fields else ["needs no cache fields"]
        lines += [[*name, *say(first)], *map(say, rest)]
    if not plan.fields:
        lines.append(say("The vendor's plugin does not give the request fields.", "muted"))
    return lines + [say(note, "warning") for note in plan.notes]


def _json(value: Any, room: int, width: int, indent: str = "") -> list[str]:
    """On one line where that fits, so that it can be copied whole."""
    flat = json.dumps(value, ensure_ascii=False, default=str)
    if len(flat) < room or not (value and isinstance(value, dict | list)):
        return [flat]
    keys = [f"{json.dumps(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    lines, inner = [], indent + "  "
    for key, item in zip(keys, value.values() if isinstance(value, dict) else value, strict=True):
        first, *rest = _json(item, width - len(inner + key), width, inner)
        lines += [inner + key + first, *rest]
        lines[-1] += ","
    return [flat[0], *lines[:-1], lines[-1][:-1], indent + flat[-1]]


def other_lines(advice: Advice) -> list[Line]:
    """What holds whichever plan is chosen."""
    lines: list[Line] = []
    if advice.appends:
        lines += section("Edits that could be appends")
        words = "These change what the model sees, so no plan makes them. Each is priced alone"
        lines.append(
            say(f"{words}, under the best plan, with voided thinking counted as still sent.", "muted")
        )
        for append in advice.appends:
            lines += [
                say(f"{_where(append)}: {append.edit}"),
                [*say(f"  {append.instead}: "), *_gain(append)],
            ]
        if together := advice.appends_together:
            lines.append([("All in one run, as the savings overlap: ", "text"), *_gain(together)])
    if advice.left_out:
        lines += section("Left out")
        lines += [[*say(f"{plan}: "), *say(f"{why}.", "muted")] for why, plan in advice.left_out.items()]
    return lines + [[]] * bool(advice.notes) + [say(note, "warning") for note in advice.notes]


def _where(append: Append) -> str:
    turns = first_few(append.turns, TURNS_NAMED)
    return (
        f"before turn {turns}"
        if len(append.turns) == 1
        else f"{len(append.turns):,} edits, before turns {turns}"
    )


def _gain(append: Append) -> Line:
    kept = f", and keeps {append.thinking_kept:,} tokens of thinking" * bool(append.thinking_kept)
    return [*change(-append.saves_usd), (kept, "good")]


def advice_report(advice: Advice, width: int) -> list[Line]:
    table = plan_table(advice, width)
    return [verdict(advice), [], *table, [], *plan_lines(advice.best, width), *other_lines(advice)]
