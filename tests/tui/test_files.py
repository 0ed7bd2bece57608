import signal
import sys

import pytest

import prefixlab
from benchmarks.terminal import Terminal
from driving import in_event_loop, running
from helpers import FIRST, later

EDITED = prefixlab.insert(prefixlab.example(), 11, prefixlab.steps.EditSystem())


@in_event_loop
async def test_saving_and_opening(tmp_path):
    async with running() as user:
        await user.press("e enter s =mine enter")
        assert (prefixlab.load(tmp_path / "mine.toml"), "●" in user.text) == (EDITED, False)
        await user.press("ctrl+n o enter")
        assert user.session == EDITED


@pytest.mark.parametrize("key", ["q", "ctrl+q", "ctrl+c"])
@in_event_loop
async def test_quitting_asks_about_unsaved_work(key, tmp_path):
    async with running() as user:
        await user.press(f"e enter {key}")
        assert "Save 20-turn coding agent first?" in user.text
        await user.press(f"escape {key} s")
        await user.pilot.press("enter")
        await user.pilot.pause()
    assert (prefixlab.load(tmp_path / "20-turn-coding-agent.toml"), user.app.return_code) == (EDITED, 0)


@pytest.mark.parametrize("keys", ["ctrl+n", "o enter"])
@in_event_loop
async def test_so_does_leaving_for_another_session(keys, session_file):
    session_file(FIRST)
    async with running() as user:
        await user.press(f"e enter {keys} escape")
        assert user.session == EDITED
        await user.press(f"{keys} d")
        assert user.session.turns < 2


@in_event_loop
async def test_a_file_that_changed_meanwhile_is_not_overwritten_unasked(session_file):
    path = session_file(FIRST, later())
    async with running(path) as user:
        path.write_text("theirs")
        await user.press("r s")
        assert ("has changed since" in " ".join(user.text.replace("│", " ").split()), path.read_text()) == (
            True,
            "theirs",
        )
        await user.press("r")
        assert prefixlab.load(path).turns == 3


@in_event_loop
async def test_a_failed_save_does_not_quit():
    async with running() as user:
        await user.press("e enter q s =no/such/folder enter")
        assert (user.app.is_running, user.app.main.workspace.unsaved) == (True, True)
        assert user.notices[-1].startswith("Not saved")


@in_event_loop
async def test_a_broken_file_is_a_notice_and_the_session_stays(tmp_path):
    (tmp_path / "[bad].toml").write_text('model = "[/oops]"')
    async with running() as user:
        await user.press("o enter")
        assert (user.session, "unknown model '[/oops]'" in user.notices[-1]) == (prefixlab.example(), True)


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM])
def test_unsaved_work_is_rescued_when_the_terminal_goes(home, ending):
    with Terminal([sys.executable, "-m", "prefixlab"], home=str(home)) as terminal:
        terminal.wait_for("$0.7046")
        terminal.press("e")
        terminal.wait_for("Cache restarts")
        terminal.press("\r")
        terminal.wait_for("●")
        terminal.process.send_signal(ending)
        terminal.wait_for("your unsaved session is in")
    assert [prefixlab.load(path) for path in home.glob("unsaved-*.toml")] == [EDITED]
