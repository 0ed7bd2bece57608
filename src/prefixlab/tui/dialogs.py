"""The kinds of dialog other than forms: a page to read, a list to pick from, and a question."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from prefixlab.render.text import Line, plain, safe, say, wrap
from prefixlab.tui.lists import Scrolling, SearchRows
from prefixlab.tui.widgets import Hint, KeyBar, KeyTaker, Lines

Draw = Callable[[int, int], Sequence[Line]]
Answer = tuple[str, str, Callable[[], None]]
"""A key, what it does, and the function that does it."""


class Dialog(KeyTaker, ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def __init__(self, title: str, answers: Sequence[Answer] = ()) -> None:
        super().__init__()
        self._title, self._answers = title, answers

    async def take_key(self, event: events.Key) -> bool:
        for number, (key, _, _) in enumerate(self._answers):
            if event.key == key:
                self.action_answer(number)
                return True
        bound = self.active_bindings.get(event.key)
        return bound is not None and await self.app.run_action(bound.binding.action, bound.node)

    def body(self) -> Sequence[Widget]:
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        answers = [(key, what, f"screen.answer({n})") for n, (key, what, _) in enumerate(self._answers)]
        return [*answers, ("esc", "back", "screen.close")]

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.body(), KeyBar(self.hints), classes="frame")
        frame.border_title = Content(safe(self._title))
        yield frame

    def on_mount(self) -> None:
        self.set_focus(next((widget for widget in self.query("*") if widget.focusable), None))

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()

    def action_answer(self, number: int) -> None:
        if self.is_active:
            self.dismiss()
            self._answers[number][2]()


class _Text(Scrolling):
    def __init__(self, draw: Draw) -> None:
        super().__init__(id="text")
        self._draw = draw
        self._lines: list[Line] = []

    def on_resize(self) -> None:
        width = self.size.width - 2
        self._lines = wrap(self._draw(width, self.size.height), width)
        self.set_count(len(self._lines))

    def row(self, index: int, width: int) -> Line:
        return self._lines[index]


class Page(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,question_mark,enter", "close")]

    def __init__(self, title: str, draw: Draw, answers: Sequence[Answer] = ()) -> None:
        super().__init__(title, answers)
        self._text = _Text(draw)

    def body(self) -> Sequence[Widget]:
        return [self._text]

    def hints(self) -> list[Hint]:
        return [("↑↓", "scroll", ""), *super().hints()]

    def redraw(self) -> None:
        self._text.on_resize()


class Question(Dialog):
    def __init__(self, title: str, question: str, answers: Sequence[Answer]) -> None:
        super().__init__(title, answers)
        self._question = question

    def body(self) -> Sequence[Widget]:
        return [Lines(lambda width, _: wrap([say(self._question)], width), "question")]


Option = tuple[Line, Callable[[], None]]


class _Options(SearchRows):
    def __init__(self, options: Sequence[Option], typed: Callable[[str], Option | None]) -> None:
        self.heading = Lines(lambda *_: [self.search_line()], "search")
        super().__init__("options", self.heading.redraw)
        self._all, self._typed = options, typed
        self.listed = list(options)

    def searched(self) -> None:
        own, name = self._typed(self.search), self.search.strip().lower()
        found = [option for option in self._all if self.matches(plain(option[0]))]
        self.listed = [*found, own] if own else found
        self.set_count(len(self.listed))
        # A name typed in full means that one, though longer names start with it.
        named = (n for n, (line, _) in enumerate(found) for text, _ in line if text.strip().lower() == name)
        self.select(next(named, 0) if name else 0)

    def row(self, index: int, width: int) -> Line:
        return [("▸ " if index == self.selected else "  ", "bold accent"), *self.listed[index][0]]


class Picker(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "pick", priority=True)]

    def __init__(
        self,
        title: str,
        options: Sequence[Option],
        selected: int = 0,
        typed: Callable[[str], Option | None] = lambda _: None,
        columns: Line | None = None,
    ) -> None:
        """`typed` can make one more option out of the search itself."""
        super().__init__(title)
        self._options = _Options(options, typed)
        self._options.selected = selected
        self._columns = [Lines(lambda *_: [columns], "columns")] if columns else []

    def body(self) -> Sequence[Widget]:
        return [self._options.heading, *self._columns, self._options]

    def hints(self) -> list[Hint]:
        return [("↑↓", "select", ""), ("enter", "choose", "screen.pick"), *super().hints()]

    def on_mount(self) -> None:
        self._options.set_count(len(self._options.listed))

    def on_rows_chosen(self) -> None:
        self.action_pick()

    def action_pick(self) -> None:
        if self._options.listed and self.is_active:
            self.dismiss()
            self._options.listed[self._options.selected][1]()
