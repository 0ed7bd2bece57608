"""Steps that change earlier messages."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from prefixlab.core.blocks import Block, Part, part_name
from prefixlab.core.chain import SLOTS, THOUGHTS, VISIBLE
from prefixlab.core.errors import InputError
from prefixlab.core.models import Positive
from prefixlab.session.content import Content, Tokens, piece, size_of
from prefixlab.session.conversation import Conversation, Summarise
from prefixlab.session.document import Step
from prefixlab.session.history import Absent, History
from prefixlab.session.steps.revision import Revision, Which, index_of

TurnNumber = Annotated[Positive, Meta(description="the earlier turn, from 1")]
WhichPart = Annotated[Part | None, Meta(description="which part of it")]


def _part(history: History, turn: int, part: Part | None) -> dict[int, Block]:
    """The blocks of a part; of the turn's first part if none is named."""
    return history.find(turn, part or next(iter(history.find(turn, None).values())).kind)


def _what(turn: int, part: Part | None) -> str:
    return f"turn {turn}'s {part_name(part or 'input')}"


class EditMessage(Revision, frozen=True):
    """Change or trim a block of an earlier turn."""

    do = "edit-message"

    turn: TurnNumber
    part: WhichPart = None

    def _slot(self, history: History) -> int:
        blocks = _part(history, self.turn, self.part)
        return list(blocks)[self.pick(list(blocks.values()), _what(self.turn, self.part))]

    def target(self, conversation: Conversation) -> Block:
        return conversation.history.chain.block(self._slot(conversation.history))

    def revise(self, conversation: Conversation) -> None:
        history = conversation.history
        slot = self._slot(history)
        old = history.chain.block(slot)
        new = self.revised(old, (self.turn, slot), conversation)
        if old.masked:
            new = replace(old, content=new.content)
        elif old.fleeting:
            new = replace(new, tokens=0)
        if new.binding and new.content != old.content:
            new = replace(new, binding=replace(new.binding, intact=self.version == 1))
            history.restored = True
        history.put(slot, new)

    def describe(self) -> str:
        return self.wording(_what(self.turn, self.part))


class DeleteMessage(Step, frozen=True):
    """Take out an earlier turn, or a part of it."""

    do = "delete-message"

    turn: TurnNumber
    part: Annotated[Part | None, Meta(description="empty for the whole turn")] = None
    block: Which = None

    def apply(self, conversation: Conversation) -> None:
        blocks = conversation.history.find(self.turn, self.part)
        slots = list(blocks)
        if self.block:
            slots = [slots[index_of(self.block, list(blocks.values()), _what(self.turn, self.part))]]
        conversation.history.remove(slots)

    def describe(self) -> str:
        return (
            f"delete {_what(self.turn, self.part)}"
            if self.part
            else f"delete turn {self.turn} from the history"
        )


class SwapMessages(Step, frozen=True):
    """Let blocks of two earlier turns change places."""

    do = "swap-messages"

    turn: TurnNumber
    with_turn: Annotated[Positive, Meta(description="the other turn")]
    part: WhichPart = None

    def apply(self, conversation: Conversation) -> None:
        history = conversation.history
        first = min(_part(history, self.turn, self.part).items())
        second = max(_part(history, self.with_turn, self.part).items())
        if first[0] == second[0]:
            raise InputError("turn and with_turn name the same block")
        history.put(first[0], second[1])
        history.put(second[0], first[1])
        history.restored |= bool(first[1].thoughts or second[1].thoughts)

    def describe(self) -> str:
        return f"swap {_what(self.turn, self.part)} with turn {self.with_turn}'s"


class RemoveThinking(Step, frozen=True):
    """Leave thinking blocks out of the history."""

    do = "remove-thinking"

    which: Annotated[Literal["oldest", "newest", "all"], Meta(description="unless a turn is given")] = "all"
    count: Annotated[Positive, Meta(description="how many of the oldest or newest")] = 1
    turn: Annotated[Positive | None, Meta(description="only this turn's thinking")] = None

    def apply(self, conversation: Conversation) -> None:
        history = conversation.history
        if self.turn:
            history.remove(list(history.find(self.turn, "thinking")))
            return
        numbers = range(1, history.chain.thoughts + 1)
        if not numbers:
            raise Absent("the history holds no thinking")
        chosen = {"oldest": numbers[: self.count], "newest": numbers[-self.count :], "all": numbers}[
            self.which
        ]
        history.remove([history.chain.through(THOUGHTS, number).slots - 1 for number in chosen])

    def describe(self) -> str:
        if self.turn:
            return f"remove turn {self.turn}'s thinking"
        blocks = "thinking block" if self.count == 1 else f"{self.count} thinking blocks"
        return "remove all thinking" if self.which == "all" else f"remove the {self.which} {blocks}"


class RestoreThinking(Step, frozen=True):
    """Put back thinking that an earlier step removed."""

    do = "restore-thinking"

    turn: Annotated[Positive | None, Meta(description="only this turn's thinking")] = None

    def apply(self, conversation: Conversation) -> None:
        history = conversation.history
        removed = history.removed_thinking(self.turn)
        if not removed:
            raise Absent("no step has removed thinking there")
        history.change(removed)
        history.restored = True

    def describe(self) -> str:
        return f"restore turn {self.turn}'s thinking" if self.turn else "restore the removed thinking"


class Compact(Step, frozen=True):
    """Have the server replace the history with a summary, which is a request of its own."""

    do = "compact"

    tokens: Annotated[Content, Meta(description="the summary's size or text")]
    keep: Annotated[Tokens, Meta(description="how many of the last turns stay as they are")] = 0
    trigger: Annotated[Positive | None, Meta(description="instead, whenever the prompt passes this size")] = (
        None
    )

    def __post_init__(self) -> None:
        if self.keep and self.trigger:
            raise ValueError("compaction at a trigger keeps no turns; give keep or trigger")

    def apply(self, conversation: Conversation) -> None:
        if not self.trigger:
            if conversation.supports("compaction", "compaction on demand"):
                self._compact(conversation)
        elif conversation.supports("threshold-compaction", "compaction at a threshold"):
            least = conversation.model.features["threshold-compaction"].least
            if self.trigger < least:
                raise InputError(f"{conversation.model.name} takes no trigger under {least:,} tokens")
            conversation.each_turn(self.do, self._compact_if_due)

    def _compact_if_due(self, conversation: Conversation) -> None:
        if conversation.tokens > (self.trigger or 0):
            self._compact(conversation)

    def _compact(self, conversation: Conversation) -> None:
        history = conversation.history
        first = history.chain.through(VISIBLE, 1).slots - 1
        held = history.chain.blocks(max(first, 0))
        old = {
            slot: block for slot, block in held if not self.keep or block.turn <= history.turns - self.keep
        }
        if first not in old:
            raise Absent("there is nothing to compact before the turns that are kept")
        summary = conversation.place(piece("summary", self.tokens))
        conversation.detours += (Summarise(history.chain.through(SLOTS, max(old) + 1), summary.tokens),)
        # The summary vouches for what it replaces, so the kept turns' thinking stays valid.
        gone = {
            slot: replace(block.removed(restorable=False), meaning=block.meaning, messages=0)
            for slot, block in old.items()
        }
        gone[first] = replace(summary, meaning=old[first].meaning, messages=1)
        history.change(gone)

    def describe(self) -> str:
        when = f" past {self.trigger:,} tokens" if self.trigger else ""
        return f"compact the history to {size_of(self.tokens)}{when}"
