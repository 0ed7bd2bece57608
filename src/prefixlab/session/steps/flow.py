"""Steps that change settings, the model, the caching or the clock, or that only append."""

from typing import Annotated, Self

from msgspec import Meta
from msgspec.structs import asdict, replace

from prefixlab.core.errors import InputError, spell
from prefixlab.core.models import Mode, Value
from prefixlab.core.tables import Table, convert, tidy_keys
from prefixlab.core.times import Duration, Interval
from prefixlab.session.content import Content, Tokens, piece, size_of
from prefixlab.session.conversation import Conversation
from prefixlab.session.document import Breakpoints, Step


class Set(Step, frozen=True):
    """Change top-level settings."""

    do = "set"

    settings: dict[str, Value]

    @classmethod
    def from_table(cls, table: Table) -> Self:
        if not table:
            raise InputError('needs a setting, such as effort = "low"')
        return cls(settings=convert(tidy_keys(table), dict[str, Value]))

    def to_table(self) -> Table:
        return dict(self.settings)

    def apply(self, conversation: Conversation) -> None:
        conversation.set(self.settings)

    def describe(self) -> str:
        return "set " + ", ".join(f"{name} = {spell(value)}" for name, value in self.settings.items())


class SwitchModel(Step, frozen=True):
    """Send the next turns to another model."""

    do = "switch-model"

    model: Annotated[str, Meta(description="the vendor's API id")]

    def apply(self, conversation: Conversation) -> None:
        conversation.switch_model(conversation.catalogue.model(self.model))

    def describe(self) -> str:
        return f"switch to {self.model}"


class AppendSystem(Step, frozen=True):
    """Append a system message after the next turn's input."""

    do = "append-system"

    tokens: Annotated[Content, Meta(description="its size or text")]
    scoped: Annotated[bool, Meta(description="the server clears it after one turn")] = False
    every_turn: Annotated[bool, Meta(description="a new one follows every turn's input")] = False

    def apply(self, conversation: Conversation) -> None:
        feature = (
            ("turn-scoped", "turn-scoped messages") if self.scoped else (self.do, "appended system messages")
        )
        if not conversation.supports(*feature):
            return
        if self.every_turn:
            conversation.each_turn(self, self._append)
        else:
            self._append(conversation)

    def _append(self, conversation: Conversation) -> None:
        conversation.append(piece("system_message", self.tokens)._replace(fleeting=self.scoped))

    def describe(self) -> str:
        kind, when = "turn-scoped " * self.scoped, " on every turn" * self.every_turn
        return f"append a {kind}system message of {size_of(self.tokens)}{when}"


class Pause(Step, frozen=True):
    """Start the next turn later."""

    do = "pause"

    duration: Annotated[Duration, Meta(description="from the last turn's start, such as 20m")]

    def apply(self, conversation: Conversation) -> None:
        conversation.pause = Duration((conversation.pause or 0) + self.duration)

    def describe(self) -> str:
        return f"pause for {self.duration}"


class SetCache(Step, frozen=True):
    """Change the breakpoints, the lifetime or the keep-alive from here on."""

    do = "set-cache"

    mode: Annotated[Mode | None, Meta(description="auto puts a breakpoint on the last block")] = None
    breakpoints: Breakpoints | None = None
    ttl: Annotated[Duration | None, Meta(description="the lifetime")] = None
    keep_alive: Annotated[Interval | None, Meta(description="while idle, resend this often")] = None

    def _given(self) -> Table:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def apply(self, conversation: Conversation) -> None:
        conversation.set_plan(replace(conversation.plan, **self._given()))

    def describe(self) -> str:
        given = self._given()
        if self.breakpoints is not None:
            given["breakpoints"] = " + ".join(map(str, self.breakpoints)) or "none"
        return "cache: " + (", ".join(f"{name} {value}" for name, value in given.items()) or "no change")


class Rewind(Step, frozen=True):
    """Go on from the end of an earlier turn: a fork."""

    do = "rewind"
    is_edit = False

    turn: Annotated[Tokens, Meta(description="0 keeps only the tools and the system prompt")]

    def apply(self, conversation: Conversation) -> None:
        conversation.history.rewind(self.turn)
        conversation.rewound_to = self.turn

    def describe(self) -> str:
        return f"go back to the end of turn {self.turn}" if self.turn else "start again from the prefix"
