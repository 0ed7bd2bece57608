from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from driving import in_event_loop, running
from helpers import example, later, step, turn

DOCS = Path(__file__).parents[2] / "docs"
HOSTILE = "<script>x</script> ``` [a](b) *c* | &amp; \x1b[31m \uffff"


def test_the_readmes_picture_is_the_export(command):
    picture = command("export", DOCS / "screenshot.toml", "--turn", 11, "--width", 132, "--format", "svg")[1]
    assert picture == (DOCS / "screenshot.svg").read_text(encoding="utf-8")


def test_a_session_as_markdown(command, session_file, snapshot):
    assert command("export", session_file(*example(step("edit-system"))))[1] == snapshot


def test_a_lesson_as_markdown(command, snapshot):
    assert command("export", "prefix", "--page", 2, "--width", 80)[1] == snapshot


@pytest.fixture
def hostile(session_file):
    return session_file(turn(user="a"), step("edit-message", turn=1, tokens=HOSTILE), later(), title=HOSTILE)


def test_text_stays_text_in_markdown(command, hostile):
    page = MarkdownIt("commonmark", {"html": True}).render(command("export", hostile)[1])
    assert "<h1>&lt;script&gt;x&lt;/script&gt; ``` [a](b) *c* | &amp;amp; ␛[31m" in page
    assert [mark for mark in ("<script", "<a ", "<em>", "\x1b") if mark in page] == []


def test_text_stays_text_in_svg(command, hostile):
    assert command("export", hostile, "-o", "out.svg", "--width", 140)[:2] == (0, "")
    root = ElementTree.parse("out.svg").getroot()
    assert {element.tag.rpartition("}")[2] for element in root.iter()} == {"svg", "rect", "path", "text"}
    assert "<script>x</script>" in "".join(root.itertext())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "out.toml"], "ends in .md or .svg"),
        (["-o", "out.md", "--format", "svg"], "not a name for"),
        (["--page", "9"], "no page 9"),
        (["--theme", "lite"], "unknown theme"),
        (["--width", "5"], "from 60"),
    ],
)
def test_bad_usage(command, words, message):
    status, _, error = command("export", "prefix", *words)
    assert (status, message in error) == (2, True)


@in_event_loop
async def test_from_the_app(tmp_path):
    async with running() as user:
        await user.press("e enter X =edited.md enter")
    assert "+$0.2616" in (tmp_path / "edited.md").read_text(encoding="utf-8")


def test_an_edit_that_later_steps_need_is_exported_without_a_price(command, session_file):
    path = session_file(*example(step("add-tool", tokens=9), step("swap-tools")))
    assert "no price of its own" in command("export", path, "--format", "svg")[1]
