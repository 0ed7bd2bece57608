"""The thinking check, and which thinking a model gets to see."""

from prefixlab.core.blocks import Block
from prefixlab.core.chain import SLOTS, THOUGHTS, Chain, ThinkingFilter
from prefixlab.core.models import Model
from prefixlab.core.request import Head

# The slots of the thinking blocks that have not failed, newest on top, as a linked list that forks share.
Standing = tuple[int, "Standing"] | None


def is_valid(head: Head, through: Chain) -> bool:
    """Whether the thinking block that ends `through` passes the check in a request with this head."""
    block = through.last
    binding = block.binding
    if binding is None or not (head.setup.model.thinking.bound and binding.head.setup.model.thinking.bound):
        return True
    origin = binding.before
    if not binding.intact or binding.head.meaning != head.meaning or origin.meaning != through.meaning:
        return False
    # The thinking sent before it must be what it was made after, less any number of the oldest blocks.
    removed = origin.thoughts - (through.thoughts - 1)
    expected = origin.thought_sum - origin.through(THOUGHTS, removed).thought_sum
    return removed >= 0 and through.thought_sum - block.thought_sum == expected


def check(head: Head, chain: Chain, standing: Standing) -> tuple[dict[int, Block], Standing]:
    """The standing blocks that now fail, by slot, and those that still stand.

    A block was made while every standing block before it was valid. So the newest valid one ends the search.
    """
    failed = {}
    while standing:
        through = chain.through(SLOTS, standing[0] + 1)
        if through.last.thoughts:
            if is_valid(head, through):
                break
            failed[standing[0]] = through.last
        standing = standing[1]
    return failed, standing


def check_all(head: Head, chain: Chain) -> tuple[dict[int, Block], Standing]:
    """The same for every block sent, including those that were absent or had failed before."""
    failed: dict[int, Block] = {}
    standing: Standing = None
    for count in range(1, chain.thoughts + 1):
        through = chain.through(THOUGHTS, count)
        if not is_valid(head, through):
            failed[through.slots - 1] = through.last
        elif through.last.binding and through.last.binding.head.setup.model.thinking.bound:
            standing = (through.slots - 1, standing)
    return failed, standing


class Reader:
    """A model's view of a history, without the thinking that it cannot read or that it strips."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._unreadable = ThinkingFilter(self.cannot_read)
        self._stripped = ThinkingFilter(lambda _: True)

    def cannot_read(self, block: Block) -> bool:
        return block.binding is not None and not self._model.reads_thinking_of(block.binding.head.setup.model)

    def readable(self, chain: Chain) -> Chain:
        return self._unreadable.apply(chain, chain.slots)

    def stripped(self, chain: Chain, user_slot: int) -> Chain:
        """The chain without the thinking before the last user message."""
        return self._stripped.apply(chain, user_slot) if chain.through(SLOTS, user_slot).thoughts else chain
