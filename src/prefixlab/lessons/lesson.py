"""A lesson with every page played and every figure worked out. What is wrong with one shows on loading."""

import re
from collections.abc import Mapping
from decimal import ROUND_CEILING, Decimal
from pathlib import Path
from typing import NamedTuple

from prefixlab.core.errors import InputError, located
from prefixlab.core.tables import convert
from prefixlab.lessons.figures import Figure, Figures
from prefixlab.lessons.pages import PageTable
from prefixlab.session import editing
from prefixlab.session.document import Session
from prefixlab.session.reading import read_session
from prefixlab.session.simulation import Applied
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.comparison import Comparison

MAX_PAGES = 200
MAX_CHOICES = 9

Paragraph = list[tuple[str, bool]]
"""Pieces of text, each marked with whether it is a figure."""


class Choice(NamedTuple):
    label: str
    right: bool
    figure: str = ""
    """Shown beside a label once the answer is out."""


class Page(NamedTuple):
    comparison: Comparison
    focus: int
    say: list[Paragraph]
    ask: list[Paragraph]
    choices: list[Choice]
    explain: list[Paragraph]
    before_answer: Comparison
    """The session up to the turn in focus, for as long as a question is open."""
    budget: Decimal | None


class Lesson(NamedTuple):
    title: str
    pages: list[Page]


def read_lesson(path: Path, catalogue: Catalogue) -> Lesson:
    session = read_session(path, catalogue)
    with located(path):
        return build_lesson(session, catalogue)


def build_lesson(session: Session, catalogue: Catalogue) -> Lesson:
    if not session.pages:
        raise InputError("has no [[page]] table, so it is a session and not a lesson")
    if len(session.pages) > MAX_PAGES:
        raise InputError(f"has {len(session.pages):,} pages; the limit is {MAX_PAGES}")
    for key in ("title", "prices_on"):
        if not getattr(session, key):
            raise InputError(f"a lesson needs {key}")
    played = []
    named: dict[str, Comparison] = {}
    for number, raw in enumerate(session.pages, 1):
        with located(f"page {number}"):
            table = convert(raw, PageTable)
            comparison = Comparison(table.session(session, catalogue), catalogue).finish()
            if table.id.lower() in named:
                raise InputError(f"an earlier page has the id {table.id!r}")
        played.append((table, comparison))
        named |= {table.id.lower(): comparison} if table.id else {}
    pages = []
    for number, (table, comparison) in enumerate(played, 1):
        with located(f"page {number}"):
            pages += [] if table.hidden else [_page(table, comparison, named)]
    if not pages:
        raise InputError("all its pages are hidden")
    return Lesson(session.title, pages)


def _page(table: PageTable, comparison: Comparison, named: Mapping[str, Comparison]) -> Page:
    figures, simulation = Figures(comparison, named), comparison.simulation
    first_edit = next((row.turn for row in simulation.rows if isinstance(row, Applied)), simulation.turns)
    focus = table.focus or max(1, min(first_edit, simulation.turns))
    words = {}
    for key in ("say", "ask", "explain"):
        with located(key):
            paragraphs = re.split(r"\n\s*\n", getattr(table, key).strip())
            words[key] = [figures.fill(" ".join(paragraph.split())) for paragraph in paragraphs if paragraph]
    before = comparison
    if table.ask:
        before = Comparison(editing.first_turns(simulation.session, focus - 1), simulation.catalogue).finish()
    with located("answer"):
        choices = _choices(table, figures) if table.ask else []
    with located("budget"):
        budget = _budget(figures[table.budget], table.margin) if table.budget else None
    return Page(comparison, focus, words["say"], words["ask"], choices, words["explain"], before, budget)


def _choices(table: PageTable, figures: Figures) -> list[Choice]:
    if isinstance(table.choices, dict):
        pick = {"least": min, "most": max}.get(table.answer.lower())
        if pick is None:
            raise InputError('with labelled choices, the answer is "least" or "most"')
        values = {label: figures[name] for label, name in table.choices.items()}
        best = pick((figure.number for figure in values.values()), default=None)
        choices = [Choice(label, figure.number == best, str(figure)) for label, figure in values.items()]
    else:
        answer = figures[table.answer]
        # In order of size, so that the place of the right one gives nothing away.
        given = sorted((answer, *[figures[name] for name in table.choices]), key=_size)
        labels = answer.others or dict.fromkeys(map(str, given))
        choices = [Choice(label, label == str(answer)) for label in labels]
    if all(choice.right for choice in choices) or len(choices) > MAX_CHOICES:
        raise InputError(f"a question needs from 2 to {MAX_CHOICES} choices that differ")
    return choices


def _size(figure: Figure) -> tuple[Decimal, str]:
    return (Decimal(0), str(figure)) if figure.unit == "words" else (figure.number, "")


def _budget(figure: Figure, margin: Decimal) -> Decimal:
    if figure.unit != "dollars":
        raise InputError("it must be an amount of dollars, such as a hidden page's input")
    return (figure.number * (1 + margin)).quantize(Decimal("0.0001"), ROUND_CEILING)
