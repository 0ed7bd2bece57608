"""The fields of a Messages request that carry out a cache plan."""

from typing import Any

from prefixlab.plugin import Duration, Request


def cache_fields(request: Request) -> dict[str, dict[str, Any]]:
    """Only the marked blocks are shown."""
    body: dict[str, Any] = {"cache_control": _control(request.ttl)} if request.automatic else {}
    for marker in request.markers:
        block, mark = request.prefix(marker.blocks)[2], {"cache_control": _control(marker.ttl)}
        if block.kind == "tools":
            last = marker.blocks == len(request.head.tools)
            name = "<the last tool>" if last else block.name
            body.setdefault("tools", []).append({"name": name, **mark})
        elif block.kind == "system":
            body.setdefault("system", []).append({"type": "text", "text": f"<{block.label}>", **mark})
        else:
            text = "<the last block>" if marker.blocks == request.blocks else f"<{block.label}>"
            role = "assistant" if block.kind in ("reply", "tool_call") else "user"
            content = [{"type": "text", "text": text, **mark}]
            body.setdefault("messages", []).append({"role": role, "content": content})
    return {"request": body}


def _control(ttl: int) -> dict[str, str]:
    return {"type": "ephemeral", "ttl": str(Duration(ttl))}
