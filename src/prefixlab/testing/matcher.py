"""Comparing a session or a lesson with its snapshot."""

from collections.abc import Iterable
from difflib import unified_diff
from os import PathLike
from pathlib import Path

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from prefixlab.config.themes import bundled_theme
from prefixlab.core.errors import InputError
from prefixlab.extensions.loading import load_catalogue
from prefixlab.lessons.library import open_subject, subject_of
from prefixlab.render.export import export
from prefixlab.render.palette import Palette
from prefixlab.session.document import Session
from prefixlab.testing.snapshot import WIDTH, snapshot_text

MAX_DIFF_LINES = 120


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


class SvgFile(TextFile):
    file_extension = "svg"


class Matcher:
    def __init__(self, snapshot: SnapshotAssertion, folder: Path) -> None:
        self._snapshot, self._folder = snapshot, folder

    def __call__(
        self,
        source: Session | str | PathLike[str],
        *,
        theme: str | None = None,
        page: int | None = None,
        vendors: Iterable[str | PathLike[str]] = (),
    ) -> None:
        """With a `theme` the snapshot is an SVG, of one `page` if that is given. `vendors` are data files."""
        try:
            catalogue = load_catalogue(files=[self._near(path) for path in vendors])
            for plugin in catalogue.plugins:
                if plugin.fault and not plugin.package:
                    raise InputError(plugin.fault)
            if isinstance(source, Session):
                subject = subject_of(source, catalogue)
            else:
                subject = open_subject(str(self._near(source)), catalogue)
            text = (
                export(subject, "svg", Palette(bundled_theme(theme)), WIDTH, page)
                if theme
                else snapshot_text(subject)
            )
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if self._snapshot(extension_class=SvgFile if theme else TextFile) != text:
            stored = self._snapshot.executions[self._snapshot.num_executions - 1].recalled_data
            pytest.fail(_report(stored, text), pytrace=False)

    def _near(self, path: str | PathLike[str]) -> Path:
        """A relative path is looked for beside the test first."""
        return self._folder / path if (self._folder / path).is_file() else Path(path)


def _report(stored: object, text: str) -> str:
    """pytest would cut an assertion's diff down to a few lines."""
    if stored is None:
        return "There is no snapshot yet. Write it with pytest --snapshot-update, and read it."
    lines = list(
        unified_diff(str(stored).splitlines(), text.splitlines(), "snapshot", "now", n=1, lineterm="")
    )
    more = [f"… and {len(lines) - MAX_DIFF_LINES} more lines"] * (len(lines) > MAX_DIFF_LINES)
    return "\n".join(
        [*lines[:MAX_DIFF_LINES], *more, "If this is right, accept it with pytest --snapshot-update."]
    )
