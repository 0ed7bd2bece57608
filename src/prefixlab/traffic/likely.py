"""Misses in logs that hold only counts. Without the bodies, a cause is at most likely."""

from collections.abc import Iterator, Mapping, Sequence

from prefixlab.core.times import Duration
from prefixlab.traffic.calls import Call
from prefixlab.traffic.changes import Change
from prefixlab.traffic.incidents import LEAST_UNCACHED, Incident, expiry, gap_between, idle, never_cached
from prefixlab.traffic.pricing import Prices

_CAPTURE = "Record the request bodies to see what changed."


def likely_incidents(calls: Sequence[Call], by_id: Mapping[str, Call], prices: Prices) -> Iterator[Incident]:
    uncached: Call | None = None
    for call in calls:
        before = by_id.get(call.previous)
        if before is None or (
            call.read + LEAST_UNCACHED > before.read + before.write + before.uncached
            and call.read >= before.read + before.write
        ):
            continue
        if before.summed or call.summed:
            continue
        incident = _miss(call, before, by_id, prices) or never_cached(
            call, before, before.closing.tokens, prices, first=before is not uncached
        )
        if incident:
            uncached = call if incident.loss == "uncached" else None
            yield incident


def _miss(call: Call, before: Call, by_id: Mapping[str, Call], prices: Prices) -> Incident | None:
    old, new, rules = before.closing, call.opening, prices.model(before.terms.model).cache
    exact = rules.kind == "breakpoints" or old.write
    cached = old.read + old.write if exact else old.tokens - old.tokens % rules.interval
    resent = min(cached, new.read + new.write if exact and new.write else new.tokens)
    # A best-effort cache that serves most of a prefix has not missed.
    if new.read >= (resent if exact else resent / 2) or (not exact and cached < rules.minimum):
        return None
    ttl = max(rules.lifetimes) if _wrote_long(before, by_id) else rules.default_lifetime("auto")
    cause, change = _cause(call, before, ttl, prices)
    tokens = resent - new.read
    return Incident(
        "miss", cause, call, tokens, prices.above_read(call, tokens), change, cause != "unexplained"
    )


def _wrote_long(call: Call | None, by_id: Mapping[str, Call]) -> bool:
    """Whether the conversation's last write had the longer lifetime."""
    for _ in range(100):
        if call is None or call.closing.write:
            break
        call = by_id.get(call.previous)
    return call is not None and call.closing.long_write == call.closing.write > 0


def _cause(call: Call, before: Call, ttl: int, prices: Prices) -> tuple[str, Change]:
    gap, was, now = gap_between(before, call), before.terms, call.terms
    if gap is not None and 0 < ttl <= gap:
        return "expired", expiry(gap, ttl)
    old, new = (prices.setup(terms.model, terms.settings) for terms in (was, now))
    if old.model is not new.model:
        words = f"{old.model.name} gave way to {new.model.name}"
        return "model_changed", Change("model", words, "Switch models when the cache has expired anyway.")
    for name, setting in new.model.settings.items():
        if setting.level and old.settings[name] != new.settings[name]:
            return "settings_changed", Change(
                name, f"{name} changed", f"Choose {name} before the first request."
            )
    if was.client != now.client:
        words = f"the client went from version {was.client} to {now.client}"
        return "system_changed", Change("", words, "Upgrade between conversations, not in one.")
    if call.opening.tokens < before.closing.tokens:
        words = f"the prompt shrank by {before.closing.tokens - call.opening.tokens:,} tokens"
        return "messages_changed", Change("", words, _CAPTURE)
    timing = (
        "its time is not logged" if gap is None else f"{idle(gap)} idle, of a lifetime of {Duration(ttl)}"
    )
    return "unexplained", Change(
        "", f"same model, and {timing}; the log has no tools or system prompt", _CAPTURE
    )
