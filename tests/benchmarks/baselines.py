"""What Textual itself costs: an empty app, and a bare Line API list whose every row changes on a key."""

import sys

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Static

STYLES = [Style(color=colour, bgcolor="#12141c") for colour in ("#b392f9", "#f59e6b", "#58a6f5")]


class Empty(App):
    def compose(self):
        yield Static("ready")


class BareList(ScrollView, can_focus=True):
    version = 0

    def on_mount(self):
        self.virtual_size = Size(0, 10_000)

    def on_key(self):
        self.version += 1
        self.refresh()

    def render_line(self, y):
        runs = len(STYLES) if sys.argv[1] == "plain" else 16
        bar = [Segment("█▇▇", STYLES[(run + y + self.version) % len(STYLES)]) for run in range(runs)]
        return Strip([*bar, Segment(f" row {y} of version {self.version}.")])


class Bare(App):
    def compose(self):
        yield BareList()


if __name__ == "__main__":
    (Empty if sys.argv[1] == "empty" else Bare)().run()
