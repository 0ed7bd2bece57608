"""The app itself: its theme, its palette, and what happens to unsaved work if it is cut short."""

import asyncio
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from textual.app import SystemCommand
from textual.screen import Screen
from textual.theme import Theme

from prefixlab.config.settings import Config
from prefixlab.render.palette import Palette
from prefixlab.render.text import safe
from prefixlab.tui.commands import COMMANDS, Keys
from prefixlab.tui.composer import Composer
from prefixlab.tui.main_screen import MainScreen
from prefixlab.tui.stage import Stage
from prefixlab.tui.widgets import PaletteApp
from prefixlab.tui.workspace import Workspace

_TEXTUAL_COLOURS = {
    "primary": "accent",
    "accent": "accent",
    "foreground": "text",
    "background": "background",
    "surface": "panel",
    "panel": "panel",
    "success": "good",
    "warning": "warning",
    "error": "bad",
}


class PrefixLab(PaletteApp):
    TITLE = "prefixlab"
    CSS_PATH = "app.tcss"

    def __init__(
        self, workspace: Workspace, config: Config, first: Callable[[Composer], None] | None = None
    ) -> None:
        super().__init__()
        self.config, self._first, self.composers = config, first, []
        self.animation_level = "none"
        self._theme_name = config.theme_name
        self._use_theme(config.theme_name)
        self.main = MainScreen(workspace, config, Keys(config.file.keys))

    def get_default_screen(self) -> Screen[Any]:
        return self.main

    def on_mount(self) -> None:
        for fault in (*self.main.workspace.catalogue.faults, *self.config.faults):
            self.notify(safe(fault), severity="warning", markup=False, timeout=20)
        if self._first:
            self._first(self.main)
        if not self.is_headless:
            for name in ("SIGHUP", "SIGTERM"):
                # Windows has neither the first signal nor such handlers.
                with suppress(AttributeError, NotImplementedError):
                    asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self._cut_short)

    def _cut_short(self) -> None:
        """With its terminal gone the app may not get to end in order, so the work is saved first."""
        self.rescue()
        self.exit()

    def _fatal_error(self) -> None:
        """Textual would print every local: prompts' text, and chains that take for ever to walk."""
        from rich.traceback import Traceback

        self.panic(Traceback(width=None))

    def rescue(self) -> list[Path]:
        """Save all unsaved work without asking. Returns the files that hold it."""
        for composer in self.composers:
            composer.workspace.rescue()
        return [path for composer in self.composers if (path := composer.workspace.rescued)]

    def _use_theme(self, name: str) -> None:
        self._theme_name, self.palette = name, Palette(self.config.themes[name], no_colour=self.no_color)
        colours = self.palette.colours
        named: dict[str, Any] = {theirs: colours[ours] for theirs, ours in _TEXTUAL_COLOURS.items()}
        scrollbar = {"scrollbar": colours["border"], "scrollbar-background": colours["background"]}
        variables = {**scrollbar, "text-muted": colours["muted"], "boost": colours["selection"]}
        self.register_theme(
            Theme(f"prefixlab-{name}", **named, dark=self.palette.theme.dark, variables=variables)
        )
        self.theme = f"prefixlab-{name}"

    def next_theme(self) -> None:
        names = list(self.config.themes)
        self._use_theme(names[(names.index(self._theme_name) + 1) % len(names)])
        self.screen.refresh()
        self.clear_notifications()
        self.notify(safe(f"Theme: {self._theme_name}"), markup=False, timeout=1.5)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, title, what, _ in COMMANDS:
            if isinstance(screen, Stage) and screen.allows(name):
                key = screen.keys.label(name).replace("[", "\\[")
                yield SystemCommand(title, what + f" ({key})" * bool(key), partial(screen.perform, name))

    async def action_quit(self) -> None:
        """Textual's own ctrl+q, which reaches here from any dialog."""
        import_module("prefixlab.tui.files").quit(self.main)

    def action_help_quit(self) -> None:
        self.notify("Esc closes this; ctrl+q quits.")
