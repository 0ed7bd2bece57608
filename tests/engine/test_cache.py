from datetime import date
from decimal import Decimal

import pytest

from helpers import FIRST, FLASH, SOL, THREE_BREAKPOINTS, counts, example, later, step, turn, usd

SYSTEM_ONLY = {"mode": "explicit", "breakpoints": ["system"]}


@pytest.mark.parametrize(
    ("change", "cause", "read"),
    [
        (step("edit-tools"), "tools_changed", 0),
        (step("edit-system"), "system_changed", 8000),
        (step("set", speed="fast"), "settings_changed", 8000),
        (step("set", tool_choice="none"), "settings_changed", 12_000),
        (step("set", effort="medium"), None, 54_500),
        (step("edit-message", turn=1), "messages_changed", 12_000),
        (step("switch-model", model="claude-fable-5-1"), "model_changed", 0),
        (step("pause", duration="5m"), "expired", 0),
        (step("set-cache", mode="off"), "no_breakpoint", 0),
    ],
)
def test_each_level_survives_what_changes_below_it(play, change, cause, read):
    row = play(*example(change), cache=THREE_BREAKPOINTS).turn(11)
    assert (row.cause, row.read) == (cause, read)


def test_causes_of_a_plain_session(play):
    assert [row.cause for row in play(FIRST, later(2)).requests] == ["first_request", None, None]


@pytest.mark.parametrize("edit", [step("edit-system"), step("switch-model", model="claude-fable-5-1")])
def test_an_edit_after_expiry_is_called_expired(play, edit):
    assert play(*example(step("pause", duration="20m"), edit)).turn(11).cause == "expired"


@pytest.mark.parametrize(
    ("edit", "offset"),
    [
        (step("edit-system"), 8000),
        (step("edit-system", at=3999), 11_999),
        (step("edit-message", turn=2, part="tool_result", at=7), 12_000 + 3500 + 7),
        (step("add-tool", tokens=5), 8000),
    ],
)
def test_where_the_first_difference_is(play, edit, offset):
    assert play(*example(edit)).turn(11).difference.offset == offset


def test_an_edit_past_the_last_breakpoint_loses_nothing(play):
    row = play(*example(step("edit-message", turn=1)), cache=SYSTEM_ONLY).turn(11)
    assert (counts(row), row.cause) == ((12_000, 0, 47_000), None)


def test_mixed_lifetimes_bill_each_stretch_at_its_own_rate(play):
    report = play(
        FIRST, step("pause", duration="10m"), later(), cache={"breakpoints": [{"at": "tools", "ttl": "1h"}]}
    )
    assert report.turn(1).input_usd == usd((8000, 8), (6000, 5))
    assert report.usage(report.turn(1))["cache_creation"] == {
        "ephemeral_5m_input_tokens": 6000,
        "ephemeral_1h_input_tokens": 8000,
    }
    assert (counts(report.turn(2)), report.turn(2).cause) == ((8000, 10_500, 0), "expired")


def test_a_hit_renews_the_shorter_entries_for_a_later_fork(play):
    fork = play(FIRST, later(19), step("rewind", turn=2), later()).turn(21)
    assert (counts(fork), fork.cause) == ((18_500, 4500, 0), None)


def test_a_branch_that_was_left_can_be_taken_up_again(play):
    steps = (FIRST, later(2), step("rewind", turn=1), later(), step("rewind", turn=3), later())
    report = play(*steps, check="error")
    assert (report.turn(5).read, report.totals.thinking_voided) == (23_000, 0)


def test_going_back_to_an_earlier_version_hits_again(play):
    report = play(FIRST, step("edit-system"), later(), step("edit-system", version=1), later())
    assert [row.read for row in report.requests] == [0, 0, 14_000]


@pytest.mark.parametrize(
    ("model", "cache"), [("claude-opus-5-5", SYSTEM_ONLY), (SOL, SYSTEM_ONLY), ("gpt-5.2", {})]
)
def test_parallel_requests_all_miss_and_the_next_wave_hits(play, model, cache):
    wave = turn(user=100, reply=10, parallel=True, repeat=3)
    rows = play(
        wave, step("pause", duration="10s"), wave, model=model, cache=cache, prefix={"system": 12_800}
    ).requests
    assert [row.cause for row in rows] == ["first_request", "concurrent", "concurrent", None, None, None]
    assert [row.read for row in rows] == [0] * 3 + [12_800] * 3


