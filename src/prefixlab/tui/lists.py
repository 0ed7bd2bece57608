"""Lists that scroll, select and search, drawing only the rows in view."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from prefixlab.render.text import Line, fit, say
from prefixlab.tui.widgets import Canvas, KeyTaker

WHEEL_ROWS = 3


class Scrolling(Canvas, can_focus=True):
    """Rows with a scrollbar. Textual's ScrollView needs a layout pass, and so a second frame, to scroll."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", priority=True),
        Binding("down", "step(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("home", "step(-1000000000)", priority=True),
        Binding("end", "step(1000000000)", priority=True),
    ]

    count = 0
    top = 0
    selected = -1

    def row(self, index: int, width: int) -> Line:
        raise NotImplementedError

    def set_count(self, count: int) -> None:
        self.count = count
        self.scroll_top(self.top)

    def scroll_top(self, top: int) -> None:
        self.top = max(0, min(top, self.count - self.size.height))
        self.refresh()

    def action_step(self, rows: int) -> None:
        self.scroll_top(self.top + rows)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(1, self.size.height - 1))

    def on_mouse_scroll_down(self) -> None:
        self.scroll_top(self.top + WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_top(self.top - WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x == self.size.width - 1:
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self.app.mouse_captured is self:
            self.scroll_top(event.y * (self.count - self.size.height) // max(1, self.size.height - 1))

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def lines_in_view(self, width: int, height: int) -> Sequence[tuple[Line, str]]:
        hidden = self.count - height
        size = max(1, height * height // self.count) if hidden > 0 else 0
        start = -(-self.top * (height - size) // hidden) if hidden > 0 else 0
        return [
            (
                [
                    *fit(self.row(index, width - 1), width - 1),
                    ("▐" if start <= y < start + size else " ", "border"),
                ],
                "selection" if index == self.selected else "background",
            )
            for y, index in enumerate(range(self.top, min(self.top + height, self.count)))
        ]


class Rows(Scrolling):
    """A list with a selected row."""

    class Chosen(Message):
        """A row was double-clicked."""

    def __init__(self, id: str, on_select: Callable[[], None]) -> None:
        super().__init__(id=id)
        self.selected = 0
        self._on_select = on_select

    def selectable(self, index: int) -> bool:
        return True

    def select(self, index: int, direction: int = 1, *, margin: int = 1) -> None:
        index = max(0, min(index, self.count - 1))
        down, up = range(index, self.count), range(index, -1, -1)
        sides = (down, up) if direction > 0 else (up, down)
        self.selected = next((n for side in sides for n in side if self.selectable(n)), 0)
        self.reveal(margin)
        self._on_select()

    def reveal(self, margin: int = 1) -> None:
        height = self.size.height
        margin = min(margin, max(0, (height - 1) // 2))
        self.scroll_top(min(max(self.top, self.selected + margin + 1 - height), self.selected - margin))

    def action_step(self, rows: int) -> None:
        self.select(self.selected + rows, rows)

    def on_resize(self) -> None:
        self.reveal()

    def on_click(self, event: events.Click) -> None:
        index = self.top + event.y
        if event.x < self.size.width - 1 and index < self.count and self.selectable(index):
            self.select(index, margin=0)
            if event.chain > 1:
                self.post_message(self.Chosen())


class SearchRows(KeyTaker, Rows):
    """A list that takes what is typed as a search."""

    search = ""

    def searched(self) -> None:
        raise NotImplementedError

    def matches(self, text: str) -> bool:
        return all(word in text.lower() for word in self.search.lower().split())

    def search_line(self) -> Line:
        return [
            *say(self.search, "bold text"),
            ("▏", "accent"),
            ("type to search" * (not self.search), "muted"),
        ]

    async def take_key(self, event: events.Key) -> bool:
        if event.is_printable:
            self.search += event.character or ""
        elif event.key == "backspace":
            self.search = self.search[:-1]
        else:
            return False
        self.searched()
        return True

    def on_paste(self, event: events.Paste) -> None:
        self.search += event.text.strip()[:1000]
        self.searched()
