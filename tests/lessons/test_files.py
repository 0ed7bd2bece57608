import json
import re
from decimal import Decimal
from pathlib import Path

import pytest

import prefixlab
from helpers import CATALOGUE, TOY, example, later, session, step
from prefixlab.lessons.challenge import objection
from prefixlab.whatif.comparison import Comparison

MANUAL = (Path(__file__).parents[2] / "docs/lessons.md").read_text(encoding="utf-8")
LESSON = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def learn(tmp_path, command):
    def run(text):
        (tmp_path / "ours.toml").write_text(text, encoding="utf-8")
        status, output, error = command("learn", "ours.toml", "--json")
        return json.loads(output)["pages"] if status == 0 else error

    return run


def test_the_manuals_lesson(learn):
    page = learn(LESSON)[1]
    # Turn 5 sends 7,000 + 4 × 1,400 tokens at $5; warm, it would have read 11,200 of them at $0.20.
    assert [choice["label"] for choice in page["choices"] if choice["right"]] == ["$0.0630"]
    assert page["explain"] == "All 12,600 tokens are written again, which adds $0.0538."


def test_figures_follow_the_rules(learn):
    assert "adds $0.1372." in learn(LESSON.replace("claude-opus-5-5", "claude-fable-5-1"))[1]["explain"]


def test_a_lesson_as_people_save_it(learn):
    typed = LESSON.replace("[[page]]", "[[Page]]").replace("say =", "Say =").replace("{hits}", "{ Hits }")
    assert learn("\ufeff" + typed.replace("\n", "\r\n")) == learn(LESSON)


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ("{hits}", "{hit}", ["page 1: say: {hit}", "did you mean 'hits'?"]),
        ("{hits}", "{hits", ["page 1: say: a lone {"]),
        ("{input}", "$0.12", ["page 1: say: $0.12 is typed"]),
        ("{hits}", "{__import__('os').getcwd()}", ["page 1", "unknown figure"]),
        ("{hits}", "{input.__class__}", ["page 1", "unknown figure"]),
        ("{hits}", "{input / voided}", ["divides by zero"]),
        ("{hits}", "{input - tokens}", ["takes count from dollars"]),
        ("{hits}", "{cache}", ["the page has no edit"]),
        ("{hits}", "{turn.2.times}", ["has no value here"]),
        ("turn.5.input", "turn.9.input", ["page 2: answer", "no turn 9"]),
        ("today:input", "todya:input", ["page 2", "did you mean 'today'?"]),
        ('choices = ["today:turn.5.input", "today:input"]', "", ["page 2", "choices that differ"]),
        (
            'choices = ["today:turn.5.input", "today:input"]',
            "choices = { a = 'input' }",
            ['"least" or "most"'],
        ),
        ('answer = "turn.5.input"', "", ["page 2", "both ask and answer"]),
        ("explain =", "explian =", ["page 2", "did you mean 'explain'?"]),
        ("before = 5", "before = 50", ["page 2: edits 1: before", "no turn 50"]),
        ("before = 5, ", "", ["page 2: edits 1: needs before"]),
        ('"edit-system"', '"edit-message", turn = 7', ["page 2: step 2 (edit-message)", "no turn 7"]),
        ("edits = [", 'id = "Today"\nedits = [', ["page 2", "earlier page has the id"]),
        ("reply = 400", "reply = -4", ["step 1 (turn)", "negative"]),
        ("prices_on = 2027-01-02", "", ["needs prices_on"]),
        (LESSON[LESSON.index("[[page]]") :], "", ["not a lesson"]),
    ],
)
def test_a_malformed_lesson_is_refused_with_the_place_and_the_cause(learn, old, new, parts):
    error = learn(LESSON.replace(old, new, 1))
    assert (error.count("\n"), [part for part in ("ours.toml", *parts) if part not in error]) == (1, [])


def test_a_lesson_is_a_session_and_saving_it_keeps_its_pages(tmp_path, learn):
    before = learn(LESSON + "# The end.\n")
    path = tmp_path / "ours.toml"
    prefixlab.save(prefixlab.load(path), tmp_path / "copy.toml")
    prefixlab.save(prefixlab.insert(prefixlab.load(path), 9, prefixlab.steps.EditTools(tokens=5)), path)
    assert path.read_text().endswith(LESSON[LESSON.index("[[page]]") :] + "# The end.\n")
    assert learn((tmp_path / "copy.toml").read_text()) == before


def test_the_list_has_the_plugins_lessons_too(install, command):
    folder = install("toy", TOY) / "lessons"
    folder.mkdir()
    (folder / "01-dates.toml").write_text(LESSON)
    lessons = json.loads(command("learn", "--json")[1])["lessons"]
    assert lessons[0] == {"id": "prefix", "title": "Why the cache is a prefix"}
    assert {"id": "toy/dates", "title": "Why our agent's date is at the end"} in lessons
    assert "midnight came" in command("learn", "toy/dates")[1]
    (folder / "02-broken.toml").write_text(LESSON.replace("{hits}", "{hit}"))
    assert "02-broken.toml: the lesson plays" in command("plugins", "check", "toy")[1]


def test_an_unknown_lesson(command):
    assert "did you mean 'pauses'?" in command("learn", "pause")[2]


PAUSE, EDIT, APPEND = step("pause", duration="20m"), step("edit-system"), step("append-system", tokens=100)
ALIVE = {"cache": {"keep_alive": "4m"}}


@pytest.mark.parametrize(
    ("steps", "options", "reason"),
    [
        (example(PAUSE, APPEND), ALIVE, None),
        (example(PAUSE, APPEND), {}, "over the budget"),
        (example(PAUSE, EDIT), {**ALIVE, "check": "drop"}, "thinking is lost"),
        (example(PAUSE, APPEND, step("clear-thinking")), ALIVE, "thinking is lost"),
        (example(PAUSE, APPEND, step("clear-tool-results")), ALIVE, "still see all"),
        (example(PAUSE), ALIVE, "change before turn 11"),
        (example(APPEND), {}, "must stay"),
        ((*example(PAUSE, APPEND)[:-1], later(2)), ALIVE, "must stay"),
        (example(PAUSE, APPEND), {**ALIVE, "model": "claude-haiku-5-5"}, "must stay"),
        (example(PAUSE, APPEND), {"settings": {"batch": True}}, "must stay"),
        (example(PAUSE, APPEND), {**ALIVE, "prefix": {"system": 600}}, "still see all"),
    ],
)
def test_a_challenge_is_judged_on_the_same_work(steps, options, reason):
    given = Comparison(session(*example(PAUSE, EDIT)), CATALOGUE).finish()
    found = objection(Comparison(session(*steps, **options), CATALOGUE).finish(), given, Decimal("0.80"))
    assert reason in found if reason else found is None
