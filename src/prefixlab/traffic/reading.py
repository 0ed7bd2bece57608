"""Reading every log under some paths."""

from collections.abc import Iterable
from pathlib import Path

from prefixlab.traffic.calls import Call, Exchange
from prefixlab.traffic.exchanges import ExchangeReader
from prefixlab.traffic.files import LogFile, Progress, find_logs, format_of, read_counts, reading
from prefixlab.traffic.incidents import Conversation
from prefixlab.traffic.logs import LOG_FORMATS
from prefixlab.traffic.pricing import Prices
from prefixlab.traffic.sent import Sent
from prefixlab.traffic.source import Damage, LogFormat, Source
from prefixlab.traffic.wire import WireFormat
from prefixlab.vendors.catalogue import Catalogue


def log_formats(catalogue: Catalogue) -> list[LogFormat]:
    return [*[one for one in catalogue.formats if isinstance(one, LogFormat)], *LOG_FORMATS]


def is_traffic(path: Path, catalogue: Catalogue) -> bool:
    return path.is_dir() or (path.is_file() and format_of(path, log_formats(catalogue)) is not None)


def exchange_reader(prices: Prices) -> ExchangeReader:
    return ExchangeReader([one for one in prices.catalogue.formats if isinstance(one, WireFormat)], prices)


class Traffic:
    """What the logs hold, with repeats merged."""

    def __init__(self, prices: Prices) -> None:
        self.damage = Damage()
        self.logs: list[LogFile] = []
        self.calls: list[Call] = []
        """Those that were billed, in the files' order."""
        self.sent: list[list[Sent]] = []
        """Each file's requests that have bodies."""
        self.threads: list[Conversation] = []
        """The conversations of the calls that have none."""
        self.by_id: dict[str, Call] = {}
        self.reader = exchange_reader(prices)
        self._catalogue = prices.catalogue

    def read(self, paths: Iterable[Path], progress: Progress) -> None:
        self.logs = logs = find_logs(paths, log_formats(self._catalogue), self.damage)
        size, done = sum(log.size for log in logs), 0

        def advance(read: int) -> None:
            progress("reading", (done + read) / max(1, size))

        counted = read_counts([log for log in logs if log.format.counts_only], advance)
        try:
            for log in logs:
                if log.format.counts_only:
                    calls, damage = next(counted)
                    self._thread(log.path, self._merge(calls))
                    self.damage.add(damage)
                else:
                    source = Source(log.path, advance)
                    with reading(log.path):
                        self.add(source, log.format.read(source))
                done += log.size
                advance(0)
        finally:
            counted.close()

    def add(self, source: Source, records: Iterable[Exchange | Call]) -> None:
        requests, counted = [], []
        for record in records:
            found = record if isinstance(record, Call) else self.reader.read(record, source)
            if isinstance(found, Sent):
                requests.append(found)
                self.calls += [found.call] * found.billed
            elif found:
                counted += self._merge([found])
        self.sent.append(requests)
        self._thread(source.path, counted)
        self.damage.add(source.damage)

    def _merge(self, calls: Iterable[Call]) -> list[Call]:
        """Add those that are new. A resumed or forked log repeats calls, perhaps with unfinished output."""
        by_id, new = self.by_id, []
        for call in calls:
            first = by_id.setdefault(call.id, call) if call.id else call
            if first is call:
                new.append(call)
            else:
                first.output = max(first.output, call.output)
                self.damage.others["duplicates"] += 1
        self.calls += new
        return new

    def _thread(self, path: Path, calls: Iterable[Call]) -> None:
        threads: dict[int, list[Call]] = {}
        for call in calls:
            threads.setdefault(call.thread, []).append(call)
        self.threads += [Conversation(path, held) for held in threads.values()]
