"""The main screen's changes to the session."""

from collections.abc import Callable, Sequence
from typing import cast

from msgspec.structs import replace

from prefixlab.config.settings import Config
from prefixlab.core.errors import InputError
from prefixlab.engine.outcome import Outcome
from prefixlab.render import inspector
from prefixlab.render.text import say
from prefixlab.session import editing
from prefixlab.session.document import Session, Step, Turn
from prefixlab.session.simulation import Applied
from prefixlab.tui.background import work_for
from prefixlab.tui.commands import Keys
from prefixlab.tui.stage import Stage
from prefixlab.tui.timeline import STRETCH
from prefixlab.tui.widgets import Hint, PaletteApp
from prefixlab.tui.workspace import Place, Workspace
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.jobs import playing
from prefixlab.whatif.menu import middle_turn, next_turn

CHECK_SECONDS = 0.002

Change = tuple[Session, Place]


def inserted(session: Session, turn: int, step: Step) -> Change:
    """The session with a step before a turn, and the step's place in it."""
    index = editing.split_before(session, turn)[1]
    return editing.insert(session, turn, step), (turn, None if isinstance(step, Turn) else index)


class Composer(Stage):
    def __init__(self, workspace: Workspace, config: Config, keys: Keys) -> None:
        super().__init__(workspace.comparison, keys)
        self.workspace, self.config = workspace, config
        self.workload: dict[str, str] = {}
        """What was last typed into the estimate."""

    def on_mount(self) -> None:
        cast(PaletteApp, self.app).composers.append(self)
        self.load(self.workspace)

    @property
    def session(self) -> Session:
        return self.workspace.session

    def load(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.show(workspace.comparison, self.first_place())

    def first_place(self) -> Place:
        turns = self.session.turns
        return middle_turn(turns) if turns <= STRETCH else 1, None

    def session_name(self) -> str:
        path = self.workspace.path
        return (self.session.title or (path.name if path else "untitled")) + " ●" * self.workspace.unsaved

    def hints(self) -> Sequence[Hint]:
        row, hint = self.timeline.current, self.hint
        if isinstance(row, Applied):
            own = [hint("swap", "better way")] if self.better_way else []
            own += [
                hint("change", "change"),
                hint("delete", "delete"),
                hint("undo", "undo"),
                hint("move_up", "move"),
            ]
            own.append(hint("edit", "another edit"))
        elif row is None:
            own = [hint("add_turn", "add a turn"), hint("edit", "try an edit"), hint("prefix", "prefix")]
            own.append(hint("undo", "undo"))
        else:
            own = [
                hint("edit", f"try an edit before turn {self.timeline.place[0]}"),
                hint("add_turn", "add turn"),
            ]
            own += [hint("undo", "undo")]
        own += [hint("traffic", "traffic")] * bool(self.audit)
        words = (
            "lessons",
            "model",
            "save",
            "advise",
            "caching",
            "compare",
            "chart",
            "estimate",
            "details",
            "open",
            "theme",
            "quit",
        )
        return [
            *own,
            *[hint(word, word) for word in words if self.allows(word)],
            ("^p", "commands", "app.command_palette"),
            hint("help", "help"),
        ]

    def panels(self, *, compact: bool = False) -> list[inspector.Panel]:
        if panels := super().panels(compact=compact):
            return panels
        label = self.keys.label
        words = (
            f"{label('add_turn')} adds a turn, and {label('prefix')} sets the tools and the system prompt."
        )
        return [(say("the next turn", "bold text"), [say(words)])]

    def commit(
        self,
        session: Session,
        place: Place,
        comparison: Comparison | None = None,
        origin: Place | None = None,
    ) -> None:
        """Make an undoable change, or raise. A fault far into a long session is undone when it is found."""
        comparison = comparison or self.workspace.compare(session)
        work_for(playing(comparison.simulation), CHECK_SECONDS)
        self.app.clear_notifications()
        self.workspace.commit(comparison, origin or self.timeline.place)
        self.show(self.workspace.comparison, place)

    def attempt(self, change: Callable[[], Change]) -> None:
        try:
            self.commit(*change())
        except InputError as error:
            self.complain(f"Not done: {error}")

    def impossible(self, error: InputError) -> None:
        self.complain(f"Not done: {error}")
        if place := self.workspace.take_back():
            self.show(self.workspace.comparison, place)

    def selected_step(self) -> tuple[Session, int]:
        """The session with the selected turn or edit as a step of its own, and that step's index."""
        turn, index = self.timeline.place
        if self.timeline.current is None:
            raise InputError("select a turn or an edit first")
        return (self.session, index) if index is not None else editing.isolate(self.session, turn)

    def allows(self, command: str) -> bool:
        # Until the bars have caught up with the last change, the selection points into the session before it.
        return self.timeline.simulation is self.shown.simulation or command in (
            "quit",
            "save",
            "undo",
            "redo",
        )

    def action_delete(self) -> None:
        self.attempt(lambda: (editing.delete(*self.selected_step()), (self.timeline.place[0], None)))

    def action_repeat(self) -> None:
        def repeated() -> Change:
            turn, index = self.timeline.place
            if index is not None:
                return inserted(self.session, turn + 1, self.session.steps[index])
            if self.timeline.current is None:
                return editing.append_turn(self.session, turn, next_turn(self.session)), (turn + 1, None)
            step = self.session.steps[self.session.locate(turn)[0]]
            assert isinstance(step, Turn)
            return editing.append_turn(self.session, turn + 1, replace(step, repeat=1)), (turn + 1, None)

        self.attempt(repeated)

    def action_move_up(self) -> None:
        self.attempt(lambda: self._moved(-1))

    def action_move_down(self) -> None:
        self.attempt(lambda: self._moved(1))

    def _moved(self, direction: int) -> Change:
        session, index = editing.move(*self.selected_step(), direction)
        turn = editing.turns_in(session.steps[:index]) + 1
        return session, (turn, None if isinstance(session.steps[index], Turn) else index)

    def action_swap(self) -> None:
        if better := self.better_way:
            self.attempt(lambda: (better, self.timeline.place))
        else:
            self.notify("Select an edit that has a better way first.")

    def action_undo(self) -> None:
        self._travel(self.workspace.undo(self.timeline.place), "undo")

    def action_redo(self) -> None:
        self._travel(self.workspace.redo(self.timeline.place), "redo")

    def _travel(self, place: Place | None, what: str) -> None:
        if place:
            self.show(self.workspace.comparison, place)
        else:
            self.notify(f"There is nothing to {what}.")

    def action_next_miss(self) -> None:
        rows, here = self.timeline.simulation.rows, self.timeline.selected
        for index in (*range(here + 1, len(rows)), *range(min(here, len(rows)))):
            row = rows[index]
            if not isinstance(row, Outcome) or row.error or row.voided or row.missed:
                self.timeline.jump(index)
                return
        self.notify("There is no other miss.")
