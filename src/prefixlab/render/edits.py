"""Edits in words: the menu's rows, a verdict, and the better ways."""

from collections.abc import Sequence

from prefixlab.core.errors import count
from prefixlab.core.money import dollars
from prefixlab.render.summary import change, metered_change
from prefixlab.render.text import Line, fit, say, spread
from prefixlab.whatif.better import Appraisal
from prefixlab.whatif.menu import Trial
from prefixlab.whatif.verdict import Verdict

_VERDICTS_FROM_WIDTH = 76

GROUP_ROLES = {
    "loses both": "bad",
    "loses thinking": "bad",
    "loses the cache": "warning",
    "loses neither": "good",
    "rejected": "bad",
}


def group_heading(group: str, size: int, width: int) -> Line:
    words = f"{group} ({size}) "
    return [(words, f"bold {GROUP_ROLES.get(group, 'muted')}"), ("─" * max(0, width - len(words)), "border")]


def price(verdict: Verdict) -> Line:
    if verdict.unanswered:
        return [("400", "bold bad")]
    if verdict.meter and verdict.delta_usd is None:
        return metered_change(verdict.meter, verdict.delta_unread)
    return change(verdict.delta_usd, at_a_loss=bool(verdict.voided or verdict.less_thinking))


def menu_row(trial: Trial, width: int) -> Line:
    edit, verdict = trial.edit, trial.verdict
    if verdict is None:
        return fit(
            [*say(edit.title, "muted"), *say(f": {trial.reason}" if trial.reason else " …", "muted")], width
        )
    ((amount, role),) = price(verdict)
    right: Line = [(f"{amount:>9}", role)]
    if width >= _VERDICTS_FROM_WIDTH:
        thinking = "voided" if verdict.voided else "less" if verdict.less_thinking else "kept"
        right = [(f"{verdict.cache:<10}", "muted"), (f"{thinking:<7}", "muted"), *right]
    right.append((f" {edit.standing:<10}" if width >= 50 else "", "muted"))
    return spread([*say(edit.title), (" *" * bool(edit.needs), "accent")], right, width)


def menu_columns(width: int) -> Line:
    columns = (
        f"{'cache':<9}{'thinking':<8}" * (width >= _VERDICTS_FROM_WIDTH)
        + f"{'adds':>9}"
        + " " * 11 * (width >= 50)
    )
    return [(columns, "muted")]


def verdict_lines(appraisal: Appraisal, *, compact: bool) -> list[Line]:
    """`compact` makes fewer and longer lines."""
    verdict = appraisal.verdict
    if verdict.unanswered:
        return [
            say(f"{count(verdict.unanswered, 'turn')} rejected.", "bold bad"),
            say(verdict.error or "", "muted"),
        ]
    cache = {
        "kept": ("No cache left to lose", "bold text") if verdict.cold else ("Cache kept", "bold good"),
        "partial": (f"Cache keeps {verdict.read:,} tokens", "bold warning"),
        "restarted": ("Cache restarts", "bold warning"),
    }[verdict.cache]
    thinking = say("Thinking stays valid.", "good")
    if verdict.voided:
        thinking = say(
            f"Voids {count(verdict.voided_blocks, 'thinking block')} ({verdict.voided:,} tokens).", "bad"
        )
    elif verdict.less_thinking:
        thinking = say("The model sees less of its thinking.", "warning")
    lines = _joined([[cache, (": ", "text"), *price(verdict), (".", "text")], thinking], " " * compact)
    if appraisal.dropped_usd is not None:
        outcomes = {
            "enforced": "400" if compact else "400, then sent again as dropped",
            "dropped": f"{dollars(appraisal.dropped_usd, signed=True)}, thinking lost",
            "unchecked": dollars(verdict.delta_usd, signed=True) if appraisal.unchecked else "not possible",
        }
        rows = [
            [(f"{name} ".ljust(10 * (not compact)), "muted"), (words, "text")]
            for name, words in outcomes.items()
        ]
        lines += _joined(rows, " · " * compact)
    elif verdict.error:
        lines.append(say(verdict.error, "bad"))
    if verdict.output_delta_usd:
        lines.append(
            say(f"The output bill changes too: {dollars(verdict.output_delta_usd, signed=True)}.", "muted")
        )
    if verdict.pays_back and verdict.cache != "kept":
        lines.append(say(f"The shorter prompt pays for the miss by turn {verdict.pays_back:,}.", "muted"))
    return lines


def _joined(lines: list[Line], separator: str) -> list[Line]:
    if not separator:
        return lines
    return [[run for line in lines for run in (*line, (separator, "muted"))][:-1]]


def alternative_lines(appraisal: Appraisal, key: str, *, compact: bool) -> list[Line]:
    if not appraisal.alternatives:
        harmless = appraisal.verdict.group == "loses neither"
        return [
            say(
                "It loses nothing, so it needs no better way."
                if harmless
                else "No cheaper way is known here.",
                "muted",
            )
        ]
    lines = []
    for number, way in enumerate(appraisal.alternatives):
        verdict = way.verdict
        cache = {"kept": "the cache", "partial": f"{verdict.read:,}", "restarted": ""}[verdict.cache]
        thinking = "thinking" * bool(appraisal.verdict.voided and not verdict.voided)
        kept = (
            "both" if verdict.cache == "kept" and thinking else " and ".join(filter(None, (cache, thinking)))
        )
        bullet = (f" {key} ", "bold reverse accent") if number == 0 and key else ("   ", "text")
        title = say(f" {way.title[0].upper()}{way.title[1:]}")
        gain = [*price(verdict), (f" keeps {kept}" * bool(kept), "muted" if verdict.voided else "good")]
        lines += (
            [[bullet, *title, (" ", "text"), *gain]]
            if compact
            else [[bullet, *title], [("    ", "text"), *gain]]
        )
    return lines


def menu_lines(trials: Sequence[Trial], width: int) -> list[Line]:
    """The whole menu, to be printed."""
    lines = [spread([], menu_columns(width), width)]
    for group in dict.fromkeys(trial.group for trial in trials):
        members = [trial for trial in trials if trial.group == group]
        lines.append(group_heading(group, len(members), width))
        for trial in members:
            lines.append([("  ", "text"), *menu_row(trial, width - 2)])
            if trial.verdict:
                added = [f"* priced with {need.what}" for need in trial.edit.needs]
                error = [trial.verdict.error or ""] * bool(trial.verdict.unanswered)
                lines += [say(f"    {note}", "muted") for note in (*added, *error, *trial.verdict.notes)]
    return lines
