"""A row of the edit menu, and the place in a session where it would be made."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from prefixlab.core.blocks import Part, part_name
from prefixlab.core.errors import InputError
from prefixlab.core.models import Model, Standing, Value
from prefixlab.session.content import BlockSpec
from prefixlab.session.conversation import Conversation
from prefixlab.session.document import Session, Step
from prefixlab.session.editing import insert, isolate
from prefixlab.session.steps import Set

SAMPLE_TOKENS = 1000
_SEARCH_TURNS = 200


class Need(Struct, frozen=True):
    """Something that an edit needs and the session lacks, and how to add it."""

    what: str
    add: Callable[[Session], Session]


class Edit(Struct, frozen=True):
    variant: str
    """Follows the step's name in the edit's id; empty for the plain form."""
    title: str
    step: Step
    standing: Standing = "documented"
    needs: tuple[Need, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.step.do}-{self.variant}" if self.variant else self.step.do


class Spot:
    """The moment before a turn, with helpers for building edits that make sense there."""

    def __init__(self, turn: int, conversation: Conversation) -> None:
        self.turn = turn
        self.conversation = conversation
        self.model: Model = conversation.model

    def own_edits(self) -> list[Edit]:
        """The rows that the model's vendor adds."""
        catalogue = self.conversation.catalogue
        with catalogue.blaming():
            return list(catalogue.vendor(self.model).edits(self))

    def earlier(self, part: Part, *, newest: bool = False) -> tuple[int, tuple[Need, ...]]:
        """The oldest or newest earlier turn with this part; failing that, one that it can be added to.

        The last answer has not been sent back yet, so no entry holds it and it is passed over if it can be.
        """
        if self.turn == 1:
            return 1, (self.too_early(),)
        last = max(1, self.turn - (2 if part in ("thinking", "reply", "tool_call") else 1))
        turns = range(1, last + 1)
        for turn in (turns[::-1] if newest else turns)[:_SEARCH_TURNS]:
            if any(
                block.kind == part and block.visible for _, block in self.conversation.history.blocks_of(turn)
            ):
                return turn, ()
        what = f"{SAMPLE_TOKENS:,} tokens of {part_name(part)} in turn {last}"
        return last, (self.changed_turn(what, last, **{part: SAMPLE_TOKENS}),)

    def size(self, turn: int, part: Part) -> int:
        """The tokens in the first block of a part that `earlier` gave."""
        blocks = self.conversation.history.blocks_of(turn) if turn < self.turn else ()
        return next(
            (block.tokens for _, block in blocks if block.kind == part and block.visible), SAMPLE_TOKENS
        )

    def changed_turn(self, what: str, turn: int, **changes: Any) -> Need:
        def add(session: Session) -> Session:
            session, index = isolate(session, turn)
            steps = session.steps
            return replace(
                session, steps=(*steps[:index], replace(steps[index], **changes), *steps[index + 1 :])
            )

        return Need(what, add)

    def earlier_step(self, what: str, step: Step, turn: int) -> Need:
        return Need(what, lambda session: insert(session, turn, step)) if turn > 0 else self.too_early()

    def too_early(self) -> Need:
        def refuse(session: Session) -> Session:
            raise InputError("it needs more turns before it")

        return Need("more turns", refuse)

    def two_tools(self) -> tuple[Need, ...]:
        tools = self.conversation.tools
        if len(tools) > 1:
            return ()

        def add(session: Session) -> Session:
            whole = tools[0].tokens if tools else 2 * SAMPLE_TOKENS
            halves = (
                BlockSpec(name="first", tokens=whole // 2),
                BlockSpec(name="second", tokens=whole - whole // 2),
            )
            return replace(session, prefix=replace(session.prefix, tools=halves))

        return (Need("the tools as two blocks", add),)

    def setting(self, name: str, title: str, *values: Value) -> Edit:
        """The edit that gives a setting the first of `values` that it does not have now."""
        setting, now = self.model.settings.get(name), self.conversation.setup.settings.get(name)
        others = [value for value in values if value != now]
        taken = [value for value in others if not setting or not setting.values or value in setting.values]
        step = Set(settings={name: (taken or others)[0]})
        return Edit(name.replace("_", "-"), title, step, setting.standing if setting else "documented")
