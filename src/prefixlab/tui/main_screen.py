"""The main screen: the composer, with the edit menu and its preview."""

from collections.abc import Callable, Sequence
from time import perf_counter

from textual.app import ComposeResult
from textual.containers import Container, Vertical

from prefixlab.config.settings import Config
from prefixlab.core.errors import InputError
from prefixlab.render import inspector
from prefixlab.render.text import Line, box, say
from prefixlab.tui.background import run_job
from prefixlab.tui.commands import Keys
from prefixlab.tui.composer import Change, Composer, inserted
from prefixlab.tui.menu import MenuView
from prefixlab.tui.widgets import Hint, Lines
from prefixlab.tui.workspace import Place, Workspace
from prefixlab.whatif.better import Appraisal, appraise
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.edit import Edit
from prefixlab.whatif.jobs import Job, complete, playing
from prefixlab.whatif.menu import open_menu

RELIST_SECONDS = 0.15


class MainScreen(Composer):
    def __init__(self, workspace: Workspace, config: Config, keys: Keys) -> None:
        super().__init__(workspace, config, keys)
        self.menu_view = MenuView(self._preview, self._searched)
        self._menu_heading = Lines(self.menu_view.heading, "menu-heading")
        self._verdict = Lines(self._verdict_panels, "verdict")
        self._tray = Container(
            Vertical(self._menu_heading, self.menu_view, id="menu-list"), self._verdict, id="tray"
        )
        self._origin: Place | None = None
        """Where the menu was opened, while it is open."""
        self._previewed: Edit | None = None

    def compose(self) -> ComposeResult:
        self._tray.display = False
        yield from (
            self.top,
            self.columns,
            self.timeline,
            self.legend,
            self.inspector,
            self._tray,
            self.key_bar,
        )

    @property
    def previewing(self) -> bool:
        return self._origin is not None

    def hints(self) -> Sequence[Hint]:
        if not self._origin:
            return super().hints()
        return [
            ("↑↓", "preview", ""),
            ("enter", "make it", "screen.menu_apply"),
            ("tab", "adjust", "screen.menu_adjust"),
            ("→" if self.better_way else "", "take the better way", "screen.menu_swap"),
            ("esc", "back", "screen.menu_close"),
        ]

    def session_name(self) -> str:
        return "preview" if self._origin else super().session_name()

    def remarks(self) -> list[Line]:
        remark = self.workspace.remark
        return [*[say(f" {remark}", "accent")] * bool(remark), *super().remarks()]

    def allows(self, command: str) -> bool:
        return command in ("quit", "help", "theme") if self._origin else super().allows(command)

    def redraw(self) -> None:
        super().redraw()
        if self._origin:
            self._menu_heading.redraw()
            self._verdict.redraw()
            self.menu_view.refresh()

    def selection_changed(self) -> None:
        if not self._origin:
            super().selection_changed()

    def impossible(self, error: InputError) -> None:
        if self._origin:
            self.show(self.workspace.comparison, self._origin)
        else:
            super().impossible(error)

    def action_edit(self) -> None:
        self._origin, self._previewed = self.timeline.place, None
        self.forget_appraisal()
        self.menu_view.open(None)
        self._show_tray(True)
        run_job(self, "menu", self._fill(self.workspace.comparison, self._origin[0]), self.complain, 0.002)

    def _show_tray(self, shown: bool) -> None:
        self._tray.display, self.inspector.display = shown, not shown
        self.timeline.can_focus = not shown
        self.set_focus(self.menu_view if shown else self.timeline, scroll_visible=False)
        self.redraw()

    def _fill(self, comparison: Comparison, turn: int) -> Job[None]:
        menu = yield from open_menu((yield from playing(comparison.edited)), turn)
        search = self.menu_view.search
        self.menu_view.open(menu, search)
        self.redraw()
        listed = perf_counter()
        for edit in menu.edits:
            yield from menu.price(edit)
            yield False
            if perf_counter() - listed > RELIST_SECONDS:
                self.menu_view.relist()
                listed = perf_counter()
        self.menu_view.relist()
        self.redraw()

    def _searched(self) -> None:
        self._menu_heading.redraw()

    def _change(self, edit: Edit) -> Change:
        assert self.menu_view.menu
        return inserted(self.menu_view.menu.prepared(edit), self.menu_view.menu.turn, edit.step)

    def _preview(self) -> None:
        trial = self.menu_view.current
        edit = trial.edit if trial else None
        if not self._origin or edit is self._previewed:
            return
        self._previewed = edit
        self.forget_appraisal()
        try:
            if edit is None or (trial and trial.reason):
                raise InputError(trial.reason if trial else "No edit matches.")
            session, place = self._change(edit)
            comparison = self.workspace.compare(session)
        except InputError as error:
            self.appraisal = str(error)
            self.show(self.workspace.comparison, self._origin)
            return
        self.show(comparison, place)
        run_job(
            self, "appraisal", self._appraise_edit(edit, comparison, place), self._cannot_make, self.at_once
        )

    def _appraise_edit(self, edit: Edit, comparison: Comparison, place: Place) -> Job[None]:
        menu = self.menu_view.menu
        assert menu
        trial = yield from menu.price(edit)
        if trial.verdict is None:
            raise InputError(trial.reason)
        if place[1] is None:
            self.appraised(Appraisal(trial.verdict))
        else:
            base = yield from menu.base_for(edit)
            self.appraised((yield from appraise(comparison.edited, place[1], base, self.appraised)))

    def appraised(self, appraisal: Appraisal | str) -> None:
        super().appraised(appraisal)
        self._verdict.redraw()

    def _cannot_make(self, error: InputError) -> None:
        self.appraised(str(error))

    def _verdict_panels(self, width: int, height: int) -> list[Line]:
        edit = self._previewed
        added = [say(f"* Adds {need.what} first.", "accent") for need in edit.needs] if edit else []
        title = edit.step.describe() if edit else "no edit"
        (name, body), *others = inspector.edit_panels(
            title, self.appraisal, "→", compact=height < 10, remarks=added
        )
        return box(
            name, [*body, *[line for other, lines in others for line in ([], other, *lines)]], width, height
        )

    def on_rows_chosen(self) -> None:
        if self._origin:
            self.action_menu_apply()
        else:
            self.perform("change")

    def action_menu_close(self) -> None:
        if place := self.leave_menu():
            self.show(self.workspace.comparison, place)

    def leave_menu(self) -> Place | None:
        place, self._origin = self._origin, None
        self.workers.cancel_group(self, "menu")
        self.forget_appraisal()
        self._show_tray(False)
        return place

    def chosen_edit(self) -> Edit | None:
        if self._origin and self.menu_view.menu is None:
            # The key was typed ahead of the list.
            base = self.workspace.comparison.edited.finish()
            self.menu_view.open(complete(open_menu(base, self._origin[0])), self.menu_view.search)
        trial = self.menu_view.current
        if trial and trial.reason:
            self.complain(trial.reason)
        return trial.edit if trial and not trial.reason else None

    def action_menu_apply(self) -> None:
        if edit := self.chosen_edit():
            self._make(lambda: self._change(edit))

    def action_menu_adjust(self) -> None:
        from prefixlab.tui.step_forms import add

        if (edit := self.chosen_edit()) and (menu := self.menu_view.menu):
            self.action_menu_close()
            try:
                add(self, menu.prepared(edit), menu.turn, type(edit.step), edit.step)
            except InputError as error:
                self.complain(error)

    def action_menu_swap(self) -> None:
        edit, better = self._previewed, self.better_way
        if edit and better:
            self._make(lambda: (better, self._change(edit)[1]))

    def _make(self, change: Callable[[], Change]) -> None:
        origin, preview = self.leave_menu(), self.shown
        try:
            session, place = change()
            self.commit(session, place, preview if preview.simulation.session == session else None, origin)
        except InputError as error:
            self.complain(f"Not done: {error}")
            self.show(self.workspace.comparison, origin or (1, None))
