"""The session steps that turn one logged request's tools and system prompt into the next one's."""

from collections.abc import Iterator, Sequence
from typing import Any

from prefixlab.core.blocks import Block
from prefixlab.core.request import Head
from prefixlab.session.content import BlockSpec, Content
from prefixlab.session.document import Prefix, Step
from prefixlab.session.steps import (
    AddTool,
    EditSystem,
    EditTools,
    RemoveTool,
    SwapTools,
)
from prefixlab.traffic.changes import redacted


def content_of(block: Block, text: bool, tokens: int | None = None) -> Content:
    """A session leaves out a block of no tokens, which would shift the others."""
    size = max(1, block.tokens if tokens is None else tokens)
    return BlockSpec(tokens=size, text=redacted(block.text)) if text and block.text else size


class HeadTrace:
    def __init__(self, head: Head, text: bool) -> None:
        self._text = text
        self._head = head
        self._tools = list(head.tools)
        """In the session's order, which can differ from the log's."""
        self._systems: list[list[tuple[int, ...]]] = [[(block.digest,)] for block in head.system]
        """The versions that each of the session's system blocks has had."""

    def prefix(self) -> Prefix:
        def named(block: Block, name: str) -> BlockSpec:
            text = redacted(block.text) if self._text and block.text else None
            return BlockSpec(name=name, tokens=block.tokens, text=text)

        tools = (named(tool, tool.name if self._text else "") for tool in self._head.tools)
        system = (named(block, f"system-{number}") for number, block in enumerate(self._head.system, 1))
        return Prefix(
            tools=tuple(t if t.name or t.text else t.tokens or 1 for t in tools), system=tuple(system)
        )

    def steps_to(self, head: Head) -> Iterator[Step]:
        old, self._head = self._head, head
        if old is not head:
            yield from self._tool_steps(old.tools, head.tools)
            yield from self._system_steps(old.system, head.system)

    def _tool_steps(self, old: Sequence[Block], new: Sequence[Block]) -> Iterator[Step]:
        held, added = self._tools, [tool for tool in new if tool not in old]
        removed = [tool for tool in old if tool not in new and tool in held]
        if not (added or removed) and (
            moved := [a for a, b in zip(old, new, strict=False) if a is not b and a in held]
        ):
            first, last = held.index(moved[0]), held.index(moved[-1])
            if first != last:
                held[first], held[last] = held[last], held[first]
                yield SwapTools(block=first + 1, with_block=last + 1)
        for was, now in zip(removed, added, strict=False):
            index = held.index(was)
            held[index] = now
            yield EditTools(block=index + 1, **revision(was, now, self._text))
        for was in removed[len(added) :]:
            yield RemoveTool(block=held.index(was) + 1)
            held.remove(was)
        for now in added[len(removed) :]:
            held.append(now)
            yield AddTool(tokens=content_of(now, self._text))

    def _system_steps(self, old: Sequence[Block], new: Sequence[Block]) -> Iterator[Step]:
        """A session has a fixed number of system blocks, so its last one stands for all that are left."""
        if new and not self._systems:
            self._systems.append([tuple(block.digest for block in new)])
            yield EditSystem(tokens=max(1, sum(block.tokens for block in new)))
            return
        for index, versions in enumerate(self._systems):
            stretch = slice(index, index + 1 if index + 1 < len(self._systems) else None)
            were, are = old[stretch], new[stretch]
            digests = tuple(block.digest for block in are)
            if digests == tuple(block.digest for block in were):
                continue
            if digests in versions:
                yield EditSystem(block=index + 1, version=versions.index(digests) + 1)
                continue
            versions.append(digests)
            size = sum(block.tokens for block in are)
            yield EditSystem(
                block=index + 1, tokens=content_of(are[0], self._text) if len(are) == 1 else size
            )


def revision(old: Block, new: Block, text: bool) -> dict[str, Any]:
    return {"tokens": content_of(new, text), "same_meaning": old.content == new.content != 0}
