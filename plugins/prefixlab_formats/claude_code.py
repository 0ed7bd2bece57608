"""Claude Code's transcripts. They hold each response's usage, but neither the tools nor the system prompt."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct

from prefixlab.formats import Call, LogFormat, Source, milliseconds
from prefixlab_formats.claude_usage import Usage, call_of

_LINE_TYPES = (b'"user"', b'"assistant"')
_OWN_KEYS = frozenset({"parentUuid", "sessionId", "leafUuid", "isSnapshotUpdate"})


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None


class _Line(Struct, gc=False, rename="camel"):
    parent_uuid: str | None = None
    is_sidechain: bool | None = False
    session_id: str | None = None
    version: str | None = None
    agent_id: str | None = None
    subtype: str | None = None
    message: _Message | str | None = None
    request_id: str | None = None
    uuid: str | None = None
    timestamp: str | float | None = None


_LINE = msgspec.json.Decoder(_Line, strict=False)

# What a line hands down to its children: its thread, the id of the last call above it, and its time.
_Place = tuple[int, str, str | float | None]


class ClaudeCode(LogFormat):
    name = "Claude Code transcript"
    counts_only = True

    def recognises_line(self, keys: dict[str, Raw]) -> bool:
        spoken = "message" in keys and bytes(keys.get("type", b"")) in _LINE_TYPES
        return spoken or ("type" in keys and not _OWN_KEYS.isdisjoint(keys))

    def read(self, source: Source) -> Iterator[Call]:
        first: dict[str, tuple[int, _Place, _Line]] = {}
        last: dict[str, tuple[Usage, str | None]] = {}
        places: dict[str | None, _Place] = {}
        threads, logged = _Threads(), 0
        for number, line in source.lines(_LINE):
            place = places.get(line.parent_uuid) or threads.place_of(line)
            thread, previous, _ = place
            message = line.message
            if type(message) is _Message and message.usage and message.model != "<synthetic>":
                # A response is logged once for each of its blocks, and the last usage is the whole.
                previous = message.id or line.request_id or line.uuid or f"{source.path}:{number}"
                if previous not in last:
                    first[previous], threads.last_call[thread] = (number, place, line), previous
                last[previous] = message.usage, message.model
                logged += 1
            if line.uuid:
                places[line.uuid] = thread, previous, line.timestamp
        source.merged(logged - len(last))
        for key, (usage, model) in last.items():
            number, (thread, previous, sent), line = first[key]
            call = call_of(usage, model or "", line.version or "")
            call.line, call.id, call.previous, call.thread = number, key, previous, thread
            # The line's own time is when a block was finished. The request left with its parent.
            call.at = milliseconds(sent) or milliseconds(line.timestamp)
            yield call


class _Threads:
    def __init__(self) -> None:
        self.last_call: dict[int, str] = {}
        self._current: dict[object, int] = {}
        self._count = 0

    def place_of(self, line: _Line) -> _Place:
        """For a line whose parent is not in the file. Each side chain has a prefix of its own."""
        key = (line.session_id, line.is_sidechain, line.agent_id)
        asks = line.uuid and isinstance(line.message, _Message) and not line.message.usage
        if key not in self._current or (
            line.is_sidechain and not line.agent_id and not line.parent_uuid and asks
        ):
            self._current[key], self._count = self._count, self._count + 1
        thread = self._current[key]
        if line.subtype == "compact_boundary":
            self.last_call.pop(thread, None)
        return thread, self.last_call.get(thread, ""), None
