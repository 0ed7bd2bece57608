"""How a session says what is in a block: a size, real text, or a table with a name."""

import json
import re
from contextlib import suppress
from typing import Annotated, NamedTuple

from msgspec import Meta

from prefixlab.core.blocks import Kind, estimate_tokens, fingerprint
from prefixlab.core.errors import InputError
from prefixlab.core.models import Record

MAX_TOKENS = 100_000_000
MAX_BLOCKS_A_PART = 10_000

Tokens = Annotated[int, Meta(ge=0, le=MAX_TOKENS)]

_NUMBER = re.compile(r"\s*[+-]?\d[\d,_. ]*[km]?(\s*tokens?)?\s*", re.IGNORECASE)


class BlockSpec(Record, frozen=True, omit_defaults=True):
    name: str = ""
    tokens: Tokens | None = None
    text: str | None = None
    deferred: bool = False


Content = Tokens | str | BlockSpec
Blocks = Content | Annotated[tuple[Content, ...], Meta(max_length=MAX_BLOCKS_A_PART)]


class Piece(NamedTuple):
    """A block that has not been placed. Without text it has no fingerprints, and equals no other."""

    kind: Kind
    tokens: int
    digest: int = 0
    content: int = 0
    text: str | None = None
    name: str = ""
    estimated: bool = False
    deferred: bool = False
    fleeting: bool = False


def piece(kind: Kind, content: Content) -> Piece:
    if isinstance(content, int):
        return Piece(kind, content)
    if isinstance(content, str):
        if len(content) < 30 and _NUMBER.fullmatch(content):
            raise InputError(
                f"{kind}: {content!r} could be a size or text; write a plain number without quotes, "
                f'or {{ text = "{content}" }}'
            )
        content = BlockSpec(text=content)
    if content.deferred and kind != "tools":
        raise InputError(f"{kind}: only a tool can be deferred")
    text, tokens = content.text, content.tokens
    if text is None:
        if tokens is None:
            raise InputError(f"{kind}: a block needs tokens or text")
        return Piece(kind, tokens, name=content.name, deferred=content.deferred)
    size = estimate_tokens(text) if tokens is None else tokens
    digest, parsed = fingerprint(kind, text, tokens), fingerprint(kind, _parsed(kind, text), tokens)
    return Piece(kind, size, digest, parsed, text, content.name, tokens is None, content.deferred)


def pieces(kind: Kind, blocks: Blocks) -> list[Piece]:
    if isinstance(blocks, tuple):
        return [piece(kind, content) for content in blocks if content]
    return [piece(kind, blocks)] if blocks else []


def size_of(blocks: Blocks) -> str:
    """A part's size in words, marked where it is an estimate."""
    parts = pieces("tools", blocks)
    about = "≈" if any(part.estimated for part in parts) else ""
    return f"{about}{sum(part.tokens for part in parts):,} tokens"


def _parsed(kind: Kind, text: str) -> str:
    """Tools and calls are JSON, whose key order the thinking check ignores."""
    if kind in ("tools", "tool_call"):
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), sort_keys=True)
    return text
