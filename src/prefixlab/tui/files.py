"""Commands that open and save. None of them loses work without asking."""

import re
from collections.abc import Callable
from functools import partial
from os.path import expanduser
from pathlib import Path
from typing import cast

from prefixlab.core.errors import InputError
from prefixlab.core.tables import Table
from prefixlab.engine.outcome import Outcome
from prefixlab.render import export as exports
from prefixlab.render.text import safe, say
from prefixlab.session.document import Session
from prefixlab.session.reading import EXAMPLE, read_session
from prefixlab.session.writing import write_atomically
from prefixlab.tui.composer import Composer
from prefixlab.tui.dialogs import Answer, Option, Picker, Question
from prefixlab.tui.fields import Field
from prefixlab.tui.form import Form
from prefixlab.tui.stage import Stage
from prefixlab.tui.widgets import PaletteApp
from prefixlab.tui.workspace import Workspace

Then = Callable[[], None]

_LISTED = (".toml", ".jsonl", ".ndjson", ".json", ".har", ".yaml", ".yml", ".gz")


def _path(typed: str) -> Path:
    return Path(expanduser(typed.strip()))  # noqa: PTH111  # Path.expanduser raises for an unknown user


def after_saving(screen: Composer, then: Then) -> None:
    screen.put_away()
    if not screen.workspace.unsaved:
        then()
        return
    answers: list[Answer] = [("s", "save", partial(save, screen, then)), ("d", "discard", then)]
    screen.open(Question("Unsaved changes", f"Save {screen.session.title or 'this session'} first?", answers))


def quit(screen: Stage) -> None:
    """A lesson's composer can lie over the main one, and each is asked about."""
    composers = cast(PaletteApp, screen.app).composers

    def ask(left: list[Composer]) -> None:
        if left:
            after_saving(left[-1], partial(ask, left[:-1]))
            return
        for composer in composers:
            composer.workspace.discard()
        screen.app.exit()

    ask(composers)


def new(screen: Composer) -> None:
    catalogue = screen.workspace.catalogue
    session = Session(model=catalogue.model(screen.config.file.model).id)
    after_saving(screen, lambda: screen.load(Workspace(session, catalogue)))


def example(screen: Composer) -> None:
    catalogue = screen.workspace.catalogue
    after_saving(screen, lambda: screen.load(Workspace(read_session(EXAMPLE, catalogue), catalogue)))


def open(screen: Composer) -> None:
    path = screen.workspace.path
    _browse(screen, path.parent if path else Path())


def _browse(screen: Composer, path: Path) -> None:
    """List a folder, or open a file."""
    from prefixlab.traffic.reading import is_traffic
    from prefixlab.tui.traffic import read_traffic

    try:
        if not path.is_dir() and is_traffic(path, screen.workspace.catalogue):
            read_traffic(screen, path)
            return
        if not path.is_dir():
            workspace = Workspace.open(path, screen.workspace.catalogue)
            after_saving(screen, partial(screen.load, workspace))
            return
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        files = [(entry.name, entry) for entry in entries if entry.suffix.lower() in _LISTED]
        folders = [(f"{entry.name}/", entry) for entry in entries if entry.is_dir()]
    except (InputError, OSError) as error:
        screen.complain(error)
        return

    def option(name: str, target: Path) -> Option:
        return say(name, "muted" if name.endswith("/") else "text"), partial(_browse, screen, target)

    options = [option(*entry) for entry in (*files, *folders, ("../", path.resolve().parent))]
    options.append((say("every log in this folder and below", "accent"), partial(read_traffic, screen, path)))
    title = f"Open a session or a log in {path.resolve().name}/, or type a path"
    screen.open(Picker(title, options, typed=lambda text: option(text, path / _path(text)) if text else None))


def save(screen: Composer, then: Then | None = None) -> None:
    if screen.workspace.path:
        _save_to(screen, screen.workspace.path, then)
    else:
        save_as(screen, then)


def _ask_path(screen: Composer, title: str, help: str, suggested: Path, then: Callable[[Path], None]) -> None:
    def submit(values: Table) -> None:
        path = _path(values.get("file", ""))
        if not path.name:
            raise InputError("give a file name")
        screen.app.call_later(then, path if path.suffix else path.with_name(path.name + suggested.suffix))

    screen.open(Form(title, [Field("file", help, str(suggested))], submit))


def _file_name(screen: Composer) -> Path:
    name = re.sub(r"\W+", "-", screen.session.title.lower()).strip("-")[:60] or "session"
    return screen.workspace.path or Path(f"{name}.toml")


def save_as(screen: Composer, then: Then | None = None) -> None:
    _ask_path(
        screen, "Save as", "a name or a path", _file_name(screen), lambda path: _save_to(screen, path, then)
    )


def _save_to(screen: Composer, path: Path, then: Then | None) -> None:
    _write(screen, path, partial(screen.workspace.save, path), partial(save_as, screen, then), then)


def export(screen: Composer) -> None:
    def write(path: Path) -> None:
        palette, selected = cast(PaletteApp, screen.app).palette, screen.timeline.current
        turn = selected.turn if isinstance(selected, Outcome) else None
        write_atomically(
            path, exports.export(screen.shown.finish(), exports.format_of(path), palette, only=turn)
        )

    def chosen(path: Path) -> None:
        _write(screen, path, partial(write, path), partial(export, screen), None)

    _ask_path(
        screen,
        "Export",
        "ends in .svg for a picture, or .md for Markdown",
        _file_name(screen).with_suffix(".svg"),
        chosen,
    )


def _write(screen: Composer, path: Path, write: Then, elsewhere: Then, then: Then | None) -> None:
    def attempt() -> None:
        try:
            write()
        except InputError as error:
            screen.complain(f"Not saved: {error}")
            return
        screen.notify(safe(f"Saved {path}"), markup=False, timeout=2)
        screen.redraw()
        if then:
            then()

    if screen.workspace.would_overwrite(path):
        state = "has changed since it was opened" if path == screen.workspace.path else "exists already"
        answers: list[Answer] = [("r", "replace it", attempt), ("s", "save as", elsewhere)]
        screen.open(Question("Replace the file?", f"{path} {state}.", answers))
    else:
        attempt()
