"""A recorded conversation's bars, and the way from there into a session."""

from collections.abc import Callable, Sequence
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from prefixlab.core.errors import InputError
from prefixlab.render import inspector, recorded
from prefixlab.render.audit import distance
from prefixlab.render.bars import legend
from prefixlab.render.text import Line, safe
from prefixlab.session.document import Session
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.calls import Call
from prefixlab.traffic.fixes import fixed
from prefixlab.traffic.incidents import Conversation, Finding
from prefixlab.traffic.recorded import recorded_rows
from prefixlab.traffic.replay import Replay
from prefixlab.tui import files, pages
from prefixlab.tui.advising import advise
from prefixlab.tui.composer import Composer
from prefixlab.tui.dialogs import Answer, Page
from prefixlab.tui.stage import Stage
from prefixlab.tui.timeline import BarsView
from prefixlab.tui.widgets import Hint, KeyBar, KeyTaker, Lines
from prefixlab.tui.workspace import Workspace

WITH_TEXT = "x"


class TrafficScreen(KeyTaker, Screen[None]):
    """It lies over the composer, whose keys it uses where they fit."""

    HORIZONTAL_BREAKPOINTS = Stage.HORIZONTAL_BREAKPOINTS
    VERTICAL_BREAKPOINTS = Stage.VERTICAL_BREAKPOINTS

    def __init__(self, composer: Composer, audit: Audit) -> None:
        super().__init__()
        self.composer, self.audit = composer, audit

    def actions(self) -> dict[str, Callable[[], object]]:
        """By a command's name, or by a key that is no command's."""
        shared = {"quit": files.quit, "theme": pages.theme}
        return {"escape": self.dismiss, **{name: partial(act, self.composer) for name, act in shared.items()}}

    def hint(self, name: str, what: str) -> Hint:
        keys = self.composer.keys
        label = keys.label(name) if name in keys.commands.values() else name.replace("escape", "esc")
        return label, what, f"screen.act({name!r})"

    async def take_key(self, event: events.Key) -> bool:
        commands, actions = self.composer.keys.commands, self.actions()
        names = (commands.get(event.key), commands.get(event.character or ""), event.key)
        name = next((name for name in names if name in actions), None)
        if name:
            self.action_act(name)
        return bool(name)

    def action_act(self, name: str) -> None:
        if self.is_active:
            self.actions()[name]()

    def compose_from(self, session: Session, remark: str, turn: int, then: Callable[[], None] | None) -> None:
        """Leave the traffic for a session made from it."""
        composer = self.composer

        def enter() -> None:
            while composer.app.screen is not composer:
                composer.app.pop_screen()
            composer.workspace = Workspace(session, composer.workspace.catalogue)
            composer.workspace.remark = remark
            composer.workspace.comparison.simulation.finish()
            composer.show(composer.workspace.comparison, (min(turn, session.turns), None))
            if then:
                then()

        files.after_saving(composer, enter)

    def on_rows_chosen(self) -> None:
        self.action_act("enter")


class RecordingScreen(TrafficScreen):
    def __init__(
        self, composer: Composer, audit: Audit, conversation: Conversation, call: Call | None
    ) -> None:
        super().__init__(composer, audit)
        self._conversation, self._calls = conversation, conversation.calls
        self._rows = recorded_rows(audit, conversation)
        self._columns = Lines(lambda *_: [self._bars.drawing().heading()], "columns")
        self._bars: BarsView = BarsView(self._selected, self._columns.redraw)
        self._bars.rows, self._bars.voids = self._rows, any(row.voided for row in self._rows)
        self._bars.selected = self._calls.index(call) if call else 0
        self._inspector, self._key_bar = Lines(self._panels, "inspector"), KeyBar(self._hints)

    def compose(self) -> ComposeResult:
        yield Lines(
            lambda width, _: recorded.conversation_heading(self.audit, self._conversation, width),
            "top",
            "panel",
        )
        yield from (self._columns, self._bars, Lines(lambda width, _: [legend(width)], "legend"))
        yield from (self._inspector, self._key_bar)

    def on_mount(self) -> None:
        self._bars.set_count(len(self._rows))

    @property
    def _call(self) -> Call:
        return self._calls[self._bars.selected]

    @property
    def _finding(self) -> Finding | None:
        own = self.audit.by_call.get(self._call, [])
        fixable = (one for one in self.audit.findings if one.example.cause != "unexplained")
        return next((finding for finding in fixable if any(one in finding.incidents for one in own)), None)

    def _selected(self) -> None:
        self._inspector.redraw()
        self._key_bar.redraw()

    def _panels(self, width: int, height: int) -> list[Line]:
        panels = recorded.recorded_panels(self.audit, self._call, self._rows[self._bars.selected])
        return inspector.arrange(panels, width, height, "enter more")

    def _hints(self) -> Sequence[Hint]:
        return [
            self.hint("enter", "difference"),
            *[self.hint("swap", "try the fix")] * bool(self._finding),
            self.hint("edit", "edit as a session"),
            self.hint("next_miss", "next miss"),
            self.hint("advise", "advise"),
            *[self.hint(WITH_TEXT, "session with its text")] * (self._call in self.audit.sent),
            self.hint("quit", "quit"),
            self.hint("escape", "back"),
        ]

    def actions(self) -> dict[str, Callable[[], object]]:
        return {
            **super().actions(),
            "enter": self._show_difference,
            "details": self._show_difference,
            "next_miss": self._next_miss,
            "edit": self._replay,
            "advise": partial(self._replay, then=partial(advise, self.composer)),
            "swap": partial(self._replay, fix=True),
            WITH_TEXT: partial(self._replay, text=True),
        }

    def _next_miss(self) -> None:
        here, count = self._bars.selected, len(self._calls)
        later = ((here + step) % count for step in range(1, count))
        index = next((index for index in later if self._calls[index] in self.audit.by_call), None)
        if index is None:
            self.notify("There is no other miss.")
        else:
            self._bars.jump(index)

    def _show_difference(self) -> None:
        index, call = self._bars.selected, self._call
        both = self._rows[max(0, index - 1) : index + 1]
        answers: list[Answer] = [("e", "edit as a session", self._replay)]
        answers[:0] = [("w", "try the fix", partial(self._replay, fix=True))] * bool(self._finding)
        self.composer.open(
            Page(
                f"Request {index + 1}",
                lambda width, _: recorded.request_page(self.audit, call, both, width),
                answers,
            )
        )

    def _replay(
        self, *, fix: bool = False, text: bool = False, then: Callable[[], None] | None = None
    ) -> None:
        composer, finding = self.composer, self._finding
        try:
            if fix and not finding:
                raise InputError("select a miss that has a cause first")
            replay = Replay(self.audit, self._conversation, text=text)
            if fix and finding:
                then = partial(self._apply_fix, *fixed(replay, finding))
        except InputError as error:
            composer.complain(f"Not done: {error}")
            return
        self.compose_from(replay.session, distance(replay), replay.turn_of[self._call], then)

    def _apply_fix(self, done: str, session: Session) -> None:
        composer = self.composer
        composer.attempt(lambda: (session, (min(composer.timeline.place[0], session.turns), None)))
        composer.notify(safe(f"Fixed: {done}. {composer.keys.label('undo')} undoes it."), markup=False)
