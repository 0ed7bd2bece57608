"""The calls that carry out a cache plan."""

from typing import Any

from prefixlab.plugin import Request


def cache_fields(request: Request) -> dict[str, dict[str, Any]]:
    """What goes into an explicit cache is left out of the request that refers to it."""
    if not request.markers:
        return {"request": {} if request.automatic else {"cacheControl": {"mode": "OFF"}}}
    marker, head = request.markers[-1], request.head
    label = request.prefix(marker.blocks)[2].label
    cache: dict[str, Any] = {"model": f"models/{request.model.id}", "ttl": f"{marker.ttl // 1000}s"}
    if head.tools:
        cache["tools"] = ["<the tools>" if marker.blocks >= len(head.tools) else f"<up to {label}>"]
    if head.system and marker.blocks > len(head.tools):
        text = "<the system prompt>" if marker.blocks >= len(head.blocks) else f"<up to {label}>"
        cache["systemInstruction"] = {"parts": [{"text": text}]}
    if marker.blocks > len(head.blocks):
        cache["contents"] = [
            "<the messages so far>" if marker.blocks == request.blocks else f"<up to {label}>"
        ]
    return {"cachedContents.create": cache, "request": {"cachedContent": "<the name that create returned>"}}
