"""A session as its file gives it."""

from __future__ import annotations

from datetime import UTC, date, datetime, time
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import msgspec
from msgspec import Meta

from prefixlab.core.blocks import Part
from prefixlab.core.models import Mode, Positive, Record, Value
from prefixlab.core.tables import Table, convert
from prefixlab.core.times import MINUTE, OUTSIDE_YEARS, YEARS, Duration, Interval
from prefixlab.session.content import Blocks, Piece, pieces

if TYPE_CHECKING:
    from prefixlab.session.conversation import Conversation

FORMAT = 1
MAX_TURNS = 100_000
DEFAULT_GAP = Duration(MINUTE)
NO_TIME = Duration(0)


class Section(Record, frozen=True, omit_defaults=True):
    """A table of a session file, which can be written back."""

    @classmethod
    def from_table(cls, table: Table) -> Self:
        return convert(table, cls)

    def to_table(self) -> Table:
        table: Table = msgspec.to_builtins(self, enc_hook=str, builtin_types=(date, datetime))
        return table


class Step(Section, frozen=True):
    """One [[step]] table. Its fields are its keys; one named `turn` follows that turn if it moves."""

    do: ClassVar[str]
    is_edit: ClassVar[bool] = True
    """Whether the step is left out of the session without its edits."""

    def apply(self, conversation: Conversation) -> None:
        """Change what the next turn sends."""
        raise NotImplementedError

    def describe(self) -> str:
        """What the step does, in a few words."""
        return self.do


def step_table(step: Step) -> Table:
    """The whole [[step]] table, as `read_step` takes it."""
    return {"do": step.do, **step.to_table()}


class Turn(Step, frozen=True):
    """Append the input, send one request, and append the answer."""

    do = "turn"
    is_edit = False

    user: Annotated[Blocks, Meta(description="the user's message")] = 0
    tool_result: Annotated[Blocks, Meta(description="results of the last answer's tool calls")] = 0
    thinking: Annotated[Blocks, Meta(description="the answer's thinking")] = 0
    reply: Annotated[Blocks, Meta(description="the answer's text")] = 0
    repeat: Annotated[int, Meta(ge=1, le=MAX_TURNS, description="how many such turns")] = 1
    tool_call: Annotated[Blocks, Meta(description="the answer's tool calls")] = 0
    image: Annotated[Blocks, Meta(description="images in the user's message")] = 0
    note: Annotated[Blocks, Meta(description="input that the next turn leaves out")] = 0
    takes: Annotated[Duration, Meta(description="how long the answer streams; the next turn waits")] = NO_TIME
    first_token: Annotated[Duration, Meta(description="when the answer begins and its entry is usable")] = (
        NO_TIME
    )
    interleave: Annotated[bool, Meta(description="thinking blocks and tool calls alternate")] = False
    branch: Annotated[bool, Meta(description="a side question, not kept in the history")] = False
    parallel: Annotated[bool, Meta(description="side questions, all sent at the same moment")] = False

    after: Annotated[Duration | None, Meta(description="since the last turn's start; empty for the gap")] = (
        None
    )

    def inputs(self) -> list[Piece]:
        """The API wants tool results first."""
        if isinstance(self.user, int) and isinstance(self.tool_result, int) and not (self.image or self.note):
            sizes = (Piece("tool_result", self.tool_result), Piece("user", self.user))
            return [part for part in sizes if part.tokens]
        results, images = pieces("tool_result", self.tool_result), pieces("image", self.image)
        return [*results, *images, *pieces("user", self.user), *pieces("note", self.note)]

    def answer(self) -> list[Piece]:
        thinking, reply = pieces("thinking", self.thinking), pieces("reply", self.reply)
        calls = pieces("tool_call", self.tool_call)
        if self.interleave:
            return [*filter(None, chain.from_iterable(zip_longest(thinking, calls))), *reply]
        return thinking + reply + calls

    def describe(self) -> str:
        return f"{self.repeat} turns" if self.repeat > 1 else "a turn"


class Breakpoint(Section, frozen=True):
    """A breakpoint `at` tools, system, last or a named block, or on a block of a turn."""

    at: str = ""
    turn: Positive | None = None
    part: Part | None = None
    block: Positive | None = None
    ttl: Duration | None = None

    def __post_init__(self) -> None:
        if bool(self.at) == bool(self.turn):
            raise ValueError("a breakpoint needs either at or turn")

    def __str__(self) -> str:
        place = self.at or f"turn {self.turn}" + (f" {self.part}" if self.part else "")
        return f"{place} ({self.ttl})" if self.ttl else place


Breakpoints = Annotated[
    tuple[Annotated[str, Meta(min_length=1)] | Breakpoint, ...],
    Meta(max_length=1000, description='tools, system, last, a block\'s name, or { turn = 3, ttl = "1h" }'),
]


class CachePlan(Section, frozen=True):
    """How the client asks for caching."""

    mode: Annotated[Mode, Meta(description="auto puts a breakpoint on the last block")] = "auto"
    breakpoints: Breakpoints = ()
    ttl: Annotated[Duration | None, Meta(description="the lifetime; empty for the vendor's default")] = None
    keep_alive: Annotated[Interval | None, Meta(description="while idle, resend this often")] = None


class Prefix(Section, frozen=True):
    """What every request starts with."""

    tools: Annotated[Blocks, Meta(description="the tool definitions")] = 0
    system: Annotated[Blocks, Meta(description="the system prompt")] = 0


class Options(Section, frozen=True, kw_only=True):
    """The top of a session file."""

    title: Annotated[str, Meta(description="a name for the session")] = ""
    model: Annotated[str, Meta(description="the vendor's API id")]
    prices_on: Annotated[date | None, Meta(description="the day whose prices apply; empty for today")] = None
    gap: Annotated[Duration, Meta(description="between the starts of two requests")] = DEFAULT_GAP
    start: Annotated[datetime | None, Meta(description="the first request's time, as 2027-01-04T09:00Z")] = (
        None
    )

    def __post_init__(self) -> None:
        if any(day and day.year not in YEARS for day in (self.prices_on, self.start)):
            raise ValueError(OUTSIDE_YEARS)


class Session(Options, frozen=True, kw_only=True):
    """A whole session file."""

    prefix: Prefix = Prefix()
    cache: CachePlan = CachePlan()
    settings: dict[str, Value] = {}
    steps: tuple[Step, ...] = ()
    pages: tuple[Table, ...] = ()
    """A lesson's [[page]] tables, as they were read."""

    @property
    def turns(self) -> int:
        return sum(step.repeat for step in self.steps if isinstance(step, Turn))

    @property
    def options(self) -> Options:
        return Options(**{name: getattr(self, name) for name in Options.__struct_fields__})

    def start_in_utc(self, day: date) -> datetime:
        """When the first request is sent; midnight on `day` unless the session says."""
        start = self.start or datetime.combine(day, time())
        return start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)

    def locate(self, turn: int) -> tuple[int, int]:
        """The index of the step that plays a turn, and how many of its repeats come first."""
        before = 0
        for index, step in enumerate(self.steps):
            if isinstance(step, Turn):
                if turn <= before + step.repeat:
                    return index, turn - before - 1
                before += step.repeat
        return len(self.steps), 0
