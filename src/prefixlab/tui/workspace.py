"""The open session: its file, its undo history, and its simulation."""

from datetime import datetime
from pathlib import Path

from prefixlab.config.folders import state_folder
from prefixlab.core.errors import InputError, located
from prefixlab.core.tables import read_text
from prefixlab.session.document import Session
from prefixlab.session.reading import parse_session
from prefixlab.session.writing import dump_session, write_atomically
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.comparison import Comparison

# Where the selection was: a turn, and the index of an edit's step if it was on one.
Place = tuple[int, int | None]


class Workspace:
    def __init__(
        self, session: Session, catalogue: Catalogue, path: Path | None = None, typed: str = ""
    ) -> None:
        self.catalogue = catalogue
        self.path = path
        self.comparison = Comparison(session, catalogue)
        self.remark = ""
        """Where the session comes from, if that is a recording."""
        self.rescued: Path | None = None
        self._typed = typed
        self._saved = session
        self._undo: list[tuple[Session, Place]] = []
        self._redo: list[tuple[Session, Place]] = []

    @classmethod
    def open(cls, path: Path, catalogue: Catalogue) -> "Workspace":
        with located(path):
            text = read_text(path)
            workspace = cls(parse_session(text, catalogue), catalogue, path, text)
            workspace.comparison.simulation.finish()
        return workspace

    @property
    def session(self) -> Session:
        return self.comparison.simulation.session

    @property
    def unsaved(self) -> bool:
        return self.session != self._saved

    def compare(self, session: Session) -> Comparison:
        return Comparison(session, self.catalogue, like=self.comparison)

    def commit(self, comparison: Comparison, place: Place) -> None:
        if comparison.simulation.session != self.session:
            self._undo.append((self.session, place))
            self._redo.clear()
            self.comparison = comparison

    def undo(self, place: Place) -> Place | None:
        return self._travel(self._undo, self._redo, place)

    def redo(self, place: Place) -> Place | None:
        return self._travel(self._redo, self._undo, place)

    def take_back(self) -> Place | None:
        """Undo a change that turned out to be impossible, so that it cannot be redone."""
        return self._travel(self._undo, [], (1, None))

    def _travel(
        self, source: list[tuple[Session, Place]], target: list[tuple[Session, Place]], place: Place
    ) -> Place | None:
        if not source:
            return None
        target.append((self.session, place))
        session, place = source.pop()
        self.comparison = self.compare(session)
        return place

    def would_overwrite(self, path: Path) -> bool:
        """Whether `path` holds something other than what was opened or last saved."""
        try:
            return path.exists() and not (path == self.path and read_text(path) == self._typed)
        except (InputError, OSError):
            return True

    def save(self, path: Path) -> None:
        text = dump_session(self.session, self.catalogue, self._typed)
        write_atomically(path, text)
        self.path, self._typed, self._saved = path, text, self.session

    def discard(self) -> None:
        self._saved = self.session

    def rescue(self) -> None:
        """Save unsaved work to a file of its own, when the app ends without being able to ask."""
        if self.unsaved:
            path = state_folder() / f"unsaved-{datetime.now():%Y%m%d-%H%M%S-%f}.toml"
            path.parent.mkdir(parents=True, exist_ok=True)
            self.save(path)
            self.rescued = path
