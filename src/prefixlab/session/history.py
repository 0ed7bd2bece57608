"""The messages that a client holds, and which of their thinking blocks still stand."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from prefixlab.core.blocks import Binding, Block, Kind, Part, fingerprint, part_name
from prefixlab.core.chain import EMPTY, POWERS, SLOTS, Chain
from prefixlab.core.copying import shallow_copy
from prefixlab.core.errors import InputError
from prefixlab.core.request import Head
from prefixlab.engine.thinking import Standing
from prefixlab.session.content import Piece

MAX_SLOTS = 2_000_000


class _TurnEnd(Struct, frozen=True, gc=False):
    start: int
    chain: Chain
    standing: Standing
    user_slot: int


class History:
    def __init__(self) -> None:
        self.chain = EMPTY
        self.standing: Standing = None
        self.user_slot = 0
        """Where the last user message that is not just tool results begins."""
        self.edited = False
        """Whether the thinking has to be checked again."""
        self.restored = False
        """Whether thinking has come back that the last check did not see."""
        self.thinking_taken_out = 0
        """How many thinking blocks steps have removed or cleared."""
        self._ends: list[_TurnEnd] = []
        self._image_slots: list[int] = []
        self._fleeting_slots: tuple[int, ...] = ()
        self._serial = 0

    def copy(self) -> "History":
        twin = shallow_copy(self)
        twin._ends, twin._image_slots = self._ends.copy(), self._image_slots.copy()
        return twin

    @property
    def turns(self) -> int:
        return len(self._ends)

    @property
    def has_images(self) -> bool:
        if not self._image_slots:
            return False
        held = (self.chain.block(slot) for slot in reversed(self._image_slots) if slot < self.chain.slots)
        return any(block.kind == "image" and block.visible for block in held)

    def removed_thinking(self, turn: int | None = None) -> dict[int, Block]:
        """What the client took out and could put back, by slot."""
        if not self.thinking_taken_out:
            return {}
        slots = self.blocks_of(turn) if turn else self.chain.blocks()
        return {slot: block.was for slot, block in slots if block.was and block.kind == "thinking"}

    def fresh_digest(self) -> int:
        """The fingerprint of content that equals no other."""
        self._serial += 1
        return self._serial

    def append(self, message: Sequence[Piece], made_under: Head | None = None) -> None:
        """Add one message of the current turn. An answer's thinking is bound to `made_under`."""
        chain, turn, opens = self.chain, len(self._ends) + 1, 1
        for piece in message:
            kind, tokens, digest, content, text, name = piece[:6]
            if not digest:
                digest = content = self._serial = self._serial + 1
            slot = chain.slots
            weight = content * POWERS[slot]
            if kind == "thinking" and made_under:
                binding = Binding(made_under, chain)
                block = Block(kind, tokens, digest, content, turn, 0, 1, weight, opens, text, name, binding)
                if made_under.setup.model.thinking.bound:
                    self.standing = (slot, self.standing)
            else:
                block = Block(kind, tokens, digest, content, turn, weight, 0, 0, opens, text, name)
                if kind in ("user", "image", "note"):
                    self.user_slot = slot
                    if kind == "image":
                        self._image_slots.append(slot)
                if piece.fleeting or kind == "note":
                    block = replace(block, fleeting=piece.fleeting)
                    self._fleeting_slots += (slot,)
            chain = chain.append(block)
            opens = 0
        if chain.slots > MAX_SLOTS:
            raise InputError(f"the history is longer than the limit of {MAX_SLOTS:,} blocks")
        self.chain = chain

    def end_turn(self, start: int) -> None:
        """Close the turn that began at slot `start`, and clear what was meant for that turn alone."""
        if self._fleeting_slots:
            blocks = {
                slot: self.chain.block(slot) for slot in self._fleeting_slots if slot < self.chain.slots
            }
            self._fleeting_slots = ()
            self.remove([slot for slot, block in blocks.items() if block.kind == "note"])
            self.change({slot: _cleared(block) for slot, block in blocks.items() if block.fleeting})
        self._ends.append(_TurnEnd(start, self.chain, self.standing, self.user_slot))

    def cut(self, slots: int, user_slot: int) -> None:
        self.chain, self.user_slot = self.chain.through(SLOTS, slots), user_slot
        while self.standing and self.standing[0] >= slots:
            self.standing = self.standing[1]

    def rewind(self, turn: int) -> None:
        """Go back to the end of a turn. Edits stay, unless the turn is on a branch that was left."""
        if turn == 0:
            self.cut(0, 0)
            return
        end = self._end_of(turn)
        slots = end.chain.slots
        if slots <= self.chain.slots and self.chain.through(SLOTS, slots).last.turn == end.chain.last.turn:
            self.cut(slots, end.user_slot)
        else:
            self.chain, self.standing, self.user_slot = end.chain, end.standing, end.user_slot
            self.edited = True

    def blocks_of(self, turn: int) -> Iterator[tuple[int, Block]]:
        """A turn's slots with their blocks, including those taken out."""
        return takewhile(lambda item: item[1].turn == turn, self.chain.blocks(self._end_of(turn).start))

    def current_blocks(self) -> list[tuple[int, Block]]:
        """The same for the turn that is being sent."""
        return list(takewhile(lambda item: item[1].turn > self.turns, self.backwards()))[::-1]

    def find(self, turn: int, part: Kind | None) -> dict[int, Block]:
        """The blocks of one part of a turn, or of the whole turn, by slot."""
        held = {slot: block for slot, block in self.blocks_of(turn) if block.sent}
        if not held:
            raise Absent(
                f"turn {turn} is not in the history: it was rejected, deleted, compacted or left behind"
            )
        found = {slot: block for slot, block in held.items() if part in (None, block.kind)}
        if not found:
            parts = ", ".join(dict.fromkeys(block.kind for block in held.values()))
            raise Absent(f"turn {turn} has no {part_name(part or '')}; it has {parts}")
        return found

    def backwards(self) -> Iterator[tuple[int, Block]]:
        chain = self.chain
        while chain.slots:
            yield chain.slots - 1, chain.last
            chain = chain.before_last()

    def unmasked(self, kind: Part) -> dict[int, Block]:
        """The blocks of a kind since the last one that the server cleared, newest first."""
        of_kind = (item for item in self.backwards() if item[1].kind == kind and item[1].sent)
        return dict(takewhile(lambda item: not item[1].masked, of_kind))

    def mask(self, slots: Sequence[int]) -> None:
        """Clear blocks as the server does: the model no longer sees them, but the client still sends them."""
        self.change({slot: self.chain.block(slot).hidden() for slot in slots})

    def change(self, blocks: Mapping[int, Block]) -> None:
        self.chain = self.chain.replaced(blocks)
        self.thinking_taken_out += sum(
            [block.kind == "thinking" and not block.visible for block in blocks.values()]
        )
        self.edited = True

    def put(self, slot: int, block: Block) -> None:
        """Put other content in a slot, as the client's edit does."""
        old = self.chain.block(slot)
        weight = block.content * POWERS[slot]
        block = replace(block, thought_sum=weight) if block.binding else replace(block, meaning=weight)
        self.change({slot: replace(block, turn=old.turn, messages=old.messages)})

    def remove(self, slots: Sequence[int]) -> None:
        """Take blocks out, as the client does. A message with nothing left goes too."""
        self.change({slot: self.chain.block(slot).removed() for slot in slots})
        for slot in slots:
            opening = self.chain.through(SLOTS, slot + 1)
            while opening.slots and not (opening.last.messages or opening.last.sent):
                opening = opening.before_last()
            later = takewhile(lambda item: not item[1].messages, self.chain.blocks(opening.slots))
            if opening.last.messages and not opening.last.sent and not any(block.sent for _, block in later):
                self.change({opening.slots - 1: replace(opening.last, messages=0)})

    def _end_of(self, turn: int) -> _TurnEnd:
        if turn > len(self._ends):
            sent = (
                f"the last turn before this step is {len(self._ends)}"
                if self._ends
                else "no turn comes first"
            )
            raise InputError(f"there is no turn {turn} yet; {sent}")
        return self._ends[turn - 1]


class Absent(InputError):
    """A step's block is not in the history."""


def _cleared(block: Block) -> Block:
    return replace(block, tokens=0, digest=fingerprint("cleared", block.digest))
