"""Logs for tests. Their counts are arithmetic on the example's sizes, and never come from the engine."""

import copy
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from helpers import CATALOGUE, OPUS
from prefixlab.traffic.audit import audit_of
from prefixlab.traffic.report import audit_json

URL = "https://api.anthropic.com/v1/messages"
START = datetime(2026, 9, 27, 9, tzinfo=UTC)
MARKER = {"type": "ephemeral"}


def size(turn):
    """The example's request: 14,000 tokens, and 4,500 more on each turn."""
    return 14_000 + 4500 * (turn - 1) if turn else 0


def words(label, tokens):
    """Far shorter than its tokens, so that only the usage can give its size."""
    return f"{label} ".ljust(tokens // 10, ".")


def text(label, tokens):
    return {"type": "text", "text": words(label, tokens)}


def tool(name, tokens):
    return {"name": name, "description": words(name, tokens), "input_schema": {"type": "object"}}


def answer(turn, name=""):
    call = {"path": f"{name}{turn}.py", "why": words("call", 500)}
    return [
        {"type": "thinking", "thinking": "", "signature": f"signature-{name}{turn}"},
        {"type": "tool_use", "id": f"call{name}{turn}", "name": "read", "input": call},
    ]


def result(turn, name="", tokens=3000):
    return {
        "type": "tool_result",
        "tool_use_id": f"call{name}{turn}",
        "content": words(f"{name}{turn}", tokens),
    }


def body(turn, name=""):
    messages = [{"role": "user", "content": [text(f"Fix the bug{name}.\nBranch: main", 2000)]}]
    for earlier in range(1, turn):
        messages.append({"role": "assistant", "content": answer(earlier, name)})
        messages.append({"role": "user", "content": [result(earlier, name)]})
    return {
        "model": OPUS,
        "cache_control": MARKER,
        "tools": [tool("read", 3000), tool("grep", 5000)],
        "system": [text("You are careful.", 4000)],
        "messages": messages,
    }


def mark(request):
    """Breakpoints after the tools and the system prompt."""
    request["tools"][-1]["cache_control"] = request["system"][-1]["cache_control"] = MARKER


def usage(read, write, uncached=0, output=1500, **more):
    return {
        "input_tokens": uncached,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": write,
        "output_tokens": output,
        "output_tokens_details": {"thinking_tokens": output * 2 // 3},
        **more,
    }


def when(seconds):
    return (START + timedelta(seconds=seconds)).isoformat()


def exchange(request, counts, content=(), seconds=0, url=URL, **more):
    response = {
        "type": "message",
        "model": request["model"],
        "content": list(content),
        "usage": counts,
        **more,
    }
    return {"time": when(seconds), "url": url, "request": request, "status": 200, "response": response}


def example(edit=None, *, since=11, counts=None, marked=False, turns=20, name="", pause=60):
    """`edit(request, turn)` changes each request from turn `since` on. `counts` replaces usage."""
    exchanges = []
    for turn in range(1, turns + 1):
        request = copy.deepcopy(body(turn, name))
        if edit and turn >= since:
            edit(request, turn)
        if marked:
            mark(request)
        used = (counts or {}).get(turn, (size(turn - 1), size(turn) - size(turn - 1)))
        seconds = 60 * (turn - 1) + (pause - 60) * (turn >= since)
        exchanges.append(exchange(request, usage(*used), answer(turn, name), seconds))
    return exchanges


def edit_system(request, turn):
    request["system"][0]["text"] = request["system"][0]["text"].replace("careful", "cheerfu")


def edited_example(**options):
    return example(edit_system, counts={11: (0, 59_000)}, **options)


def write_log(records, name="log.jsonl"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def audited(*paths):
    return audit_json(audit_of(paths, CATALOGUE), requests=True)


def audit(records):
    return audited(write_log(records))


def causes(report):
    return [(finding["cause"], finding["count"], finding["usd"]) for finding in report["findings"]]


def recorded(report):
    return [tuple(row["recorded"].values()) for row in report["requests"]]


def transcript(*calls, session="s", side=False, model=OPUS):
    """Claude Code's lines for calls given as (seconds, usage)."""
    lines, parent = [], None
    for number, (seconds, counts) in enumerate(calls):
        key = f"{session}{'-side' * side}-{number}"
        common = {"isSidechain": side, "sessionId": session, "version": "2.1.0"}
        asked = {"type": "user", "message": {"role": "user", "content": "go on"}, "timestamp": when(seconds)}
        message = {"id": f"msg-{key}", "model": model, "content": [], "usage": counts}
        said = {"type": "assistant", "message": message, "requestId": key, "timestamp": when(seconds + 5)}
        lines.append({"parentUuid": parent, **common, **asked, "uuid": f"u-{key}"})
        lines.append({"parentUuid": f"u-{key}", **common, **said, "uuid": (parent := f"a-{key}")})
    return lines


def rollout(*calls, session="s", model="gpt-5.4", **meta):
    """Codex's lines for calls given as (seconds, input, cached, output)."""
    lines = [
        {"timestamp": when(0), "type": "session_meta", "payload": {"id": session, **meta}},
        {"timestamp": when(0), "type": "turn_context", "payload": {"model": model}},
    ]
    total = [0, 0, 0]
    for seconds, *counts in calls:
        total = [so_far + count for so_far, count in zip(total, counts, strict=True)]
        names = ("input_tokens", "cached_input_tokens", "output_tokens")
        info = {
            "total_token_usage": dict(zip(names, total, strict=True)),
            "last_token_usage": dict(zip(names, counts, strict=True)),
        }
        lines.append(
            {
                "timestamp": when(seconds),
                "type": "event_msg",
                "payload": {"type": "token_count", "info": info},
            }
        )
    return lines


def chat(messages, sent, read=0, *, model="gpt-4o", said="Fine.", output=10, seconds=0, write=None, **more):
    details = {"cached_tokens": read} | ({} if write is None else {"cache_write_tokens": write})
    response = {
        "model": model,
        "choices": [{"index": 0, "message": {"role": "assistant", "content": said}}],
        "usage": {"prompt_tokens": sent, "completion_tokens": output, "prompt_tokens_details": details},
    }
    request = {"model": model, "messages": messages, **more}
    url = "https://api.openai.com/v1/chat/completions"
    return {"time": when(seconds), "url": url, "request": request, "status": 200, "response": response}


def said(*texts):
    """Messages that start with the user's, and alternate."""
    return [{"role": ("user", "assistant")[n % 2], "content": one} for n, one in enumerate(texts)]
