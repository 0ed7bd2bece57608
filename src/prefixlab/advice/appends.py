"""Edits that could have been appends. They change what the model sees, so they are no part of a plan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.core.models import Model
from prefixlab.core.money import ZERO, exact
from prefixlab.session.conversation import Conversation
from prefixlab.session.document import Session, Step, Turn
from prefixlab.session.simulation import Simulation
from prefixlab.session.steps import Pause, SwitchModel
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.better import appended
from prefixlab.whatif.jobs import Job, playing

# Each figure is a run of the session, so more edits than this are priced by their kind.
LISTED_SINGLY = 4


class _Swap(NamedTuple):
    session: int
    place: int
    turn: int
    edit: Step
    instead: Step


class Append(NamedTuple):
    """What appending would save under one plan, with voided thinking counted as still sent on both sides."""

    edit: str
    instead: str
    turns: tuple[int, ...]
    """The turn that each edit comes before."""
    saves_usd: Decimal
    thinking_kept: int
    """The tokens of thinking that are no longer voided."""

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "saves_usd": exact(self.saves_usd)}


def find_appends(
    sessions: Sequence[Session], catalogue: Catalogue
) -> Job[tuple[list[Append], Append | None]]:
    """Each on its own, best first; and all of them in one run, as their savings overlap."""
    swaps = []
    for number, session in enumerate(sessions):
        for swap in _swaps(number, session, catalogue):
            swaps.append(swap)
            yield False
    groups: defaultdict[object, list[_Swap]] = defaultdict(list)
    for number, swap in enumerate(swaps):
        groups[number if len(swaps) <= LISTED_SINGLY else (swap.edit.do, swap.instead.do)].append(swap)
    bases = {}
    for number in dict.fromkeys(swap.session for swap in swaps):
        bases[number] = yield from playing(Simulation(sessions[number], catalogue, keep_thinking=True))
    appends, priced = [], []
    for group in groups.values():
        if append := (yield from _price(group, bases)):
            priced += group
            appends += [append] * (append.saves_usd > 0 or append.thinking_kept > 0)
    together = (yield from _price(priced, bases)) if appends and len(groups) > 1 else None
    return sorted(appends, key=lambda append: -append.saves_usd), together


def _swaps(number: int, session: Session, catalogue: Catalogue) -> Iterator[_Swap]:
    model, turn = catalogue.model(session.model), 1
    for place, step in enumerate(session.steps):
        if isinstance(step, Turn):
            turn += step.repeat
        elif isinstance(step, SwitchModel):
            model = catalogue.model(step.model)
        elif turn > 1 and not isinstance(step, Pause):
            others = (*appended(step), *catalogue.vendor(model).instead(step))
            if instead := next((other for other in others if _appends(other, model, catalogue)), None):
                yield _Swap(number, place, turn, step, instead)


def _appends(step: Step, model: Model, catalogue: Catalogue) -> bool:
    """Whether the model takes the step, and it adds a message."""
    conversation = Conversation(Session(model=model.id), catalogue, model)
    with suppress(InputError):
        step.apply(conversation)
        for hook in list(conversation.hooks.values()):
            hook(conversation)
    return bool(conversation.appended)


def _price(swaps: Sequence[_Swap], bases: dict[int, Simulation]) -> Job[Append | None]:
    """None where a later step needs what the edit did."""
    changed = {number: list(bases[number].session.steps) for number in {swap.session for swap in swaps}}
    for swap in swaps:
        changed[swap.session][swap.place] = swap.instead
    saved, kept = ZERO, 0
    for number, steps in changed.items():
        base = bases[number]
        session = replace(base.session, steps=tuple(steps))
        try:
            run = yield from playing(Simulation(session, base.catalogue, keep_thinking=True, like=base))
        except InputError:
            return None
        was, now = base.totals, run.totals
        if was.input_usd is None or now.input_usd is None or now.unanswered != was.unanswered:
            return None
        saved += was.input_usd - now.input_usd
        kept += was.thinking_voided - now.thinking_voided
    edit, instead = _words([swap.edit for swap in swaps]), _words([swap.instead for swap in swaps])
    return Append(edit, instead, tuple(sorted(swap.turn for swap in swaps)), saved, max(0, kept))


def _words(steps: Sequence[Step]) -> str:
    described = {step.describe() for step in steps}
    return described.pop() if len(described) == 1 else ", ".join(dict.fromkeys(step.do for step in steps))
