"""What every command starts from, and how it prints."""

import json
import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from prefixlab.config.folders import config_folder
from prefixlab.config.settings import Config
from prefixlab.core.tables import toml_files
from prefixlab.extensions.loading import load_catalogue
from prefixlab.render.text import Line, plain, safe

PIPED_WIDTH = 100
FOUND_SOMETHING = 1


class Context:
    def __init__(self, arguments: Namespace) -> None:
        third_party = not (arguments.no_plugins or os.environ.get("PREFIXLAB_NO_PLUGINS"))
        self.catalogue = load_catalogue(
            third_party=third_party, files=toml_files(config_folder() / "vendors")
        )
        self.warn_of_plugins = True
        self.config = Config(self.catalogue)
        self.width = max(40, shutil.get_terminal_size((PIPED_WIDTH, 0)).columns)

    @property
    def faults(self) -> list[str]:
        return self.catalogue.faults * self.warn_of_plugins + self.config.faults

    def print_json(self, document: object) -> None:
        self.warn()
        print(json.dumps(document, default=str, indent=2 if sys.stdout.isatty() else None))

    def print(self, lines: Iterable[Line]) -> None:
        if not sys.stdout.isatty():
            self.warn()
            text = "".join([plain(line).rstrip() + "\n" for line in lines])
            sys.stdout.buffer.write(text.encode())
            return
        from rich.console import Console
        from rich.segment import Segments

        from prefixlab.render.palette import Palette

        palette = Palette(self.config.themes[self.config.theme_name])
        self.warn()
        segments = [segment for line in lines for segment in palette.segments([*line, ("\n", "text")], "")]
        Console().print(Segments(segments), crop=False, end="")

    def warn(self) -> None:
        for fault in self.faults:
            complain(fault)


def complain(message: str) -> None:
    print(f"prefixlab: {safe(message)}", file=sys.stderr)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def holds_traffic(paths: Sequence[Path], context: Context) -> bool:
    """As against one session file, which opens without loading any log format."""
    if len(paths) > 1 or paths[0].suffix.lower() == ".toml":
        return len(paths) > 1
    from prefixlab.traffic.reading import is_traffic

    return is_traffic(paths[0], context.catalogue)
