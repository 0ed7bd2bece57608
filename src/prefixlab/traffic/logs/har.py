"""HTTP Archives, as browsers and mitmproxy save them."""

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from prefixlab.traffic.bodies import MALFORMED, unpacked
from prefixlab.traffic.calls import Exchange, milliseconds
from prefixlab.traffic.logs.documents import items
from prefixlab.traffic.source import LogFormat, Source

_START = re.compile(rb'\s*\{\s*"log"\s*:\s*\{')


class Har(LogFormat):
    name = "HAR"

    def recognises_start(self, start: bytes) -> bool:
        return bool(_START.match(start))

    def read(self, source: Source) -> Iterator[Exchange]:
        for number, entry in items(source, "entries"):
            try:
                yield _exchange(entry, number)
            except MALFORMED:
                source.skip(f"entry {number}")


def _exchange(entry: dict[str, Any], number: int) -> Exchange:
    request, response = entry["request"], entry.get("response") or {}
    timings = entry.get("timings") or {}
    return Exchange(
        _body(request.get("postData") or {}),
        _body(response.get("content") or {}),
        str(request.get("url") or ""),
        int(response.get("status") or 0),
        milliseconds(entry.get("startedDateTime")),
        max(0, round(timings.get("wait") or 0)),
        number,
    )


def _body(content: dict[str, Any]) -> bytes:
    text = content.get("text") or ""
    return unpacked(b64decode(text)) if content.get("encoding") == "base64" else text.encode(errors="replace")
