"""Something that cost one request money or thinking, and findings, which group the repeats."""

import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Literal

from msgspec import Struct

from prefixlab.core.money import ZERO
from prefixlab.core.times import SECOND, Duration, roughly
from prefixlab.traffic.calls import Call
from prefixlab.traffic.changes import Change
from prefixlab.traffic.pricing import Prices

Loss = Literal["miss", "uncached", "thinking", "rejected"]

LEAST_UNCACHED = 256
"""A breakpoint on the last block still leaves a few tokens out."""

_INDEX = re.compile(r"\d+")


class Conversation(Struct, eq=False):
    file: Path
    calls: list[Call]
    """In the order sent, with those that were not billed."""


class Incident(Struct, frozen=True, eq=False):
    loss: Loss
    cause: str
    call: Call
    tokens: int
    usd: Decimal | None
    """A miss's cost above the read price, what caching would save, or what lost thinking cost to make."""
    change: Change
    likely: bool = False
    """Whether the cause is inferred from counts and times alone, or rests on an assumed lifetime."""


class Finding(Struct, frozen=True, eq=False):
    incidents: list[Incident]
    """The dearest first."""

    @property
    def example(self) -> Incident:
        return self.incidents[0]

    @property
    def usd(self) -> Decimal | None:
        return known_total(self.incidents)


def known_total(incidents: Iterable[Incident]) -> Decimal | None:
    """Unknown only if there are some and none has a price."""
    amounts = [incident.usd for incident in incidents]
    priced = [amount for amount in amounts if amount is not None]
    return sum(priced, ZERO) if priced or not amounts else None


def findings_of(incidents: Iterable[Incident]) -> list[Finding]:
    """Ranked by dollars. An edit that moves down the messages from turn to turn is one finding."""
    groups: dict[object, list[Incident]] = {}
    for incident in incidents:
        where, fix = incident.change.where, incident.change.fix
        place = where if incident.cause in ("tools_changed", "system_changed") else _INDEX.sub("", where)
        groups.setdefault((incident.loss, incident.cause, incident.likely, place, fix), []).append(incident)
    findings = [Finding(sorted(group, key=lambda one: -(one.usd or 0))) for group in groups.values()]
    return sorted(findings, key=lambda finding: (-(finding.usd or 0), -len(finding.incidents)))


def gap_between(before: Call, call: Call) -> int | None:
    return None if before.at is None or call.at is None else max(0, call.at - before.at)


def idle(gap: int) -> str:
    return roughly(gap - gap % SECOND, 6)


def expiry(gap: int, ttl: int) -> Change:
    words = f"idle for {idle(gap)}, past the lifetime of {Duration(ttl)}"
    return Change(
        "", words, "Send keep-alives, or ask for a longer lifetime: `prefixlab advise` prices both."
    )


def never_cached(call: Call, before: Call, shared: int, prices: Prices, *, first: bool) -> Incident | None:
    """Tokens that were sent again with no caching at all. `first`: the request before has none counted."""
    model, rates = prices.model(call.terms.model), prices.rates(call, call.at)
    cached, rules = call.read + call.write, model.cache
    tokens = min(shared, call.tokens) - cached
    if rules.kind != "breakpoints" or tokens < LEAST_UNCACHED or shared < rules.minimum:
        return None
    if (gap_between(before, call) or 0) >= rules.lifetimes[0] or call.summed or call.passes:
        return None
    usd = None
    if rates:
        # With caching, each new token would have been written once.
        written = (call.uncached - tokens) + tokens * first
        usd = (rates.input - rates.read) * tokens - (
            rates.write.get(rules.lifetimes[0], rates.input) - rates.input
        ) * written
    words = "the breakpoints stop short of what is sent again" if cached else "caching never engaged"
    fix = "Put a breakpoint on the last block that lasts; if you do, see whether a gateway strips it."
    return Incident("uncached", "no_breakpoint", call, tokens, usd, Change("", words, fix))
