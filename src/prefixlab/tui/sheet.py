"""A page under some controls, which keep the focus."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from prefixlab.tui.dialogs import Dialog, Draw, Page
from prefixlab.tui.widgets import Hint


class Sheet(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(self, title: str, draw: Draw) -> None:
        super().__init__(title, draw)
        self._text.can_focus = False

    def hints(self) -> list[Hint]:
        return [("PgUp PgDn", "scroll", "screen.page(1)"), *Dialog.hints(self)]

    def action_page(self, pages: int) -> None:
        self._text.action_page(pages)

    def redraw(self) -> None:
        if self._text.size.width:
            super().redraw()

    def redraw_from_top(self) -> None:
        self._text.top = 0
        self.redraw()
