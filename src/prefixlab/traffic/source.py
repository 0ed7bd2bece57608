"""A log file as its format sees it: streamed, never written, with its damage counted."""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from io import BufferedIOBase, BufferedReader, FileIO
from itertools import islice
from pathlib import Path
from typing import ClassVar, TypeVar

import msgspec
from msgspec import Raw

from prefixlab.core.errors import InputError
from prefixlab.traffic.calls import Call, Exchange

T = TypeVar("T")

MAX_RECORD_BYTES = 64 * 2**20
"""Of a line, an entry or a body, once it is decompressed."""
MAX_SWELLING = 200 * 2**20
TOO_LARGE = f"is larger than the limit of {MAX_RECORD_BYTES // 2**20} MiB"
GZIP = b"\x1f\x8b"
BOM = b"\xef\xbb\xbf"
UNREADABLE = (ValueError, RecursionError)
CUT_SHORT = (EOFError, zlib.error, gzip.BadGzipFile)

_OPENING_LINES = 50
_PROBED_BYTES = 2**20
_START_BYTES = 4096
_BUFFER = 2**16
_PROGRESS_LINES = 64
_PLACES_KEPT = 3
_KEYS = msgspec.json.Decoder(dict[str, Raw])


class Damage:
    """What could not be used."""

    def __init__(self) -> None:
        self.skipped = 0
        self.places: list[str] = []
        """Of the first few that were skipped."""
        self.refused: list[str] = []
        """Why some files in the folders could not be read."""
        self.others: Counter[str] = Counter()

    def add(self, other: "Damage") -> None:
        self.skipped += other.skipped
        self.places = [*self.places, *other.places][:_PLACES_KEPT]
        self.others.update(other.others)


class Source:
    def __init__(
        self, path: Path, progress: Callable[[int], None] | None = None, buffer: int = _BUFFER
    ) -> None:
        """`progress` is told now and then how many of the file's bytes have been read."""
        self.path = path
        self.damage = Damage()
        self._progress, self._buffer = progress, buffer
        self._file: BufferedIOBase | None = None

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        """The file's bytes, decompressed and without a BOM. An archive that is cut short just ends."""
        with BufferedReader(FileIO(self.path), self._buffer) as file:
            self._file = file
            unpacked = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP else file
            try:
                unpacked.read(3 * (unpacked.peek(3)[:3] == BOM))
            except CUT_SHORT as error:
                raise InputError(f"is a damaged archive: {error}") from None
            try:
                yield unpacked
            except CUT_SHORT:
                self.skip("the end of the archive")

    def skip(self, place: int | str) -> None:
        """Count a damaged line or entry."""
        self.damage.skipped += 1
        if len(self.damage.places) < _PLACES_KEPT:
            self.damage.places.append(f"{self.path.name}, {'line ' * isinstance(place, int)}{place}")

    def merged(self, lines: int = 1) -> None:
        """Count lines that repeat a request."""
        self.damage.others["duplicates"] += lines

    def report_progress(self) -> None:
        if self._progress and self._file and not self._file.closed:
            self._progress(self._file.tell())

    def lines(self, decoder: msgspec.json.Decoder[T], most: int | None = None) -> Iterator[tuple[int, T]]:
        """Each line of JSON Lines with its number. A damaged one is skipped and counted."""
        decode = decoder.decode
        with self.open() as file:
            for number, line in islice(numbered_lines(file), most):
                try:
                    record = decode(line)
                except UNREADABLE:
                    if len(line) == MAX_RECORD_BYTES:
                        raise InputError(f"line {number} {TOO_LARGE}") from None
                    if line.isspace():
                        continue
                    try:
                        record = decode(mended(line))
                    except UNREADABLE:
                        self.skip(number)
                        continue
                yield number, record
                if not number % _PROGRESS_LINES:
                    self.report_progress()

    @cached_property
    def start(self) -> bytes:
        """The first few kilobytes."""
        source, start = Source(self.path, buffer=_START_BYTES), b""
        with source.open() as file:
            start = file.read(_START_BYTES)
            if isinstance(file, gzip.GzipFile) and source._file:
                _refuse_a_bomb(file, source._file)
        return start

    def opening(self) -> Iterator[dict[str, Raw]]:
        """The top-level keys of each of the first lines that is a JSON object."""
        lines = Source(self.path, buffer=_START_BYTES).lines(_KEYS, most=_OPENING_LINES)
        return (keys for _, keys in lines)


def _refuse_a_bomb(unpacked: BufferedIOBase, packed: BufferedIOBase) -> None:
    """Logs shrink to a tenth or so. An archive that swells far beyond that is refused unread."""
    while packed.tell() <= _PROBED_BYTES and unpacked.read(_BUFFER):
        if unpacked.tell() > MAX_SWELLING:
            limit = f"{MAX_SWELLING // 2**20} MiB from its first {_PROBED_BYTES // 2**20} MiB"
            raise InputError(f"decompresses to more than the limit of {limit}")


def numbered_lines(file: BufferedIOBase) -> Iterator[tuple[int, bytes]]:
    """A line over the limit comes in pieces."""
    return enumerate(iter(partial(file.readline, MAX_RECORD_BYTES), b""), 1)


def mended(text: bytes | Raw) -> bytes:
    """The same JSON without what strict readers refuse: half an emoji, a stray byte, NULs around it."""
    value = json.loads(bytes(text).strip(b"\0\r\n ").decode("utf-8-sig", "replace"), strict=False)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def decoded(decoder: msgspec.json.Decoder[T], text: bytes | Raw) -> T:
    try:
        return decoder.decode(text)
    except UNREADABLE:
        return decoder.decode(mended(text))


class LogFormat:
    """A kind of file. It is recognised by its content, whatever its name."""

    name: ClassVar[str]
    counts_only: ClassVar[bool] = False
    """Whether it gives only calls. Such files are read in several processes at once."""

    def recognises_start(self, start: bytes) -> bool:
        """For a file that is one document."""
        return False

    def recognises_line(self, keys: dict[str, Raw]) -> bool:
        """For JSON Lines. It is asked about each of the first lines."""
        return False

    def read(self, source: Source) -> Iterable[Exchange | Call]:
        """Exchanges where the log has the bodies, and otherwise calls."""
        raise NotImplementedError
