import re
import tomllib

import pytest

from driving import in_event_loop, running
from helpers import CATALOGUE
from prefixlab.lessons.challenge import objection
from prefixlab.lessons.lesson import read_lesson
from prefixlab.lessons.library import list_lessons

LESSONS = {lesson.id: lesson.path for lesson in list_lessons(CATALOGUE)}
CHALLENGES = [name for name in LESSONS if name.startswith("challenge")]

# Worked out from the vendors' rules and list prices, apart from the engine.
ANSWERS = {
    "prefix": ["23,000", "14,000", "$0.7046"],
    "bill": ["0", "63,500", "4,500"],
    "system-edit": ["it restarts", "$0.2950", "turn 19"],
    "breakpoints": ["$0.7046", "8,000", "it restarts", "it restarts"],
    "trimming": ["+$0.2446", "part of it is still read", "0"],
    "thinking": ["a 400", "dropped", "it stays valid", "it is voided"],
    "appending": ["+$0.0007", "it restarts", "nothing is lost"],
    "pauses": ["it restarts", "taking the miss", "+$0.0436", "the longer lifetime"],
    "losing-money": ["$5.6750", "$5.6750", "$0.0000", "no caching"],
    "silent-misses": ["0", "the padded prompt", "0"],
    "changing-block": ["$0.5250", "0", "0%"],
    "switching": ["it restarts", "it is voided", "staying"],
    "diagnostics": ["messages_changed", "unavailable", "null"],
}
SOLUTIONS = {
    "challenge-clock": "w n w n w",
    "challenge-breaks": "b down down down =4m enter",
    "challenge-bot": "b right down =system down right enter",
}


@pytest.mark.parametrize("name", LESSONS)
def test_every_page(name, prefixlab_snapshot):
    prefixlab_snapshot(name)


@pytest.mark.parametrize(
    ("name", "page", "theme"),
    [("system-edit", 2, "dark"), ("thinking", 1, "light"), ("pauses", 3, "colour-blind")],
)
def test_in_colour(name, page, theme, prefixlab_snapshot):
    prefixlab_snapshot(name, theme=theme, page=page)


@pytest.mark.parametrize("name", LESSONS)
def test_the_right_answers(name):
    pages = read_lesson(LESSONS[name], CATALOGUE).pages
    assert [choice.label for page in pages for choice in page.choices if choice.right] == ANSWERS.get(
        name, []
    )


@pytest.mark.parametrize("name", LESSONS)
def test_no_amount_is_typed(name):
    pages = tomllib.loads(LESSONS[name].read_text(encoding="utf-8"))["page"]
    words = " ".join(page.get(key, "") for page in pages for key in ("say", "ask", "explain"))
    assert re.findall(r"\d,\d{3}|\d%|\d×|\$", words) == []


@pytest.mark.parametrize("name", CHALLENGES)
def test_a_challenge_starts_unsolved(name):
    (page,) = read_lesson(LESSONS[name], CATALOGUE).pages
    assert objection(page.comparison, page.comparison, page.budget)


def words_of(paragraphs):
    return ["".join(piece for piece, _ in paragraph) for paragraph in paragraphs]


def assert_whole(user, *texts):
    shown = " ".join(user.text.replace("│", " ").split())
    assert [text for text in texts if text not in shown] == []
    assert "tab more" not in shown


@pytest.mark.parametrize("name", LESSONS)
@in_event_loop
async def test_played_by_keys_at_80x24_with_nothing_cut_off(name):
    lesson = read_lesson(LESSONS[name], CATALOGUE)
    async with running(lesson=name) as user:
        for number, page in enumerate(lesson.pages, 1):
            labels = [f"{key} {choice.label}" for key, choice in enumerate(page.choices, 1)]
            assert_whole(
                user, lesson.title, f"{number}/{len(lesson.pages)}", *words_of(page.say + page.ask), *labels
            )
            if page.choices:
                await user.press(str(1 + [choice.right for choice in page.choices].index(False)))
                assert_whole(user, "✗ You said", *words_of(page.explain))
            if page.budget:
                await user.press(f"e {SOLUTIONS[name]}")
                assert "✓ Solved." in user.text
                await user.press("escape")
                assert_whole(user, "✓ Solved.")
            await user.press("right")
        assert re.search(rf"✓ +\d+ +{re.escape(lesson.title)}", user.text)
