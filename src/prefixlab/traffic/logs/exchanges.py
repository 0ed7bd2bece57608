"""The exchange log: JSON Lines, one exchange a line."""

import json
import re
from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Raw, Struct

from prefixlab.core.errors import InputError
from prefixlab.traffic.calls import Exchange, milliseconds
from prefixlab.traffic.logs.documents import items
from prefixlab.traffic.source import UNREADABLE, LogFormat, Source, decoded

_ARRAY = re.compile(rb"\s*\[\s*\{")
_TEXT = msgspec.json.Decoder(str)


class _Line(Struct, gc=False):
    request: Raw
    response: Raw = Raw()
    url: str | None = None
    status: int | None = None
    time: str | float | None = None


_LINE = msgspec.json.Decoder(_Line, strict=False)


class ExchangeLog(LogFormat):
    name = "exchange log"

    def recognises_start(self, start: bytes) -> bool:
        """The same exchanges as one JSON array."""
        return bool(_ARRAY.match(start)) and b'"request"' in start

    def recognises_line(self, keys: dict[str, Raw]) -> bool:
        return "request" in keys

    def read(self, source: Source) -> Iterator[Exchange]:
        for number, line in _array(source) if _ARRAY.match(source.start) else source.lines(_LINE):
            try:
                exchange = _exchange(line, number)
            except UNREADABLE:
                source.skip(number)
                continue
            source.damage.others["bad_times"] += exchange.at is None and bool(line.time)
            yield exchange


def _array(source: Source) -> Iterator[tuple[int, _Line]]:
    for number, item in items(source):
        try:
            yield number, decoded(_LINE, json.dumps(item).encode())
        except UNREADABLE:
            source.skip(f"entry {number}")


def exchange_of(value: object, number: int = 0) -> Exchange:
    """From a request's body, or from a line of this log."""
    if not isinstance(value, Mapping):
        raise InputError("should be one JSON object: a request's body")
    try:
        return _exchange(
            _LINE.decode(msgspec.json.encode(value if "request" in value else {"request": value})), number
        )
    except (*UNREADABLE, TypeError) as error:
        raise InputError(f"is not a request in JSON: {error}") from None


def _exchange(line: _Line, number: int) -> Exchange:
    request, response = _body(line.request), _body(line.response)
    return Exchange(request, response, line.url or "", line.status, milliseconds(line.time), line=number)


def _body(value: Raw) -> bytes | Raw:
    """A body can be logged as the text that was sent, as a stream has to be."""
    return decoded(_TEXT, value).encode() if bytes(memoryview(value)[:1]) == b'"' else value
