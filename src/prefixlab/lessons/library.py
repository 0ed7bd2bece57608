"""Finding lessons: the bundled ones, the plugins', and those at a path."""

import re
from pathlib import Path
from typing import NamedTuple

from prefixlab.core.errors import InputError, located, unknown
from prefixlab.core.tables import parse_toml, read_text, tidy_keys, toml_files
from prefixlab.lessons.lesson import Lesson, build_lesson
from prefixlab.session.document import Session
from prefixlab.session.reading import read_session
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.comparison import Comparison

BUNDLED = Path(__file__).with_name("bundled")


class Listed(NamedTuple):
    id: str
    path: Path

    @property
    def title(self) -> str:
        try:
            return str(tidy_keys(parse_toml(read_text(self.path))).get("title", self.id))
        except InputError as error:
            return f"{self.path.name} {error}"


def list_lessons(catalogue: Catalogue) -> list[Listed]:
    """A number at the start of a file's name sets the order, and is no part of the id."""
    files = [("", path) for path in toml_files(BUNDLED)]
    files += [(f"{plugin.name}/", path) for plugin in catalogue.plugins for path in plugin.lessons]
    return [Listed(owner + re.sub(r"^\d+-", "", path.stem).lower(), path) for owner, path in files]


def find_lesson(name: str, catalogue: Catalogue) -> Listed:
    """By its id, its number in the list, or its path."""
    listed = list_lessons(catalogue)
    by_name = {str(number): lesson for number, lesson in enumerate(listed, 1)} | {
        one.id: one for one in listed
    }
    if name.lower() in by_name:
        return by_name[name.lower()]
    path = Path(name)
    if path.suffix or path.exists():
        return Listed(str(path.resolve()), path)
    raise unknown("lesson", name, [lesson.id for lesson in listed])


def subject_of(session: Session, catalogue: Catalogue) -> Comparison | Lesson:
    return build_lesson(session, catalogue) if session.pages else Comparison(session, catalogue).finish()


def open_subject(name: str, catalogue: Catalogue) -> Comparison | Lesson:
    """A session file, a lesson file, or a lesson by its id."""
    path = find_lesson(name, catalogue).path
    session = read_session(path, catalogue)
    with located(path):
        return subject_of(session, catalogue)
