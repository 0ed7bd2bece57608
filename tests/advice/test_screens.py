from itertools import repeat

import pytest

from driving import in_event_loop, running
from helpers import example, step
from prefixlab.advice import adviser
from prefixlab.testing.matcher import TextFile

PAUSED = example(step("pause", duration="20m"))


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("key", ["A", "E"], ids=["advice", "estimate"])
@in_event_loop
async def test_screen(key, size, session_file, snapshot):
    async with running(session_file(*PAUSED), size) as user:
        await user.press(key)
        assert user.text == snapshot(extension_class=TextFile)


@in_event_loop
async def test_a_plan_is_applied_as_one_change_that_can_be_undone(session_file):
    async with running(session_file(*PAUSED, step("set-cache", ttl="1h"))) as user:
        before = user.session
        await user.press("A enter")
        assert (user.session.cache.to_table(), len(user.session.steps)) == ({"keep_alive": "4m"}, 4)
        assert "input $0.7482" in user.text
        await user.press("u")
        assert user.session == before
        await user.press("A" + " down" * 9 + " enter")
        assert user.session.cache.mode == "off"


@in_event_loop
async def test_long_advice_can_be_left_before_it_is_ready(monkeypatch):
    monkeypatch.setattr(adviser, "advise", lambda *_: repeat(True))
    async with running() as user:
        before = user.session
        await user.pilot.press("A", "down", "pagedown", "enter")
        assert "Trying plans" in user.text
        await user.press("escape")
        assert (user.app.screen, user.session) == (user.app.main, before)


@in_event_loop
async def test_an_empty_session_gets_no_advice(session_file):
    async with running(session_file()) as user:
        await user.press("A")
        assert user.app.screen is user.app.main
        assert "no request gets an answer" in user.notices[0]


@in_event_loop
async def test_the_figures_follow_what_is_typed():
    async with running() as user:
        await user.press("E")
        assert "$1,240.00 a month" in user.text  # 190 + 250 + 200 + 600
        await user.press("=10k")
        assert "$124.00 a month" in user.text
        await user.press("tab =1.5")
        assert "hits: 1.5 is more than every request" in user.text
        await user.press("ctrl+u =steady tab enter =claude-opus-5 enter escape E")
        assert "steady" in user.text
        assert user.app.main.workload["model"].startswith("claude-opus-5")


@in_event_loop
async def test_both_survive_a_tiny_terminal(session_file):
    async with running(session_file(*PAUSED), (40, 12)) as user:
        await user.press("E pagedown pagedown =[/x] escape A down pagedown up enter")
        assert user.session.cache.to_table() == {"keep_alive": "4m"}
