"""What each request whose body is logged lost. Its usage says whether it missed, and the engine why."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from prefixlab.core.blocks import Block
from prefixlab.core.errors import count
from prefixlab.core.request import Request
from prefixlab.core.times import SECOND, Duration
from prefixlab.engine.difference import first_difference
from prefixlab.traffic.calls import Call
from prefixlab.traffic.changes import Change, as_sent, change_between, cleared_by_server
from prefixlab.traffic.incidents import (
    LEAST_UNCACHED,
    Conversation,
    Incident,
    expiry,
    gap_between,
    idle,
    never_cached,
)
from prefixlab.traffic.prediction import is_exact
from prefixlab.traffic.pricing import Prices
from prefixlab.traffic.refusals import rejection, voided_thinking
from prefixlab.traffic.sent import Sent

# Where a log does not say when a response began, requests this close are taken to overlap.
OVERLAP = 2 * SECOND

_BY_RULE = {
    "lookback_exceeded": (
        "the last entry is beyond the breakpoints' lookback",
        "Keep a breakpoint where the request before had its last one.",
    ),
    "no_breakpoint": (
        "no breakpoint falls at the end of what the requests share",
        "Put a breakpoint after the part that stays the same.",
    ),
    "below_minimum": (
        "the marked prefix is under the model's minimum",
        "Move the last breakpoint further on.",
    ),
    "concurrent": (
        "the request that writes this prefix had not begun to answer",
        "Send one request first, and the others once it answers.",
    ),
}


def incidents_of(
    requests: Sequence[Sent], conversations: Mapping[Call, Conversation], prices: Prices
) -> Iterator[Incident]:
    uncached: set[Sent] = set()
    for sent in requests:
        yield from filter(None, (voided_thinking(sent, prices), rejection(sent)))
        before = sent.before
        if not (before and before.billed and sent.billed) or not (sent.continues or before.file == sent.file):
            continue
        # A conversation pays once for its start. Only one-off requests should have shared theirs.
        related = sent.continues or all(len(conversations[one.call].calls) == 1 for one in (before, sent))
        incident = _miss(sent, before, prices, related=related)
        if related and not incident:
            difference = first_difference(before.request, sent.request)
            shared = difference.offset - difference.inside if difference else before.request.tokens
            incident = never_cached(sent.call, before.call, shared, prices, first=before not in uncached)
            uncached.update([sent] * bool(incident))
        if incident:
            yield incident


def _miss(sent: Sent, before: Sent, prices: Prices, *, related: bool) -> Incident | None:
    assert sent.outcome
    call, request, served, kept = sent.call.opening, sent.request, sent.outcome.served, before.kept
    if kept is None or not before.cached:
        return None
    exact, rules, predicted = is_exact(request), request.model.cache, sent.predicted or 0
    appends = request.starts_with(kept.key, kept.blocks)
    resent, reach, cut = kept.tokens, kept.blocks, 0
    if not appends:
        resent, reach, cut = _resent(before.request, kept.blocks, request)
    resent = min(resent + (before.cached - kept.tokens) * sent.continues, call.tokens)
    cause = sent.outcome.cause
    if not related or (exact and not appends and served.hit and served.hit.blocks >= reach):
        # No edit is to blame, so the request is held only to the entry that the engine found for it.
        resent, cause = predicted, cause if cause == "concurrent" else None
    if sent.continues and not before.call.summed and (cause or (exact and appends)):
        enough: float = resent - rules.interval + 1
    else:
        # The sizes are estimates, or the cache is best effort.
        enough = (resent + min(resent, predicted) * bool(cause)) / 2
    if call.read >= enough or (not sent.continues and resent < rules.minimum):
        return None
    cause, change = _explained(sent, before, cause)
    tokens = resent - call.read
    usd = prices.above_read(sent.call, tokens)
    if cause == "messages_changed" and cut >= LEAST_UNCACHED and usd:
        change = change._replace(words=change.words + _payback(sent, before, cut, usd, prices))
    return Incident("miss", cause, sent.call, tokens, usd, change, likely=cause == "expired" and not exact)


def _payback(sent: Sent, before: Sent, cut: int, usd: Decimal, prices: Prices) -> str:
    """When a trim earns its miss back. What the server left out was not the client's choice."""
    rates = prices.rates(sent.call.opening, sent.call.at)
    if not (rates and rates.read and first_difference(as_sent(before), as_sent(sent))):
        return ""
    turns = count(max(1, round(usd / (rates.read * cut)) - 1), "turn")
    return f"; about {cut:,} tokens fewer, which pays back after {turns}"


def _blocks(request: Request) -> list[Block]:
    return [*request.head.blocks, *[block for _, block in request.messages.blocks() if block.visible]]


def _resent(old: Request, cached_blocks: int, new: Request) -> tuple[int, int, int]:
    """The tokens of `new` that stand for what `old` cached, the blocks they span, and the tokens cut out."""
    were, are = _blocks(old)[:cached_blocks], _blocks(new)
    theirs, ours = ({block.digest for block in blocks} for blocks in (were, are))
    were, are = (
        _through_last(were, ours, len(old.head.blocks)),
        _through_last(are, theirs, len(new.head.blocks)),
    )
    gone = sum(block.tokens for block in were if block.digest not in ours)
    come = sum(block.tokens for block in are if block.digest not in theirs)
    whole = sum(block.tokens for block in are) - come + min(gone, come)
    return min(whole, sum(block.tokens for block in were)), len(are), gone - come


def _through_last(blocks: list[Block], shared: set[int], least: int) -> list[Block]:
    end = next((n + 1 for n in range(len(blocks))[::-1] if blocks[n].digest in shared), 0)
    return blocks[: max(end, least)]


def _explained(sent: Sent, before: Sent, cause: str | None) -> tuple[str, Change]:
    gap, ttl = gap_between(before.call, sent.call), before.kept.ttl if before.kept else 0
    if cause == "expired" and gap is not None:
        return cause, expiry(gap, ttl)
    if cause == "messages_changed" and not sent.continues:
        cause = "no_breakpoint"
    if cause and cause.endswith("_changed") and (change := change_between(before, sent)):
        return cause, change
    if cause and cause not in ("expired", "first_request") and not cause.endswith("_changed"):
        return cause, Change("", *_BY_RULE.get(cause, (cause.replace("_", " "), "")))
    if sent.reply.cleared:
        return "messages_changed", cleared_by_server()
    follows_answer = sent.continues and sent.tip.depth > before.tip.depth
    if gap is not None and gap < OVERLAP and not follows_answer and not before.waited:
        return "concurrent", Change("", *_BY_RULE["concurrent"])
    age = "no time is logged" if gap is None else f"{idle(gap)} of its {Duration(ttl)} had passed"
    words = f"ruled out: an edit, a setting and the breakpoints; the entry was written, and {age}"
    fix = "Compare the requests' keys, regions and gateways; if it stays, send the vendor their ids."
    return "unexplained", Change("", words, fix)
