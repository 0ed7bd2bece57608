"""The composer, opened from a lesson's page."""

from collections.abc import Callable, Sequence

from textual.binding import Binding

from prefixlab.config.settings import Config
from prefixlab.lessons.challenge import objection
from prefixlab.lessons.lesson import Page
from prefixlab.render import lesson as words
from prefixlab.render.text import Line
from prefixlab.session.document import Session
from prefixlab.session.editing import turns_in
from prefixlab.tui.commands import Keys
from prefixlab.tui.files import after_saving
from prefixlab.tui.main_screen import MainScreen
from prefixlab.tui.widgets import Hint
from prefixlab.tui.workspace import Place, Workspace


class Practice(MainScreen):
    BINDINGS = [Binding("escape", "back")]

    def __init__(
        self, workspace: Workspace, config: Config, keys: Keys, page: Page, keep: Callable[[Session], None]
    ) -> None:
        """`keep` gets the attempt at a challenge, which is part of the learner's progress."""
        super().__init__(workspace, config, keys)
        self._page, self._keep = page, keep

    def first_place(self) -> Place:
        edits = (index for index, step in enumerate(self.session.steps) if step.is_edit)
        first = next(edits, None)
        return (
            (self._page.focus, None) if first is None else (turns_in(self.session.steps[:first]) + 1, first)
        )

    def allows(self, command: str) -> bool:
        return command not in ("lessons", "new", "open", "example") and super().allows(command)

    def hints(self) -> Sequence[Hint]:
        hints = super().hints()
        return hints if self.previewing else [*hints[:-1], ("esc", "lesson", "screen.back")]

    def remarks(self) -> list[Line]:
        budget = self._page.budget
        if budget is None:
            return super().remarks()
        judged = (
            words.judgement(objection(self.shown, self._page.comparison, budget)) if self.shown.done else []
        )
        return [[(" ", "text"), *words.goal(budget, brief=True), (" ", "text"), *judged]]

    def put_away(self) -> None:
        if self._page.budget is not None and self.workspace.unsaved:
            self._keep(self.session)
            self.workspace.discard()

    def action_back(self) -> None:
        def leave() -> None:
            self.workspace.discard()
            self.app.pop_screen()

        if self._page.budget is None:
            after_saving(self, leave)
        else:
            self._keep(self.session)
            leave()
