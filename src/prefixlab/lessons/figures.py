"""The figures that a lesson can quote. A figure is a name that is looked up: nothing in a lesson is run."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

from prefixlab.core.errors import InputError, unknown
from prefixlab.core.money import dollars, rate, rounded
from prefixlab.engine.outcome import Outcome
from prefixlab.session.simulation import Applied
from prefixlab.vendors.facts import model_facts
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.report import Report
from prefixlab.whatif.verdict import judge

Unit = Literal["dollars", "change", "rate", "count", "times", "share", "words"]

_VERDICTS = {
    "cache": {"kept": "nothing is lost", "partial": "part of it is still read", "restarted": "it restarts"},
    "thinking": {"kept": "it stays valid", "voided": "it is voided"},
    "pays_back": {},
}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_TYPED_DOLLARS = re.compile(r"\$\s?\.?\d[\d.,]*")


class Figure(NamedTuple):
    value: Decimal | int | str | None
    unit: Unit = "words"
    others: tuple[str, ...] = ()
    """All the words that a verdict could be."""

    @property
    def number(self) -> Decimal:
        if not isinstance(self.value, Decimal | int):
            raise InputError("it is not a number" if self.value else "it has no value here")
        return Decimal(self.value)

    def __str__(self) -> str:
        if self.unit == "words" and self.value is not None:
            return str(self.value)
        number = self.number
        match self.unit:
            case "dollars" | "change":
                return dollars(number, signed=self.unit == "change")
            case "rate":
                return rate(number)
            case "times":
                return f"{rounded(number, 2 if number < 2 else 1).normalize():f}×"
            case "share":
                return f"{rounded(100 * number, 0)}%"
        return f"{number:,}"


def _verdict_figure(name: str, comparison: Comparison) -> Figure:
    edits = (row for row in comparison.simulation.rows if isinstance(row, Applied) and row.step.is_edit)
    if (first := next(edits, None)) is None:
        raise InputError("the page has no edit")
    value = getattr(judge(comparison.unedited, comparison.edited, first.turn), name)
    words = _VERDICTS[name]
    return Figure(words[value], others=tuple(words.values())) if words else Figure(value, "count")


def _session_figures(comparison: Comparison) -> Mapping[str, Figure]:
    simulation = comparison.simulation
    totals, model, facts = (
        simulation.totals,
        simulation.model,
        model_facts(simulation.model, simulation.prices_on),
    )
    price = model.price_on(simulation.prices_on)
    write = price.write.get(simulation.opening.ttl) if price else None
    return {
        "input": Figure(totals.input_usd, "dollars"),
        "output": Figure(totals.output_usd, "dollars"),
        "uncached": Figure(comparison.edited.kept.totals.uncached_input_usd, "dollars"),
        "edits": Figure(comparison.edits_usd, "change"),
        "hits": Figure(Decimal(totals.read) / max(1, totals.tokens), "share"),
        "tokens": Figure(totals.tokens, "count"),
        "turns": Figure(simulation.turns, "count"),
        "voided": Figure(totals.thinking_voided, "count"),
        "keep_alives": Figure(sum(row.kind == "keep-alive" for row in simulation.requests), "count"),
        "model": Figure(model.name),
        "ttl": Figure(str(simulation.opening.ttl)),
        "minimum": Figure(facts.minimum, "count"),
        "lookback": Figure(model.cache.lookback, "count"),
        "price.input": Figure(facts.input, "rate"),
        "price.read": Figure(facts.read, "rate"),
        "price.write": Figure(write, "rate"),
        "price.output": Figure(facts.output, "rate"),
        "price.storage": Figure(price.storage_per_hour if price else None, "rate"),
    }


def _turn_figures(report: Report, row: Outcome) -> Mapping[str, Figure]:
    simulation = report.comparison.simulation
    errors = (other.error for other in report.requests if other.turn == row.turn and other.error)
    first = next(other for other in report.requests if other.kind == "turn" and other.turn == row.turn)
    statuses = {"ok": "an answer", "rejected": "a 400"}
    return {
        **{name: Figure(getattr(row, name), "count") for name in ("tokens", "read", "write", "uncached")},
        "input": Figure(row.input_usd, "dollars"),
        "output": Figure(row.output_usd, "dollars"),
        "times": Figure(row.times_warm, "times"),
        "voided": Figure(row.thinking_voided, "count"),
        "cause": Figure(row.cause or "none"),
        "status": Figure(statuses[first.status], others=tuple(statuses.values())),
        "error": Figure(next(errors, None)),
        "diagnosis": Figure(simulation.catalogue.diagnosis(row)),
        **_flattened("usage", report.usage(row)),
    }


def _flattened(name: str, value: object) -> dict[str, Figure]:
    if isinstance(value, dict):
        return {
            path: leaf
            for key, item in value.items()
            for path, leaf in _flattened(f"{name}.{key}", item).items()
        }
    return {name.lower(): Figure(value, "count") if isinstance(value, int) else Figure(str(value))}


class Figures:
    """Those of one page, and of the others by their ids."""

    def __init__(self, own: Comparison, pages: Mapping[str, Comparison]) -> None:
        self._own, self._pages = own, pages

    def __getitem__(self, expression: str) -> Figure:
        """A figure's name, or the difference or ratio of two."""
        first, *rest = re.split(r"\s+([-\u2013\u2212/])\s+", expression.strip().lower(), maxsplit=1)
        try:
            figure = (
                self._named(first)
                if not rest
                else _combined(self._named(first), rest[0], self._named(rest[1]))
            )
            str(figure)
        except InputError as error:
            raise InputError(f"{{{expression[:80]}}}: {error}") from None
        return figure

    def _named(self, name: str) -> Figure:
        page, colon, name = name.rpartition(":")
        if colon and page not in self._pages:
            raise unknown("page", page, self._pages)
        comparison = self._pages[page] if colon else self._own
        if turn := re.fullmatch(r"turn\.(\d{1,9})\.(.+)", name):
            if not 1 <= int(turn[1]) <= comparison.simulation.turns:
                raise InputError(f"there is no turn {turn[1]}; the session has {comparison.simulation.turns}")
            report = Report(comparison)
            of_turn = _turn_figures(report, report.turn(int(turn[1])))
            if turn[2] not in of_turn:
                raise unknown("figure of a turn", turn[2], of_turn)
            return of_turn[turn[2]]
        if name in _VERDICTS:
            return _verdict_figure(name, comparison)
        of_session = _session_figures(comparison)
        if name not in of_session:
            raise unknown("figure", name, [*of_session, *_VERDICTS])
        return of_session[name]

    def fill(self, text: str) -> list[tuple[str, bool]]:
        """The text in pieces, each marked with whether it is a figure."""
        if typed := _TYPED_DOLLARS.search(text):
            raise InputError(
                f"{typed[0].rstrip('.,')} is typed, and would drift; quote a figure such as {{input}}"
            )
        pieces, start = [], 0
        for match in _PLACEHOLDER.finditer(text):
            if match[0] in ("{", "}"):
                raise InputError(f"a lone {match[0]}; for a brace itself, write two")
            piece = (
                (match[0][0], False) if match[1] is None else (str(self[match[1]]).removeprefix("+"), True)
            )
            pieces += [(text[start : match.start()], False), piece]
            start = match.end()
        return [*pieces, (text[start:], False)]


def _combined(left: Figure, sign: str, right: Figure) -> Figure:
    if sign == "/":
        if not right.number:
            raise InputError("it divides by zero")
        ratio = left.number / right.number
        return Figure(ratio, "times" if ratio >= 1 else "share")
    units = {"change" if unit == "dollars" else unit for unit in (left.unit, right.unit)}
    if len(units) > 1:
        raise InputError(f"it takes {right.unit} from {left.unit}")
    return Figure(left.number - right.number, units.pop())
