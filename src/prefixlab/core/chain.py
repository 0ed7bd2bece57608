"""An immutable list of blocks that knows the totals and the fingerprint of each of its prefixes.

Requests share nearly all their blocks, so they share this structure: a row of complete binary trees,
one for each set bit of the length. Appending costs O(1), and editing or cutting anywhere O(log n).
A block that is taken out leaves an empty slot, so the others keep their places.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Any

from msgspec import Struct

from prefixlab.core.blocks import Block

# A sequence's digest is a polynomial in its blocks' digests, so it does not depend on the trees' shape.
MODULUS = 2**89 - 1
BASE = 0x1B873593_CC9E2D51_85EBCB
_INVERSE = pow(BASE, -1, MODULUS)


class _Powers(dict[int, int]):
    def __missing__(self, exponent: int) -> int:
        lower = self.get(exponent - 1)
        power = self[exponent] = lower * BASE % MODULUS if lower else pow(BASE, exponent, MODULUS)
        return power


POWERS = _Powers()

Measure = Callable[[Any], int]
SLOTS: Measure = attrgetter("slots")
VISIBLE: Measure = attrgetter("visible")
TOKENS: Measure = attrgetter("tokens")
THOUGHTS: Measure = attrgetter("thoughts")


class _Totals(Struct, frozen=True, eq=False, gc=False):
    """The sums of the blocks' fields of the same names."""

    slots: int
    visible: int
    tokens: int
    digest: int
    meaning: int
    thoughts: int
    thought_sum: int
    messages: int

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.visible} blocks, {self.tokens} tokens>"


class Span(_Totals, frozen=True):
    left: Tree
    right: Tree
    last: Block


Tree = Block | Span


def _join(left: Tree, right: Tree, last: Block | None = None) -> Span:
    return Span(
        left.slots + right.slots,
        left.visible + right.visible,
        left.tokens + right.tokens,
        (left.digest * POWERS[right.visible] + right.digest) % MODULUS,
        left.meaning + right.meaning,
        left.thoughts + right.thoughts,
        left.thought_sum + right.thought_sum,
        left.messages + right.messages,
        left,
        right,
        last or (right.last if isinstance(right, Span) else right),
    )


