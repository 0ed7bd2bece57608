"""A request as the model sees it: a head (model, settings, tools, system) and a chain of messages."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain

from msgspec import Struct

from prefixlab.core.blocks import Block, fingerprint
from prefixlab.core.chain import BASE, MODULUS, VISIBLE, Chain
from prefixlab.core.models import LEVELS, Level, Model, Value

_SALT = 0xE6546B64_27D4EB2F_165667


class Setup(Struct, frozen=True, eq=False):
    """A model with a value for each of its settings."""

    model: Model
    settings: Mapping[str, Value]
    digests: Mapping[Level, int]
    """Of the settings that are rendered into the prompt just before each level."""

    @classmethod
    def of(cls, model: Model, chosen: Mapping[str, Value]) -> "Setup":
        settings = model.resolve(chosen)
        levels = [(setting.level, name, settings[name]) for name, setting in model.settings.items()]
        digests = {
            level: fingerprint(model.id, level, [item for item in levels if item[0] == level])
            for level in LEVELS
        }
        return cls(model, settings, digests)


class Head(Struct, frozen=True, eq=False):
    """Everything before the messages. It is keyed apart from them, so editing it rehashes no history."""

    setup: Setup
    tools: tuple[Block, ...]
    system: tuple[Block, ...]
    blocks: tuple[Block, ...]
    keys: tuple[int, ...]
    ends: tuple[int, ...]
    tokens: int
    salt: int
    """Added to a chain's digest to make the key of a prefix that ends in the messages."""
    meaning: int

    @classmethod
    def of(cls, setup: Setup, tools: Sequence[Block], system: Sequence[Block]) -> "Head":
        key, keys = 0, []
        for level, blocks in zip(LEVELS, (tools, system, ()), strict=True):
            key = (key * BASE + setup.digests[level]) % MODULUS
            for block in blocks:
                key = (key * BASE + block.digest) % MODULUS
                keys.append(key)
        both = (*tools, *system)
        ends = tuple(accumulate(block.tokens for block in both))
        # The thinking check takes the tools as a set. What the server adds has no content.
        tool_set = sorted(tool.content for tool in tools if tool.content)
        meaning = fingerprint(tool_set, [block.content for block in system])
        tokens = ends[-1] if ends else 0
        return cls(setup, tuple(tools), tuple(system), both, tuple(keys), ends, tokens, key * _SALT, meaning)


class Marker(Struct, frozen=True, gc=False):
    """A breakpoint after the request's first `blocks` blocks."""

    blocks: int
    ttl: int


class Request(Struct, frozen=True, eq=False, gc=False):
    """Times are milliseconds from the start of the session."""

    head: Head
    messages: Chain
    tokens: int
    blocks: int
    turn: int
    at: int
    answer_at: int
    """When the response begins, and what it wrote can be read."""
    automatic: bool
    ttl: int
    markers: tuple[Marker, ...]
    """The explicit breakpoints, in order."""

    @property
    def model(self) -> Model:
        return self.head.setup.model

    @property
    def settings(self) -> Mapping[str, Value]:
        return self.head.setup.settings

    def prefix(self, blocks: int) -> tuple[int, int, Block]:
        """The key, the tokens and the last block of the first `blocks` blocks."""
        head = self.head
        if blocks <= len(head.blocks):
            return head.keys[blocks - 1], head.ends[blocks - 1], head.blocks[blocks - 1]
        chain = self.messages.through(VISIBLE, blocks - len(head.blocks))
        return head.salt + chain.digest, head.tokens + chain.tokens, chain.last

    def starts_with(self, key: int, blocks: int) -> bool:
        return blocks <= self.blocks and self.prefix(blocks)[0] == key

    def prefixes(self, blocks: int) -> Iterator[tuple[int, int, int, Block]]:
        """(blocks, key, tokens, last block) of each prefix, from `blocks` blocks down to one."""
        head, messages = self.head, self.messages
        fixed = len(head.blocks)
        if blocks < self.blocks:
            messages = messages.through(VISIBLE, blocks - fixed)
        in_head = (
            (n + 1, head.keys[n], head.ends[n], head.blocks[n]) for n in range(min(blocks, fixed))[::-1]
        )
        return chain(messages.prefixes(head.salt, fixed, head.tokens), in_head)

    def path(self, blocks: int) -> str:
        """Where the last of the first `blocks` blocks is in the request's body."""
        tools, fixed = len(self.head.tools), len(self.head.blocks)
        if blocks <= fixed:
            return f"tools.{blocks - 1}" if blocks <= tools else f"system.{blocks - tools - 1}"
        return message_path(self.messages.through(VISIBLE, blocks - fixed))


def message_path(chain: Chain) -> str:
    """The path of a chain's last block."""
    message, index = chain.messages - 1, 0
    while chain.slots and not chain.last.messages:
        chain = chain.before_last()
        index += chain.last.sent
    return f"messages.{message}.content.{index}"
