"""The `usage` of the Messages API, which Claude Code's transcripts hold too."""

from functools import lru_cache

from msgspec import Struct

from prefixlab.formats import Call, Count, Terms, Value


class _Creation(Struct, gc=False):
    ephemeral_5m_input_tokens: Count | None = 0
    ephemeral_1h_input_tokens: Count | None = 0


class _Output(Struct, gc=False):
    thinking_tokens: Count | None = 0


class _ServerTools(Struct, gc=False):
    web_search_requests: Count | None = 0
    web_fetch_requests: Count | None = 0


class Usage(Struct, gc=False):
    """`input_tokens` leaves out what was read or written."""

    input_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    cache_creation: _Creation | None = None
    output_tokens: Count | None = 0
    output_tokens_details: _Output | None = None
    server_tool_use: _ServerTools | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    speed: str | None = None
    iterations: "list[Usage] | None" = None
    model: str | None = None
    """Of an iteration that another model ran."""


@lru_cache(maxsize=1024)
def _terms(model: str, tier: str | None, geo: str | None, speed: str | None, client: str) -> Terms:
    settings: list[tuple[str, Value]] = [("batch", True)] * (tier == "batch")
    settings += [("inference_geo", "us")] * (geo == "us") + [("speed", "fast")] * (speed == "fast")
    return Terms(model, tuple(settings), client)


def call_of(usage: Usage, model: str, client: str = "") -> Call:
    call = _counts(usage, _terms(model, usage.service_tier, usage.inference_geo, usage.speed, client))
    iterations, tools = usage.iterations, usage.server_tool_use
    if iterations and (len(iterations) > 1 or not call.tokens):
        # The top level leaves out compaction's and advisors' tokens.
        passes = call.passes = tuple(
            _counts(one, _terms(one.model or model, usage.service_tier, usage.inference_geo, usage.speed, ""))
            for one in iterations
        )
        for count in ("read", "write", "uncached", "output"):
            setattr(call, count, sum(getattr(one, count) for one in passes))
    elif tools and (tools.web_search_requests or tools.web_fetch_requests):
        call.summed = True
    return call


def _counts(usage: Usage, terms: Terms) -> Call:
    split, details = usage.cache_creation, usage.output_tokens_details
    write, long = usage.cache_creation_input_tokens or 0, None
    if split:
        long = split.ephemeral_1h_input_tokens or 0
        write = write or long + (split.ephemeral_5m_input_tokens or 0)
    return Call(
        terms,
        usage.cache_read_input_tokens or 0,
        write,
        usage.input_tokens or 0,
        usage.output_tokens or 0,
        long and min(long, write),
        (details.thinking_tokens or 0) if details else 0,
    )
