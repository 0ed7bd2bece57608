"""What OpenAI's two APIs have in common."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from prefixlab.formats import (
    Body,
    Call,
    Count,
    Json,
    Kind,
    Message,
    Part,
    Prompt,
    Terms,
    media,
    message,
    part,
)
from prefixlab_formats.common import bare, given, lifetime, listed, marker

ROLES: dict[str, Kind] = {"assistant": "reply", "system": "system_message", "developer": "system_message"}

_DEFAULT_TIERS = (None, "auto", "default", "standard")


class _Lifetimes(Struct):
    ttl_12h_tokens: Count | None = None
    ephemeral_1h_input_tokens: Count | None = None


class _Details(Struct):
    cached_tokens: Count | None = 0
    cache_write_tokens: Count | None = 0
    cache_creation_tokens: Count | None = 0
    cache_write_tokens_details: _Lifetimes | None = None
    cache_creation_token_details: _Lifetimes | None = None
    reasoning_tokens: Count | None = 0


def call_of(response: Json, sent: str, received: str) -> Call:
    """The input count includes reads and writes, whoever's model answers. Gateways add names of their own."""
    usage = response["usage"]

    def count(key: str) -> int:
        return msgspec.convert(usage.get(key) or 0, Count, strict=False)

    details, output = (
        msgspec.convert(usage.get(f"{side}_details") or {}, _Details, strict=False)
        for side in (sent, received)
    )
    read = details.cached_tokens or count("cache_read_input_tokens") or count("prompt_cache_hit_tokens")
    write = (
        details.cache_write_tokens or details.cache_creation_tokens or count("cache_creation_input_tokens")
    )
    split = details.cache_write_tokens_details or details.cache_creation_token_details
    tier = response.get("service_tier")
    return Call(
        Terms(response.get("model") or "", () if tier in _DEFAULT_TIERS else (("service_tier", str(tier)),)),
        read,
        write,
        max(0, count(sent) - read - write),
        count(received),
        min(write, split.ttl_12h_tokens or split.ephemeral_1h_input_tokens or 0) if split else None,
        output.reasoning_tokens or 0,
        id=response.get("id") or "",
    )


def prompt_of(body: Body, key: str, items: Sequence[Message], system: Message, **settings: Any) -> Prompt:
    """The opening run of system and developer messages belongs to the system prompt."""
    first = next((n for n, item in enumerate(items) if not _instructs(item)), len(items))
    opening = [
        replace(one, kind="system", path=f"{key}[{index}]{one.path}")
        for index in range(first)
        for one in items[index].parts
    ]
    options, top = body.get("prompt_cache_options", {}), lifetime(body.get("cache_control"))
    tier = body.get("service_tier")
    settings |= {name: body.get(name) for name in ("parallel_tool_calls", "prompt_cache_key")}
    return Prompt(
        model=body.get("model", ""),
        tools=body.whole("tools", _tools),
        system=message([*system.parts, *opening]) if opening else system,
        messages=items[first:],
        listed=key,
        first=first,
        settings=given({**settings, "service_tier": None if tier in _DEFAULT_TIERS else tier}),
        automatic=False if options.get("mode") == "explicit" else True if top is not None else None,
        ttl=top or lifetime(options) or 0,
    )


def _instructs(item: Message) -> bool:
    return all(one.kind == "system_message" for one in item.parts)


def output_format(form: Json | None) -> Json | None:
    return None if not form or form.get("type") == "text" else form


def _tools(tools: list[Json]) -> Iterator[Part]:
    for index, tool in enumerate(tools):
        if not tool.get("defer_loading"):
            name = str((tool.get("function") or tool).get("name") or tool.get("type"))
            value = bare(tool) | ({"function": bare(tool["function"])} if "function" in tool else {})
            yield part("tools", f"tools[{index}]", value, name=name, marker=marker(tool))


def content_parts(kind: Kind, path: str, content: Any) -> Iterator[Part]:
    for index, block in enumerate(listed(content)):
        place = path if isinstance(content, str) else f"{path}[{index}]"
        if "text" in block:
            yield part(kind, place, block["text"], marker=marker(block))
        else:
            image = kind == "user" and "image" in str(block.get("type"))
            yield media("image" if image else kind, place, bare(block), marker=marker(block))


def tool_call(path: str, named: Json, arguments: object) -> Part:
    """The arguments are text to the cache. Parsed, they tell a change of key order from one of values."""
    sent = part("tool_call", path, {**named, "arguments": arguments})
    with suppress(ValueError, TypeError, RecursionError):
        parsed = {**named, "arguments": msgspec.json.decode(arguments)}  # type: ignore[call-overload]
        return replace(sent, content=part("tool_call", path, parsed).content)
    return sent
