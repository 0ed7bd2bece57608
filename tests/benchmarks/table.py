"""Timing, and the rows of the table."""

import time
from statistics import median


def row(what, seconds, base=None, goal=""):
    shown = f"{seconds * 1e6:.0f} µs" if seconds < 0.001 else f"{seconds * 1000:,.1f} ms"
    print(f"| {what} | {shown} | {f'{seconds / base:.2f}×' if base else ''} | {goal} |", flush=True)


def memory_row(what, size, base=None, goal=""):
    print(
        f"| {what} | {size / 2**20:,.1f} MiB | {f'{size / base:.2f}×' if base else ''} | {goal} |", flush=True
    )


def side_by_side(works, rounds=5):
    """The median seconds of each. They take turns, so that a busy moment slows them all."""
    times = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return list(map(median, times))


def timed(work, rounds=5):
    return side_by_side([work], rounds)[0]
