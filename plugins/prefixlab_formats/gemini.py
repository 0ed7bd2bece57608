"""Gemini's generateContent, and the cachedContents that it can refer to."""

import re
from collections.abc import Iterator, Sequence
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
    Reply,
    Stored,
    Terms,
    WireFormat,
    media,
    message,
    milliseconds,
    part,
)
from prefixlab_formats.common import bare, given

_MODEL_IN_URL = re.compile(r"/models/([^/:]+):")
_SNAKE = re.compile(r"_([a-z])")
_TIERS = ("flex", "priority")


class _Usage(Struct, rename="camel"):
    """The prompt includes what was cached, and the candidates leave out the thinking."""

    prompt_token_count: Count = 0
    cached_content_token_count: Count = 0
    tool_use_prompt_token_count: Count = 0
    candidates_token_count: Count = 0
    thoughts_token_count: Count = 0
    total_token_count: Count = 0
    service_tier: str = ""


def _camel(value: Json | None) -> Json:
    """The API takes both spellings of a key, and Python's dumps use the other one."""
    return {
        _SNAKE.sub(lambda letter: letter[1].upper(), key): item for key, item in bare(value or {}).items()
    }


def _many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


class GenerateContent(WireFormat):
    name = "Gemini generateContent"
    path = re.compile(r":(streamG|g)enerateContent$")
    fields = ("contents", "systemInstruction", "system_instruction")

    def prompt(self, body: Body) -> Prompt:
        body.fields = _camel(dict(body.fields))
        in_url, contents = _MODEL_IN_URL.search(body.url), body.each("contents", _content)
        thinking = _camel(_camel(body.get("generationConfig")).get("thinkingConfig"))
        calling = _camel(_camel(body.get("toolConfig")).get("functionCallingConfig"))
        settings = {"tool_choice": calling.get("mode"), "effort": thinking.get("thinkingLevel")}
        stored = body.get("cachedContent", "")
        return Prompt(
            model=(in_url[1] if in_url else body.get("model", "")).removeprefix("models/"),
            tools=body.whole("tools", _tools),
            system=body.whole("systemInstruction", _system)
            if not stored
            else body.whole("cachedContent", _cache),
            messages=contents,
            listed="contents",
            settings=given({name: value and str(value).lower() for name, value in settings.items()}),
            stored=stored,
            unsigned=_unsigned(contents),
        )

    def reply(self, events: list[Json]) -> Reply | None:
        chunks = [_camel(event) for event in events]
        counted = [chunk for chunk in chunks if "usageMetadata" in chunk]
        if not counted:
            return None
        last = counted[-1]
        usage = msgspec.convert(_camel(last["usageMetadata"]), _Usage, strict=False)
        if "expireTime" in last:
            return Reply(stored=_stored(last, usage.total_token_count))
        tier, read = usage.service_tier.lower(), usage.cached_content_token_count
        model = str(last.get("modelVersion", "")).removeprefix("models/")
        call = Call(
            Terms(model, (("service_tier", tier),) if tier in _TIERS else ()),
            read=read,
            uncached=max(0, usage.prompt_token_count - read) + usage.tool_use_prompt_token_count,
            output=usage.candidates_token_count + usage.thoughts_token_count,
            thinking=usage.thoughts_token_count,
            id=last.get("responseId", ""),
            summed=usage.tool_use_prompt_token_count > 0,
        )
        answer = message(_content({"role": "model", "parts": _merged(chunks)}))
        return Reply(call=call, answer=[answer] if answer.parts else [])


def _stored(cache: Json, tokens: int) -> Stored:
    created, expires = (milliseconds(cache.get(key)) for key in ("createTime", "expireTime"))
    ttl = expires - created if created and expires else 0
    return Stored(cache["name"], cache["model"].rpartition("/")[2], tokens, ttl, created)


def _merged(chunks: list[Json]) -> list[Json]:
    """A stream's parts, with each run of text as one."""
    runs: list[list[Json]] = []
    for chunk in chunks:
        for candidate in _many(chunk.get("candidates"))[:1]:
            for one in _many((candidate.get("content") or {}).get("parts")):
                last = runs[-1][-1] if runs and len(chunks) > 1 else {}
                if not ("text" in one and "text" in last and one.get("thought") == last.get("thought")):
                    runs.append([])
                runs[-1].append(one)
    return [
        {**run[0], "text": "".join(one["text"] for one in run)} if len(run) > 1 else run[0] for run in runs
    ]


def _unsigned(contents: Sequence[Message]) -> str:
    """Only the first call of each step since the last user message is checked."""
    found = ""
    for index in range(len(contents) - 1, -1, -1):
        parts = contents[index].parts
        call = next((one for one in parts if one.kind == "tool_call"), None)
        if call and not call.signature:
            found = f"contents[{index}]{call.path}"
        if any(one.kind == "user" for one in parts) and not any(one.kind == "tool_result" for one in parts):
            break
    return found


def _tools(tools: Any) -> Iterator[Part]:
    for index, tool in enumerate(_many(tools)):
        declared = _many(_camel(tool).get("functionDeclarations"))
        for place, function in enumerate(declared):
            path = f"tools[{index}].functionDeclarations[{place}]"
            yield part("tools", path, bare(function), name=str(function.get("name")))
        if not declared:
            yield media("tools", f"tools[{index}]", tool, name=next(iter(tool), ""))


def _cache(name: str) -> list[Part]:
    return [media("system", "cachedContent", name)]


def _system(system: Any) -> Iterator[Part]:
    parts = [{"text": system}] if isinstance(system, str) else _many(system.get("parts"))
    for index, one in enumerate(parts):
        yield part("system", f"systemInstruction.parts[{index}]", one.get("text") or "")


def _content(content: Any) -> Iterator[Part]:
    content = {"parts": {"text": content}} if isinstance(content, str) else content
    kind: Kind = "reply" if content.get("role") == "model" else "user"
    for index, one in enumerate(map(_camel, _many(content.get("parts")))):
        signed = "signed" if one.pop("thoughtSignature", "") else ""
        yield replace(_part(kind, f".parts[{index}]", one), signature=signed)


def _part(kind: Kind, path: str, one: Json) -> Part:
    if "text" in one:
        return part("thinking" if one.get("thought") else kind, path, one["text"])
    if "functionCall" in one:
        return part("tool_call", path, bare(one["functionCall"], "id"))
    if "functionResponse" in one:
        return part("tool_result", path, bare(one["functionResponse"], "id", "parts"))
    return media("image" if kind == "user" else kind, path, one)
