"""A lesson's page in words."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from prefixlab.core.money import dollars
from prefixlab.lessons.lesson import Lesson, Page, Paragraph
from prefixlab.lessons.library import Listed
from prefixlab.lessons.progress import Progress
from prefixlab.render.text import Line, safe, say, spread, table, width_of


def paragraphs(text: Iterable[Paragraph], role: str = "text") -> list[Line]:
    return [
        [(safe(piece), "bold accent" if figure else role) for piece, figure in one if piece] for one in text
    ]


def lesson_heading(lesson: Lesson, number: int, width: int) -> Line:
    simulation = lesson.pages[number].comparison.simulation
    right = [*say(f"{simulation.model.name} · {simulation.prices_on} · ", "muted")] * (width >= 70)
    right.append((f"{number + 1}/{len(lesson.pages)} ", "bold text"))
    return spread([(" learn ", "bold reverse accent"), *say(f" {lesson.title}", "bold text")], right, width)


def question(page: Page, width: int) -> list[Line]:
    choices = [
        [(f" {n} ", "bold reverse accent"), *say(f" {one.label}   ")] for n, one in enumerate(page.choices, 1)
    ]
    in_a_row = [run for choice in choices for run in choice]
    asked = [*paragraphs(page.say), *paragraphs(page.ask, "bold text")]
    return [*asked, *([in_a_row] if width_of(in_a_row) <= width else choices)]


def answer(page: Page, chosen: str | None) -> list[Line]:
    """`chosen` is None where nobody was asked, as in an export."""
    right = [choice.label for choice in page.choices if choice.right]
    verdict = [("Answer: ", "bold good")] if chosen is None else [("✓ Right: ", "bold good")]
    if chosen is not None and chosen not in right:
        verdict = [*say(f"✗ You said: {chosen}. ", "bold bad"), ("The answer: ", "text")]
    figures = " · ".join(f"{choice.label} {choice.figure}" for choice in page.choices if choice.figure)
    return [
        *paragraphs(page.ask, "muted"),
        [*verdict, *say(f"{' or '.join(right)}.", "bold text")],
        *[say(figures, "muted")] * bool(figures),
        *paragraphs(page.explain),
    ]


def goal(budget: Decimal, *, brief: bool = False) -> Line:
    return [
        ("Goal: ", "bold text"),
        ("input of at most " * (not brief), "text"),
        (dollars(budget), "bold accent"),
    ]


def judgement(objection: str | None) -> Line:
    return say(f"✗ Not yet: {objection}.", "warning") if objection else say("✓ Solved.", "bold good")


def challenge(page: Page, budget: Decimal, objection: str | None) -> list[Line]:
    aim = [*goal(budget), (", for the same work, with no thinking lost.", "text")]
    return [*paragraphs(page.say if objection else page.explain), aim, judgement(objection)]


def lesson_table(lessons: Sequence[Listed], progress: Mapping[str, Progress]) -> list[Line]:
    rows = []
    for number, lesson in enumerate(lessons, 1):
        own = progress.get(lesson.id)
        mark = ("✓", "good") if own and own.finished else ("…" if own else " ", "warning")
        rows.append([mark, (str(number), "muted"), (lesson.title, "text"), (lesson.id, "muted")])
    return table(rows, "<><<")
