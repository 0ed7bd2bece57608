"""What a wire format makes of a request's body and of its response."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, ClassVar

import msgspec
from msgspec import Raw, Struct

from prefixlab.core.blocks import Kind, estimate_tokens
from prefixlab.core.models import CacheRules, Value
from prefixlab.traffic.calls import Call

Json = dict[str, Any]

ANSWER_KINDS = frozenset({"thinking", "reply", "tool_call"})
MEDIA_TOKENS = 1000
"""The guess for an image or a file. Recorded usage then scales it, as it does every estimate."""

_RAW_LIST = msgspec.json.Decoder(list[Raw])


class Part(Struct, frozen=True, gc=False):
    """One block of a prompt. Build it with `part` or `media`."""

    kind: Kind
    path: str
    """Its place in the body, such as `tools[3]`; in a message, what follows the message's own path."""
    digest: int
    content: int
    tokens: int
    text: str | None
    name: str = ""
    marker: int | None = None
    """The lifetime of a breakpoint on it; 0 for the default one."""
    signature: str = ""
    """What names a thinking block, however it is resent."""
    fleeting: bool = False
    cached: bool = False
    """In an answer: whether the server put a breakpoint of its own here."""


def _digest(kind: str, text: bytes) -> int:
    return int.from_bytes(blake2b(text, digest_size=11, person=kind.encode()).digest())


def part(kind: Kind, path: str, value: object, **more: Any) -> Part:
    """`value` is text or JSON, with only what the model sees: no breakpoint, and no empty field."""
    data = value.encode() if isinstance(value, str) else msgspec.json.encode(value)
    digest = _digest(kind, data)
    content = digest if isinstance(value, str) else _digest(kind, msgspec.json.encode(value, order="sorted"))
    text = value if isinstance(value, str) else data.decode()
    return Part(kind, path, digest, content, max(1, estimate_tokens(text)), text, **more)


def media(kind: Kind, path: str, value: object, **more: Any) -> Part:
    """A part whose value is never shown: encoded bytes, or a URL that may hold a credential."""
    digest = _digest(kind, msgspec.json.encode(value, order="sorted"))
    return Part(kind, path, digest, digest, MEDIA_TOKENS, None, **more)


def opaque(value: object) -> str:
    """What stands for such a value inside another."""
    return f"#{_digest('', msgspec.json.encode(value, order='sorted')):x}"


class Message(Struct, frozen=True, eq=False, gc=False):
    """An item of the body's list of messages, or all of its tools, or all of its system prompt."""

    parts: tuple[Part, ...]
    digest: int
    is_answer: bool
    is_marked: bool


def must_be_text(*values: object) -> None:
    """Formats hand on names from a log as they find them."""
    msgspec.convert(values, tuple[str, ...])


def message(parts: Iterable[Part]) -> Message:
    held = tuple(parts)
    must_be_text(*[text for one in held for text in (one.name, one.signature)])
    return Message(
        held,
        hash(tuple([one.digest for one in held])),
        any(one.kind in ANSWER_KINDS for one in held),
        any(one.marker is not None for one in held),
    )


NOTHING = message(())

Parser = Callable[[Any], Iterable[Part]]


class Body:
    """A request's top-level fields. What earlier requests sent too is not parsed again."""

    def __init__(self, fields: Mapping[str, Raw], url: str, known: dict[Parser, dict[int, Message]]) -> None:
        self.fields = fields
        self.url = url
        """Without its query or its credentials; empty if the log has none."""
        self._known = known

    def get(self, key: str, default: Any = None) -> Any:
        value = msgspec.json.decode(self.fields[key]) if key in self.fields else None
        return default if value is None else value

    def whole(self, key: str, parse: Parser) -> Message:
        """A field as one message. `parse` must be the same function each time."""
        return self._parsed([self.fields[key]], parse)[0] if key in self.fields else NOTHING

    def each(self, key: str, parse: Parser) -> list[Message]:
        """Each item of a list as a message. A field that is no list is one item."""
        if key not in self.fields:
            return []
        field = self.fields[key]
        return self._parsed(_RAW_LIST.decode(field) if memoryview(field)[0] == ord("[") else [field], parse)

    def _parsed(self, items: list[Raw], parse: Parser) -> list[Message]:
        known = self._known.setdefault(parse, {})
        keys = list(map(hash, map(bytes, items)))
        for key, item in zip(keys, items, strict=True):
            if key not in known:
                value = msgspec.json.decode(item)
                known[key] = NOTHING if value is None else message(parse(value))
        return list(map(known.__getitem__, keys))


class Prompt(Struct, kw_only=True, eq=False):
    model: str
    tools: Message = NOTHING
    system: Message = NOTHING
    messages: Sequence[Message] = ()
    listed: str = "messages"
    """The field that holds the messages."""
    first: int = 0
    """The first message's index in that field."""
    settings: dict[str, Value] = {}
    automatic: bool | None = None
    """Whether the server places a breakpoint; None for whatever the model does unasked."""
    ttl: int = 0
    continues: str = ""
    """The id of a response whose history the server puts first."""
    stored: str = ""
    """The name of an explicit cache that the server puts first."""
    unsigned: str = ""
    """The path of a block that lacks the signature which some models demand."""

    def is_automatic(self, rules: CacheRules) -> bool:
        return not rules.opt_in if self.automatic is None else self.automatic


class Stored(Struct, frozen=True):
    """An explicit cache that a call created."""

    name: str
    model: str
    tokens: int
    ttl: int
    at: int | None


class Reply(Struct, kw_only=True, eq=False):
    call: Call | None = None
    """None if the response has no usage."""
    answer: Sequence[Message] = ()
    """As the client would send it back."""
    failed: tuple[str, ...] | None = None
    """The paths of the thinking that failed its check, as `messages.1.content.0`; None if it does not say."""
    dropped: bool = False
    """Whether the server left that thinking out."""
    cleared: bool = False
    """Whether the server took anything else out of the prompt."""
    stored: Stored | None = None


class WireFormat:
    """An API's bodies. A format belongs to no vendor, as gateways carry any model in any of them."""

    name: ClassVar[str]
    path: ClassVar[re.Pattern[str]]
    """Found in the URL of its model requests."""
    fields: ClassVar[tuple[str, ...]]
    """A request has at least one of these."""

    def resembles(self, body: Body) -> bool:
        """Asked where neither a URL nor a response tells two formats apart."""
        return True

    def prompt(self, body: Body) -> Prompt:
        raise NotImplementedError

    def reply(self, events: list[Json]) -> Reply | None:
        """`events` is a stream's, or the one whole response. None if they are not in this format."""
        raise NotImplementedError
