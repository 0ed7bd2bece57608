"""Which earlier request each one goes on from, so that interleaved conversations stay apart."""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import chain

from prefixlab.core.blocks import common_length
from prefixlab.traffic.sent import Sent
from prefixlab.traffic.wire import ANSWER_KINDS, Part

_CANDIDATES = 3
_RECENT_HEADS = 16
_ALIKE = 0.9


def _head(sent: Sent) -> tuple[str, int, int]:
    return sent.call.terms.model, sent.prompt.tools.digest, sent.prompt.system.digest


def _alike(old: Sequence[Part], new: Sequence[Part]) -> bool:
    """Whether two runs of blocks differ only as a clock or a reordering makes them."""
    theirs, ours = {part.digest for part in old}, {part.digest for part in new}
    was, now = (
        "".join([p.text or "" for p in one if p.digest not in other])
        for one, other in ((old, ours), (new, theirs))
    )
    start = common_length(was, now)
    changed = max(len(was), len(now)) - start - common_length(was[start:][::-1], now[start:][::-1])
    return changed <= (1 - _ALIKE) * sum(len(part.text or "") for part in new)


def _heads_alike(old: Sent, new: Sent) -> bool:
    same_model = old.call.terms.model == new.call.terms.model
    return (
        same_model
        and _alike(old.head_parts, new.head_parts)
        and _alike(old.prompt.system.parts, new.prompt.system.parts)
    )


class Lineage:
    def __init__(self) -> None:
        self._holders: dict[int, Sent] = {}
        """The latest request that sent or got each block."""
        self._by_head: dict[object, Sent] = {}
        self._recent: deque[Sent] = deque(maxlen=_RECENT_HEADS)

    def place(self, sent: Sent, parts: Sequence[Part]) -> tuple[Sent | None, bool]:
        """The earlier request that shares most of the messages, and whether this one continues it."""
        digests = {part.digest for part in parts}
        votes = Counter(map(self._holders.get, digests))
        likely = [holder for holder, _ in votes.most_common(_CANDIDATES + 1) if holder]
        # The latest holder may be a side request, which hides the one that both go on from.
        candidates = {one: one.tip.parts() for one in chain(likely, (h.before for h in likely)) if one}

        def rank(other: Sent) -> tuple[int, bool, int]:
            held = {part.digest for part in chain(candidates[other], other.answer)}
            return len(held & digests), _head(other) == _head(sent), other.order

        if candidates:
            before = max(candidates, key=rank)
            if _continues(before, candidates[before], sent, parts, digests):
                return before, True
            if _heads_alike(before, sent):
                return before, False
        return self._sibling(sent, parts)

    def _sibling(self, sent: Sent, parts: Sequence[Part]) -> tuple[Sent | None, bool]:
        alike = (other for other in reversed(self._recent) if _heads_alike(other, sent))
        before = self._by_head.get(_head(sent)) or next(alike, None)
        old = before.tip.parts() if before and before.tip.depth == 1 < sent.tip.depth else None
        return before, old is not None and _alike(old, parts[: len(old)])

    def record(self, sent: Sent, parts: Sequence[Part]) -> None:
        self._holders.update(dict.fromkeys([part.digest for part in chain(parts, sent.answer)], sent))
        if _head(sent) not in self._by_head:
            self._recent.append(sent)
        self._by_head[_head(sent)] = sent


def _continues(before: Sent, old: list[Part], sent: Sent, new: Sequence[Part], digests: set[int]) -> bool:
    shared = [part for part in old if part.digest in digests]
    answer, has_history = before.answer, any(part.kind in ANSWER_KINDS for part in shared)
    if before.file != sent.file and not (has_history or _heads_alike(before, sent)):
        return False
    if answer and answer[-1].digest in digests and answer[-1].digest not in {part.digest for part in old}:
        return True
    if sent.tip is before.tip:
        return has_history or _head(sent) == _head(before)
    grown = sent.tip.depth > before.tip.depth or (len(new) > len(old) == len(shared))
    return grown and 2 * len(shared) >= len(old) and (has_history or not answer or _heads_alike(before, sent))
