"""Recorded traffic as the sessions to advise on."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from prefixlab.core.errors import InputError
from prefixlab.core.money import ZERO, dollars, total
from prefixlab.session.document import Session
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.incidents import Conversation
from prefixlab.traffic.replay import Replay
from prefixlab.traffic.report import gaps
from prefixlab.whatif.jobs import Job

MAX_REQUESTS = 5000
"""Each plan is played on all of them."""


def sessions_of(audit: Audit) -> Job[tuple[list[Session], list[str]]]:
    """Those of the dearest conversations, and what to say of them."""
    groups = sorted(((_spend(audit, group), group) for group in _groups(audit)), key=lambda pair: -pair[0])
    replays: list[Replay] = []
    requests, covered = 0, ZERO
    for spend, group in groups:
        yield False
        if requests >= MAX_REQUESTS:
            break
        with suppress(InputError):
            replays.append(Replay(audit, *group))
            requests, covered = requests + sum(len(one.calls) for one in group), covered + spend
    if not replays:
        raise InputError(" ".join(["holds no conversation that can be simulated.", *gaps(audit)]))
    simulated = total(replay.simulation.totals.input_usd for replay in replays)
    recorded = total(replay.recorded_usd for replay in replays)
    notes = [f"The logs are replayed as sessions: input {dollars(simulated)}, recorded {dollars(recorded)}."]
    if len(replays) < len(groups) and audit.bill.input_usd:
        share = covered / audit.bill.input_usd
        notes.append(
            f"This is for the dearest conversations: {requests:,} requests, {share:.0%} of the input bill."
        )
    return [replay.session for replay in replays], [*notes, *gaps(audit)]


def _spend(audit: Audit, group: list[Conversation]) -> Decimal:
    return audit.prices.bill(call for one in group for call in one.calls).input_usd


def _groups(audit: Audit) -> Iterator[list[Conversation]]:
    """Short conversations on one prefix live off each other's entries, so they make one session."""
    by_prefix: dict[object, list[Conversation]] = {}
    for conversation in audit.conversations:
        requests = [audit.sent[call].request for call in conversation.calls if call in audit.sent]
        heads = {request.head for request in requests}
        if len(heads) == 1 and (
            len(requests) == 1 or requests[-1].head.tokens >= requests[-1].messages.tokens
        ):
            by_prefix.setdefault(heads.pop(), []).append(conversation)
        else:
            yield [conversation]
    for group in by_prefix.values():
        yield from (group[start : start + MAX_REQUESTS] for start in range(0, len(group), MAX_REQUESTS))
