"""From a body's bytes to JSON: compression, and streams of events."""

import re
import zlib
from contextlib import suppress

import msgspec
from msgspec import Raw

from prefixlab.core.errors import InputError
from prefixlab.traffic.source import MAX_RECORD_BYTES, TOO_LARGE, UNREADABLE, decoded
from prefixlab.traffic.wire import Json

MALFORMED = (*UNREADABLE, LookupError, TypeError, AttributeError, OverflowError)
"""What JSON of an unexpected shape makes its reader raise."""

_ANY = msgspec.json.Decoder()
_TEXT = re.compile(rb"[\t\r\n -~]{8}|[\t\r\n -~]*\Z")
_DATA = re.compile(rb"^data: ?(\{.*)", re.MULTILINE)
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def unpacked(body: bytes) -> bytes:
    """It goes by the bytes, as recorders often keep Content-Encoding on a body that they have decoded."""
    if _TEXT.match(body):
        return body
    import brotli

    try:
        body = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(body, MAX_RECORD_BYTES)
    except zlib.error:
        with suppress(brotli.error):
            body = brotli.Decompressor().process(body, output_buffer_limit=MAX_RECORD_BYTES)
    if len(body) >= MAX_RECORD_BYTES:
        raise InputError(f"a body, once decompressed, {TOO_LARGE}")
    return body


def events_of(body: bytes | Raw) -> list[Json]:
    """A stream's events as far as they can be read, or the one whole response."""
    values = []
    try:
        whole = decoded(_ANY, body)
        values = whole if isinstance(whole, list) else [whole]
    except UNREADABLE:
        for data in _DATA.findall(bytes(body)):
            with suppress(*UNREADABLE):
                values.append(decoded(_ANY, data))
    return [value for value in values if isinstance(value, dict)]