def test_a_breakpoint_on_the_changing_block_never_hits(play):
    rows = play(turn(user=500, reply=300, branch=True, repeat=3)).requests
    assert [counts(row) for row in rows] == [(0, 12_500, 0)] * 3


def test_a_breakpoint_can_sit_on_a_named_block_or_in_a_turn(play):
    prefix = {"system": [{"name": "rules", "tokens": 3000}, {"name": "date", "tokens": 20}]}
    named = play(
        FIRST, step("edit-system", block="date"), later(), prefix=prefix, cache={"breakpoints": ["rules"]}
    )
    assert named.turn(2).read == 3000
    cache = {"breakpoints": [{"turn": 1, "part": "reply"}]}
    assert play(*example(step("edit-message", turn=2)), cache=cache).turn(11).read == 15_500


def test_the_last_breakpoint_must_agree_with_the_automatic_one(play):
    assert play(FIRST, cache={"breakpoints": ["last"]}).turn(1).write == 14_000
    assert (
        "messages.0.content.0"
        in play(FIRST, cache={"breakpoints": [{"at": "last", "ttl": "1h"}]}).turn(1).error
    )


@pytest.mark.parametrize(
    ("model", "settings", "factor"),
    [
        ("claude-opus-5-5", {"batch": True}, "0.5"),
        ("claude-opus-5-5", {"batch": True, "inference_geo": "us"}, "0.55"),
        ("claude-opus-5-5", {"speed": "fast", "inference_geo": "us"}, "2.2"),
        ("claude-opus-5-5", {"regional": True}, "1.1"),
        (SOL, {"service_tier": "priority", "regional": True}, "2.2"),
        (SOL, {"service_tier": "flex"}, "0.5"),
        ("gpt-6.1-sol", {"service_tier": "ultrafast"}, "6"),
        ("gpt-4o", {"service_tier": "priority"}, "1.7"),
        (FLASH, {"service_tier": "priority"}, "1.8"),
    ],
)
def test_multipliers_stack(play, model, settings, factor):
    plain, scaled = (play(*example(), model=model, settings=given).totals for given in ({}, settings))
    assert scaled.input_usd == plain.input_usd * Decimal(factor)
    assert scaled.output_usd == plain.output_usd * Decimal(factor)


def test_batch_leaves_reads_alone_on_gemini_2_5(play):
    row = play(FIRST, later(), model="gemini-2.5-pro", settings={"batch": True}).turn(2)
    assert row.input_usd == usd((14_000, 0.125), (4500, 0.625))


def test_fast_mode_is_rejected_in_a_batch(play):
    assert "batch" in play(FIRST, settings={"batch": True, "speed": "fast"}).turn(1).error


def test_a_keep_alive_is_rejected_with_structured_output(play):
    options = {"cache": {"keep_alive": "4m"}, "settings": {"output_format": "schema"}}
    rows = play(FIRST, step("pause", duration="6m"), later(), **options).requests
    assert [(row.kind, row.status, row.cause) for row in rows[1:]] == [
        ("keep-alive", "rejected", None),
        ("turn", "ok", "expired"),
    ]


def test_a_missing_price_is_null_and_never_zero(play):
    report = play(FIRST, model="gpt-5.6-sol", cache={"ttl": "12h"}, prices_on=date(2026, 9, 1))
    assert report.to_json()["requests"][0]["input_usd"] is None
    assert report.totals.input_usd is None
    assert any("price is missing" in note for note in report.notes)


def test_ten_thousand_turns(play):
    report = play(turn(tool_result=50, thinking=20, reply=20, repeat=10_000))
    last = 12_050 + 90 * 9_999
    assert (report.totals.write, report.turn(10_000).read) == (last, last - 90)


def test_a_very_long_history_is_freed_without_overflowing_the_stack(play):
    assert play(turn(tool_result=1, thinking=[1] * 10, repeat=20_000)).totals.write == 12_001 + 11 * 19_999


@pytest.mark.parametrize(
    ("edit", "tokens", "resent"),
    [
        (step("edit-system", tokens=9000), 64_000, 59_500),
        (step("edit-message", turn=2, tokens=500), 56_500, 52_000),
    ],
)
def test_a_miss_is_compared_with_the_same_request_warm(play, edit, tokens, resent):
    assert play(*example(edit)).turn(11).times_warm == usd((tokens, 5)) / usd((resent, 0.2), (4500, 5))
