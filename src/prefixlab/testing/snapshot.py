"""A session or a lesson as text whose diff says what changed: prices, then bill, verdicts and screen."""

from collections.abc import Iterable, Iterator

from prefixlab.core.errors import InputError
from prefixlab.core.money import MILLION, exact, rate
from prefixlab.core.times import Duration
from prefixlab.lessons.lesson import Lesson
from prefixlab.render.edits import verdict_lines
from prefixlab.render.stills import Still, page_stills, session_still
from prefixlab.render.text import plain, safe
from prefixlab.session.simulation import Applied
from prefixlab.whatif.better import Appraisal
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.verdict import judge

WIDTH = 80
MAX_VERDICTS = 50


def snapshot_text(subject: Comparison | Lesson) -> str:
    if isinstance(subject, Lesson):
        lines = [*_prices(page.comparison for page in subject.pages)]
        for number, page in enumerate(subject.pages):
            lines += ["", f"## page {number + 1}", _totals(page.comparison), *_verdicts(page.comparison)]
            lines += [line for still in page_stills(subject, number, WIDTH) for line in ("", *_screen(still))]
        return "\n".join(lines) + "\n"
    lines = [*_prices([subject]), "", "## bill", _totals(subject), *_bill(subject)]
    lines += [
        "",
        "## verdicts",
        *_verdicts(subject),
        "",
        "## screen",
        *_screen(session_still(subject, WIDTH)),
    ]
    text, simulation = "\n".join(lines) + "\n", subject.simulation
    # A session on today's prices should fail when they change, and not when the day does.
    return (
        text if simulation.session.prices_on else text.replace(str(simulation.prices_on), "today".rjust(10))
    )


def _screen(still: Still) -> list[str]:
    return [plain(line).rstrip() for line, _ in still]


def _prices(comparisons: Iterable[Comparison]) -> Iterator[str]:
    yield "## prices, in dollars a million tokens"
    rows = (row for comparison in comparisons for row in comparison.simulation.requests)
    used = dict.fromkeys((row.request.model.id, row.rates) for row in rows if row.rates)
    lines: dict[str, None] = {}
    for model, rates in used:
        assert rates
        writes = {f"write {Duration(ttl)}": usd for ttl, usd in rates.write.items()}
        named = {"input": rates.input, "read": rates.read, **writes, "output": rates.output}
        lines[
            safe(f"{model}: {', '.join(f'{name} {rate(usd * MILLION)}' for name, usd in named.items())}")
        ] = None
    yield from lines


def _totals(comparison: Comparison) -> str:
    totals = comparison.simulation.totals
    amounts = {"input": totals.input_usd, "output": totals.output_usd, "edits": comparison.edits_usd}
    return "total: " + ", ".join(f"{name} {exact(usd) or 'unknown'}" for name, usd in amounts.items())


def _bill(comparison: Comparison) -> Iterator[str]:
    for row in comparison.simulation.requests:
        counts = f"read {row.read}, write {row.write}, uncached {row.uncached}, input {exact(row.input_usd)}"
        voided = f", voids {row.thinking_voided}" * bool(row.thinking_voided)
        yield safe(
            f"{row.kind} {row.turn}: {row.error or counts}{f', {row.cause}' * bool(row.cause)}{voided}"
        )


def _verdicts(comparison: Comparison) -> Iterator[str]:
    edits = [row for row in comparison.simulation.rows if isinstance(row, Applied) and row.step.is_edit]
    for row in edits[:MAX_VERDICTS]:
        try:
            base = comparison.without_step(row.index).finish()
            words = plain(verdict_lines(Appraisal(judge(base, comparison.edited, row.turn)), compact=True)[0])
        except InputError:
            words = "later steps need it"
        yield safe(f"before turn {row.turn}, {row.words}: {words}")
