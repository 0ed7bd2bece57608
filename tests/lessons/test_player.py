import pytest

import prefixlab
from driving import in_event_loop, running


@in_event_loop
async def test_the_answer_is_hidden_until_a_prediction_is_made():
    async with running() as user:
        await user.press("l =one space =line enter right")
        assert "1/4" in user.text
        assert "Make a prediction first" in user.notices[-1]
        await user.press("3 right")
        assert (user.text.count("$0.2950"), "$0.9662" in user.text) == (1, False)
        await user.press("4")
        assert ("✓ Right: $0.2950" in user.text, "input $0.9662" in user.text) == (True, True)
        await user.press("left")
        assert "✓ Right: it restarts" in user.text


@in_event_loop
async def test_progress_is_remembered():
    async with running(lesson="prefix") as user:
        await user.press("right 1 right")
    async with running(lesson="prefix") as user:
        assert "3/4" in user.text
        await user.press("left")
        assert "✗ You said: 4,500" in user.text
        await user.press("right 1 right 1 right")
        assert user.notices[-1] == "0 of 3 predictions right."
        await user.press("up enter right")
        assert ("2/4" in user.text, "Predict first" in user.text) == (True, True)


@pytest.mark.parametrize(
    "stored", ["{", '{"prefix": {"page": 99, "answers": {"3": "gone"}, "attempts": {"0": "x"}}}']
)
@in_event_loop
async def test_broken_or_stale_progress_does_no_harm(home, stored):
    (home / "progress.json").write_text(stored)
    async with running(lesson="prefix") as user:
        await user.press("right")
        assert "Predict first" in user.text


@in_event_loop
async def test_into_the_composer_and_back(tmp_path):
    async with running(lesson="system-edit") as user:
        await user.press("e w")
        assert "edits +$0.0007" in user.text
        await user.press("escape s enter")
        assert ("1/4" in user.text, "Predict first" in user.text) == (True, True)
    assert prefixlab.load(tmp_path / "one-line-of-the-system-prompt.toml").steps[2].do == "append-system"


@in_event_loop
async def test_quitting_from_a_lesson_asks_about_the_session_beneath_it():
    async with running() as user:
        await user.press("e enter l enter q")
        assert "Save 20-turn coding agent first?" in user.text


@pytest.mark.parametrize("leave", ["escape", "q"])
@in_event_loop
async def test_an_attempt_at_a_challenge_is_kept(leave):
    async with running(lesson="challenge-breaks") as user:
        await user.press("e b down down right enter")
        assert "$1.0031 is over the budget" in user.text
        await user.pilot.press(leave)
    async with running(lesson="challenge-breaks") as user:
        assert "$1.0031 is over the budget" in user.text


@in_event_loop
async def test_in_a_small_terminal_tab_shows_the_rest():
    async with running(lesson="prefix", size=(40, 12)) as user:
        assert "tab more" in user.text
        await user.press("tab end")
        assert "ends." in user.text
