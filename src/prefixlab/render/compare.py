"""One session on several models, side by side."""

from collections.abc import Sequence

from prefixlab.core.errors import count
from prefixlab.core.money import ZERO, dollars, total
from prefixlab.render.summary import change
from prefixlab.render.text import Line, Run, say, table, width_of
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.models import TOKENISERS, Attempt, Failed

_COLUMNS = ("model", "input", "edits", "uncached", "output", "hits", "")


def compare_table(attempts: Sequence[Attempt], width: int) -> list[Line]:
    comparisons = [one for one in attempts if isinstance(one, Comparison)]
    rows = [[(name, "muted") for name in _COLUMNS], *map(_row, comparisons)]
    lines = table(rows, "<>>>>><")
    if width_of(lines[0]) > width:
        lines = table([[*row[:5], row[6]] for row in rows], "<>>>><")
    room = width - width_of(lines[0]) - 2
    sums = [comparison.simulation.totals for comparison in comparisons]
    longest = max((total((one.input_usd, one.output_usd)) or ZERO for one in sums), default=ZERO)
    if room >= 12 and longest:
        lines[0] += [("  ▇ input", "accent"), (" ░ output" * (room >= 18), "muted")]
        for line, one in zip(lines[1:], sums, strict=True):
            if not one.unanswered and one.input_usd is not None:
                paid, output = (
                    int((room - 1) * (usd or 0) / longest) for usd in (one.input_usd, one.output_usd)
                )
                line += [("  " + "▇" * max(1, paid), "accent"), ("░" * output, "muted")]
    return lines + [
        say(f"{one.model.name}: {one.error}", "bad") for one in attempts if isinstance(one, Failed)
    ]


def _row(comparison: Comparison) -> list[Run]:
    simulation = comparison.simulation
    sums = simulation.totals
    name = (simulation.model.name, "bold text")
    if sums.unanswered:
        return [name, *[("-", "muted")] * 5, (f"{count(sums.unanswered, 'turn')} rejected", "bad")]
    return [
        name,
        ("≈" * simulation.estimated + dollars(sums.input_usd), "text"),
        change(comparison.edits_usd, at_a_loss=comparison.loses_thinking)[0],
        (dollars(comparison.edited.kept.totals.uncached_input_usd), "muted"),
        (dollars(sums.output_usd), "muted"),
        (f"{sums.hit_rate:.0%}", "muted"),
        (
            f"╳ {sums.thinking_voided:,} {'lost' if sums.thinking_lost else 'voided'}"
            * bool(sums.thinking_voided),
            "bad",
        ),
    ]


def compare_notes(attempts: Sequence[Attempt]) -> list[Line]:
    comparisons = [one for one in attempts if isinstance(one, Comparison)]
    notes = [note for comparison in comparisons for note in comparison.simulation.notes]
    if any(comparison.simulation.totals.thinking_lost for comparison in comparisons):
        notes.insert(
            0, "Lost thinking lowers a model's input bill; edits and uncached count it as still sent."
        )
    return [say(TOKENISERS, "warning"), *[say(note, "muted") for note in dict.fromkeys(notes)]]
