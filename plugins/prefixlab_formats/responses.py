"""OpenAI's Responses API."""

import re
from collections.abc import Iterator
from typing import Any

from prefixlab.formats import Body, Json, Kind, Part, Prompt, Reply, WireFormat, media, message, part
from prefixlab_formats import gpt
from prefixlab_formats.common import bare

_APPENDED = ("configuration_update", "additional_tools")


class Responses(WireFormat):
    name = "OpenAI Responses"
    path = re.compile(r"/responses(/compact)?/?$")
    fields = ("input", "previous_response_id")

    def prompt(self, body: Body) -> Prompt:
        text, conversation = body.get("text", {}), body.get("conversation")
        prompt = gpt.prompt_of(
            body,
            "input",
            body.each("input", _item),
            body.whole("instructions", _instructions),
            effort=body.get("reasoning", {}).get("effort"),
            verbosity=text.get("verbosity"),
            output_format=gpt.output_format(text.get("format")),
        )
        prompt.continues = body.get("previous_response_id") or str(conversation or "")
        return prompt

    def reply(self, events: list[Json]) -> Reply | None:
        responses = [event.get("response") or event for event in events]
        counted = [one for one in responses if "input_tokens" in (one.get("usage") or {})]
        if not counted:
            return None
        streamed = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
        output = counted[-1].get("output") or streamed
        call = gpt.call_of(counted[-1], "input_tokens", "output_tokens")
        call.summed = any(_run_by_server(item) for item in output)
        return Reply(call=call, answer=[message(_item(item)) for item in output])


def _run_by_server(item: Json) -> bool:
    """Only the calls that the client has to answer have a `call_id`."""
    return str(item.get("type")).endswith("_call") and "call_id" not in item


def _instructions(text: Any) -> Iterator[Part]:
    return gpt.content_parts("system", "instructions", text or None)


def _item(item: Json | str) -> Iterator[Part]:
    if isinstance(item, str):
        yield part("user", "", item)
        return
    form = str(item.get("type") or "message")
    if form == "message" and "role" in item:
        yield from gpt.content_parts(gpt.ROLES.get(item["role"], "user"), ".content", item.get("content"))
    elif form in ("function_call", "custom_tool_call"):
        named = {"call_id": item.get("call_id"), "name": item.get("name")}
        yield gpt.tool_call("", named, item.get("arguments", item.get("input")))
    elif form.endswith("_output") and isinstance(item.get("output"), str | list):
        yield from gpt.content_parts("tool_result", ".output", item["output"])
    elif form == "reasoning":
        yield media("thinking", "", item.get("id") or item.get("encrypted_content"))
    elif form == "compaction":
        yield media("summary", "", item.get("encrypted_content"))
    else:
        kind: Kind = "system_message" if form in _APPENDED else "tool_result" if "output" in form else "reply"
        yield media(kind, "", item.get("id") or bare(item))
