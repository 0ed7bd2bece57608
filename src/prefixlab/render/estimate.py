"""A month's estimate: strategies, break-evens, the cost against traffic, and other models."""

from decimal import Decimal
from math import ceil, log10

from prefixlab.advice.estimator import Break, Costing, Estimate, Month
from prefixlab.advice.workload import Workload
from prefixlab.core.errors import count
from prefixlab.core.money import dollars, rounded
from prefixlab.render.bills import narrowed, parts, section, with_bars
from prefixlab.render.chart import Series, chart
from prefixlab.render.text import Line, Run, say
from prefixlab.whatif.models import Failed

POINTS_A_DECADE = 6
CEILING = 2.75
"""Times the uncached cost. An idle rented cache would flatten every other line."""

_ROLES = ("good", "accent", "tools", "reply")


def _usd(amount: Decimal) -> str:
    """Cents, unless they would hide the amount."""
    return dollars(amount) if 0 < abs(amount) < 1 else f"{'−' * (amount < 0)}${rounded(abs(amount), 2):,}"


def _percent(share: Decimal) -> str:
    return ">99.9%" if Decimal("0.999") < share < 1 else f"{share:.1%}"


def _arrivals(workload: Workload) -> str:
    words = [f"{workload.arrivals} arrivals"]
    words += [f"in bursts of {workload.burst:,}"] * (workload.burst > 1)
    return " ".join(words + [f"over {workload.hours.normalize():f} hours a day"] * (workload.hours < 24))


def workload_line(estimate: Estimate) -> Line:
    load = estimate.workload
    hits = _arrivals(load) if load.hit_rate is None else f"{(load.hit_rate * 100).normalize():f}% hits"
    sizes = f"{load.prefix:,} fixed and {load.variable:,} variable tokens in, {load.output:,} out"
    return say(
        f"{count(load.requests, 'request')} a month; {sizes}; {hits}; prices of {load.prices_on}", "muted"
    )


def estimate_lines(estimate: Estimate, width: int, chart_height: int = 10) -> list[Line]:
    own = estimate.own
    bill = own.headline.bill
    made_of = " + ".join(f"{name} {_usd(usd)}" for name, usd in (*parts(bill), ("output", bill.output)))
    return [
        [
            (f"{_usd(estimate.total_usd)} a month", "bold good"),
            *say(f" on {own.model.name}: {own.headline.way.title}"),
        ],
        say(made_of, "muted"),
        *[say(caveat, "warning") for caveat in own.model.caveats.values()],
        [],
        *_strategies(estimate, width),
        say(
            f"Break-even: reads after each write, and requests with {_arrivals(own.workload)}.",
            "muted",
        ),
        *[say(f"Left out: {title}. {why}.", "muted") for title, why in own.left_out.items()],
        *_padding(own),
        _rate_limits(own),
        *_plot(own, width, chart_height),
        *_models(estimate, width),
        [],
        *[say(note, "muted") for note in estimate.notes if note not in own.model.caveats.values()],
    ]


def _strategies(estimate: Estimate, width: int) -> list[Line]:
    own = estimate.own
    names = ("strategy", "a month", "saves", "break-even", "hits", "rate limit")
    rows: list[list[Run]] = [[(name, "muted") for name in names]]
    for month in own.months:
        saved, limited = own.uncached.bill.total - month.bill.total, month.limited_tokens
        share = f"{saved / own.uncached.bill.total:.0%}".replace("-", "−") if saved else ""
        rows.append(
            [
                (month.way.title, "bold text" if month is own.headline else "text"),
                (_usd(month.bill.total), "bold good" if month is own.cheapest else "text"),
                (share, "good" if saved > 0 else "warning"),
                (_pays_from(estimate.breaks.get(month.way.id)), "text"),
                (_percent(month.hit_rate) * bool(month.hit_rate), "muted"),
                ("" if month.way.batch else "unknown" if limited is None else f"{limited:,}/min", "muted"),
            ]
        )
    return with_bars(narrowed(rows, "<>>>>>", width), [month.bill for month in own.months], width)


