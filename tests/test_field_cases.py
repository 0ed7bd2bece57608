"""Faults that people report in public trackers, as scenarios. The figures are arithmetic on list prices."""

from decimal import Decimal

import pytest

import prefixlab
from helpers import (
    CATALOGUE,
    FIRST,
    FLASH,
    SOL,
    THREE_BREAKPOINTS,
    counts,
    example,
    later,
    places,
    session,
    step,
    turn,
)
from prefixlab.render.explain import explain
from prefixlab.render.text import plain
from prefixlab.whatif.better import appraise_step
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.jobs import complete

MARKED = {"cache": THREE_BREAKPOINTS}
TRIM = step("edit-message", turn=2, part="tool_result", tokens=500)


def words(outcome):
    return "\n".join(map(plain, explain(outcome)))


def appraisal(steps, index, **options):
    comparison = Comparison(session(*steps, **options), CATALOGUE)
    return complete(appraise_step(comparison, index))


def test_a_line_of_the_first_message_changes():
    first = {**FIRST, "user": {"tokens": 2000, "text": "Fix the bug.\nBranch: main"}}
    edit = step("edit-message", turn=1, tokens={"tokens": 2000, "text": "Fix the bug.\nBranch: dev"})
    steps = (first, later(9), edit, later(10))
    row = prefixlab.run(session(*steps, **MARKED)).turn(11)
    assert (counts(row), row.input_usd) == ((12_000, 47_000, 0), Decimal("0.2374"))
    assert "Branch: ›dev" in words(row)
    assert appraisal(steps, 2, **MARKED).alternatives[0].title.startswith("append a system message")


def test_a_store_reorders_the_keys_of_a_tool_call(play):
    call = later(reply=0, tool_call=500)
    edit = step("edit-message", turn=8, part="tool_call", same_meaning=True)
    row = play(FIRST, later(6), call, later(2), edit, later(10)).turn(11)
    assert (counts(row), row.input_usd, row.thinking_voided) == ((45_500, 13_500, 0), Decimal("0.0766"), 0)
    assert "same values" in words(row)


def test_a_trim_pays_back_after_383_turns_or_at_once_on_a_cold_cache(play):
    assert play(*example(TRIM), **MARKED).turn(11).input_usd == Decimal("0.2249")
    assert appraisal(example(TRIM), 2, **MARKED).verdict.pays_back == 11 + 383
    cold = appraisal(example(step("pause", duration="20m"), TRIM), 3, **MARKED).verdict
    assert (cold.pays_back, cold.cache, cold.cold) == (11, "kept", True)


def test_a_clock_in_the_system_prompt_is_worse_than_no_caching(play):
    clock = step("edit-system", every_turn=True, tokens="It is minute {turn}.".ljust(16_003))
    report = play(clock, *example())
    assert report.totals.input_usd == Decimal("5.675") > report.totals.uncached_input_usd
    assert [row.cause for row in report.requests[1:]] == ["system_changed"] * 19
    assert "minute ›3." in words(report.turn(3))


def test_two_tools_swap_places(play):
    tools = [{"name": "read", "tokens": 3000}, {"name": "grep", "tokens": 5000}]
    row = play(*example(step("swap-tools")), prefix={"tools": tools, "system": 4000}, **MARKED).turn(11)
    assert (row.read, row.input_usd) == (0, Decimal("0.2950"))
    assert "same tools, other order: the tool grep is where the tool read was" in words(row)


def test_an_effort_that_comes_back_reads_the_older_entry(play):
    steps = (FIRST, later(9), step("set", effort="high"), later(), step("set", effort="low"), later())
    assert play(*steps, model=SOL, settings={"effort": "low"}).turn(12).read == 54_500


def test_a_gateway_strips_every_marker(play):
    report = play(*example(), cache={"mode": "explicit"})
    assert report.totals.input_usd == Decimal("4.54")
    assert {row.cause for row in report.requests} == {"no_breakpoint"}


