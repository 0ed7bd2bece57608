"""One request in words: why it read what it did, and how its bill adds up."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from prefixlab.core.blocks import Block, common_length
from prefixlab.core.errors import count, spell
from prefixlab.core.models import Model
from prefixlab.core.money import MILLION, dollars, exact
from prefixlab.core.money import rate as rate_text
from prefixlab.core.request import Request
from prefixlab.core.times import Duration
from prefixlab.engine.difference import Difference
from prefixlab.engine.outcome import Outcome, Voided
from prefixlab.render.models import metered
from prefixlab.render.text import Line, safe, say, table

_CONTEXT_CHARACTERS = 14
_FATES = {
    "rejected": "left out after a 400",
    "dropped": "dropped",
    "unchecked": "still sent, as the check is off",
    "unreadable": "dropped, as this model cannot read them",
}


def title(outcome: Outcome) -> Line:
    what = f"turn {outcome.turn}" if outcome.kind == "turn" else f"{outcome.kind}, turn {outcome.turn}"
    size = "" if outcome.kind == "storage" else f" · {outcome.request.tokens:,} tokens"
    return [(what, "bold text"), (size, "muted")]


def explain(outcome: Outcome) -> list[Line]:
    if outcome.error:
        return _rejection(outcome, outcome.error)
    if outcome.kind == "storage":
        return [say("The client creates a cache, and pays for each hour of its lifetime, read or not.")]
    lines = [_headline(outcome)]
    difference = outcome.difference if outcome.cause != "expired" else None
    if difference and difference.old and difference.new and difference.old.label == difference.new.label:
        lines += changed_text(difference.old.text, difference.new.text)
    if outcome.voided:
        lines.append(_voided(outcome.voided))
    if difference:
        lines.append(say(f"First difference: after token {difference.offset:,}.", "muted"))
    if outcome.served.rented:
        lines.append(say(f"Reads the cache that was just created, {outcome.read:,} tokens.", "muted"))
    elif entry := outcome.served.hit:
        source = f"turn {entry.request.turn}'s {f'{Duration(entry.ttl)} ' * bool(entry.ttl)}entry"
        lines.append(
            say(f"{'Surviving' if outcome.cause else 'Reads'}: {source}, {outcome.read:,} tokens.", "muted")
        )
    elif difference and (outcome.cause or "").endswith("_changed"):
        reach = " in reach" * (difference.cause == "messages_changed")
        lines.append(say(f"No entry{reach} ends before it.", "muted"))
    return lines


def _rejection(outcome: Outcome, error: str) -> list[Line]:
    lines = [[("Rejected", "bold bad"), (", and billed nothing.", "text")]]
    if outcome.voided:
        lines.append(say(f"{_blocks(outcome.voided)} fail the check.", "bad"))
    after = (
        "It is put right and sent again." if outcome.resent else "It gets no answer, and the session goes on."
    )
    return [*lines, say(error, "muted"), say(after, "muted")]


def _blocks(voided: Voided) -> str:
    return f"{count(voided.blocks, 'thinking block')} ({voided.tokens:,} tokens)"


def _voided(voided: Voided) -> Line:
    if not voided.blocks:
        return say(f"{voided.lost:,} tokens of voided thinking are now {_FATES[voided.fate]}.", "bad")
    return say(f"Voids {_blocks(voided)}: {_FATES[voided.fate]}.", "bad")


def _headline(outcome: Outcome) -> Line:
    if outcome.cause is None:
        return [
            ("Cache hit", "bold good"),
            (f": {outcome.read / outcome.tokens:.0%} of the input is read.", "text"),
        ]
    if outcome.cause == "first_request":
        return [("First request", "bold text"), (": there is nothing to read yet.", "text")]
    verdict = (
        "Partial hit" if outcome.served.reused else "Cache restarts" if outcome.served.kept else "Not cached"
    )
    return [(verdict, "bold warning"), *say(f": {reason(outcome)}.")]


def reason(outcome: Outcome) -> str:
    """Why a request missed, as a clause."""
    request, rules = outcome.request, outcome.request.model.cache
    before, expected, earlier = outcome.predecessor, outcome.expected, bool(outcome.served.kept)
    match outcome.cause:
        case "expired" if expected:
            return f"the {Duration(expected.ttl)} entry of turn {expected.request.turn} had expired"
        case "below_minimum":
            return f"the {'last ' * earlier}prefix to cache was under the minimum of {rules.minimum:,} tokens"
        case "no_breakpoint" if expected and earlier:
            return f"no breakpoint can use turn {expected.request.turn}'s entry"
        case "no_breakpoint":
            return f"the {'last ' * earlier}request asked for no caching"
        case "lookback_exceeded":
            return f"the last entry is beyond the lookback of {rules.lookback} positions"
        case "concurrent":
            return "the request that writes this prefix has not begun to answer"
    difference = outcome.difference
    if before and difference and (outcome.cause or "").endswith("_changed"):
        return describe_difference(difference, before, request)
    return (outcome.cause or "").replace("_", " ")


def describe_difference(difference: Difference, before: Request, request: Request) -> str:
    was, now = before.settings, request.settings
    if difference.cause == "model_changed":
        return f"{request.model.name} has its own cache"
    if difference.settings:
        return ", ".join(
            f"{name} went from {spell(was[name])} to {spell(now[name])}" for name in difference.settings
        )
    old, new = difference.old, difference.new
    if old is None or new is None:
        return f"{new.label} was added" if new else f"{old.label if old else 'a block'} is gone"
    if old.content == new.content and not old.fleeting:
        return f"{new.label} has the same values in other bytes, such as another key order"
    if new.kind == "tools" and _digests(before.head.tools) == _digests(request.head.tools):
        return f"same tools, other order: {new.label} is where {old.label} was"
    if old.label != new.label:
        return f"{old.label} is no longer in its place"
    return f"{new.label} changed" + (
        f" from {old.tokens:,} to {new.tokens:,} tokens" * (old.tokens != new.tokens)
    )


def _digests(blocks: tuple[Block, ...]) -> list[int]:
    return sorted(block.digest for block in blocks)


def changed_text(old: str | None, new: str | None, context: int = _CONTEXT_CHARACTERS) -> list[Line]:
    """Both texts around their changed characters, which are marked."""
    if old is None or new is None or old == new:
        return []
    at = common_length(old, new)
    same_end = common_length(old[at:][::-1], new[at:][::-1])
    lead = "…" * (at > context) + safe(old[max(0, at - context) : at])
    lines = []
    for sign, text, role in (("− ", old, "bad"), ("+ ", new, "good")):
        end = min(max(len(text) - same_end, at + 1), at + context)
        tail = safe(text[end : at + context]) + "…" * (len(text) > at + context)
        mark = [("›", f"bold {role}"), (safe(text[at:end]) or " ", f"reverse {role}")]
        lines.append([(sign, role), (lead, "muted"), *mark, (tail, "text")])
    return lines


def bill(outcome: Outcome) -> list[Line]:
    """Tokens times rate, in dollars a million."""
    rates = outcome.rates
    if outcome.error:
        return [say("Nothing is billed, and that is no saving: the request got no answer.", "muted")]
    if rates is None and (meter := outcome.request.model.meter):
        parts = (
            (meter.name, outcome.tokens),
            ("reused", outcome.read),
            ("computed", outcome.tokens - outcome.read),
        )
        sizes = table([[(name, "muted"), (metered(meter, tokens), "text")] for name, tokens in parts], "<>")
        return [*sizes, say(f"{meter.per_token:,} {meter.unit} a token", "muted")]
    if rates is None:
        return [say(f"{outcome.request.model.name} has no known price for this request.", "muted")]
    items: list[tuple[str, int, Decimal | None]] = [
        ("read", outcome.read, rates.read),
        *[(f"write {Duration(ttl)}", tokens, rates.write.get(ttl)) for ttl, tokens in outcome.served.writes],
        ("uncached", outcome.uncached, rates.input),
        ("output", outcome.output, rates.output),
    ]
    if outcome.kind == "storage" and (entry := outcome.served.rented):
        rent = rates.storage_usd(entry)
        items = [("create", entry.tokens, rates.input), ("store", entry.tokens, rent and rent / entry.tokens)]
    rows = [
        [
            (name, "muted"),
            (f"{tokens:,} × {rate_text(rate and rate * MILLION):>6}", "text"),
            (dollars(rate and rate * tokens), "text"),
        ]
        for name, tokens, rate in items
        if tokens
    ]
    factors = ", ".join(f"{name} ×{exact(factor)}" for name, factor in rates.multipliers)
    return [*table(rows, "<>>", gap=1), *([say(f"with {factors}", "muted")] if factors else [])]


def usage_lines(usage: Mapping[str, Any], indent: str = "") -> Iterator[Line]:
    for key, value in usage.items():
        if isinstance(value, Mapping):
            yield say(f"{indent}{key}:", "muted")
            yield from usage_lines(value, indent + "  ")
        else:
            yield [*say(f"{indent}{key}: ", "muted"), *say(spell(value))]


def rule_line(model: Model, name: str) -> Line:
    rule = model.rules[name]
    source = f"; {model.sources[rule.source].title}" if rule.source else ""
    role = "muted" if rule.standing == "documented" else "warning"
    return [*say(rule.text), (f" ({rule.standing}", role), *say(f"{source})", "muted")]


def details(outcome: Outcome, usage: Mapping[str, Any], diagnosis: str | None) -> list[Line]:
    """All there is to say about a request."""
    request, model = outcome.request, outcome.request.model
    lines = [*explain(outcome), [], say("Bill, in dollars a million tokens", "bold accent"), *bill(outcome)]
    if outcome.rates:
        source = model.sources[outcome.rates.price.source]
        lines.append(
            say(f"Price: {source.title}{f', checked {source.checked}' * bool(source.checked)}.", "muted")
        )
    points = [f"{request.path(marker.blocks)} ({Duration(marker.ttl)})" for marker in request.markers]
    points += ["automatic" + f" ({Duration(request.ttl)})" * bool(request.ttl)] * request.automatic
    marked = ", ".join(points) or "none"
    sent = f"To {model.name}, {Duration(request.at)} into the session. Breakpoints: {marked}."
    lines += [[], say("Request", "bold accent"), say(sent)]
    if usage:
        lines += [[], say("Usage, as the API returns it", "bold accent"), *usage_lines(usage)]
    if diagnosis:
        lines += [[], [("The API's cache diagnostics would say: ", "muted"), *say(diagnosis)]]
    voided = outcome.voided and ("model_binding" if outcome.voided.fate == "unreadable" else "thinking_check")
    names = (outcome.cause or "renewal", voided, outcome.kind.replace("-", "_"))
    rules = [rule_line(model, name) for name in names if name in model.rules]
    return [*lines, [], say("Rules", "bold accent"), *rules] if rules else lines
