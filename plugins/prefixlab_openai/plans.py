"""The fields of a Responses request that carry out a cache plan."""

from typing import Any

from prefixlab.plugin import Duration, Request


def cache_fields(request: Request) -> dict[str, dict[str, Any]]:
    """`instructions` takes no breakpoint, so a marked system prompt goes in a developer message."""
    if request.model.cache.kind != "breakpoints":
        return {"request": {}}
    options = {"mode": "implicit" if request.automatic else "explicit", "ttl": str(Duration(request.ttl))}
    items = []
    for marker in request.markers:
        block = request.prefix(marker.blocks)[2]
        last = marker.blocks == request.blocks and block.kind != "system"
        part = {
            "type": "input_text",
            "text": "<the last block>" if last else f"<{block.label}>",
            "prompt_cache_breakpoint": {"mode": "explicit", "ttl": str(Duration(marker.ttl))},
        }
        items.append({"role": "developer" if block.kind.startswith("system") else "user", "content": [part]})
    return {"request": {"prompt_cache_options": options, **({"input": items} if items else {})}}
