"""A session's heading, its totals, and the rules behind them."""

from decimal import Decimal

from prefixlab.core.errors import count
from prefixlab.core.models import Meter, Model
from prefixlab.core.money import dollars
from prefixlab.render.explain import rule_line
from prefixlab.render.models import metered
from prefixlab.render.text import Line, say, spread, width_of
from prefixlab.session.simulation import Simulation
from prefixlab.whatif.comparison import Comparison

DOT = (" · ", "muted")


def heading(simulation: Simulation, width: int, name: str = "") -> Line:
    session = simulation.session
    plan = session.cache
    caching = [simulation.opening.mode, *[f"{len(plan.breakpoints)}◆"] * bool(plan.breakpoints)]
    if plan.mode != "off" and simulation.opening.ttl:
        caching.append(str(simulation.opening.ttl))
    if plan.keep_alive:
        caching.append(f"↻{plan.keep_alive}")
    day = f"{'prices of ' * (width >= 100)}{simulation.prices_on} "
    right = [*say(simulation.model.name, "bold text"), DOT, (" ".join(caching), "text"), DOT, (day, "muted")]
    left = [
        (" prefixlab ", "bold reverse accent"),
        *say(f" {name or session.title or 'untitled'}", "bold text"),
    ]
    return spread(left, right, width)


def change(amount: Decimal | None, *, at_a_loss: bool = False) -> Line:
    """A difference in dollars. Where work was lost for it, a lower bill does not look good."""
    role = "muted" if not amount else "warning" if amount > 0 or at_a_loss else "good"
    return [(dollars(amount, signed=True), f"bold {role}")]


def metered_change(meter: Meter, tokens: int) -> Line:
    return [
        (
            f"{'−' if tokens < 0 else '+' * bool(tokens)}{metered(meter, abs(tokens))}",
            "bold warning" if tokens > 0 else "bold muted",
        )
    ]


def _metered_totals(comparison: Comparison, meter: Meter) -> list[Line]:
    """What a model with no price has to compute, and how edits and caching change that."""
    sums, base = comparison.edited.kept.totals, comparison.unedited.kept.totals
    return [
        [*say(f"{meter.name} computed ", "muted"), *say(metered(meter, sums.unread), "bold text")],
        [("edits ", "muted"), *metered_change(meter, sums.unread - base.unread)],
        [("caching ", "muted"), *metered_change(meter, -sums.read)],
        [("hits ", "muted"), (f"{sums.hit_rate:.0%}", "text")],
    ]


def totals(comparison: Comparison, width: int) -> Line:
    if not comparison.done:
        return [(" input ", "muted"), ("…", "text")]
    simulation = comparison.simulation
    sums = simulation.totals
    if simulation.model.meter and sums.input_usd is None and not sums.unanswered:
        parts = _metered_totals(comparison, simulation.model.meter)
        return [(" ", "text"), *[run for part in parts for run in (*part, DOT)][:-1]]
    about = "≈" * simulation.estimated
    line: Line = [(" input ", "muted"), (about + dollars(sums.input_usd), "bold text"), DOT]
    base = comparison.unedited.kept.totals
    if sums.unanswered:
        line += [(f"{count(sums.unanswered, 'turn')} rejected", "bold bad"), (", so no comparison", "muted")]
    else:
        delta = comparison.edits_usd
        if base.unanswered or comparison.edited.kept.totals.unanswered:
            line.append(("edits not comparable", "muted"))
        else:
            line += [("edits ", "muted"), *change(delta, at_a_loss=comparison.loses_thinking)]
        if delta and base.input_usd and width >= 100:
            line.append((f" ({delta / base.input_usd:+.0%})".replace("-", "−"), "muted"))
        line += [DOT, ("caching ", "muted"), *change(comparison.caching_usd)]
    right: Line = []
    if sums.thinking_voided:
        right = [(f"╳ {sums.thinking_voided:,} {'thinking tokens ' * (width >= 120)}voided ", "bold bad")]
    elif comparison.loses_thinking:
        right = [("less thinking ", "bold warning")]
    for label, value in (("hits", f"{sums.hit_rate:.0%}"), ("output", dollars(sums.output_usd))):
        extra = [DOT, (f"{label} ", "muted"), (value, "text")]
        if width_of([*line, *extra, *right]) + 2 <= width:
            line += extra
    return spread(line, right, width)


def totals_in_full(comparison: Comparison) -> list[Line]:
    simulation = comparison.simulation
    sums = simulation.totals
    if simulation.model.meter and sums.input_usd is None and not sums.unanswered:
        return _metered_totals(comparison, simulation.model.meter)
    about = "≈" * simulation.estimated
    read = f"{sums.hit_rate:.1%} of {sums.tokens:,} tokens read from the cache"
    lines = [
        [("input    ", "muted"), (about + dollars(sums.input_usd), "bold text"), (f"  {read}", "muted")],
        [("output   ", "muted"), (about + dollars(sums.output_usd), "text")],
    ]
    if sums.unanswered:
        return [
            *lines,
            say(f"{count(sums.unanswered, 'turn')} got no answer, so the bill is not comparable.", "bad"),
        ]
    base = comparison.unedited.kept.totals
    if comparison.has_edits and not (base.unanswered or comparison.edited.kept.totals.unanswered):
        delta = change(comparison.edits_usd, at_a_loss=comparison.loses_thinking)
        lines.append(
            [("edits    ", "muted"), *delta, (f"  against {dollars(base.input_usd)} without them", "muted")]
        )
    against = f"  against {dollars(comparison.edited.kept.totals.uncached_input_usd)} with none"
    lines.append([("caching  ", "muted"), *change(comparison.caching_usd), (against, "muted")])
    if sums.thinking_voided:
        fate = " and lost; both differences count them as still sent" * bool(sums.thinking_lost)
        lines.append([("thinking ", "muted"), (f"{sums.thinking_voided:,} tokens voided{fate}", "bad")])
    elif comparison.loses_thinking:
        lines.append([("thinking ", "muted"), ("the edits take some of it out of the prompt", "warning")])
    return lines


def rules(model: Model) -> list[Line]:
    cache = model.cache
    lifetimes = " or ".join(map(str, cache.lifetimes)) or "none"
    facts = (
        f"Minimum prefix {cache.minimum:,} tokens; lifetime {lifetimes}; "
        f"input up to {model.max_input:,} tokens."
    )
    lines = [say(facts), *[say(caveat, "warning") for caveat in model.caveats.values()]]
    for name in model.rules:
        lines += [[], rule_line(model, name)]
    lines += [[], say("Settings", "bold accent")]
    for name, setting in model.settings.items():
        effect = f"loses the cache from {setting.level} on" if setting.level else "keeps the cache"
        lines.append(
            [*say(name), *say(f": {setting.help}. A change {effect} ({setting.standing}).", "muted")]
        )
    return lines
