"""Widgets that draw lines of text. They redraw without a layout pass, and only the lines in view."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, cast

from textual import events
from textual.app import App
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import AwaitMount, Widget

from prefixlab.render.palette import Palette
from prefixlab.render.text import Line, fit, safe, width_of

if TYPE_CHECKING:
    from prefixlab.tui.composer import Composer


class KeyTaker:
    """A focused widget, or a screen, that sees keys before any binding does."""

    async def take_key(self, event: events.Key) -> bool:
        """True if it has used the key."""
        raise NotImplementedError


class PaletteApp(App[None]):
    """What the widgets need from the app."""

    palette: Palette
    composers: list["Composer"]
    """Every one that has been opened, oldest first."""
    last_input = 0.0
    """When the last key or click came, by `perf_counter`."""

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Click):
            self.last_input = perf_counter()
        # Keys are handled here or by priority bindings, and so in the order typed, however fast that is.
        if isinstance(event, events.Key) and not event.is_forwarded:
            if not self.screen.is_mounted:
                await AwaitMount(self.screen, [self.screen])
            for taker in (self.focused, self.screen):
                if isinstance(taker, KeyTaker) and await taker.take_key(event):
                    return
        await super().on_event(event)

    def next_theme(self) -> None:
        raise NotImplementedError


class Canvas(Widget):
    """Paints lines straight to the screen. Textual's path for borders and padding doubles the cost."""

    ALLOW_SELECT = False

    ground = "background"
    _last_frame: dict[object, Strip] = {}
    _painted_with: Palette | None = None

    def lines_in_view(self, width: int, height: int) -> Sequence[tuple[Line, str]]:
        """Each line from the top, with its background."""
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        palette = cast(PaletteApp, self.app).palette
        width, height = self.size
        known = self._last_frame if palette is self._painted_with else {}
        frame: dict[object, Strip] = {}
        strips = []
        for line, ground in [*self.lines_in_view(width, height), *[([], self.ground)] * height][:height]:
            key = (*line, ground, width)
            frame[key] = known.get(key) or Strip(palette.segments(fit(line, width), ground), width)
            strips.append(frame[key])
        self._last_frame, self._painted_with = frame, palette
        if crop.x == 0 and crop.width == width:
            return strips[crop.y : crop.bottom]
        blank = palette.segments([("", "text")], self.ground)[0].style
        return [strip.crop_extend(crop.x, crop.right, blank) for strip in strips[crop.y : crop.bottom]]


class Lines(Canvas):
    """Shows what `draw(width, height)` gives, asking again after each `redraw`."""

    def __init__(
        self, draw: Callable[[int, int], Sequence[Line]], id: str | None, ground: str = "background"
    ) -> None:
        super().__init__(id=id)
        self._draw, self.ground = draw, ground
        self._lines: Sequence[Line] = ()
        self._drawn_at: tuple[int, int] | None = None

    def redraw(self) -> None:
        self._drawn_at = None
        self.refresh()

    def lines_in_view(self, width: int, height: int) -> Sequence[tuple[Line, str]]:
        if self._drawn_at != (width, height):
            self._lines, self._drawn_at = self._draw(width, height), (width, height)
        return [(line, self.ground) for line in self._lines]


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
            ([(f" {safe(key)}", "bold accent"), (f" {what} " * bool(what), "text")], act)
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
