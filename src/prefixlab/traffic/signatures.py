"""The thinking check on logged requests. What the response says of it wins over the prediction."""

import re

from prefixlab.core.blocks import Block
from prefixlab.core.chain import SLOTS, THOUGHTS, Chain
from prefixlab.core.models import Model
from prefixlab.core.request import Head
from prefixlab.engine.outcome import Fate, Voided
from prefixlab.engine.thinking import Reader, check_all
from prefixlab.traffic.sent import Sent


def dotted(path: str) -> str:
    """A path as the API's errors write it."""
    return re.sub(r"\[(\d+)\]", r".\1", path)


def _thoughts(chain: Chain) -> dict[int, Block]:
    ends = (chain.through(THOUGHTS, count) for count in range(1, chain.thoughts + 1))
    return {end.slots - 1: end.last for end in ends}


class ThinkingCheck:
    def __init__(self) -> None:
        self._readers: dict[Model, Reader] = {}
        self._counted: set[int] = set()
        self._lost: set[int] = set()

    def seen(self, sent: Sent, head: Head, user_slot: int) -> Chain:
        """The messages as the model gets them. It notes on `sent` the thinking that fails."""
        model, chain = head.setup.model, sent.chain
        reader = self._readers.get(model) or self._readers.setdefault(model, Reader(model))
        if not chain.thoughts:
            return chain
        switched = len(self._readers) > 1
        unreadable = {s: b for s, b in _thoughts(chain).items() if reader.cannot_read(b)} if switched else {}
        failed = check_all(head, chain)[0] if model.thinking.bound else {}
        failed = {slot: block for slot, block in failed.items() if slot not in unreadable}
        fate = _fate(sent, model)
        sent.failing = tuple(dotted(block.name) for block in failed.values())
        if sent.reply.failed is not None or (fate == "rejected" and sent.billed):
            failed = _recorded(sent, failed)
        self._note(sent, failed or unreadable, fate if failed else "unreadable")
        gone = unreadable | (failed if fate == "dropped" else {})
        chain = chain.replaced({slot: block.hidden() for slot, block in gone.items()})
        return reader.stripped(chain, user_slot) if model.thinking.strips else chain

    def _note(self, sent: Sent, failed: dict[int, Block], fate: Fate) -> None:
        """Each block is counted once as voided, and once as lost."""
        fresh = [block for block in failed.values() if block.digest not in self._counted]
        lost = [block for block in failed.values() if block.digest not in self._lost and fate != "unchecked"]
        self._counted.update(block.digest for block in fresh)
        self._lost.update(block.digest for block in lost)
        if fresh or lost or (failed and fate == "rejected"):
            blocks = fresh or lost or list(failed.values())
            first = sent.chain.through(SLOTS, min(failed) + 1)
            tokens, lost_tokens = (sum(block.tokens for block in some) for some in (blocks, lost))
            sent.voided = Voided(len(blocks), tokens, fate, dotted(first.last.name), lost_tokens)
            sent.first_voided = first


def _fate(sent: Sent, model: Model) -> Fate:
    asked = sent.prompt.settings.get("thinking_check")
    if sent.reply.dropped or (asked == "drop" and not sent.reply.failed):
        return "dropped"
    enforced = asked == "error" or "off" not in model.settings["thinking_check"].values
    return "unchecked" if sent.billed and (sent.reply.failed or not enforced) else "rejected"


def _recorded(sent: Sent, predicted: dict[int, Block]) -> dict[int, Block]:
    """A 400 names only the first block that fails."""
    paths = sent.reply.failed or ()
    named = {slot: block for slot, block in _thoughts(sent.chain).items() if dotted(block.name) in paths}
    return predicted if sent.failed and named.keys() <= predicted.keys() else named
