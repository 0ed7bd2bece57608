"""Anthropic's Messages API."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from prefixlab.formats import Body, Json, Kind, Part, Prompt, Reply, WireFormat, media, message, opaque, part
from prefixlab_formats.claude_usage import Usage, call_of
from prefixlab_formats.common import bare, given, lifetime, listed, marker

_BILLING_HEADER = "x-anthropic-billing-header"
_FIRST_PARTY = re.compile(r"^$|^[^/]*//[^/]*\.(anthropic\.com|amazonaws\.com|googleapis\.com|azure\.com)/")
_MODEL_IN_URL = re.compile(r"/models?/([^/]+?)(?::\w+Predict|:rawPredict|/invoke)")
_STALE = re.compile(r"(messages\.\d+\.content\.\d+): .*signature")
_SWITCHED_TOOLS = ("web_search", "web_fetch")
_CHECKS = {"error": "error", "drop_block": "drop"}
_ROLES: dict[str, Kind] = {"assistant": "reply", "system": "system_message"}
_CHAT_FIELDS = ("max_completion_tokens", "stream_options", "response_format", "prompt_cache_key")


class Messages(WireFormat):
    name = "Anthropic Messages"
    path = re.compile(r"/messages/?$|/anthropic/models/[^/]+:\w*[rR]awPredict$|claude[^/]*/invoke")
    fields = ("messages",)

    def resembles(self, body: Body) -> bool:
        first = body.get("messages", [])[:1]
        chat = any(key in body.fields for key in _CHAT_FIELDS) or any(m["role"] == "system" for m in first)
        chat = chat or any("function" in tool for tool in body.get("tools", []))
        return "system" in body.fields or (not chat and "claude" in body.get("model", "claude").lower())

    def prompt(self, body: Body) -> Prompt:
        in_url = _MODEL_IN_URL.search(body.url)
        model = body.get("model", in_url[1] if in_url else "")
        first_party = "claude" in model.lower() and _FIRST_PARTY.match(body.url)
        messages, top = body.each("messages", _message), lifetime(body.get("cache_control"))
        switched = {one.name: True for one in body.whole("tools", _switched_tools).parts}
        images = any(one.kind == "image" for item in messages for one in item.parts)
        return Prompt(
            model=model,
            tools=body.whole("tools", _tools),
            system=body.whole("system", _own_system if first_party else _system),
            messages=messages,
            settings={**_settings(body), **switched, "images": images},
            automatic=True if top is not None else None,
            ttl=top or 0,
            continues=body.get("thread", {}).get("previous_message_id") or "",
        )

    def reply(self, events: list[Json]) -> Reply | None:
        response = _merged(events)
        if "input_tokens" not in (response.get("usage") or {}):
            error = response.get("error")
            stale = _STALE.match(str(error.get("message"))) if isinstance(error, dict) else None
            return Reply(failed=(stale[1],)) if stale else None
        call = call_of(msgspec.convert(response["usage"], Usage, strict=False), response.get("model") or "")
        answer = message(_message({"role": "assistant", "content": response.get("content")}))
        call.id = response.get("id") or ""
        call.summed = not call.passes and any(one.cached for one in answer.parts)
        changes = response.get("input_transformations")
        return Reply(
            call=call,
            answer=[answer] if answer.parts else [],
            failed=None if changes is None else tuple(change["path"] for change in changes),
            dropped=any(change["type"] == "thinking_dropped" for change in changes or ()),
            cleared=bool((response.get("context_management") or {}).get("applied_edits")),
        )


def _settings(body: Body) -> dict[str, Any]:
    thinking, choice = body.get("thinking", {}), body.get("tool_choice", {})
    output = body.get("output_config", {})
    behaviour = (thinking.get("block_binding") or {}).get("prefix_mismatch_behavior")
    return given(
        {
            "thinking": thinking.get("type"),
            "thinking_display": thinking.get("display"),
            "thinking_check": _CHECKS.get(behaviour or ""),
            "budget_tokens": thinking.get("budget_tokens"),
            "tool_choice": choice.get("type"),
            "disable_parallel_tool_use": choice.get("disable_parallel_tool_use"),
            "effort": output.get("effort"),
            "output_format": output.get("format") or body.get("output_format"),
            "task_budget": (output.get("task_budget") or {}).get("total"),
            "speed": body.get("speed"),
        }
    )


def _switch(tool: Json) -> str:
    """Web search and fetch are rendered after the tools, so they count as settings."""
    return next((name for name in _SWITCHED_TOOLS if str(tool.get("type")).startswith(name)), "")


def _switched_tools(tools: list[Json]) -> Iterator[Part]:
    return (part("tools", "", "", name=name) for tool in tools if (name := _switch(tool)))


def _tools(tools: list[Json]) -> list[Part]:
    parts: list[Part] = []
    for index, tool in enumerate(tools):
        if not (tool.get("defer_loading") or _switch(tool)):
            value, name = bare(tool, "defer_loading"), str(tool.get("name") or tool.get("type"))
            parts.append(part("tools", f"tools[{index}]", value, name=name, marker=marker(tool)))
        elif parts and marker(tool) is not None:
            parts[-1] = replace(parts[-1], marker=marker(tool))
    return parts


def _system(system: Any) -> Iterator[Part]:
    for index, block in enumerate(listed(system)):
        path = "system" if isinstance(system, str) else f"system[{index}]"
        one = part("system", path, block["text"], marker=marker(block))
        yield replace(one, content=0) if block["text"].startswith(_BILLING_HEADER) else one


def _own_system(system: Any) -> Iterator[Part]:
    """Claude's own servers take the billing header out. Another vendor's take it for text."""
    return (one for one in _system(system) if one.content)


def _message(item: Json) -> Iterator[Part]:
    kind, content = _ROLES.get(item["role"], "user"), item.get("content")
    for index, block in enumerate(listed(content)):
        one = _block(kind, ".content" if isinstance(content, str) else f".content[{index}]", block)
        yield replace(one, marker=marker(block), fleeting=item.get("clear_at") == "next_user_message")
    if item.get("output_config"):
        yield part(kind, ".output_config", item["output_config"])


def _block(kind: Kind, path: str, block: Json) -> Part:
    match block.get("type"):
        case "text":
            return part(kind, path, block.get("text") or "")
        case "thinking" | "redacted_thinking":
            signature = block.get("signature") or block.get("data") or ""
            value = {"thinking": block.get("thinking") or "", "signature": opaque(signature)}
            return part("thinking", path, value, signature=signature)
        case "tool_use":
            return part("tool_call", path, {key: block.get(key) for key in ("id", "name", "input")})
        case "tool_result":
            content = [_nested(item) for item in listed(block.get("content"))]
            value = {
                "tool_use_id": block.get("tool_use_id"),
                "content": content[0] if len(content) == 1 else content,
            }
            return part("tool_result", path, value | ({"is_error": True} if block.get("is_error") else {}))
        case "image":
            return media("image", path, bare(block))
        case "document":
            return media(kind, path, bare(block))
        case "compaction":
            return part("summary", path, block.get("content") or "")
    served = kind == "reply" and str(block.get("type")).endswith("_tool_result")
    return part(kind, path, _without_nulls(bare(block, "caller")), cached=served)


def _nested(block: Json) -> object:
    return block["text"] if block.get("type") == "text" else opaque(bare(block))


def _without_nulls(value: Any) -> Any:
    """SDKs rebuild the server's own blocks, in their own key order and without the nulls."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in sorted(value.items()) if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _merged(events: list[Json]) -> Json:
    """A stream as the response that it adds up to. Its later counts replace its earlier ones."""
    start = next((event["message"] for event in events if event.get("type") == "message_start"), None)
    if start is None:
        return events[-1] if events else {}
    response, blocks = {**start, "usage": dict(start.get("usage") or {})}, {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        if event.get("type") == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif event.get("type") == "content_block_delta":
            for key, piece in event["delta"].items():
                if key != "type" and isinstance(piece, str):
                    pieces.setdefault((event["index"], key), []).append(piece)
        elif event.get("type") == "message_delta":
            response["usage"] |= bare(event.get("usage") or {})
            response["context_management"] = event.get("context_management")
    for (index, key), texts in pieces.items():
        block = blocks.setdefault(index, {})
        if key != "partial_json":
            block[key] = (block.get(key) or "") + "".join(texts)
        else:
            with suppress(ValueError):
                block["input"] = msgspec.json.decode("".join(texts))
    return {**response, "content": [*(start.get("content") or ()), *blocks.values()]}
