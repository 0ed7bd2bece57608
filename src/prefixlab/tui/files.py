"""Commands that open and save. None of them loses work without asking."""

import re
from collections.abc import Callable
from functools import partial
from os.path import expanduser
from pathlib import Path

from prefixlab.core.errors import InputError
from prefixlab.core.tables import Table
from prefixlab.render.text import safe, say
from prefixlab.session.document import Session
from prefixlab.session.reading import EXAMPLE, read_session
from prefixlab.tui.composer import Composer
from prefixlab.tui.dialogs import Answer, Option, Picker, Question
from prefixlab.tui.fields import Field
from prefixlab.tui.form import Form
from prefixlab.tui.workspace import Workspace

Then = Callable[[], None]


def _path(typed: str) -> Path:
    return Path(expanduser(typed.strip()))  # noqa: PTH111  # Path.expanduser raises for an unknown user


def _after_saving(screen: Composer, then: Then) -> None:
    if not screen.workspace.unsaved:
        then()
        return
    answers: list[Answer] = [("s", "save", partial(save, screen, then)), ("d", "discard", then)]
    screen.open(Question("Unsaved changes", "Save this session first?", answers))


def quit(screen: Composer) -> None:
    def leave() -> None:
        screen.workspace.discard()
        screen.app.exit()

    _after_saving(screen, leave)


def new(screen: Composer) -> None:
    catalogue = screen.workspace.catalogue
    session = Session(model=catalogue.model(screen.config.file.model).id)
    _after_saving(screen, lambda: screen.load(Workspace(session, catalogue)))


def example(screen: Composer) -> None:
    catalogue = screen.workspace.catalogue
    _after_saving(screen, lambda: screen.load(Workspace(read_session(EXAMPLE, catalogue), catalogue)))


def open(screen: Composer) -> None:
    path = screen.workspace.path
    _browse(screen, path.parent if path else Path())


def _browse(screen: Composer, path: Path) -> None:
    """List a folder, or open a file."""
    try:
        if not path.is_dir():
            workspace = Workspace.open(path, screen.workspace.catalogue)
            _after_saving(screen, partial(screen.load, workspace))
            return
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        files = [(entry.name, entry) for entry in entries if entry.suffix.lower() == ".toml"]
        folders = [(f"{entry.name}/", entry) for entry in entries if entry.is_dir()]
    except (InputError, OSError) as error:
        screen.complain(error)
        return

    def option(name: str, target: Path) -> Option:
        return say(name, "muted" if name.endswith("/") else "text"), partial(_browse, screen, target)

    options = [option(*entry) for entry in (*files, *folders, ("../", path.resolve().parent))]
    title = f"Open a session in {path.resolve().name}/, or type a path"
    screen.open(Picker(title, options, typed=lambda text: option(text, path / _path(text)) if text else None))


def save(screen: Composer, then: Then | None = None) -> None:
    if screen.workspace.path:
        _save_to(screen, screen.workspace.path, then)
    else:
        save_as(screen, then)


def save_as(screen: Composer, then: Then | None = None) -> None:
    name = re.sub(r"\W+", "-", screen.session.title.lower()).strip("-")[:60] or "session"

    def submit(values: Table) -> None:
        path = _path(values.get("file", ""))
        if not path.name:
            raise InputError("give a file name")
        screen.call_later(
            _save_to, screen, path if path.suffix else path.with_name(f"{path.name}.toml"), then
        )

    field = Field("file", "a name or a path", str(screen.workspace.path or f"{name}.toml"))
    screen.open(Form("Save as", [field], submit))


def _save_to(screen: Composer, path: Path, then: Then | None) -> None:
    def write() -> None:
        try:
            screen.workspace.save(path)
        except InputError as error:
            screen.complain(f"Not saved: {error}")
            return
        screen.notify(safe(f"Saved {path}"), markup=False, timeout=2)
        screen.redraw()
        if then:
            then()

    if screen.workspace.would_overwrite(path):
        state = "has changed since it was opened" if path == screen.workspace.path else "exists already"
        answers: list[Answer] = [("r", "replace it", write), ("s", "save as", partial(save_as, screen, then))]
        screen.open(Question("Replace the file?", f"{path} {state}.", answers))
    else:
        write()
