"""What the steps that rewrite one block have in common."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from prefixlab.core.blocks import Block
from prefixlab.core.errors import InputError, unknown
from prefixlab.core.models import Positive
from prefixlab.session.content import BlockSpec, Content, Tokens, piece, size_of
from prefixlab.session.conversation import Conversation
from prefixlab.session.document import Step

Which = Annotated[Positive | str | None, Meta(description="its name or number, where there are several")]

# Each of these keeps one older version alive, so their number is bounded.
MAX_STEMS = 64


class Revision(Step, frozen=True, kw_only=True):
    tokens: Annotated[Content | None, Meta(description="the new size or text; empty for the same size")] = (
        None
    )
    block: Which = None
    at: Annotated[Tokens, Meta(description="how many tokens at its start stay the same")] = 0
    every_turn: Annotated[bool, Meta(description="it changes again on every turn, as a clock does")] = False
    same_meaning: Annotated[bool, Meta(description="other bytes, same content: key order, a new URL")] = False
    version: Annotated[Positive | None, Meta(description="go back to this version; 1 is the first")] = None

    def __post_init__(self) -> None:
        if self.version and (self.tokens is not None or self.at or self.every_turn or self.same_meaning):
            raise ValueError("version brings back earlier content, so it takes no other change")

    def revise(self, conversation: Conversation) -> None:
        """Make the change once."""
        raise NotImplementedError

    def target(self, conversation: Conversation) -> Block:
        """The block as it is before the change."""
        raise NotImplementedError

    def apply(self, conversation: Conversation) -> None:
        if self.every_turn:
            self.target(conversation)
            conversation.each_turn(replace(self, tokens=None, at=0), self.revise)
        else:
            self.revise(conversation)

    def pick(self, blocks: Sequence[Block], what: str) -> int:
        if self.block is None and self.tokens is not None and len(blocks) > 1:
            raise InputError(f"{what} has {len(blocks)} blocks; say which gets the new size with block")
        return index_of(self.block, blocks, what)

    def revised(self, old: Block, key: object, conversation: Conversation) -> Block:
        """The block's next version. `key` names the block in the record of versions."""
        count, versions = conversation.versions.get(key) or (1, (old, None))
        if self.version:
            if self.version > count:
                raise InputError(f"{old.label} has no version {self.version}; it has had {count}")
            for _ in range(count - self.version):
                versions = versions[1] or versions
            return versions[0]
        if self.at > old.tokens:
            raise InputError(
                f"at = {self.at:,} is past the end of {old.label}, which has {old.tokens:,} tokens"
            )
        fresh = conversation.place(piece(old.kind, self._content(old, conversation)))
        stems = (*[stem for stem in old.stems if stem[0] < self.at][-MAX_STEMS:], (self.at, self._stem(old)))
        new = replace(
            old,
            tokens=fresh.tokens,
            digest=fresh.digest,
            content=old.content if self.same_meaning else fresh.content,
            text=fresh.text,
            stems=stems if self.at else (),
        )
        conversation.versions[key] = (count + 1, (new, versions))
        return new

    def _stem(self, old: Block) -> int:
        """The oldest version that the first `at` tokens come from."""
        return next((digest for tokens, digest in old.stems if tokens >= self.at), old.digest)

    def _content(self, old: Block, conversation: Conversation) -> Content:
        if self.tokens is None:
            return old.tokens
        if self.every_turn and isinstance(self.tokens, str):
            return BlockSpec(text=self.tokens.replace("{turn}", str(conversation.history.turns + 1)))
        return self.tokens

    def wording(self, what: str) -> str:
        if self.version:
            return f"put {what} back to version {self.version}"
        size = "" if self.tokens is None else f" to {size_of(self.tokens)}"
        verb = "re-serialise" if self.same_meaning else "re-render" if self.every_turn else "edit"
        return f"{verb} {what}{size}{' on every turn' * self.every_turn}"


def index_of(which: int | str | None, blocks: Sequence[Block], what: str) -> int:
    """Which block a name or a number from 1 means; the first if neither is given."""
    names = [block.name for block in blocks]
    if isinstance(which, str):
        if which not in names:
            raise unknown("block", which, filter(None, names))
        return names.index(which)
    if not blocks:
        raise InputError(f"{what} is empty")
    if (which or 1) > len(blocks):
        raise InputError(f"{what} has no block {which}; it has {len(blocks)}")
    return (which or 1) - 1
