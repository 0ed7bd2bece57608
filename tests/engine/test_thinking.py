from decimal import Decimal

import pytest

import prefixlab
from helpers import FABLE, FIRST, FLASH, OPUS, SOL, counts, example, later, step, turn

EDIT = step("edit-system")


def test_error_rejects_then_resends_without_the_failing_blocks(play):
    rows = play(*example(EDIT), check=None).to_json()["requests"]
    rejected, resent, following = rows[10:13]
    assert (rejected["turn"], rejected["status"], resent["turn"], resent["status"]) == (
        11,
        "rejected",
        11,
        "ok",
    )
    assert [rejected[key] for key in ("read", "write", "uncached", "output", "thinking_voided")] == [0] * 5
    assert (rejected["input_usd"], rejected["output_usd"]) == ("0", "0")
    assert (resent["write"], resent["thinking_voided"], resent["cause"]) == (49_000, 10_000, "system_changed")
    assert (following["read"], following["thinking_voided"]) == (49_000, 0)


@pytest.mark.parametrize("check", ["error", "drop", "off"])
def test_lost_thinking_is_no_saving(play, check):
    assert play(*example(EDIT), check=check).edits_usd == Decimal("0.2616")


def test_thinking_dropped_long_after_it_failed_is_no_saving_either(play):
    report = play(FIRST, later(9), EDIT, later(), step("set", thinking_check="drop"), later(9))
    assert (report.totals.thinking_voided, report.turn(12).tokens) == (10_000, 53_500)
    assert report.edits_usd == Decimal("0.2616")


def test_unchecked_thinking_is_counted_once(play):
    report = play(FIRST, later(2), EDIT, later(2), EDIT, later())
    assert [row.thinking_voided for row in report.requests] == [0, 0, 0, 3000, 0, 2000]


def test_undoing_an_edit_voids_only_what_was_made_while_it_stood(play):
    steps = (
        FIRST,
        later(2),
        EDIT,
        later(2),
        step("edit-system", version=1),
        step("set", thinking_check="drop"),
        later(),
    )
    assert play(*steps).turn(6).tokens == 14_000 + 5 * 4500 - 2000


def test_the_path_follows_the_messages_that_are_sent(play):
    steps = (FIRST, later(2), step("delete-message", turn=2), later())
    assert "messages.3.content.0" in play(*steps, check="error").requests[3].error


@pytest.mark.parametrize("model", ["claude-opus-5", SOL, FLASH])
def test_the_check_has_no_effect_where_thinking_is_not_bound(play, model):
    totals = play(*example(EDIT), model=model, check="error").totals
    assert (totals.rejected, totals.thinking_voided, totals.tokens) == (0, 0, 1_135_000)


def test_a_batch_drops_where_there_would_be_a_400(play):
    totals = play(*example(EDIT), check=None, settings={"batch": True}).totals
    assert (totals.rejected, totals.thinking_lost) == (0, 10_000)


def test_the_check_cannot_be_off_where_every_account_has_it(play):
    with pytest.raises(prefixlab.InputError, match="every account"):
        play(FIRST, model="claude-fable-5-2")


@pytest.mark.parametrize(
    ("maker", "reader", "reads"),
    [
        (OPUS, FABLE, True),
        (FABLE, OPUS, False),
        (FABLE, "claude-mythos-5-1", True),
        ("claude-fable-5-2", FABLE, False),
        ("claude-sonnet-5-5", FABLE, False),
        ("claude-sonnet-5-5", OPUS, True),
        ("claude-haiku-5-5", "claude-fable-5-2", True),
        ("claude-opus-5", "claude-sonnet-5-5", False),
        ("claude-opus-4-8", "claude-sonnet-5-5", True),
        ("claude-fable-5", OPUS, False),
        (OPUS, SOL, False),
    ],
)
def test_who_reads_whose_thinking(play, maker, reader, reads):
    report = play(*example(step("switch-model", model=reader)), model=maker, check="error")
    row = report.turn(11)
    assert (row.tokens, row.thinking_voided) == ((59_000, 0) if reads else (49_000, 10_000))
    assert report.totals.rejected == 0


def test_unreadable_thinking_comes_back_with_its_model(play):
    steps = (
        FIRST,
        later(),
        step("switch-model", model=OPUS),
        later(),
        step("switch-model", model=FABLE),
        later(),
    )
    row = play(*steps, model=FABLE, check="error").turn(4)
    assert counts(row) == (18_500, 9000, 0)


@pytest.mark.parametrize(
    ("model", "tokens"), [("claude-haiku-4-5", 20_100), ("gpt-5.2", 20_100), ("claude-sonnet-4-6", 22_100)]
)
def test_older_models_strip_thinking_at_a_user_message(play, model, tokens):
    report = play(FIRST, later(), turn(user=2100), model=model)
    assert (report.turn(2).tokens, report.turn(3).tokens) == (18_500, tokens)
    assert report.turn(3).cause == (None if tokens == 22_100 else "messages_changed")
    assert report.totals.thinking_voided == 0


def test_editing_a_thinking_block_voids_it_and_those_after_it(play):
    assert play(*example(step("edit-message", turn=8, part="thinking"))).turn(11).thinking_voided == 3000


def test_editing_a_result_that_the_server_has_cleared_keeps_the_cache(play):
    steps = (FIRST, later(5), step("clear-tool-results"), later(), step("edit-message", turn=2), later())
    row = play(*steps).turn(8)
    assert (row.cause, row.thinking_voided) == (None, 6000)


def test_json_text_in_another_key_order_keeps_thinking(play):
    edit = step("edit-tools", tokens='{"b": 2, "a": 1}')
    row = play(*example(edit), prefix={"tools": '{"a": 1, "b": 2}'}).turn(11)
    assert (row.cause, row.thinking_voided) == ("tools_changed", 0)
