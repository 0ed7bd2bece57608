"""A recorded conversation: its heading, and all there is to say of one request."""

from collections.abc import Sequence
from decimal import Decimal

from prefixlab.core.errors import count
from prefixlab.core.money import dollars
from prefixlab.engine.outcome import Outcome
from prefixlab.render import explain
from prefixlab.render.audit import cause_name, change_lines, incident_lines
from prefixlab.render.bars import legend
from prefixlab.render.inspector import Panel
from prefixlab.render.text import Line, fit, say, spread
from prefixlab.render.timeline import Timeline
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.calls import Call, moment
from prefixlab.traffic.incidents import Conversation

_WIDE_CONTEXT = 240


def conversation_row(
    audit: Audit, conversation: Conversation, lost: Decimal | None, usd: Decimal | None
) -> Line:
    first = conversation.calls[0]
    when = f"{moment(first.at):%Y-%m-%d %H:%M}  " if first.at else ""
    return [
        (f"{dollars(lost) if lost else '':>11}", "warning"),
        (f"{dollars(usd):>12}", "text"),
        (f"{len(conversation.calls):>7,}  {when}", "muted"),
        *say(f"{audit.prices.model(first.terms.model).name}  "),
        *say(f"{conversation.file.name}:{first.line}", "muted"),
    ]


def conversation_heading(audit: Audit, conversation: Conversation, width: int) -> list[Line]:
    calls = conversation.calls
    bill = audit.prices.bill(calls)
    name = [(" recorded ", "bold reverse accent"), *say(f" {conversation.file.name}", "bold text")]
    figures = [
        (" spend ", "muted"),
        (dollars(bill.usd), "bold text"),
        (f" · {count(len(calls), 'request')} · hits ", "muted"),
        (f"{bill.hit_rate:.0%}", "text"),
    ]
    sizes = "sizes fitted to usage " if calls[0] in audit.sent else "no bodies: parts are inferred "
    model = say(f"{audit.prices.model(calls[0].terms.model).name} ", "bold text")
    return [spread(name, model, width), spread(figures, [(sizes, "muted")], width)]


def _prediction(audit: Audit, call: Call) -> list[Line]:
    sent = audit.sent.get(call)
    if sent is None or sent.predicted is None or not sent.billed:
        return []
    role = "muted" if sent.predicted == call.read else "warning"
    return [say(f"Predicted read {sent.predicted:,}; recorded {call.read:,}.", role)]


def _verdict(audit: Audit, call: Call, row: Outcome) -> list[Line]:
    if row.error:
        return [say(f"Not billed: {row.error}.", "bad")]
    if row.cause:
        return [say(f"Nothing is read: {row.cause.replace('_', ' ')}.")]
    share = f": {call.read / max(1, call.tokens):.0%} of the input is read."
    return [[("Cache hit", "bold good"), (share, "text")] if call.read else say("Nothing was there to read.")]


def recorded_panels(audit: Audit, call: Call, row: Outcome) -> list[Panel]:
    lines: list[Line] = []
    for incident in audit.by_call.get(call, ()):
        title = [*say(cause_name(incident), "bold warning"), *say(f" {incident.change.where}", "accent")]
        lines += [
            [*title, (f" {dollars(incident.usd)}" * bool(incident.usd), "text")],
            *change_lines(incident.change, 14),
        ]
    title = [(f"request {row.turn}", "bold text"), (f" · line {call.line:,}", "muted")]
    return [
        (title, [*(lines or _verdict(audit, call, row)), *_prediction(audit, call)]),
        ([("bill", "bold text"), (" · $ a million tokens", "muted")], explain.bill(row)),
    ]


def request_page(audit: Audit, call: Call, both: Sequence[Outcome], width: int) -> list[Line]:
    """`both` ends with the call's own row, after that of the request before it."""
    row = both[-1]
    timeline = Timeline(both, range(len(both)), width, voids=bool(row.voided))
    lines = [timeline.heading(), *map(timeline.line, range(len(both))), fit(legend(width), width), []]
    for incident in audit.by_call.get(call, ()):
        lines.append(
            [*say(cause_name(incident), "bold warning"), *say(f"  {incident.change.where}", "accent")]
        )
        lines += [*incident_lines(audit, incident, _WIDE_CONTEXT), []]
    lines += [] if call in audit.by_call else _verdict(audit, call, row)
    lines += [
        *_prediction(audit, call),
        [],
        say("Bill, in dollars a million tokens", "bold accent"),
        *explain.bill(row),
    ]
    model = row.request.model
    rules = [
        explain.rule_line(model, name)
        for name in (row.cause, row.voided and "thinking_check")
        if name in model.rules
    ]
    return [*lines, [], say("Rules", "bold accent"), *rules] if rules else lines
