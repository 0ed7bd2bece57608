"""The session steps that turn one logged request's messages into the next one's."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, cast

from msgspec import Struct

from prefixlab.core.blocks import Block, Part
from prefixlab.core.chain import EMPTY, SLOTS, Chain
from prefixlab.session.content import Content
from prefixlab.session.document import Step
from prefixlab.session.steps import DeleteMessage, EditMessage, Rewind
from prefixlab.traffic.head_trace import content_of, revision
from prefixlab.traffic.wire import ANSWER_KINDS


class _Held(Struct, eq=False):
    block: Block
    turn: int
    """0 for a block that was inserted into the history."""
    part: Part

    @property
    def carries(self) -> bool:
        """No step inserts a block, so the next one that may be edited grows by as much."""
        return self.turn > 0 and not self.block.thoughts


class MessageTrace:
    def __init__(self, text: bool) -> None:
        self.turns: list[defaultdict[Part, list[Content]]] = []
        """Each turn's parts. Its answer is filled in from the request after it."""
        self.voided: set[int] = set()
        """The digests of thinking that the session drops by itself."""
        self._text = text
        self._held: list[_Held] = []
        self._chain = EMPTY
        self._turn = 0
        """The last turn of the conversation that is being followed."""
        self._following: object = None
        self._others: dict[object, tuple[list[_Held], Chain, int]] = {}

    def follow(self, conversation: object) -> list[Step]:
        """Go on with another of the session's conversations."""
        if conversation is self._following:
            return []
        self._others[self._following] = self._held, self._chain, self._turn
        self._following = conversation
        self._held, self._chain, self._turn = self._others.get(conversation) or ([], EMPTY, 0)
        return [Rewind(turn=self._turn)] if self.turns else []

    def steps_to(self, chain: Chain) -> list[Step]:
        """The edits that come before the turn that sends `chain`. It adds that turn."""
        old, self._chain = self._chain, chain
        steps: list[Step] = []
        if chain.slots >= old.slots and chain.through(SLOTS, old.slots).digest == old.digest:
            new = self._blocks(chain, old.slots)
        else:
            self._held = [held for held in self._held if held.block.digest not in self.voided]
            new = self._edit(self._blocks(chain, 0), steps)
        answers = self._turn and not any(isinstance(step, Rewind) for step in steps)
        answer = (
            next((n for n, block in enumerate(new) if block.kind not in ANSWER_KINDS), len(new))
            if answers
            else 0
        )
        for block in new[:answer]:
            self._hold(block, cast(Part, block.kind))
        self.turns.append(defaultdict(list))
        self._turn = len(self.turns)
        for block in new[answer:]:
            self._hold(block, block.kind if block.kind in ("tool_result", "image") else "user")
        return steps

    def _blocks(self, chain: Chain, start: int) -> list[Block]:
        return [block for _, block in chain.blocks(start) if block.digest not in self.voided]

    def _hold(self, block: Block, part: Part) -> None:
        self.turns[self._turn - 1][part].append(content_of(block, self._text))
        self._held.append(_Held(block, self._turn, part))

    def _address(self, held: _Held) -> dict[str, Any]:
        siblings = [other for other in self._held if other.turn == held.turn and other.part == held.part]
        return {"turn": held.turn, "part": held.part, "block": siblings.index(held) + 1}

    def _carried(self) -> dict[_Held, tuple[Block, ...]]:
        """Each block that stands for inserted ones too, with those and then itself."""
        carried, inserted = {}, []
        for held in self._held:
            if not held.turn:
                inserted.append(held.block)
            elif inserted and held.carries:
                carried[held], inserted = (*inserted, held.block), []
        return carried

    def _edit(self, new: list[Block], steps: list[Step]) -> list[Block]:
        """Add the steps that bring the history in line, and return the blocks that are appended to it."""
        before = self._carried()
        appended = self._align(new, steps)
        after = self._carried()
        for held in self._held:
            if after.get(held) != before.get(held):
                size = sum(block.tokens for block in after.get(held, [held.block]))
                steps.append(EditMessage(**self._address(held), tokens=size))
        return appended

    def _align(self, new: list[Block], steps: list[Step]) -> list[Block]:
        old = list(self._held)
        matcher = SequenceMatcher(
            None, [held.block.digest for held in old], [block.digest for block in new], False
        )
        for kind, start, end, new_start, new_end in matcher.get_opcodes():
            were, are, at_end = old[start:end], new[new_start:new_end], (end, new_end) == (len(old), len(new))
            if kind == "equal":
                continue
            while were and are and _stands_for(are[0], were[0].block, at_end):
                held, block = were.pop(0), are.pop(0)
                if held.turn:
                    steps += [EditMessage(**self._address(held), **revision(held.block, block, self._text))]
                held.block = block
            if at_end:
                self._cut(were, are, steps)
                return are
            self._delete(were, steps)
            if are:
                at = self._held.index(old[end])
                self._held[at:at] = [_Held(block, 0, "user") for block in are]
        return []

    def _delete(self, gone: Sequence[_Held], steps: list[Step]) -> None:
        for held in gone:
            steps += [DeleteMessage(**self._address(held))] if held.turn else []
            self._held.remove(held)

    def _cut(self, gone: Sequence[_Held], appended: Sequence[Block], steps: list[Step]) -> None:
        """The end of the history is gone: a note that lasted one turn, or else the client went back."""
        if not gone:
            return
        last, answered = self.turns[self._turn - 1], appended and appended[0].kind in ANSWER_KINDS
        if answered and all(held.turn == self._turn and held.part == "user" for held in gone):
            last["note"], last["user"] = last["user"][-len(gone) :], last["user"][: -len(gone)]
            del self._held[-len(gone) :]
            return
        turn = max((held.turn for held in self._held[: -len(gone)]), default=0)
        steps += [Rewind(turn=turn)] * (turn < self._turn)
        self._held = [held for held in self._held if held.turn <= turn]
        self._delete([held for held in gone if held.turn <= turn], steps)


def _stands_for(new: Block, old: Block, at_end: bool) -> bool:
    return new.kind == old.kind and (not at_end or (bool(new.name) and new.name == old.name))
