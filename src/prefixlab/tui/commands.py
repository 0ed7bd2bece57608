"""The one list of commands behind the keys, the key bar, the palette and the help."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from textual.keys import format_key

from prefixlab.config.keys import split_keys
from prefixlab.render.bars import legend_parts
from prefixlab.render.text import Line, beside, say, table, width_of


class Command(NamedTuple):
    name: str
    """As in config.toml."""
    title: str
    help: str
    module: str = ""
    """The module with a function of that name, imported when first wanted; else the screen has the action."""


COMMANDS = (
    Command("edit", "Try an edit", "every one here, priced"),
    Command("add_turn", "Add a turn", "after this one", "step_forms"),
    Command("add_step", "Add a step", "of any kind, before this turn", "step_forms"),
    Command("change", "Change", "the selected turn or edit", "step_forms"),
    Command("repeat", "Repeat", "the selected turn or edit"),
    Command("delete", "Delete", "the selected turn or edit"),
    Command("move_up", "Move up", "one turn earlier"),
    Command("move_down", "Move down", "one turn later"),
    Command("swap", "Swap", "an edit for its better way"),
    Command("undo", "Undo", "the last change"),
    Command("redo", "Redo", "what was undone"),
    Command("next_miss", "Next miss", "or edit, or rejection"),
    Command("go_to", "Go to turn", "by its number", "session_forms"),
    Command("model", "Model", "of the whole session", "session_forms"),
    Command("prefix", "Prefix", "the tools and the system prompt", "session_forms"),
    Command("caching", "Caching", "breakpoints, ttl, keep-alive", "session_forms"),
    Command("settings", "Settings", "thinking check, effort, batch", "session_forms"),
    Command("options", "Session", "title, price date, gap", "session_forms"),
    Command("details", "Details", "usage, rules and sources", "pages"),
    Command("chart", "Chart", "the bill as it adds up", "pages"),
    Command("compare", "Compare", "the session on other models", "pages"),
    Command("advise", "Advise", "the cheapest cache plan", "advising"),
    Command("estimate", "Estimate", "a month on one prefix", "estimating"),
    Command("rules", "Rules", "documented or assumed", "pages"),
    Command("plugins", "Plugins", "and the age of their prices", "pages"),
    Command("lessons", "Lessons", "predict what an edit costs", "learning"),
    Command("new", "New session", "from nothing", "files"),
    Command("example", "Open the example", "the 20-turn coding agent", "files"),
    Command("open", "Open", "a session, or recorded traffic", "files"),
    Command("traffic", "Traffic", "back to its summary", "traffic"),
    Command("save", "Save", "the session", "files"),
    Command("save_as", "Save as", "under another name", "files"),
    Command("export", "Export", "as SVG or Markdown", "files"),
    Command("theme", "Theme", "switch to the next one", "pages"),
    Command("help", "Help", "the bars and the keys", "pages"),
    Command("quit", "Quit", "asks about unsaved work", "files"),
)

_INTRO = (
    "Each bar is one request: tools, system prompt and messages, from left to right. A cache can reuse "
    "only the start of a request, so whatever follows a change is paid for again, at the write price.",
    "At the top, edits is what your edits add to the input bill, counting voided thinking as still sent, and "
    "caching is the difference from no caching. 8.8× beside a miss is its cost over that of a warm request.",
)


class Keys:
    def __init__(self, keys: Mapping[str, str]) -> None:
        self._keys = {name: split_keys(given) for name, given in keys.items()}
        self.commands = {key: name for name, bound in self._keys.items() for key in bound}

    def label(self, name: str) -> str:
        """The command's first key, as it is shown."""
        key = next(iter(self._keys[name]), "")
        *modifiers, last = re.split(r"\+(?=.)", key)
        shown = format_key(last) if len(last) > 1 and last != "enter" else last
        return "".join({"ctrl": "^", "shift": "⇧"}.get(word, f"{word}+") for word in modifiers) + shown


def help_lines(keys: Keys, width: int) -> list[Line]:
    rows = [
        [(keys.label(name), "bold accent"), (title, "text"), (what, "muted")]
        for name, title, what, _ in COMMANDS
    ]
    rows += [
        [("↑ ↓", "bold accent"), ("Select", "text"), ("also PgUp, PgDn, Home, End", "muted")],
        [("^p", "bold accent"), ("Palette", "text"), ("search these commands", "muted")],
    ]
    lines = table(rows, "><<")
    if width >= 2 * width_of(lines[0]) + 4:
        half = -(-len(lines) // 2)
        lines = beside([[*line, ("    ", "text")] for line in lines[:half]], lines[half:])
    return [say(_INTRO[0]), [], *legend_parts(full=True), [], say(_INTRO[1]), [], *lines]
