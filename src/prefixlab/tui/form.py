"""A dialog of fields. It closes only once what was entered has been accepted."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Input, Label, TextArea

from prefixlab.core.errors import InputError
from prefixlab.core.tables import Table, convert
from prefixlab.render.explain import changed_text
from prefixlab.render.text import Line, safe, say, wrap
from prefixlab.session.content import Blocks, size_of
from prefixlab.tui.fields import Field
from prefixlab.tui.typed_ahead import FieldDialog
from prefixlab.tui.widgets import Hint, Lines


def _shown(text: str) -> str:
    """Control characters as their pictures; a field that is not touched keeps the originals."""
    return "\n".join(
        "\t".join(map(safe, line.split("\t"))) for line in text.replace("\r\n", "\n").split("\n")
    )


class Choice(Lines, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("left", "turn(-1)"), Binding("right,space", "turn(1)")]

    def __init__(self, field: Field) -> None:
        super().__init__(self._choices, None)
        self._field = field
        self._all = field.choices
        wanted = field.text or field.default
        self._all += (wanted,) * (bool(wanted) and wanted not in self._all)
        self._index = self._all.index(wanted) if wanted in self._all else 0

    @property
    def value(self) -> str:
        choice = self._all[self._index]
        return "" if choice == self._field.default and choice != self._field.text else choice

    def _choices(self, width: int, height: int) -> list[Line]:
        words = [safe(choice) or "-" for choice in self._all]
        role = "bold reverse accent" if self.has_focus else "bold text"
        if sum(len(word) + 2 for word in words) > width:
            return [[(f"‹{words[self._index]}›", role)]]
        return [[(f"‹{w}›", role) if n == self._index else (f" {w} ", "muted") for n, w in enumerate(words)]]

    def action_turn(self, step: int) -> None:
        self._index = (self._index + step) % len(self._all)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        widths = [len(choice or "-") + 2 for choice in self._all]
        under = next((n for n in range(len(widths)) if event.x < sum(widths[: n + 1])), self._index)
        self.action_turn(1 if sum(widths) > self.size.width else under - self._index)

    def watch_has_focus(self, _: bool) -> None:
        self.redraw()


class ContentArea(TextArea):
    """Takes a size, or typed or pasted text of any length."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+j,shift+enter", "new_line")]

    @property
    def value(self) -> str:
        return self.text

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_cursor_up(self, select: bool = False) -> None:
        if self.navigator.is_first_wrapped_line(self.cursor_location) and not select:
            self.screen.focus_previous()
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self.navigator.is_last_wrapped_line(self.cursor_location) and not select:
            self.screen.focus_next()
        else:
            super().action_cursor_down(select)

    def on_focus(self) -> None:
        if self.text.isdecimal():
            self.select_all()


class _Fields(VerticalScroll, can_focus=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous"),
        Binding("down", "app.focus_next"),
    ]


class Form(FieldDialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", priority=True)]

    def __init__(self, title: str, fields: Sequence[Field], submit: Callable[[Table], None]) -> None:
        """`submit` gets the fields that are not empty, and raises InputError to keep the form open."""
        super().__init__(title)
        self._submit = submit
        self._inputs = {_widget(field): field for field in fields}
        self._error = ""
        self._status = Lines(self._status_lines, "status")

    def body(self) -> Sequence[Widget]:
        rows = [
            Horizontal(Label(safe(field.name), markup=False), widget)
            for widget, field in self._inputs.items()
        ]
        return [_Fields(*rows), self._status]

    def hints(self) -> list[Hint]:
        own = [("^j", "new line", "")] * any(field.kind == "content" for field in self._inputs.values())
        own += [("←→", "choose", "")] * any(field.choices for field in self._inputs.values())
        return [
            ("enter", "done", "screen.submit"),
            *[("↑↓", "field", "")] * (len(self._inputs) > 1),
            *own,
            *super().hints(),
        ]

    def _value(self, widget: Input | ContentArea | Choice) -> object:
        field = self._inputs[widget]
        return (
            field.value
            if widget.value == _shown(field.text) and field.value is not None
            else field.parse(widget.value)
        )

    def _status_lines(self, width: int, height: int) -> list[Line]:
        if self._error:
            return wrap([say(self._error, "bold bad")], width)
        widget = self.focused
        if not isinstance(widget, Input | ContentArea | Choice):
            return []
        field = self._inputs[widget]
        if field.kind != "content":
            return wrap([say(field.help, "muted")], width)
        value = self._value(widget)
        try:
            size = size_of(convert(value, Blocks)) if value else "a size, or real text"  # type: ignore[arg-type]
        except InputError:
            size = "not a size"
        changed = changed_text(field.before, value if isinstance(value, str) else None)
        return [[*say(f"{field.help}: ", "muted"), *say(size)], *changed]

    def _touched(self) -> None:
        self._error = ""
        self._status.redraw()

    on_input_changed = on_text_area_changed = on_descendant_focus = _touched

    def action_submit(self) -> None:
        if not self.is_active:
            return
        try:
            values = {field.name: self._value(widget) for widget, field in self._inputs.items()}
            self._submit({name: value for name, value in values.items() if value is not None})
        except InputError as error:
            self._error = str(error)
            self._status.redraw()
        else:
            self.dismiss()


def _widget(field: Field) -> Input | ContentArea | Choice:
    if field.choices:
        return Choice(field)
    if field.kind == "content":
        return ContentArea(_shown(field.text), compact=True, highlight_cursor_line=False)
    return Input(_shown(field.text), placeholder=safe(field.default), compact=True)
