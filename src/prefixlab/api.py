"""The Python API, which `import prefixlab` gives."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from os import PathLike
from pathlib import Path

import prefixlab.steps as steps
from prefixlab.advice import adviser, estimator
from prefixlab.advice.estimator import Estimate
from prefixlab.advice.plans import Advice
from prefixlab.advice.workload import read_workload
from prefixlab.core.errors import InputError, located
from prefixlab.core.tables import read_text
from prefixlab.core.times import Duration
from prefixlab.engine.outcome import Outcome, Totals
from prefixlab.extensions.loading import installed
from prefixlab.session.document import Breakpoint, CachePlan, Prefix, Session
from prefixlab.session.editing import insert
from prefixlab.session.reading import EXAMPLE, checked, parse_session, read_session
from prefixlab.session.writing import dump_session, write_atomically
from prefixlab.traffic.audit import Recorded, audit_of
from prefixlab.traffic.pair import Given, Pair
from prefixlab.traffic.results import AuditReport
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.jobs import complete
from prefixlab.whatif.report import Report

__all__ = [
    "Advice",
    "AuditReport",
    "Breakpoint",
    "CachePlan",
    "Duration",
    "Estimate",
    "InputError",
    "Outcome",
    "Pair",
    "Prefix",
    "Report",
    "Session",
    "Totals",
    "advise",
    "audit",
    "diff",
    "estimate",
    "example",
    "insert",
    "load",
    "loads",
    "run",
    "save",
    "steps",
]


def load(path: str | PathLike[str], *, catalogue: Catalogue | None = None) -> Session:
    return read_session(Path(path), catalogue or installed())


def loads(text: str, *, catalogue: Catalogue | None = None) -> Session:
    return parse_session(text.removeprefix("\ufeff"), catalogue or installed())


def example() -> Session:
    """The 20-turn coding agent."""
    return load(EXAMPLE)


def save(session: Session, path: str | PathLike[str], *, catalogue: Catalogue | None = None) -> None:
    """Write a session atomically. The comments of a session file that is there already are kept."""
    target, catalogue = Path(path), catalogue or installed()
    with located(target):
        typed = read_text(target) if target.exists() else ""
        text = dump_session(checked(session, catalogue), catalogue, typed)
    write_atomically(target, text)


def run(
    session: Session | str | PathLike[str], *, model: str | None = None, catalogue: Catalogue | None = None
) -> Report:
    """Simulate a session, or the file at a path, on its own model or on `model`."""
    catalogue = catalogue or installed()
    if not isinstance(session, Session):
        loaded = load(session, catalogue=catalogue)
        with located(session):
            return _report(loaded, model, catalogue)
    return _report(checked(session, catalogue), model, catalogue)


def _report(session: Session, model: str | None, catalogue: Catalogue) -> Report:
    comparison = Comparison(session, catalogue, model=model)
    comparison.simulation.finish()
    return Report(comparison)


def advise(*sessions: Session | str | PathLike[str], catalogue: Catalogue | None = None) -> Advice:
    """Rank cache plans for a session, or the file at a path. Several share a plan and a bill."""
    catalogue = catalogue or installed()
    loaded = [
        checked(one, catalogue) if isinstance(one, Session) else load(one, catalogue=catalogue)
        for one in sessions
    ]
    return complete(adviser.advise(loaded, catalogue))


def estimate(
    model: str,
    *,
    requests: int | str,
    prefix: int | str,
    variable: int | str = 0,
    output: int | str = 0,
    hit_rate: Decimal | float | str | None = None,
    arrivals: str | None = None,
    hours: Decimal | float | str = 24,
    burst: int | str = 1,
    prices_on: date | str | None = None,
    compare: Sequence[str] = (),
    catalogue: Catalogue | None = None,
) -> Estimate:
    """Bill a month of requests on one prefix. The values are those of the command's flags."""
    workload = read_workload(locals())
    catalogue = catalogue or installed()
    return complete(estimator.estimate(workload, list(map(catalogue.model, (model, *compare))), catalogue))


def audit(*traffic: Recorded, catalogue: Catalogue | None = None) -> AuditReport:
    """Audit logs, folders of logs, request bodies, or lines of the exchange log."""
    return AuditReport(audit_of(traffic, catalogue or installed()))


def diff(
    first: Given, second: Given, *, model: str | None = None, catalogue: Catalogue | None = None
) -> Pair:
    """What the second of two request bodies loses. Each is a path, or the body itself."""
    return Pair(first, second, catalogue or installed(), model)