def _pays_from(even: Break | None) -> str:
    if even is None or not even.reads:
        return "" if even is None else "never" if even.reads is None else "the start"
    return f"{count(even.reads, 'read')}, {f'{even.requests:,}/month' if even.requests else 'never'}"


def _padding(own: Costing) -> list[Line]:
    if own.padding is None:
        return []
    minimum, saves, pays_from, never = own.padding
    words = f"The prefix is under the minimum of {minimum:,} tokens. Padding it "
    words += (
        f"saves {_usd(saves)} a month." if saves > 0 else f"does not pay: it adds {_usd(-saves)} a month."
    )
    if pays_from < minimum:
        words += f" At this hit rate it pays from {pays_from:,} tokens, and never for {never:,} or fewer."
    return [say(words, "warning")]


def _rate_limits(own: Costing) -> Line:
    model, limited = own.model, own.headline.limited_tokens
    counts, rule = model.cache.reads_rate_limited, model.rules.get("rate_limits")
    if counts is None or limited is None:
        return say(f"Whether cache reads count against {model.name}'s rate limit is not known.", "muted")
    words = f"{rule.text} ({rule.standing})" if rule else f"Reads {'' if counts else 'do not '}count."
    figures = f"{limited:,} input tokens a minute on average, of {own.uncached.limited_tokens:,} sent"
    return [*say(f"Rate limit: {figures}. "), *say(words, "muted")]


def _plot(own: Costing, width: int, height: int) -> list[Line]:
    last = max(6, ceil(log10(own.workload.requests)))
    traffic = [
        round(10 ** (step / POINTS_A_DECADE)) for step in range(POINTS_A_DECADE, last * POINTS_A_DECADE + 1)
    ]
    plain = float(own.uncached.strategy.cold.input) * 1000
    months = [
        month
        for month in own.months[1:]
        if not month.way.batch and (month.strategy.warm_up or month.way.kind == "trap")
    ]
    series = [Series("uncached", "muted", [plain] * len(traffic))]
    for number, month in list(enumerate(months))[::-1]:
        # A hit rate that is taken on trust does not follow from the traffic.
        if not month.strategy.on_trust:
            costs = [min(float(month.strategy.month(n).input) * 1000 / n, CEILING * plain) for n in traffic]
            role = "warning" if month.way.kind == "trap" else _ROLES[number % len(_ROLES)]
            series.append(Series(_label(month), role, costs))
    if len(series) == 1:
        return []
    top = max(max(one.values) for one in series)
    ticks = [f"{10 ** (power % 3)}{('', 'k', 'M', 'B', 'T')[power // 3]}" for power in range(1, last + 1)]
    title = section(f"Input cost of 1,000 requests by requests a month, with {_arrivals(own.workload)}")
    scale = [("┐", "border"), (f"${top:,.2f}{' or more' * (top >= CEILING * plain)}", "muted")]
    return [*title, scale, *chart(series, min(width, 120), height, ticks)]


def _label(month: Month) -> str:
    kind = month.way.kind
    return {"trap": "changing part", "padded": "padded"}.get(kind) or f"{kind} {month.strategy.ttl}"


def _models(estimate: Estimate, width: int) -> list[Line]:
    if not estimate.others:
        return []
    costings = [one for one in (estimate.own, *estimate.others) if isinstance(one, Costing)]
    rows: list[list[Run]] = [
        [(name, "muted") for name in ("model", "cheapest", "with", "no caching", "default")]
    ]
    for one in sorted(costings, key=lambda one: one.cheapest.bill.total):
        rows.append(
            [
                (one.model.name, "bold text" if one is estimate.own else "text"),
                (_usd(one.cheapest.bill.total), "text"),
                (one.cheapest.way.title, "text"),
                *[(_usd(month.bill.total), "muted") for month in (one.uncached, one.headline)],
            ]
        )
    failed = [say(f"{one.error}.", "bad") for one in estimate.others if isinstance(one, Failed)]
    return [*section("On other models"), *narrowed(rows, "<><>>", width), *failed]
