"""The client's side of the thinking check: what fails, what is dropped, and what the model then sees."""

from collections.abc import Iterable

from prefixlab.core.blocks import Block
from prefixlab.core.chain import SLOTS, THOUGHTS, Chain
from prefixlab.core.copying import shallow_copy
from prefixlab.core.models import Model
from prefixlab.core.request import Head, message_path
from prefixlab.engine.outcome import Fate, Voided
from prefixlab.engine.thinking import Reader, check, check_all
from prefixlab.session.history import History


class Reasoning:
    def __init__(self, *, keep: bool) -> None:
        """With `keep`, voided thinking is still sent and billed, so that losing it shows no saving."""
        self.keep = keep
        self._counted: set[tuple[int, int]] = set()
        self._failed_but_sent = False
        self._checked_for: tuple[Model, bool] | None = None
        self._last_turn_on: dict[Model, int] = {}
        self._readers: dict[Model, Reader] = {}

    def copy(self) -> "Reasoning":
        twin = shallow_copy(self)
        twin._counted, twin._last_turn_on = self._counted.copy(), self._last_turn_on.copy()
        return twin

    def check(self, head: Head, history: History) -> tuple[Voided | None, dict[int, Block]]:
        """The thinking that fails on the next request, and the blocks that must be dropped for it."""
        model = head.setup.model
        mode = "off" if self.keep else head.setup.settings["thinking_check"]
        enforced = model.thinking.bound and mode != "off"
        last_model = self._checked_for[0] if self._checked_for else model
        unreadable = self._unreadable(model, last_model, history) if model is not last_model else {}
        failed: dict[int, Block] = {}
        if model.thinking.bound:
            whole = history.restored or (
                enforced and self._failed_but_sent and self._checked_for != (model, True)
            )
            chain = history.chain
            failed, history.standing = (
                check_all(head, chain) if whole else check(head, chain, history.standing)
            )
            history.restored = False
        history.edited, self._checked_for = False, (model, enforced)
        self._last_turn_on.setdefault(model, 0)
        if not (failed or unreadable):
            return None, {}
        # What the model cannot read is left out before the check, with no error.
        reader = self._reader(model)
        refused = {slot: block for slot, block in failed.items() if not reader.cannot_read(block)}
        dropped = refused if enforced else {}
        self._failed_but_sent |= len(dropped) < len(failed)
        void = {**unreadable, **failed}
        fresh = [block for slot, block in void.items() if (slot, block.turn) not in self._counted]
        self._counted.update((slot, block.turn) for slot, block in void.items())
        lost = {} if self.keep else {**unreadable, **dropped}
        if not (fresh or lost):
            return None, {}
        fate: Fate = "unreadable" if lost else "unchecked"
        if dropped:
            fate = "rejected" if mode == "error" else "dropped"
        path = message_path(history.chain.through(SLOTS, min(refused or void) + 1))
        return Voided(len(fresh), _tokens(fresh), fate, path, _tokens(lost.values())), dropped

    def seen(self, model: Model, history: History) -> Chain:
        """The history as the model gets it."""
        chain = history.chain
        if len(self._last_turn_on) > 1 and not self.keep:
            chain = self._reader(model).readable(chain)
        return self._reader(model).stripped(chain, history.user_slot) if model.thinking.strips else chain

    def _reader(self, model: Model) -> Reader:
        return self._readers.get(model) or self._readers.setdefault(model, Reader(model))

    def _unreadable(self, model: Model, last_model: Model, history: History) -> dict[int, Block]:
        """The thinking made since the model last answered that it cannot read."""
        self._last_turn_on[last_model] = history.turns
        found = {}
        for count in range(history.chain.thoughts, 0, -1):
            through = history.chain.through(THOUGHTS, count)
            if through.last.turn <= self._last_turn_on.get(model, 0):
                break
            if self._reader(model).cannot_read(through.last):
                found[through.slots - 1] = through.last
        return found


def _tokens(blocks: Iterable[Block]) -> int:
    return sum(block.tokens for block in blocks)
