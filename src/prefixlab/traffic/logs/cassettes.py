"""The cassettes of vcrpy and its kin, in YAML or JSON."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from prefixlab.core.errors import InputError
from prefixlab.traffic.bodies import MALFORMED, unpacked
from prefixlab.traffic.calls import Exchange, milliseconds
from prefixlab.traffic.logs.documents import items
from prefixlab.traffic.source import MAX_RECORD_BYTES, TOO_LARGE, LogFormat, Source, numbered_lines

MAX_NESTING = 200
MAX_ALIASES = 16

_YAML_START = re.compile(rb"^(http_)?interactions:", re.MULTILINE)
_JSON_START = re.compile(rb'\s*\{\s*("version"\s*:\s*\d+\s*,\s*)?"interactions"\s*:')
_ITEM = re.compile(rb" *- ")
_TOP_LEVEL_KEY = re.compile(rb"\w+:")


class Cassette(LogFormat):
    name = "cassette"

    def recognises_start(self, start: bytes) -> bool:
        return bool(_JSON_START.match(start) or (b"interactions:" in start and _YAML_START.search(start)))

    def read(self, source: Source) -> Iterator[Exchange]:
        in_json = _JSON_START.match(source.start)
        for number, item in items(source, "interactions") if in_json else _yaml_items(source):
            try:
                yield _exchange(_loaded(item) if isinstance(item, bytes) else item, number)
            except MALFORMED:
                source.skip(f"entry {number}" if in_json else number)


def _yaml_items(source: Source) -> Iterator[tuple[int, bytes]]:
    """The text of each interaction, so that memory holds one at a time and damage stays in one."""
    dash, first, text = b"", 0, bytearray()
    with source.open() as file:
        for number, line in numbered_lines(file):
            dash = dash or (found[0] if (found := _ITEM.match(line)) else b"")
            opens = dash and line.startswith(dash)
            if opens or _TOP_LEVEL_KEY.match(line):
                if first:
                    yield first, bytes(text)
                first, text = number if opens else 0, bytearray()
                source.report_progress()
            text += line
            if len(text) >= MAX_RECORD_BYTES:
                raise InputError(f"the interaction at line {first} {TOO_LARGE}")
    if first:
        yield first, bytes(text)
    elif not dash and b"interactions: []" not in source.start:
        source.skip("its interactions")


def _loaded(text: bytes) -> Any:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    depth = aliases = 0
    try:
        # libyaml has no guard of its own against deep nesting, nor against aliases that multiply.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_NESTING or aliases > MAX_ALIASES:
                raise ValueError("too deeply nested")
        return yaml.load(text, loader)[0]
    except yaml.YAMLError as error:
        raise ValueError from error


def _exchange(interaction: dict[str, Any], number: int) -> Exchange:
    request, response = interaction["request"], interaction["response"]
    headers = {name.lower(): value for name, value in (response.get("headers") or {}).items()}
    status = response.get("status_code") or response.get("code") or response["status"]
    return Exchange(
        _body(request),
        _body(response),
        str(request.get("uri") or request.get("url") or ""),
        int(status["code"] if isinstance(status, dict) else status),
        _sent_at(headers.get("date")),
        line=number,
    )


def _body(side: dict[str, Any]) -> bytes:
    body = side.get("parsed_body", side.get("body", side.get("content")))
    body = body.get("string", body) if isinstance(body, dict) else body
    if isinstance(body, dict | list):
        return msgspec.json.encode(body)
    return unpacked(body) if isinstance(body, bytes) else (body or "").encode(errors="replace")


def _sent_at(header: object) -> int | None:
    """A cassette has no clock but the response's Date header."""
    with suppress(*MALFORMED):
        moment = parsedate_to_datetime(str(header[0] if isinstance(header, list) else header))
        return milliseconds(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None
