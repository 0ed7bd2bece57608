"""A session or a lesson as Markdown."""

import re
from collections.abc import Iterable

from prefixlab.lessons.lesson import Lesson
from prefixlab.render import lesson as words
from prefixlab.render.report import bars, findings
from prefixlab.render.stills import LESSON_ROWS, bar_lines
from prefixlab.render.summary import totals_in_full
from prefixlab.render.text import Line, plain, safe
from prefixlab.whatif.comparison import Comparison

# All that can start markup, a link, a mention or mathematics.
_SPECIAL = re.compile(r"[\\`*_{}\[\]<>|~$&#@!]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]|:(?=//|\w+:)|(?<=www)\.")


def _text(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", safe(text).strip())


def _prose(lines: Iterable[Line]) -> list[str]:
    return [_text(plain(line)) for line in lines]


def _fenced(lines: Iterable[Line]) -> str:
    body = "\n".join(plain(line).rstrip() for line in lines)
    fence = "`" * max([3, *[len(run) + 1 for run in re.findall("`+", body)]])
    return f"{fence}text\n{body}\n{fence}"


def _priced(comparison: Comparison) -> str:
    return _text(f"{comparison.simulation.model.name}, at the prices of {comparison.simulation.prices_on}.")


def session_markdown(comparison: Comparison, width: int) -> str:
    simulation = comparison.simulation
    found = [f"{'  ' * plain(line).startswith(' ')}- {_text(plain(line))}" for line in findings(simulation)]
    blocks = [
        f"# {_text(simulation.session.title or 'Session')}",
        _priced(comparison),
        _fenced(totals_in_full(comparison)),
        _fenced(bars(simulation, width)),
        "\n".join(found),
        *map(_text, simulation.notes),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def lesson_markdown(lesson: Lesson, numbers: Iterable[int], width: int) -> str:
    """Answers are folded away, so that a reader can predict too."""
    blocks = [f"# {_text(lesson.title)}"]
    for number in numbers:
        page = lesson.pages[number]
        whole = _fenced(line for line, _ in bar_lines(page.comparison, width, page.focus, LESSON_ROWS))
        blocks += [f"## {number + 1}", _priced(page.comparison), *_prose(words.paragraphs(page.say))]
        if page.choices:
            listed = "\n".join(f"{n}. {_text(choice.label)}" for n, choice in enumerate(page.choices, 1))
            blocks += [*[f"**{text}**" for text in _prose(words.paragraphs(page.ask))], listed]
            folded = [*_prose(words.answer(page, None)[len(page.ask) :]), whole]
        else:
            blocks += [whole] + ([] if page.budget is None else _prose([words.goal(page.budget)]))
            folded = _prose(words.paragraphs(page.explain))
        blocks += ["<details><summary>Answer</summary>", *folded, "</details>"] if folded else []
    return "\n\n".join(blocks) + "\n"
