"""Reading the one long array of a JSON document, an item at a time."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any, cast

from prefixlab.core.errors import InputError
from prefixlab.traffic.source import MAX_RECORD_BYTES, TOO_LARGE, Source

_CHUNK = 2**20
_BETWEEN = re.compile(r"[\s,]*")
_FIRST_KEY = re.compile(r'\{\s*"\w+"')
# An error nearer than this to the end of what has been read may only mean that there is more to read.
_LONGEST_TOKEN = 64


class _Window:
    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file = file
        self.text, self.at = "", 0

    def grow(self) -> bool:
        """Double what is held, so that a long item is parsed only a few times."""
        held = len(self.text) - self.at
        if held >= MAX_RECORD_BYTES:
            raise InputError(f"an entry {TOO_LARGE}")
        more = self._file.read(min(max(_CHUNK, held), MAX_RECORD_BYTES - held))
        self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def find(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        while not (found := pattern.search(self.text, self.at)):
            self.at = max(self.at, len(self.text) - _LONGEST_TOKEN)
            if not self.grow():
                break
        return found


def items(source: Source, key: str = "") -> Iterator[tuple[int, Any]]:
    """The numbered items of the array under `key`, or of the first. A damaged one is skipped."""
    decode = json.JSONDecoder(strict=False).raw_decode
    with source.open() as file:
        window = _Window(io.TextIOWrapper(cast(IO[bytes], file), "utf-8", "replace"))
        found = window.find(re.compile(rf'"{key}"\s*:\s*\[' if key else r"\["))
        if not found:
            source.skip(f"its {key}")
            return
        window.at, number, opening = found.end(), 1, None
        while True:
            between = _BETWEEN.match(window.text, window.at)
            window.at = between.end() if between else window.at
            if window.text[window.at : window.at + 1] == "]":
                return
            opening = opening or _FIRST_KEY.match(window.text, window.at)
            try:
                item, window.at = decode(window.text, window.at)
            except (ValueError, RecursionError) as error:
                if _may_be_unfinished(error, window.text) and window.grow():
                    continue
                source.skip(f"entry {number}")
                window.at += 1
                found = window.find(re.compile(re.escape(opening[0]))) if opening else None
                if not found:
                    return
                window.at = found.start()
            else:
                source.report_progress()
                yield number, item
            number += 1


def _may_be_unfinished(error: Exception, text: str) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or error.pos > len(text) - _LONGEST_TOKEN
    )
