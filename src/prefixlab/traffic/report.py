"""An audit as JSON, and what it has to say of its own limits."""

from collections.abc import Iterator
from typing import Any

from prefixlab.core.blocks import common_length
from prefixlab.core.errors import count, first_few
from prefixlab.core.money import exact
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.calls import Call, moment
from prefixlab.traffic.changes import Change
from prefixlab.traffic.incidents import Finding, Incident

EXCERPT_CHARACTERS = 60
_NAMED_MODELS = 5

_FAULTS = {
    "unreadable_bodies": ("request", "with an unreadable body: billed, but not explained"),
    "bad_times": ("request", "whose time is not ISO 8601: taken to have none"),
}
_PASSED_OVER = {
    "duplicates": ("repeat", "of a request that was counted already: merged"),
    "passed_over": ("call", "that asked no model for an answer: passed over"),
    "other_files": ("file", "in the folders of no known kind of log: passed over"),
}


def gaps(audit: Audit) -> Iterator[str]:
    """What could not be used."""
    damage, unpriced = audit.traffic.damage, audit.bill.unpriced
    if damage.skipped:
        more = ", …" * (damage.skipped > len(damage.places))
        yield f"{count(damage.skipped, 'damaged line')} skipped ({'; '.join(damage.places)}{more})."
    if refused := damage.refused:
        yield f"{count(len(refused), 'file')} left out, as {first_few(refused, 1)}."
    if unpriced:
        names = [name or "an unnamed model" for name in unpriced]
        models = first_few(names, _NAMED_MODELS)
        yield f"{count(sum(unpriced.values()), 'request')} unpriced, and left out of the dollars: {models}."
    if silent := sum(not (sent.billed or sent.failed) for sent in audit.sent.values()):
        yield f"{count(silent, 'request')} with no usage in the log: not in the bill."
    yield from _counted(audit, _FAULTS)


def _counted(audit: Audit, kinds: dict[str, tuple[str, str]]) -> Iterator[str]:
    counts = audit.traffic.damage.others
    return (f"{count(counts[key], noun)} {words}." for key, (noun, words) in kinds.items() if counts[key])


def notes(audit: Audit) -> Iterator[str]:
    yield from _counted(audit, _PASSED_OVER)
    if failed := sum(sent.failed for sent in audit.sent.values()):
        yield f"{count(failed, 'request')} failed, and billed nothing."
    yield "Dollars are list prices at each request's date, for tokens alone: no plan, discount or tool fee."
    if untimed := sum([call.at is None for call in audit.calls]):
        yield f"{count(untimed, 'request')} with no time: priced as of today, and never called expired."
    if audit.traffic.threads:
        yield "Some logs hold counts but no request bodies, so their causes are at most likely."
    outcomes = [sent.outcome for sent in audit.sent.values() if sent.outcome and sent.billed]
    small = [o for o in outcomes if o.served.miss == "below_minimum" and o.request.model.cache.opt_in]
    if small:
        model = small[0].request.model
        yield (
            f"{count(len(small), 'request')} asked to cache less than the minimum "
            f"({model.cache.minimum:,} tokens on {model.name}), and ran uncached."
        )
    names = sorted(terms.model for terms in {call.terms for call in audit.calls})
    for model in dict.fromkeys(map(audit.prices.model, names)):
        yield from (
            text for key, text in model.caveats.items() if key in ("unlisted", "amended", "negotiated")
        )


def place_of(audit: Audit, incident: Incident) -> str:
    call = incident.call
    when = f", {moment(call.at):%Y-%m-%d %H:%M:%S} UTC" if call.at else ""
    return f"{audit.conversation_of[call].file.name}:{call.line}{when}"


def excerpts(change: Change) -> dict[str, Any]:
    """Both texts around their first changed character."""
    if change.old is None or change.new is None:
        return {}
    at = common_length(change.old, change.new)
    window = slice(max(0, at - EXCERPT_CHARACTERS), at + EXCERPT_CHARACTERS)
    return {"old": change.old[window], "new": change.new[window]}


def audit_json(audit: Audit, *, requests: bool = False) -> dict[str, Any]:
    bill, damage, (agreed, predicted) = audit.bill, audit.traffic.damage, audit.agreement
    document = {
        "totals": {
            "requests": bill.requests,
            "usd": exact(bill.usd),
            "misses": len(audit.losses("miss")),
            "miss_usd": exact(audit.usd_of("miss")),
            "skipped_lines": damage.skipped,
            "unpriced_requests": sum(bill.unpriced.values()),
            "hit_rate": round(bill.hit_rate, 3),
            "input_usd": exact(None if bill.usd is None else bill.input_usd),
            "uncached_input_usd": exact(None if bill.usd is None else bill.uncached_input_usd),
            "never_cached_usd": exact(audit.usd_of("uncached")),
            "thinking_lost": audit.thinking_lost,
            "thinking_usd": exact(audit.usd_of("thinking")),
            "storage_usd": exact(audit.storage_usd),
            "conversations": len(audit.conversations),
            "duplicates": damage.others["duplicates"],
            "predicted": predicted,
            "predicted_exactly": agreed,
        },
        "findings": [_finding(audit, finding) for finding in audit.findings],
        "notes": [*gaps(audit), *notes(audit)],
    }
    return document | ({"requests": [_request(audit, call) for call in audit.calls]} if requests else {})


def _finding(audit: Audit, finding: Finding) -> dict[str, Any]:
    example = finding.example
    return {
        "cause": example.cause,
        "count": len(finding.incidents),
        "usd": exact(finding.usd),
        "where": example.change.where or None,
        "kind": example.loss,
        "tokens": sum(incident.tokens for incident in finding.incidents),
        "likely": example.likely,
        "what": example.change.words,
        "fix": example.change.fix,
        "example": {
            "file": str(audit.conversation_of[example.call].file),
            "line": example.call.line,
            **excerpts(example.change),
        },
    }


def _request(audit: Audit, call: Call) -> dict[str, Any]:
    sent = audit.sent.get(call)
    return {
        "model": call.terms.model,
        "recorded": {
            "read": call.read,
            "write": call.write,
            "uncached": call.uncached,
            "output": call.output,
        },
        "predicted_read": sent.predicted if sent else None,
        "cause": audit.cause(call),
        "usd": exact(audit.prices.usd(call)),
        "time": moment(call.at).isoformat() if call.at else None,
        "line": call.line,
        "thinking_voided": sent.voided.tokens if sent and sent.voided else 0,
    }
