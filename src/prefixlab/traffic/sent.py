"""A request whose body is in the log. Requests share their messages, so memory follows the distinct ones."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from prefixlab.core.chain import EMPTY, Chain
from prefixlab.core.request import Request
from prefixlab.engine.cache import Entry
from prefixlab.engine.outcome import Outcome, Voided
from prefixlab.traffic.calls import Call
from prefixlab.traffic.wire import NOTHING, Message, Part, Prompt, Reply


class Link(Struct, frozen=True, eq=False):
    """A list of messages, as its last one and the list before that."""

    message: Message
    parent: Link | None = None
    depth: int = 0

    def links(self) -> list[Link]:
        """From the first message to this one."""
        links, link = [], self
        while link.parent:
            links.append(link)
            link = link.parent
        return links[::-1]

    def parts(self) -> list[Part]:
        return _seen_parts(self.links())


def _seen_parts(links: Iterable[Link]) -> list[Part]:
    """The server passes over all that comes before a compaction's summary."""
    parts = [part for link in links for part in link.message.parts]
    starts = [index for index, part in enumerate(parts) if part.kind == "summary"]
    return parts[starts[-1] :] if starts else parts


ROOT = Link(NOTHING)


class Links:
    def __init__(self) -> None:
        self._known: dict[tuple[Link, int], Link] = {}

    def extended(self, link: Link, messages: Iterable[Message]) -> Link:
        known = self._known
        for message in messages:
            key = (link, message.digest)
            link = known.get(key) or known.setdefault(key, Link(message, link, link.depth + 1))
        return link


class Sent(Struct, eq=False, kw_only=True):
    file: Path
    prompt: Prompt
    """Without its messages, which are in `tip`."""
    tip: Link
    marks: dict[tuple[int, int], int]
    """The lifetime of each breakpoint, by its message's distance from the last and its place in that."""
    reply: Reply
    call: Call
    """With no counts, if the request was not billed."""
    status: int | None
    waited: int

    # What the prediction adds.
    order: int = 0
    before: Sent | None = None
    continues: bool = False
    """Whether it is the next request of `before`'s conversation, rather than a fork or a sibling."""
    chain: Chain = EMPTY
    """As the client sent it; the outcome's request has it as the model sees it."""
    outcome: Outcome | None = None
    kept: Entry | None = None
    cached: int = 0
    """The tokens that it left in the cache."""
    predicted: int | None = None
    voided: Voided | None = None
    first_voided: Chain = EMPTY
    """The messages up to the first block that fails."""
    failing: tuple[str, ...] = ()
    """The paths of the thinking that fails by the rules alone."""

    @property
    def billed(self) -> bool:
        return self.reply.call is not None

    @property
    def failed(self) -> bool:
        return self.status is not None and not 200 <= self.status < 300 and not self.billed

    @property
    def request(self) -> Request:
        assert self.outcome
        return self.outcome.request

    @property
    def head_parts(self) -> tuple[Part, ...]:
        return self.prompt.tools.parts + self.prompt.system.parts

    @property
    def answer(self) -> list[Part]:
        return [part for message in self.reply.answer for part in message.parts]

    @property
    def server_breakpoints(self) -> list[int]:
        """How many of the answer's parts come before each: one follows each run of server results."""
        cached = [*[part.cached for part in self.answer], False]
        return [count for count in range(1, len(cached)) if cached[count - 1] and not cached[count]]


class Layout:
    """A request's parts in a row."""

    def __init__(self, sent: Sent) -> None:
        head = sent.head_parts
        self.links = sent.tip.links()
        self.messages = messages = _seen_parts(self.links)
        self.parts = [*head, *messages]
        self.user_slot = next(
            (n for n in range(len(messages))[::-1] if messages[n].kind in ("user", "image")), 0
        )
        """Where among the messages the user spoke last."""
        self.marked = {count: part.marker for count, part in enumerate(head, 1) if part.marker is not None}
        """The lifetime of each breakpoint, by how many parts it follows."""
        for (distance, place), ttl in sent.marks.items():
            after = sum([len(link.message.parts) for link in self.links[-1 - distance :]]) - place - 1
            if after < len(messages):
                self.marked[len(self.parts) - after] = ttl
