"""A conversation as rows of the bill, with the counts that were recorded, so that it can be drawn as bars."""

from collections.abc import Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from prefixlab.core.blocks import Block, Kind
from prefixlab.core.chain import EMPTY, TOKENS, Chain
from prefixlab.core.request import Head, Marker, Request, Setup
from prefixlab.engine.cache import Served
from prefixlab.engine.outcome import Outcome
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.calls import Call
from prefixlab.traffic.incidents import Conversation
from prefixlab.traffic.sent import Sent


def recorded_rows(audit: Audit, conversation: Conversation) -> list[Outcome]:
    """One for each of the conversation's calls."""
    calls, prices = conversation.calls, audit.prices
    has_bodies = calls[0] in audit.sent
    requests = (audit.sent[call].request for call in calls) if has_bodies else _inferred(audit, calls)
    rows: list[Outcome] = []
    before = None
    for turn, (call, request) in enumerate(zip(calls, requests, strict=True), 1):
        sent, rates = audit.sent.get(call), prices.rates(call, call.at)
        rows.append(
            Outcome(
                "turn",
                replace(request, turn=turn),
                Served(call.read, prices.writes(call)),
                call.tokens,
                call.output,
                call.thinking,
                rates,
                prices.input_usd(call),
                rates.output * call.output if rates else None,
                audit.cause(call),
                before,
                voided=sent.voided if sent else None,
                error=_why_unbilled(sent),
            )
        )
        before = before if sent and sent.failed else request
    return rows


def _why_unbilled(sent: Sent | None) -> str | None:
    if not sent or sent.billed:
        return None
    return f"{sent.status} failed" if sent.failed else "no usage"


def _inferred(audit: Audit, calls: Sequence[Call]) -> Iterator[Request]:
    """Requests of the recorded sizes. The least read by a miss or the first one is the fixed part."""
    reads = [call.opening.read for call in calls if call is calls[0] or call in audit.by_call]
    fixed = min(min(filter(None, reads), default=0), *[call.opening.tokens for call in calls])
    digests, heads = count(1), dict[Setup, Head]()
    system = [Block("system", fixed, next(digests), 0)] * bool(fixed)
    chains: dict[str, tuple[Chain, int]] = {}
    at = ttl = 0

    def grown(chain: Chain, kind: Kind, tokens: int) -> Chain:
        return chain.append(Block(kind, tokens, next(digests), 0, messages=1)) if tokens > 0 else chain

    for call in calls:
        opening, setup = call.opening, audit.prices.setup(call.terms.model, call.terms.settings)
        head = heads.get(setup) or heads.setdefault(setup, Head.of(setup, (), system))
        chain, answer = chains.get(call.previous, (EMPTY, 0))
        size = opening.tokens - fixed
        if size < chain.tokens:
            chain, answer = chain.through(TOKENS, opening.read - fixed + 1).before_last(), 0
        chain = grown(chain, "reply", min(answer, size - chain.tokens))
        chain = grown(chain, "user", size - chain.tokens)
        chains[call.id] = chain, call.closing.output
        rules, at = setup.model.cache, max(at, call.at or 0)
        if opening.write or not ttl:
            ttl = max(rules.lifetimes) if opening.long_write else rules.default_lifetime("auto")
        markers = (Marker(1, ttl),) if system and "auto" in rules.breakpoint_modes else ()
        automatic = not rules.opt_in or opening.read + opening.write > 0
        yield Request(
            head, chain, opening.tokens, len(system) + chain.visible, 0, at, at, automatic, ttl, markers
        )
