"""Widgets that draw lines of text. They redraw without a layout pass, and only the lines in view."""

from collections.abc import Callable, Sequence
from typing import ClassVar, cast

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from prefixlab.render.palette import Palette
from prefixlab.render.text import Line, fit, safe, say, width_of


class PaletteApp(App[None]):
    palette: Palette

    def next_theme(self) -> None:
        raise NotImplementedError


def strip(widget: Widget, line: Line, width: int, ground: str = "background") -> Strip:
    return Strip(cast(PaletteApp, widget.app).palette.segments(fit(line, width), ground), width)


class Lines(Widget):
    """Shows what `draw(width, height)` gives, asking again after each `redraw`."""

    def __init__(
        self, draw: Callable[[int, int], Sequence[Line]], id: str | None, ground: str = "background"
    ) -> None:
        super().__init__(id=id)
        self._draw, self._ground = draw, ground
        self._lines: Sequence[Line] = ()
        self._drawn_at: Size | None = None

    def redraw(self) -> None:
        self._drawn_at = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        size = self.size
        if self._drawn_at != size:
            self._lines, self._drawn_at = self._draw(size.width, size.height), size
        return strip(self, self._lines[y] if y < len(self._lines) else [], size.width, self._ground)


Hint = tuple[str, str, str]
"""A key's label, what it does, and the action that a click on it runs."""


class KeyBar(Lines):
    """As many hints as fit; the last one is always shown."""

    def __init__(self, hints: Callable[[], Sequence[Hint]]) -> None:
        super().__init__(self._bar, "keys", "panel")
        self._hints = hints
        self._ends: list[tuple[int, str]] = []

    def _bar(self, width: int, height: int) -> list[Line]:
        hints = [
            ([(f" {safe(key)}", "bold accent"), (f" {what} ", "text")], act)
            for key, what, act in self._hints()
            if key
        ]
        while len(hints) > 1 and sum(width_of(hint) for hint, _ in hints) > width:
            del hints[-2]
        line: Line = []
        self._ends = []
        for hint, action in hints:
            line += hint
            self._ends.append((width_of(line), action))
        return [line]

    async def on_click(self, event: events.Click) -> None:
        if action := next((action for end, action in self._ends if event.x < end), ""):
            await self.app.run_action(action, self.screen.focused or self.screen)


class Rows(ScrollView, can_focus=True):
    """A list with a selected row. A subclass says what each row looks like."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "step(-1000000000)"),
        Binding("end", "step(1000000000)"),
    ]

    class Chosen(Message):
        """A row was double-clicked."""

    def __init__(self, id: str, on_select: Callable[[], None]) -> None:
        super().__init__(id=id)
        self.selected = 0
        self.count = 0
        self._on_select = on_select

    def row(self, index: int, width: int) -> Line:
        raise NotImplementedError

    def selectable(self, index: int) -> bool:
        return True

    def set_count(self, count: int) -> None:
        self.count = count
        if self.virtual_size.height != count:
            self.virtual_size = Size(0, count)
        self.refresh()

    def select(self, index: int, direction: int = 1, *, margin: int = 1) -> None:
        index = max(0, min(index, self.count - 1))
        ahead = range(index, self.count) if direction > 0 else range(index, -1, -1)
        behind = range(index, -1, -1) if direction > 0 else range(index, self.count)
        self.selected = next((n for side in (ahead, behind) for n in side if self.selectable(n)), 0)
        self.reveal(margin)
        self._on_select()

    def reveal(self, margin: int = 1) -> None:
        height = self.size.height
        margin = min(margin, max(0, (height - 1) // 2))
        top = min(max(self.scroll_offset.y, self.selected + margin + 1 - height), self.selected - margin)
        self.scroll_top(top)

    def scroll_top(self, top: int) -> None:
        top = max(0, min(top, self.count - self.size.height))
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh()

    def action_step(self, rows: int) -> None:
        self.select(self.selected + rows, rows)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(1, self.size.height - 1))

    def on_resize(self) -> None:
        self.reveal()

    def on_click(self, event: events.Click) -> None:
        index = self.scroll_offset.y + event.y
        if index < self.count and self.selectable(index):
            self.select(index, margin=0)
            if event.chain > 1:
                self.post_message(self.Chosen())

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if index >= self.count:
            return strip(self, [], width)
        return strip(
            self, self.row(index, width), width, "selection" if index == self.selected else "background"
        )


class SearchRows(Rows):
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

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character is not None and character.isprintable()

    def on_key(self, event: events.Key) -> None:
        if event.key == "backspace" or event.is_printable:
            self.search = (
                self.search + event.character if event.is_printable and event.character else self.search[:-1]
            )
            event.stop()
            event.prevent_default()
            self.searched()

    def on_paste(self, event: events.Paste) -> None:
        self.search += event.text.strip()[:1000]
        self.searched()
