"""OpenAI's Chat Completions, which most gateways speak too."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from prefixlab.formats import Body, Json, Part, Prompt, Reply, WireFormat, message
from prefixlab_formats import gpt
from prefixlab_formats.common import joined, marker


class ChatCompletions(WireFormat):
    name = "OpenAI Chat Completions"
    path = re.compile(r"/chat/completions/?$")
    fields = ("messages",)

    def prompt(self, body: Body) -> Prompt:
        return gpt.prompt_of(
            body,
            "messages",
            body.each("messages", _message),
            message(()),
            effort=body.get("reasoning_effort"),
            verbosity=body.get("verbosity"),
            output_format=gpt.output_format(body.get("response_format")),
        )

    def reply(self, events: list[Json]) -> Reply | None:
        counted = [event for event in events if "prompt_tokens" in (event.get("usage") or {})]
        choices = [
            choice for event in events for choice in event.get("choices") or () if not choice.get("index")
        ]
        if not (counted or choices):
            return None
        said = [choice.get("message") or choice.get("delta") or {} for choice in choices]
        answer = message(_message(_merged(said)))
        call = gpt.call_of(counted[-1], "prompt_tokens", "completion_tokens") if counted else None
        return Reply(call=call, answer=[answer] if answer.parts else [])


def _merged(deltas: list[Json]) -> Json:
    calls: dict[int, list[Json]] = {}
    for delta in deltas:
        for position, call in enumerate(delta.get("tool_calls") or ()):
            calls.setdefault(call.get("index", position), []).append({**call, **(call.get("function") or {})})
    whole = [
        {"id": joined(piece.get("id") for piece in pieces[:1]), "function": _function(pieces)}
        for pieces in calls.values()
    ]
    text = joined(delta["content"] for delta in deltas if isinstance(delta.get("content"), str))
    return {"role": "assistant", "content": text, "tool_calls": whole}


def _function(pieces: list[Json]) -> Json:
    return {key: joined(piece.get(key) for piece in pieces) for key in ("name", "arguments")}


def _message(item: Json) -> list[Part]:
    kind = "tool_result" if item["role"] in ("tool", "function") else gpt.ROLES.get(item["role"], "user")
    parts = [*gpt.content_parts(kind, ".content", item.get("content") or None), *_calls(item)]
    if parts and marker(item) is not None:
        parts[-1] = replace(parts[-1], marker=marker(item))
    return parts


def _calls(item: Json) -> Iterator[Part]:
    for index, call in enumerate(item.get("tool_calls") or ()):
        function = call.get("function") or call.get("custom") or {}
        value = {"id": call.get("id"), "name": function.get("name")}
        yield gpt.tool_call(
            f".tool_calls[{index}]", value, function.get("arguments") or function.get("input")
        )
