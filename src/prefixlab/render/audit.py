"""An audit's totals, findings and requests."""

from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING

from prefixlab.core.errors import count
from prefixlab.core.money import difference, dollars
from prefixlab.render.explain import changed_text
from prefixlab.render.text import Line, Run, say, spread, table, wrap
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.calls import moment
from prefixlab.traffic.changes import Change
from prefixlab.traffic.incidents import Finding, Incident
from prefixlab.traffic.report import gaps, notes, place_of

if TYPE_CHECKING:
    from prefixlab.traffic.replay import Replay

MAX_FINDINGS = 12

_INDENT = (" " * 4, "text")


def heading(audit: Audit, width: int) -> Line:
    logs = audit.traffic.logs
    name = logs[0].path.name if len(logs) == 1 else count(len(logs), "log")
    times = [call.at for call in audit.calls if call.at]
    days = dict.fromkeys(f"{moment(pick(times)):%Y-%m-%d}" for pick in (min, max) if times)
    left = [(" prefixlab ", "bold reverse accent"), *say(f" {name}", "bold text")]
    return spread(left, [(" to ".join(days) + " ", "muted")], width)


def totals(audit: Audit) -> list[Line]:
    rows = [*_bill_rows(audit), *_loss_rows(audit)]
    agreed, predicted = audit.agreement
    if predicted:
        words = f"{agreed:,} of {count(predicted, 'read')} exactly as recorded"
        rows.append(("predicted", (f"{agreed / predicted:.0%}", "text"), words))
    figures = table([[(name, "muted"), figure] for name, figure, _ in rows], "<>")
    return [[*line, (f"  {words}", "muted")] for line, (_, _, words) in zip(figures, rows, strict=True)]


def _bill_rows(audit: Audit) -> Iterator[tuple[str, Run, str]]:
    bill = audit.bill
    where = f"{count(bill.requests, 'request')} in {count(len(audit.conversations), 'conversation')}"
    yield "spend", (dollars(bill.usd), "bold text"), where
    if stored := audit.traffic.reader.stored:
        words = f"for {count(len(stored), 'explicit cache')}, beside the spend"
        yield "storage", (dollars(audit.storage_usd), "text"), words
    yield (
        "hits",
        (f"{bill.hit_rate:.1%}", "text"),
        f"of {bill.tokens:,} input tokens were read from the cache",
    )
    if (extra := bill.input_usd - bill.uncached_input_usd) > 0:
        words = f"worse than no caching, with which the input costs {dollars(bill.uncached_input_usd)}"
        yield "caching", (dollars(extra, signed=True), "bold warning"), words


def _loss_rows(audit: Audit) -> Iterator[tuple[str, Run, str]]:
    misses, missed, spend = audit.losses("miss"), audit.usd_of("miss"), audit.bill.usd
    share = f", {missed / spend:.0%} of the spend" if missed and spend else ""
    words = f"{count(len(misses), 'request')} paid again for cached tokens{share}" if misses else "none"
    yield "misses", (dollars(missed), "bold warning" if misses else "good"), words
    if uncached := audit.losses("uncached"):
        saved, spent = audit.usd_of("uncached"), _input_of(audit, uncached)
        words = f"their input cost {dollars(spent)} against {dollars(difference(spent, saved))} with caching"
        yield "uncached", (dollars(saved), "bold warning"), words
    if voided := sum(incident.tokens for incident in audit.losses("thinking")):
        words = f"{voided:,} tokens were voided, but the check was not enforced"
        if audit.thinking_lost:
            words = f"{audit.thinking_lost:,} tokens were voided and lost, which cost this to make"
        yield "thinking", (dollars(audit.usd_of("thinking")), "bold bad"), words


def _input_of(audit: Audit, incidents: list[Incident]) -> Decimal:
    conversations = dict.fromkeys(audit.conversation_of[incident.call] for incident in incidents)
    return audit.prices.bill(call for one in conversations for call in one.calls).input_usd


def cause_name(incident: Incident) -> str:
    return "likely " * incident.likely + incident.cause.replace("_", " ")


def finding_row(finding: Finding) -> Line:
    example = finding.example
    role = "bold bad" if example.loss in ("thinking", "rejected") else "bold warning"
    return [
        (f"{'400' if example.loss == 'rejected' else dollars(finding.usd):>11}", role),
        (f"{len(finding.incidents):>6,}× ", "muted"),
        *say(f" {cause_name(example)}", "bold text"),
        *say(f"  {example.change.where}", "accent"),
    ]


def change_lines(change: Change, context: int = 30) -> list[Line]:
    words = say(f"{change.words[:1].upper()}{change.words[1:]}.")
    fix = [[("Fix: ", "good"), *say(change.fix)]] if change.fix else []
    return [words, *changed_text(change.old, change.new, context), *fix]


def incident_lines(audit: Audit, incident: Incident, context: int = 30) -> list[Line]:
    tokens = f"{incident.tokens:,} tokens, {dollars(incident.usd)}, " * bool(incident.tokens)
    return [*change_lines(incident.change, context), say(f"{tokens}at {place_of(audit, incident)}", "muted")]


def limits(audit: Audit) -> list[Line]:
    return [*[say(gap, "warning") for gap in gaps(audit)], *[say(note, "muted") for note in notes(audit)]]


def audit_report(audit: Audit, width: int, *, requests: bool = False) -> Iterator[Line]:
    yield from (heading(audit, width), [], *wrap(totals(audit), width), [])
    for finding in audit.findings[:MAX_FINDINGS]:
        example = [[_INDENT, *line] for line in incident_lines(audit, finding.example)]
        yield from (*wrap([finding_row(finding), *example], width), [])
    if more := len(audit.findings[MAX_FINDINGS:]):
        yield from (say(f"…and {count(more, 'smaller finding')}; --json gives all.", "muted"), [])
    if requests:
        yield from (*_request_table(audit), [])
    yield from wrap(limits(audit), width)


def _request_table(audit: Audit) -> list[Line]:
    names = ("line", "model", "predicted", "read", "write", "uncached", "output", "cost", "cause")
    rows = [[(name, "muted") for name in names]]
    for call in audit.calls:
        sent = audit.sent.get(call)
        predicted = sent.predicted if sent else None
        rows.append(
            [
                (str(call.line), "muted"),
                (audit.prices.model(call.terms.model).name, "text"),
                (
                    "-" if predicted is None else f"{predicted:,}",
                    "muted" if predicted in (None, call.read) else "warning",
                ),
                *[(f"{tokens:,}", "text") for tokens in (call.read, call.write, call.uncached, call.output)],
                (dollars(audit.prices.usd(call)), "text"),
                (
                    (audit.cause(call) or "").replace("_", " "),
                    "warning" if call in audit.by_call else "muted",
                ),
            ]
        )
    return table(rows, "><>>>>>><")


def distance(replay: "Replay") -> str:
    """How far the unedited replay is from the recorded bill."""
    totals, recorded = replay.simulation.totals, replay.recorded_usd
    words = f"Unedited replay: input {dollars(totals.input_usd)}, recorded {dollars(recorded)}"
    if recorded and totals.input_usd is not None:
        words += f" ({totals.input_usd / recorded - 1:+.1%})".replace("-", "−")
    return words + f"; {count(totals.unanswered, 'turn')} rejected" * bool(totals.unanswered) + "."
