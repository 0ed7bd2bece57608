from datetime import date

import pytest
from msgspec.structs import replace
from textual import events

import prefixlab
from driving import in_event_loop, running
from helpers import FIRST, later, step, turn
from prefixlab.session.steps import AppendSystem, EditMessage, EditSystem, Pause, Set, SwitchModel, Turn

EXAMPLE = prefixlab.example()


def with_step(edit, number=11):
    return prefixlab.insert(EXAMPLE, number, edit)


@in_event_loop
async def test_a_first_edit_needs_only_what_the_screen_says():
    async with running() as user:
        assert "e try an edit before turn 11" in user.text
        await user.press("e")
        assert ("enter make it" in user.text, user.session) == (True, EXAMPLE)
        await user.press("enter")
        assert user.session == with_step(EditSystem())
        for words in (
            "Cache restarts: +$0.2616",
            "Voids 10 thinking blocks",
            "400 rejected",
            "edits +$0.2616",
        ):
            assert words in user.text


@in_event_loop
async def test_leaving_the_menu_changes_nothing():
    async with running() as user:
        await user.press("e down down =delete escape")
        assert (user.session, user.app.main.workspace.unsaved) == (EXAMPLE, False)
        assert "input $0.7046" in user.text


@in_event_loop
async def test_undo_and_redo():
    async with running() as user:
        await user.press("e enter u")
        assert user.session == EXAMPLE
        assert "input $0.7046 · edits $0.0000" in user.text
        await user.press("U")
        assert user.session == with_step(EditSystem())


@pytest.mark.parametrize(
    ("keys", "edit", "number"),
    [
        ("e enter w", AppendSystem(tokens=100), 11),
        ("e right", AppendSystem(tokens=100), 11),
        ("e enter shift+up shift+up", EditSystem(), 9),
        ("e enter right_square_bracket", EditSystem(), 12),
        ("e enter enter =5k enter", EditSystem(tokens=5000), 11),
        ("e =idle tab =7min enter", Pause(duration=prefixlab.Duration.parse("7m")), 11),
        (
            "g =3 enter a =edit-message enter =2 down left left down =40 enter",
            EditMessage(turn=2, part="tool_result", tokens=40),
            3,
        ),
        ("a =top-level space =settings enter right enter", Set(settings={"thinking_check": "drop"}), 11),
        ("a =switch-model enter =fable-5-1 enter", SwitchModel(model="claude-fable-5-1"), 11),
    ],
)
@in_event_loop
async def test_making_and_changing_an_edit(keys, edit, number):
    async with running() as user:
        await user.press(keys)
        assert user.session == with_step(edit, number)


@in_event_loop
async def test_repeating_and_deleting():
    async with running() as user:
        await user.press("r r")
        assert (user.session.turns, len(user.session.steps)) == (22, 2)
        await user.press("d d")
        assert user.session == EXAMPLE
        await user.press("g =11 enter e enter r")
        assert user.session == prefixlab.insert(with_step(EditSystem()), 12, EditSystem())


@pytest.mark.parametrize(("choice", "repeats"), [("enter", [1]), ("down enter", [19])])
@in_event_loop
async def test_changing_one_turn_or_all_that_are_alike(choice, repeats):
    async with running() as user:
        await user.press(f"enter {choice} down =900 enter")
        assert [one.repeat for one in user.session.steps if one.tool_result == 900] == repeats


@in_event_loop
async def test_composing_from_nothing():
    async with running() as user:
        await user.press("ctrl+n")
        assert "t adds a turn" in user.text
        await user.press("p =8000 down =4000 enter t enter t down down down down =19 enter")
        await user.press("f =Mine down down =2026-09-27 enter")
        assert user.session == replace(EXAMPLE, title="Mine")


@in_event_loop
async def test_a_model_named_in_full_is_picked_before_longer_names():
    async with running() as user:
        await user.press("m =Claude-Sonnet-5 enter")
        assert user.session.model == "claude-sonnet-5"


