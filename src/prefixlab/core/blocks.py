"""A block: one piece of a prompt, with the fingerprints that the cache and the thinking check see."""

from __future__ import annotations

from hashlib import blake2b
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import Struct
from msgspec.structs import replace

if TYPE_CHECKING:
    from prefixlab.core.chain import Chain
    from prefixlab.core.request import Head

Part = Literal["tool_result", "image", "user", "note", "system_message", "thinking", "reply", "tool_call"]
Kind = Literal["tools", "system", "summary", Part]

BYTES_PER_TOKEN = 4


def fingerprint(*parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=11).digest())


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def common_length(old: str, new: str) -> int:
    """How many characters two texts share before they first differ."""
    low, high = 0, min(len(old), len(new))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if new.startswith(old[low:middle], low) else (low, middle - 1)
    return low


class Binding(Struct, frozen=True, eq=False):
    """What a thinking block was made under. Bindings nest as deep as a session is long, so they need gc."""

    head: Head
    before: Chain
    intact: bool = True


class Block(Struct, frozen=True, eq=False, gc=False):
    """The first fields are those that a Chain adds up."""

    slots: ClassVar[int] = 1

    kind: Kind
    tokens: int
    digest: int
    """Identifies the bytes, which is what the cache compares."""
    content: int
    """Identifies the parsed content, which is what the thinking check compares."""
    turn: int = 0
    meaning: int = 0
    """`content` weighted by place in the history; 0 for thinking, which has `thought_sum` instead."""
    thoughts: int = 0
    thought_sum: int = 0
    messages: int = 0
    """1 if the block opens a message."""
    text: str | None = None
    name: str = ""
    binding: Binding | None = None
    visible: int = 1
    """0 if the model does not see the block."""
    sent: bool = True
    """False once the client has taken the block out."""
    masked: bool = False
    """Whether the server shows the model something else in the block's place."""
    fleeting: bool = False
    """Whether the server clears the block at the next turn, and so never caches it."""
    stems: tuple[tuple[int, int], ...] = ()
    """(tokens, digest) of earlier versions whose first tokens this one shares, shortest first."""
    was: Block | None = None
    """What to put back if the block is restored."""

    def __repr__(self) -> str:
        return f"<Block {self.label}: {self.tokens} tokens>"

    @property
    def label(self) -> str:
        if self.kind == "tools":
            return f"the tool {self.name}" if self.name else "the tool list"
        if self.kind == "system":
            return f"the system block {self.name}" if self.name else "the system prompt"
        if self.kind == "summary":
            return "the summary"
        return f"turn {self.turn}'s {self.name or part_name(self.kind)}"

    def hidden(self) -> Block:
        """The block as the server leaves it out: the client still sends it."""
        return replace(self, tokens=0, digest=0, visible=0, masked=True)

    def removed(self, *, restorable: bool = True) -> Block:
        """The empty slot that remains when the client takes the block out."""
        was = self if restorable else None
        return Block(self.kind, 0, 0, 0, self.turn, messages=self.messages, visible=0, sent=False, was=was)

    def shared_tokens(self, other: Block) -> int:
        """How many tokens at the start are the same in both blocks."""
        shortest = min(self.tokens, other.tokens)
        if self.text is not None and other.text is not None and self.kind == other.kind:
            shared = self.text[: common_length(self.text, other.text)]
            return min(shortest, len(shared.encode()) * self.tokens // max(1, len(self.text.encode())))
        theirs = {digest: tokens for tokens, digest in (*other.stems, (other.tokens, other.digest))}
        ours = (*self.stems, (self.tokens, self.digest))
        return min(shortest, max(min(tokens, theirs.get(digest, 0)) for tokens, digest in ours))


def part_name(kind: str) -> str:
    return "user message" if kind == "user" else kind.replace("_", " ")