def test_the_last_marker_sits_on_a_note_that_the_next_request_drops(play):
    row = play({**FIRST, "note": 100}, later(19, note=100), **MARKED).turn(11)
    assert counts(row) == (12_000, 47_100, 0)
    assert "turn 10's note is no longer in its place" in words(row)


@pytest.mark.parametrize(
    ("answer", "cost"),
    [
        ({"thinking": 0, "tool_call": [125] * 12}, "0.0334"),
        ({"thinking": [100] * 12, "tool_call": [25] * 12, "interleave": True}, "0.2374"),
    ],
)
def test_a_run_of_calls_is_one_position_but_a_wide_turn_outruns_the_lookback(play, answer, cost):
    row = play(FIRST, later(8), later(reply=0, **answer), later(tool_result=[250] * 12), **MARKED).turn(11)
    assert (row.tokens, places(row.input_usd)) == (59_000, cost)


@pytest.mark.parametrize(
    ("breakpoints", "paths"),
    [
        (["tools", {"at": "system", "ttl": "1h"}], ["system.0", "tools.0"]),
        (
            ["tools", "system", {"turn": 1, "block": 1}, {"turn": 1}],
            ["tools.0", "messages.0.content.1", "top level"],
        ),
    ],
)
def test_illegal_markers_are_a_400_that_names_them_and_writes_nothing(play, breakpoints, paths):
    first, second = play(
        turn(user=[9, 9]), step("set-cache", breakpoints=[]), FIRST, cache={"breakpoints": breakpoints}
    ).requests
    assert all(path in first.error for path in paths)
    assert (second.read, second.cause) == (0, "first_request")


def test_a_pause_has_two_remedies_and_an_edit_after_it_has_no_miss_left_to_pay_for():
    pause = step("pause", duration="20m")
    found = appraisal(example(pause), 2)
    assert found.verdict.delta_usd == Decimal("0.2616")
    assert [(way.title, way.verdict.delta_usd) for way in found.alternatives] == [
        ("send a keep-alive every 4m", Decimal("0.0436"))
    ]
    assert appraisal(example(pause, step("edit-system")), 3).verdict.delta_usd == 0


def test_the_three_outcomes_of_a_system_edit(play):
    enforced, dropped, unchecked = (
        play(*example(step("edit-system")), check=mode) for mode in ("error", "drop", "off")
    )
    assert "messages.1.content.0" in enforced.requests[10].error
    assert (dropped.turn(11).voided.blocks, dropped.turn(11).input_usd) == (10, Decimal("0.2450"))
    assert unchecked.turn(11).input_usd == Decimal("0.2950")


def test_a_cleaner_removes_a_block_between_two_thinking_blocks(play):
    answer = later(thinking=[500, 500], tool_call=[1, 9], interleave=True)
    rejected = play(
        FIRST, answer, step("delete-message", turn=2, part="tool_call", block=1), later(), check="error"
    ).requests[2]
    assert "messages.3.content.1" in rejected.error


@pytest.mark.parametrize(("following", "statuses"), [(later(), ["rejected", "ok"]), (turn(user=50), ["ok"])])
def test_gemini_checks_the_signatures_of_the_current_turn_only(play, following, statuses):
    report = play(FIRST, step("drop-signature", turn=1), following, model=FLASH)
    assert [row.status for row in report.requests[1:]] == statuses


def test_one_hour_writes_on_opus_5(play):
    report = play(turn(user=344_139), model="claude-opus-5", prefix={}, cache={"ttl": "1h"})
    assert report.totals.input_usd == Decimal("3.44139")


def test_an_id_that_only_starts_like_a_known_one_is_not_guessed(play):
    with pytest.raises(prefixlab.InputError, match="unknown model 'claude-opus-5-5-turbo'"):
        play(FIRST, model="claude-opus-5-5-turbo")
