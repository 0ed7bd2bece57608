"""Where two requests first differ."""

from collections.abc import Sequence

from msgspec import Struct

from prefixlab.core.blocks import Block
from prefixlab.core.chain import Chain
from prefixlab.core.models import LEVELS, Level
from prefixlab.core.request import Head, Request


class Difference(Struct, frozen=True):
    cause: str
    offset: int
    """How many tokens the requests share."""
    old: Block | None = None
    new: Block | None = None
    inside: int = 0
    """How many of the shared tokens are in those blocks."""
    settings: tuple[str, ...] = ()
    descending: bool = False
    """Whether the old request comes after the new one in a dictionary order of requests."""


def first_difference(old: Request, new: Request) -> Difference | None:
    """None if the new request only adds to the old one."""
    return head_difference(old.head, new.head) or _chain_difference(
        old.messages, new.messages, new.head.tokens
    )


def head_difference(old: Head, new: Head) -> Difference | None:
    if old.salt == new.salt:
        return None
    offset = 0
    for level, were, are in zip(
        LEVELS, (old.tools, old.system, ()), (new.tools, new.system, ()), strict=True
    ):
        if old.setup.digests[level] != new.setup.digests[level]:
            return _setup_difference(old, new, level, offset)
        if difference := _list_difference(f"{level}_changed", were, are, offset):
            return difference
        offset += sum(block.tokens for block in are)
    return None


def _setup_difference(old: Head, new: Head, level: Level, offset: int) -> Difference:
    was, now = old.setup, new.setup
    descending = was.digests[level] > now.digests[level]
    if was.model.id != now.model.id:
        return Difference("model_changed", 0, descending=descending)
    changed = tuple(
        name
        for name, setting in now.model.settings.items()
        if setting.level == level and was.settings[name] != now.settings[name]
    )
    return Difference("settings_changed", offset, settings=changed, descending=descending)


def _list_difference(
    cause: str, old: Sequence[Block], new: Sequence[Block], offset: int
) -> Difference | None:
    for index in range(max(len(old), len(new))):
        was = old[index] if index < len(old) else None
        now = new[index] if index < len(new) else None
        if was is None or now is None or was.digest != now.digest:
            return _block_difference(cause, offset, was, now)
        offset += now.tokens
    return None


def _chain_difference(old: Chain, new: Chain, offset: int) -> Difference | None:
    shared, was, now = old.parting(new)
    return _block_difference("messages_changed", offset + shared, was, now) if was else None


def _block_difference(cause: str, offset: int, old: Block | None, new: Block | None) -> Difference:
    if old is None or new is None:
        return Difference(cause, offset, old, new, descending=new is None)
    inside = old.shared_tokens(new)
    return Difference(cause, offset + inside, old, new, inside, descending=_order(old) > _order(new))


def _order(block: Block) -> tuple[str, str, list[int]]:
    """Sorts blocks that start alike next to each other: by text, or by version and how far it is shared."""
    versions = (*block.stems, (block.tokens, block.digest))
    return (
        block.kind,
        block.text or "",
        [number for tokens, digest in versions for number in (digest, tokens)],
    )


def shared_tokens(old: Request, new: Request) -> int:
    """How many tokens two requests have in common at the start."""
    difference = first_difference(old, new)
    return difference.offset if difference else old.tokens
