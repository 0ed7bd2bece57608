"""Finding the logs under some paths, and reading those that hold only counts on every core."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from prefixlab.core.errors import InputError
from prefixlab.traffic.calls import Call
from prefixlab.traffic.source import Damage, LogFormat, Source

Progress = Callable[[str, float], None]
"""Told what is being done, and how much of that is done."""

PARALLEL_FROM_BYTES = 16 * 2**20
MAX_WORKERS = 8


class LogFile(NamedTuple):
    path: Path
    size: int
    format: LogFormat


def format_of(path: Path, formats: Sequence[LogFormat]) -> LogFormat | None:
    source = Source(path)
    with reading(path):
        if not S_ISREG(path.stat().st_mode):
            raise InputError("is a pipe or a device; a log is read twice, so save it to a file first")
        for log_format in formats:
            if log_format.recognises_start(source.start):
                return log_format
        found = (one for keys in source.opening() for one in formats if one.recognises_line(keys))
        return next(found, None)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, InputError) as error:
        cause = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else error
        raise InputError(f"{path}: {cause}") from None


def find_logs(paths: Iterable[Path], formats: Sequence[LogFormat], damage: Damage) -> list[LogFile]:
    """A file that is named has to be a log. In a folder, what is none is counted and passed over."""
    logs: dict[object, LogFile] = {}
    for path in paths:
        in_folder, found = path.is_dir(), 0
        for file in _files_under(path) if in_folder else (path,):
            try:
                log_format = format_of(file, formats)
            except InputError as error:
                if not in_folder:
                    raise
                damage.refused.append(str(error))
                continue
            if log_format:
                status = file.stat()
                logs.setdefault((status.st_dev, status.st_ino), LogFile(file, status.st_size, log_format))
            damage.others["other_files"] += not log_format
            found += bool(log_format)
        if not found:
            kinds = ", ".join(log_format.name for log_format in formats)
            what = (
                "holds no log" if in_folder else "is no log" if path.stat().st_size else "is empty, so no log"
            )
            raise InputError(f"{path}: {what} of a known kind, in UTF-8 ({kinds})")
    return list(logs.values())


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != ".git")
        yield from (file for name in sorted(names) if (file := Path(parent, name)).is_file())


def _calls_in(log: LogFile, progress: Callable[[int], None] | None = None) -> tuple[list[Call], Damage]:
    source = Source(log.path, progress)
    with reading(log.path):
        return [call for call in log.format.read(source) if isinstance(call, Call)], source.damage


def _start_worker() -> None:
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def read_counts(
    logs: Sequence[LogFile], progress: Callable[[int], None]
) -> Generator[tuple[list[Call], Damage]]:
    """Each log's calls, in order. `progress` is told of the bytes read of the one that comes next."""
    workers = min(os.cpu_count() or 1, MAX_WORKERS, len(logs))
    # A fork needs nothing imported again, but it is safe only while there is one thread.
    can_fork = sys.platform != "win32" and threading.active_count() == 1
    if workers > 1 and can_fork and sum(log.size for log in logs) >= PARALLEL_FROM_BYTES:
        from multiprocessing import current_process, get_context

        if not current_process().daemon:
            with get_context("fork").Pool(workers, _start_worker) as pool:
                yield from pool.imap(_calls_in, logs, max(1, len(logs) // (workers * 16)))
            return
    yield from (_calls_in(log, progress) for log in logs)