class Chain(_Totals, frozen=True):
    rest: Chain | None
    """Everything before `tree`."""
    tree: Tree
    last: Block

    def append(self, block: Block) -> Chain:
        tree: Tree = block
        rest, carries = self, self.slots
        while carries & 1 and rest.rest is not None:
            tree = _join(rest.tree, tree, block)
            rest, carries = rest.rest, carries >> 1
        return Chain(
            self.slots + 1,
            self.visible + block.visible,
            self.tokens + block.tokens,
            (self.digest * BASE + block.digest) % MODULUS if block.visible else self.digest,
            self.meaning + block.meaning,
            self.thoughts + block.thoughts,
            self.thought_sum + block.thought_sum,
            self.messages + block.messages,
            rest,
            tree,
            block,
        )

    def _plus(self, tree: Tree) -> Chain:
        return Chain(
            self.slots + tree.slots,
            self.visible + tree.visible,
            self.tokens + tree.tokens,
            (self.digest * POWERS[tree.visible] + tree.digest) % MODULUS,
            self.meaning + tree.meaning,
            self.thoughts + tree.thoughts,
            self.thought_sum + tree.thought_sum,
            self.messages + tree.messages,
            self,
            tree,
            tree.last if isinstance(tree, Span) else tree,
        )

    def through(self, measure: Measure, amount: int) -> Chain:
        """The shortest prefix whose measure reaches `amount`; the whole chain if none does."""
        if amount <= 0:
            return EMPTY
        chain = self
        while chain.rest is not None and measure(chain.rest) >= amount:
            chain = chain.rest
        prefix, tree = chain.rest, chain.tree
        # A tree whose last block reaches the amount is taken whole, in the shape that append can merge.
        if prefix is None or measure(chain) - measure(chain.last) < amount:
            return chain
        missing = amount - measure(prefix)
        while type(tree) is Span:
            left = tree.left
            size = measure(left)
            if size < missing:
                prefix, missing, tree = prefix._plus(left), missing - size, tree.right
            elif type(left) is Span and size - measure(left.last) >= missing:
                tree = left
            else:
                return prefix._plus(left)
        return prefix._plus(tree)

    def before_last(self) -> Chain:
        return self.through(SLOTS, self.slots - 1)

    def block(self, slot: int) -> Block:
        return self.through(SLOTS, slot + 1).last

    def block_at(self, token: int) -> Block:
        """The block that holds a token, counted from 0."""
        chain = self
        while chain.rest is not None and chain.rest.tokens > token:
            chain = chain.rest
        tree = chain.tree
        token -= chain.tokens - tree.tokens
        while isinstance(tree, Span):
            if token < tree.left.tokens:
                tree = tree.left
            else:
                token -= tree.left.tokens
                tree = tree.right
        return tree

    def _trees(self, start: int = 0) -> tuple[Chain, list[Tree]]:
        """The trees that hold slots from `start` on, and the chain before them."""
        chain, trees = self, []
        while chain.rest is not None and chain.slots > start:
            trees.append(chain.tree)
            chain = chain.rest
        return chain, trees[::-1]

    def blocks(self, start: int = 0) -> Iterator[tuple[int, Block]]:
        """Each slot from `start` on with its block, empty slots included."""
        before, trees = self._trees(start)
        slot, stack = before.slots, trees[::-1]
        while stack:
            tree = stack.pop()
            if slot + tree.slots <= start:
                slot += tree.slots
            elif isinstance(tree, Span):
                stack += (tree.right, tree.left)
            else:
                yield slot, tree
                slot += 1

    def prefixes(self, salt: int, blocks: int, tokens: int) -> Iterator[tuple[int, int, int, Block]]:
        """(blocks, key, tokens, last block) of each prefix, longest first, on top of the given sums."""
        chain, digest = self, self.digest
        blocks += self.visible
        tokens += self.tokens
        while chain.rest is not None:
            stack = [chain.tree]
            while stack:
                tree = stack.pop()
                while type(tree) is Span and tree.visible:
                    stack.append(tree.left)
                    tree = tree.right
                if type(tree) is Block and tree.visible:
                    yield blocks, salt + digest, tokens, tree
                    digest = (digest - tree.digest) * _INVERSE % MODULUS
                    tokens -= tree.tokens
                    blocks -= 1
            chain = chain.rest

    def parting(self, other: Chain) -> tuple[int, Block | None, Block | None]:
        """The tokens that two chains share at the start, and the next block of each if this one goes on."""
        start = other.through(VISIBLE, self.visible)
        if start.digest == self.digest and start.visible == self.visible:
            return self.tokens, None, None
        ours, theirs, shared = self._trees()[1][::-1], other._trees()[1][::-1], 0
        while True:
            for stack in (ours, theirs):
                while stack and not stack[-1].visible:
                    stack.pop()
            if not ours:
                return shared, None, None
            mine, yours = ours[-1], theirs[-1] if theirs else None
            if yours and (mine.digest, mine.visible) == (yours.digest, yours.visible):
                shared += ours.pop().tokens
                theirs.pop()
            elif isinstance(yours, Span) and yours.slots > mine.slots:
                theirs[-1:] = yours.right, yours.left
            elif isinstance(mine, Span):
                ours[-1:] = mine.right, mine.left
            else:
                assert not isinstance(yours, Span)
                return shared, mine, yours

    def replaced(self, changes: Mapping[int, Block]) -> Chain:
        """The chain with other blocks in some slots."""
        slots = sorted(changes)

        def rebuild(tree: Tree, start: int) -> Tree:
            if isinstance(tree, Block):
                return changes.get(start, tree)
            index = bisect_left(slots, start)
            if index == len(slots) or slots[index] >= start + tree.slots:
                return tree
            return _join(rebuild(tree.left, start), rebuild(tree.right, start + tree.left.slots))

        return self._rebuilt(rebuild, slots[0]) if slots else self

    def _rebuilt(self, rebuild: Callable[[Tree, int], Tree], start: int = 0) -> Chain:
        chain, trees = self._trees(start)
        for tree in trees:
            chain = chain._plus(rebuild(tree, chain.slots))
        return chain


EMPTY = Chain(0, 0, 0, 0, 0, 0, 0, 0, None, _NOTHING := Block("user", 0, 0, 0, visible=0), _NOTHING)


class ThinkingFilter:
    """Hides some thinking blocks. It remembers each subtree, so a longer chain costs only what is new."""

    def __init__(self, hides: Callable[[Block], bool]) -> None:
        self._hides = hides
        self._seen: dict[Tree, Tree] = {}

    def apply(self, chain: Chain, end: int) -> Chain:
        """The chain as it is seen with the slots before `end` filtered."""

        def rebuild(tree: Tree, start: int) -> Tree:
            if start >= end or not tree.thoughts:
                return tree
            whole = start + tree.slots <= end
            if whole and tree in self._seen:
                return self._seen[tree]
            result: Tree
            if isinstance(tree, Block):
                result = tree.hidden() if self._hides(tree) else tree
            else:
                result = _join(rebuild(tree.left, start), rebuild(tree.right, start + tree.left.slots))
            if whole:
                self._seen[tree] = result
            return result

        return chain._rebuilt(rebuild)
