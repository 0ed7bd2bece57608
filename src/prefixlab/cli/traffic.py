"""`audit`, `diff` and `check`."""

import gc
import sys
from argparse import Namespace
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from time import monotonic

from prefixlab.cli.output import FOUND_SOMETHING, Context, complain
from prefixlab.core.errors import InputError
from prefixlab.render.text import wrap
from prefixlab.traffic.audit import Audit, audit_of
from prefixlab.traffic.report import audit_json

QUIET_SECONDS = 0.5


class _Progress:
    """On a terminal it rewrites one line. In a CI log it adds one now and then."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._every = 0.1 if self._terminal else 10
        self._due = monotonic() + max(QUIET_SECONDS, self._every)
        self._shown = False

    def __call__(self, doing: str, share: float) -> None:
        if monotonic() >= self._due:
            self._due, self._shown = monotonic() + self._every, True
            words = f"prefixlab: {doing}: {share:.0%}"
            sys.stderr.write(f"\r{words:<40}" if self._terminal else f"{words}\n")
            sys.stderr.flush()

    def clear(self) -> None:
        sys.stderr.write(f"\r{'':<40}\r" * (self._shown and self._terminal))


def audited(paths: Sequence[Path], context: Context) -> Audit:
    progress = _Progress()
    # Nothing that an audit builds is garbage, so looking for it only takes time.
    gc.disable()
    try:
        return audit_of(paths, context.catalogue, progress)
    finally:
        progress.clear()
        gc.freeze()
        gc.enable()


def audit(arguments: Namespace) -> None:
    context = Context(arguments)
    if arguments.text and not arguments.write:
        raise InputError("--text says what goes into the session of --write, so it needs that too")
    if arguments.write and arguments.write.exists():
        raise InputError(f"{arguments.write} exists already; give --write a new name")
    found = audited(arguments.paths, context)
    if arguments.write:
        _write_session(found, arguments, context)
    if arguments.json:
        context.print_json(audit_json(found, requests=arguments.requests))
    else:
        from prefixlab.render.audit import audit_report

        context.print(audit_report(found, min(context.width, 120), requests=arguments.requests))


def _write_session(found: Audit, arguments: Namespace, context: Context) -> None:
    from prefixlab.render.audit import distance
    from prefixlab.session.writing import dump_session, write_atomically
    from prefixlab.traffic.replay import Replay

    if not found.conversations:
        raise InputError("the logs hold no conversation to write")
    replay = Replay(found, found.ranked()[0][0], text=arguments.text)
    write_atomically(arguments.write, dump_session(replay.session, context.catalogue))
    complain(f"wrote {arguments.write}. {distance(replay)}")


def diff(arguments: Namespace) -> None:
    from prefixlab.render.gate import pair_lines
    from prefixlab.traffic.pair import Pair

    context = Context(arguments)
    pair = Pair(arguments.first, arguments.second, context.catalogue, arguments.model)
    if arguments.json:
        context.print_json(pair.to_json())
    else:
        context.print(wrap(pair_lines(pair), context.width))


def check(arguments: Namespace) -> int:
    from prefixlab.render.gate import gate_lines
    from prefixlab.traffic.gate import Gate

    context = Context(arguments)
    try:
        budget = None if arguments.budget is None else Decimal(arguments.budget.strip("$ "))
    except InvalidOperation:
        raise InputError(f"--budget {arguments.budget} is not a number of dollars, such as 0.50") from None
    waivers = {name: reason for name, _, reason in (given.partition("=") for given in arguments.waive)}
    gate = Gate(audited(arguments.paths, context), budget, waivers)
    if arguments.json:
        context.print_json(gate.to_json())
    else:
        context.print(wrap(gate_lines(gate), context.width))
    return FOUND_SOMETHING if gate.violations else 0