@in_event_loop
async def test_setting_the_caching_the_model_and_the_date():
    async with running() as user:
        await user.press("b down =system down right enter")
        assert user.session.cache == prefixlab.CachePlan(
            breakpoints=("system",), ttl=prefixlab.Duration.parse("1h")
        )
        await user.press("m =gpt-6-sol enter")
        assert "has no ttl of 1h" in user.notices[-1]
        await user.press("u m =3.8-flash enter f down down =2027-01-01 enter")
        assert (user.session.model, user.session.prices_on) == ("gemini-3.8-flash", date(2027, 1, 1))
        assert "input $0.3046" in user.text
        assert "best effort" in user.text


@in_event_loop
async def test_a_form_stays_open_on_bad_input():
    async with running() as user:
        await user.press("t =-5 enter")
        assert "user: -5 is negative" in user.text
        await user.press("escape")
        assert user.session == EXAMPLE


@in_event_loop
async def test_pasted_text_is_kept_whole_and_its_first_change_is_marked():
    async with running() as user:
        await user.press("p down")
        user.app.post_message(events.Paste("Be [bold]brief.\nToday is Monday."))
        await user.settle()
        await user.press("enter")
        assert user.session.prefix.system == "Be [bold]brief.\nToday is Monday."
        await user.press("e tab down end backspace =!")
        assert "Monday›!" in user.text
        await user.press("enter down down")
        assert "Monday›!" in user.text
        assert "input ≈$" in user.text


@in_event_loop
async def test_the_mouse_selects_and_runs_commands():
    async with running(size=(140, 40)) as user:
        await user.pilot.click("#timeline", offset=(20, 4))
        await user.settle()
        await user.pilot.click("#keys", offset=(5, 0))
        await user.settle()
        await user.pilot.double_click("#menu", offset=(10, 1))
        await user.settle()
        assert user.session == with_step(EditSystem(), 5)


@in_event_loop
async def test_the_palette_runs_commands():
    async with running() as user:
        await user.press("ctrl+p =repeat")
        await user.pilot.pause(0.3)
        await user.press("enter")
        assert user.session.turns == 21


@in_event_loop
async def test_keys_and_theme_come_from_the_config_and_the_theme_switches_live(home):
    (home / "config.toml").write_text('theme = "light"\n[keys]\nedit = "z"')
    async with running() as user:
        assert "z try an edit" in user.text
        assert user.app.screen.get_style_at(60, 4).bgcolor.name == "#fbfaf7"
        await user.press("T z enter")
        assert user.app.screen.get_style_at(70, 2).bgcolor.name == "#0e0e0e"
        assert user.session == with_step(EditSystem())


@in_event_loop
async def test_a_broken_config_is_a_notice(home):
    (home / "config.toml").write_text("[/oops]")
    async with running() as user:
        assert "not valid TOML" in user.notices[0]


@in_event_loop
async def test_no_color_draws_no_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with running() as user:
        assert {user.app.screen.get_style_at(x, 5).color for x in range(80)} == {None}
        assert "▸" in user.text


@in_event_loop
async def test_ten_thousand_turns(session_file):
    async with running(session_file(turn(tool_result=50, thinking=20, reply=20, repeat=10_000))) as user:
        await user.press("g =9000 enter a =edit-system enter enter")
        # Turn 8,999 sent 821,870 tokens, which are now written at $5 instead of read at $0.20.
        assert "edits +$3.9450" in user.text
        await user.press("end")
        assert "10000" in user.text


@in_event_loop
async def test_a_change_that_breaks_a_step_far_ahead_is_taken_back(session_file):
    path = session_file(
        FIRST, later(3000, tool_result=9, thinking=0, reply=9), step("edit-message", turn=1, part="reply")
    )
    async with running(path) as user:
        await user.press("down a =delete-message enter =1 enter")
        assert user.session == prefixlab.load(path)
        assert "step 4 (edit-message)" in user.notices[-1]


@in_event_loop
async def test_an_edit_at_the_end_brings_a_turn_to_show_on():
    async with running() as user:
        await user.press("end e enter")
        assert user.session.steps[-2:] == (EditSystem(), Turn(tool_result=3000, thinking=1000, reply=500))
