"""The commands and their arguments."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from prefixlab.core.errors import InputError, unknown

_Command = Callable[[str, str, str], argparse.ArgumentParser]
"""Adds a command, given its name, its module in this package and its summary."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")

    def format_help(self) -> str:
        from importlib.metadata import version

        from prefixlab.config.folders import config_folder

        return (
            f"{super().format_help()}\nprefixlab {version('prefixlab')}; config folder: {config_folder()}\n"
        )


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"prefixlab {version('prefixlab')}")
        parser.exit()


def _add_switch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-plugins", action="store_true", help="start with the bundled vendors alone")


def _add_sessions(command: _Command) -> None:
    run = command("run", "sessions", "print a session's bars and bill")
    run.add_argument("file", type=Path, metavar="FILE")
    run.add_argument("--model", metavar="ID", help="play it on this model instead of its own")

    edits = command("edits", "sessions", "price every edit that could be made before a turn")
    edits.add_argument("file", nargs="?", type=Path, metavar="FILE", help="default: the example")
    edits.add_argument("--turn", type=int, metavar="N", help="default: the middle one")

    compare = command("compare", "sessions", "bill one session on several models")
    compare.add_argument("file", type=Path, metavar="FILE")
    compare.add_argument(
        "--model",
        "--models",
        action="extend",
        nargs="+",
        default=[],
        metavar="ID",
        help="default: a few of each vendor",
    )


def _add_advice(command: _Command) -> None:
    advise = command("advise", "advice", "find the cheapest cache plan; it changes no content")
    advise.add_argument("path", type=Path, metavar="PATH", help="a session file, a log or a folder of logs")
    advise.add_argument("--write", type=Path, metavar="OUT.toml", help="write the session with the best plan")

    add = command("estimate", "advice", "bill a month of short requests on one prefix").add_argument
    models = "others after it are compared; default: that of a new session"
    add("--model", "--models", action="extend", nargs="+", default=[], metavar="ID", help=models)
    add("--requests", required=True, metavar="N", help="in a month of 30 days, such as 100k")
    add("--prefix", required=True, metavar="TOKENS", help="the part that every request starts with")
    add("--variable", metavar="TOKENS", help="the part that changes; default: 0")
    add("--output", metavar="TOKENS", help="of each answer; default: 0")
    add("--hit-rate", metavar="RATE", help="the requests that find the prefix cached, as 0.95 or 95%%")
    add("--arrivals", metavar="PATTERN", help="instead of a hit rate: random (default) or steady")
    add("--hours", metavar="N", help="of each day in which requests arrive; default: 24")
    add("--burst", metavar="N", help="how many come together, one right after another; default: 1")
    add("--prices-on", metavar="DATE", help="default: today")


def _add_traffic(command: _Command) -> None:
    audit = command("audit", "traffic", "bill recorded traffic, and rank the causes of its misses")
    diff = command("diff", "traffic", "say what the second of two request bodies loses, and where")
    check = command("check", "traffic", "fail if recorded traffic breaks the cache or voids thinking")
    for parser in (audit, check):
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a log, or a folder of logs")
    audit.add_argument("--requests", action="store_true", help="list each request, predicted beside recorded")
    audit.add_argument("--write", type=Path, metavar="OUT.toml", help="save the conversation that lost most")
    audit.add_argument("--text", action="store_true", help="with its prompt's text, not only the sizes")
    diff.add_argument("first", type=Path, metavar="A.json")
    diff.add_argument("second", type=Path, metavar="B.json")
    diff.add_argument("--model", metavar="ID", help="in place of the bodies' own")
    check.add_argument("--budget", metavar="DOLLARS", help="the most that misses may cost")
    waive = "excuse a rule, a cause or a path, such as tools[3]='a release'"
    check.add_argument("--waive", action="append", default=[], metavar="NAME=REASON", help=waive)


def _add_lessons(command: _Command) -> None:
    learn = command("learn", "lessons", "play a lesson, or choose one")
    learn.add_argument("lesson", nargs="?", metavar="LESSON", help="an id, a number from the list, or a file")

    export = command("export", "lessons", "write a session or a lesson as Markdown or SVG")
    export.add_argument("source", metavar="FILE|LESSON")
    export.add_argument("-o", "--output", type=Path, metavar="OUT", help="a .md or .svg file; default: print")
    export.add_argument("--format", choices=("md", "svg"), help="default: that of OUT, or md")
    export.add_argument(
        "--page",
        "--turn",
        dest="only",
        type=int,
        metavar="N",
        help="a lesson's one page, or the turn to select",
    )
    export.add_argument("--width", type=int, default=100, metavar="COLUMNS")
    export.add_argument("--theme", metavar="NAME")


def _add_plugins(command: _Command) -> None:
    models = command("models", "plugins", "list the plugins' models, or search all models")
    models.add_argument("search", nargs="*", metavar="WORD", help="also searches genai-prices")

    plugins = command("plugins", "plugins", "list the plugins, write a new one, or check one")
    plugins.add_argument("action", nargs="?", choices=("new", "check"))
    plugins.add_argument("name", nargs="?", metavar="NAME")


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = _Parser(
        prog="prefixlab",
        usage="prefixlab [PATH]\n       prefixlab COMMAND ...",
        description="See which edits restart an LLM's prompt cache, which void its thinking, and what each "
        "costs. With no command, the app opens on the example, or on the session or the logs at PATH.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_switch(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="prefixlab")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        sub.add_argument("--json", action="store_true", help="print JSON, with exact dollars")
        sub.set_defaults(module=module)
        _add_switch(sub)
        return sub

    app = commands.add_parser("app", prog="prefixlab")
    app.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    app.set_defaults(module="app")
    _add_switch(app)

    for add in (_add_sessions, _add_traffic, _add_advice, _add_lessons, _add_plugins):
        add(command)
    return parser, list(commands.choices)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser, commands = _parser()
    words = [word for word in argv if not word.startswith("-")]
    if not words and {"-h", "--help", "--version"} & set(argv):
        return parser.parse_args(argv)
    if words and words[0] in commands:
        return parser.parse_args(
            [words[0], *[word for n, word in enumerate(argv) if n != argv.index(words[0])]]
        )
    if words and words[0].isalpha() and not Path(words[0]).exists():
        raise unknown("command or file", words[0], commands[1:])
    return parser.parse_args(["app", *argv])
