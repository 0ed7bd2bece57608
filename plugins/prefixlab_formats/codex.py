"""Codex's rollouts. They hold counters, not requests, and each subagent has a file of its own."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple

from prefixlab.formats import Call, Count, LogFormat, Source, Terms, milliseconds


class _Counts(Struct, frozen=True, gc=False):
    """The input includes what was read or written."""

    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0
    reasoning_output_tokens: Count = 0


class _Info(Struct, gc=False):
    total_token_usage: _Counts | None = None
    last_token_usage: _Counts | None = None


class _Payload(Struct):
    """Kinds of event that are not known here may use these names for anything."""

    type: str | None = None
    role: object = None
    id: object = None
    forked_from_id: object = None
    model: object = None
    effort: object = None
    info: _Info | str | None = None


class _Line(Struct, gc=False):
    type: str = ""
    timestamp: str | float | None = None
    payload: _Payload | None = None


_LINE = msgspec.json.Decoder(_Line, strict=False)


class Codex(LogFormat):
    name = "Codex rollout"
    counts_only = True

    def recognises_line(self, keys: dict[str, Raw]) -> bool:
        return "payload" in keys and "type" in keys

    def read(self, source: Source) -> Iterator[Call]:
        terms, family, previous, total = Terms(""), str(source.path), "", _Counts()
        input_at = sent = None
        for number, line in source.lines(_LINE):
            payload = line.payload or _Payload()
            if line.type == "session_meta":
                # A fork repeats its parent's counters, which then get the same ids.
                family = str(payload.forked_from_id or payload.id or family)
            elif line.type == "turn_context" and payload.model:
                terms = Terms(
                    str(payload.model), (("effort", str(payload.effort)),) if payload.effort else ()
                )
            elif line.type == "compacted":
                previous = ""
            elif line.type == "response_item":
                if payload.role in ("user", "developer") or (payload.type or "").endswith("_output"):
                    input_at = line.timestamp
                else:
                    sent = sent or input_at
            elif isinstance(info := payload.info, _Info):
                counts = _own_counts(info, total)
                total = info.total_token_usage or total
                if counts is None:
                    source.merged()
                elif counts.input_tokens:
                    call = _call(counts, terms)
                    call.id = f"{family}:{astuple(total) if info.total_token_usage else line.timestamp}"
                    call.at, call.line, call.previous = milliseconds(sent or line.timestamp), number, previous
                    previous, sent = call.id, None
                    yield call


def _own_counts(info: _Info, before: _Counts) -> _Counts | None:
    """None where the event only repeats the last one."""
    total = info.total_token_usage
    if total is None or total == before:
        return None if total else info.last_token_usage
    grown = (max(0, now - was) for now, was in zip(astuple(total), astuple(before), strict=True))
    return info.last_token_usage or _Counts(*grown)


def _call(counts: _Counts, terms: Terms) -> Call:
    read, write = counts.cached_input_tokens, counts.cache_write_input_tokens
    uncached = max(0, counts.input_tokens - read - write)
    return Call(terms, read, write, uncached, counts.output_tokens, None, counts.reasoning_output_tokens)
