"""Every edit that could be made before a turn, each tried on the session."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.core.models import Feature, Rule, Standing
from prefixlab.core.money import exact
from prefixlab.session.document import Session, Turn, step_table
from prefixlab.session.editing import insert
from prefixlab.session.simulation import Simulation
from prefixlab.session.steps import SwitchModel
from prefixlab.whatif.comparison import Priced
from prefixlab.whatif.edit import Edit, Need, Spot
from prefixlab.whatif.edits import common_edits
from prefixlab.whatif.jobs import Job, playing
from prefixlab.whatif.verdict import Verdict, judge

UNAVAILABLE = "not possible here"
GROUPS = ("loses both", "loses thinking", "loses the cache", "loses neither", "rejected", UNAVAILABLE)

FIRST_TURN = Turn(user=2000, thinking=1000, reply=500)
LATER_TURN = Turn(tool_result=3000, thinking=1000, reply=500)

_WEAKEST_FIRST: tuple[Standing, ...] = ("assumed", "inferred", "documented")


class Trial(Struct, frozen=True):
    """An edit with its verdict, or with the reason that it cannot be made."""

    edit: Edit
    verdict: Verdict | None = None
    reason: str = ""

    @property
    def group(self) -> str:
        return self.verdict.group if self.verdict else UNAVAILABLE

    def to_json(self) -> dict[str, Any]:
        edit, verdict = self.edit, self.verdict
        row = {"id": edit.id, "title": edit.title, "step": step_table(edit.step)}
        if verdict is None or verdict.unanswered:
            return {**row, "reason": verdict.error if verdict else self.reason}
        return {
            **row,
            "cache": verdict.cache,
            "thinking": verdict.thinking,
            "delta_usd": exact(verdict.delta_usd),
            "input_usd": exact(verdict.input_usd),
            "output_delta_usd": exact(verdict.output_delta_usd),
            "thinking_voided": verdict.voided,
            "standing": edit.standing,
            "added": [need.what for need in edit.needs],
            "error": verdict.error,
            "pays_back_at_turn": verdict.pays_back,
            "notes": list(verdict.notes),
        }


class Menu:
    """Build one with `open_menu`."""

    def __init__(self, base: Priced, spot: Spot) -> None:
        self.base, self.spot, self.turn = base, spot, spot.turn
        self.catalogue = base.actual.catalogue
        extra = (_next_turn(base.session),) if spot.turn > base.actual.turns else ()
        rows = (*common_edits(spot), *spot.own_edits())
        self.edits = [replace(edit, standing=self._standing(edit), needs=edit.needs + extra) for edit in rows]
        self.trials: dict[str, Trial] = {}
        self._prepared: dict[tuple[str, ...], Priced] = {(): base}

    def _standing(self, edit: Edit) -> Standing:
        """No better than that of the model's own rule."""
        model = self.spot.model
        level = {"edit-system": "system", "edit-message": "messages", "switch-model": "model"}.get(
            edit.step.do
        )
        known: tuple[Feature | Rule | None, ...] = (
            model.features.get(edit.step.do),
            model.rules.get(f"{level or 'tools'}_changed"),
        )
        known += (model.rules.get("caching"),)
        standings = [edit.standing, *[fact.standing for fact in known if fact]]
        return min(standings, key=_WEAKEST_FIRST.index)

    def prepared(self, edit: Edit) -> Session:
        """The session with what the edit needs."""
        session = self.base.session
        for need in edit.needs:
            session = need.add(session)
        return session

    def price(self, edit: Edit) -> Job[Trial]:
        if edit.id not in self.trials:
            try:
                self.trials[edit.id] = Trial(edit, (yield from self.verdict(edit)))
            except InputError as error:
                self.trials[edit.id] = Trial(edit, reason=str(error).rpartition("): ")[2])
        return self.trials[edit.id]

    def price_all(self) -> Job[list[Trial]]:
        """Group by group."""
        trials = []
        for edit in self.edits:
            trials.append((yield from self.price(edit)))
        return sorted(trials, key=lambda trial: GROUPS.index(trial.group))

    def base_for(self, edit: Edit) -> Job[Priced]:
        key = tuple(need.what for need in edit.needs)
        if key not in self._prepared:
            self._prepared[key] = Priced(self.prepared(edit), self.catalogue, like=self.base)
        return (yield from playing(self._prepared[key]))

    def verdict(self, edit: Edit) -> Job[Verdict]:
        base = yield from self.base_for(edit)
        session = insert(base.session, self.turn, edit.step)
        changed = yield from playing(Priced(session, self.catalogue, like=base))
        verdict = judge(base, changed, self.turn)
        if verdict.fell_back and not isinstance(edit.step, SwitchModel):
            # After a switch, what the model lacks passes with a note. Here that note is the answer.
            raise InputError(verdict.notes[0].partition(", so ")[0])
        return verdict


def open_menu(base: Priced, turn: int) -> Job[Menu]:
    """The menu before `turn`; one past the last turn stands for a turn yet to come."""
    simulation = base.actual
    if not 1 <= turn <= simulation.turns + 1:
        raise InputError(f"there is no turn {turn}; the session has {simulation.turns}")
    before = yield from playing(
        Simulation(base.session, simulation.catalogue, like=simulation, stop_before=turn)
    )
    return Menu(base, Spot(turn, before.conversation))


def next_turn(session: Session) -> Turn:
    """A turn like the session's last."""
    last = next((step for step in reversed(session.steps) if isinstance(step, Turn)), None)
    return FIRST_TURN if last is None else LATER_TURN if last == FIRST_TURN else replace(last, repeat=1)


def _next_turn(session: Session) -> Need:
    return Need("one more turn", lambda base: insert(base, base.turns + 1, next_turn(session)))


def middle_turn(turns: int) -> int:
    return turns // 2 + 1
