"""A session played step by step. It can stop at any turn, and go on from where another one parts ways."""

from datetime import date
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from prefixlab.core.errors import InputError, located
from prefixlab.engine.outcome import Outcome, Totals
from prefixlab.engine.server import Server
from prefixlab.session.conversation import ESTIMATED, Conversation
from prefixlab.session.document import MAX_TURNS, Session, Step, Turn
from prefixlab.session.markers import Markers, check_turn_breakpoints
from prefixlab.session.player import Player, script_of
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.vendors.plugins import PluginError

CHECKPOINTS = 32
MIN_TURNS_BETWEEN_CHECKPOINTS = 25


class StepError(InputError):
    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


class Applied(Struct, frozen=True, eq=False):
    """A step that is not a turn, in its place among the requests."""

    step: Step
    index: int
    turn: int
    """The turn that it comes before."""
    words: str


Row = Outcome | Applied


class _Checkpoint(NamedTuple):
    """The state right after a turn."""

    player: Player
    step: int
    repeats: int
    rows: int
    totals: Totals


class Simulation:
    def __init__(
        self,
        session: Session,
        catalogue: Catalogue,
        *,
        model: str | None = None,
        keep_thinking: bool = False,
        like: "Simulation | None" = None,
        stop_before: int = MAX_TURNS + 1,
    ) -> None:
        """`model` stands in for the session's own. The turns shared with `like` are not played again."""
        self.session = session
        self.catalogue = catalogue
        self.model = catalogue.model(model or session.model)
        self.keep_thinking = keep_thinking
        self.prices_on = session.prices_on or date.today()
        self.turns = session.turns
        if self.turns > MAX_TURNS:
            raise InputError(f"the session has {self.turns:,} turns; the limit is {MAX_TURNS:,}")
        self.rows: list[Row] = []
        self.totals = Totals()
        """Of the rows so far."""
        self.played = 0
        self.done = False
        self._index = self._repeats = 0
        self._checkpoints: dict[int, _Checkpoint] = {}
        self._spacing = max(MIN_TURNS_BETWEEN_CHECKPOINTS, self.turns // CHECKPOINTS)
        self._last_turn = stop_before - 1
        shared = min(self._shared_turns(like), self._last_turn) if like else 0
        if like and like.keep_thinking != keep_thinking:
            shared = min(shared, like._last_intact()) if keep_thinking else 0
        if like and shared:
            self._checkpoints = like._checkpoints_to(shared)
        if like and self._checkpoints:
            with catalogue.blaming():
                self._restore(like, max(self._checkpoints))
        else:
            server = Server(catalogue.vendor, self.prices_on, session.start_in_utc(self.prices_on))
            conversation = Conversation(session, catalogue, self.model)
            self._player = Player(conversation, server, session.gap, keep_thinking=keep_thinking)
        # The next what-if will most likely part ways at the same turn.
        self._parting = (like._checkpoints if like and like.keep_thinking == keep_thinking else {}, shared)

    @property
    def requests(self) -> list[Outcome]:
        return [row for row in self.rows if isinstance(row, Outcome)]

    @property
    def conversation(self) -> Conversation:
        """What the next turn would send."""
        return self._player.conversation

    @cached_property
    def opening(self) -> Markers:
        """The session's caching as the model has it on the first turn."""
        return Markers(self.session.cache, self.model, lambda *_: None)

    @property
    def notes(self) -> list[str]:
        unpriced = f"A price is missing for {self.prices_on}, so some figures are unknown."
        return [
            *self.conversation.notes,
            *[unpriced] * (self.totals.input_usd is None and not self.model.meter),
        ]

    @property
    def estimated(self) -> bool:
        return ESTIMATED in self.conversation.notes

    def keeping_thinking(self, like: "Simulation | None") -> "Simulation":
        """The same session with voided thinking still sent. Until some is lost, the two run alike."""
        if like is None or self._shared_turns(like) <= self._last_intact():
            like = self
        return Simulation(self.session, self.catalogue, model=self.model.id, keep_thinking=True, like=like)

    def _last_intact(self) -> int:
        return max((turn for turn, at in self._checkpoints.items() if not at.totals.thinking_lost), default=0)

    def finish(self) -> "Simulation":
        self.advance(MAX_TURNS + 1)
        return self

    def advance(self, turns: int) -> None:
        """Play up to that many more turns. Raises InputError at a step that makes no sense."""
        steps, goal = self.session.steps, min(self.played + turns, self._last_turn)
        counted = len(self.rows)
        try:
            with self.catalogue.blaming():
                counted = self._run(goal, counted)
        except InputError as error:
            message = f"step {self._index + 1} ({steps[self._index].do}): {error}"
            raise (
                PluginError(message) if isinstance(error, PluginError) else StepError(message, self._index)
            ) from error.__cause__
        self._count(counted)
        if self._index == len(steps) and self._last_turn == MAX_TURNS:
            with located("breakpoints"):
                check_turn_breakpoints(self.session, self.conversation.plan)
        self.done = self._index == len(steps) or self.played == self._last_turn

    def _run(self, goal: int, counted: int) -> int:
        steps = self.session.steps
        while self._index < len(steps):
            step = steps[self._index]
            if isinstance(step, Turn):
                counted = self._play(step, goal, counted)
                if self._repeats < step.repeat:
                    break
            else:
                step.apply(self.conversation)
                self.rows.append(Applied(step, self._index, self.played + 1, step.describe()))
            self._index, self._repeats = self._index + 1, 0
        return counted

    def _play(self, turn: Turn, goal: int, counted: int) -> int:
        script = script_of(turn)
        theirs, parting = self._parting
        while self._repeats < turn.repeat and self.played < goal:
            self._player.play(script, self.rows)  # type: ignore[arg-type]  # it only appends
            self._repeats += 1
            self.played += 1
            if self.played % self._spacing == 0 or self.played == parting:
                counted = self._count(counted)
                checkpoint = _Checkpoint(
                    self._player.copy(), self._index, self._repeats, counted, self.totals
                )
                self._checkpoints[self.played] = checkpoint
                if self.played == parting:
                    theirs[parting] = checkpoint
        return counted

    def _count(self, start: int) -> int:
        self.totals = self.totals.plus([row for row in self.rows[start:] if isinstance(row, Outcome)])
        return len(self.rows)

    def _checkpoints_to(self, turn: int) -> dict[int, _Checkpoint]:
        """The regular ones, and the last of those left by what-ifs."""
        turns = [played for played in self._checkpoints if played <= min(turn, self.played)]
        return {t: self._checkpoints[t] for t in turns if t % self._spacing == 0 or t == max(turns)}

    def _restore(self, like: "Simulation", turn: int) -> None:
        player, self._index, self._repeats, rows, self.totals = self._checkpoints[turn]
        self._player, self.rows, self.played = player.copy(), like.rows[:rows], turn
        self._player.reasoning.keep = self.keep_thinking

    def _shared_turns(self, other: "Simulation") -> int:
        """How many turns play out the same in both."""
        ours, theirs = self.session, other.session
        if (self.model, self.prices_on) != (other.model, other.prices_on):
            return 0
        if replace(ours, steps=(), title="") != replace(theirs, steps=(), title=""):
            return 0
        shared = 0
        for mine, yours in zip(ours.steps, theirs.steps, strict=False):
            if mine is not yours and mine != yours:
                if (
                    isinstance(mine, Turn)
                    and isinstance(yours, Turn)
                    and replace(mine, repeat=yours.repeat) == yours
                ):
                    shared += min(mine.repeat, yours.repeat)
                break
            shared += mine.repeat if isinstance(mine, Turn) else 0
        return shared
