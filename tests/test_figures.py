"""The figures that two articles of September and October 2026 publish for the 20-turn example."""

from decimal import Decimal

import pytest

import prefixlab
from helpers import FABLE, FIRST, FLASH, OPUS, SOL, THREE_BREAKPOINTS, example, later, places, step, turn

SYSTEM_EDIT = step("edit-system")
BASE = Decimal("0.7046")


def trim(number):
    return step("edit-message", turn=number, part="tool_result", tokens=500)


def pause(duration):
    return step("pause", duration=duration)


@pytest.mark.parametrize(
    ("model", "uncached", "append_only", "edited", "output"),
    [
        (OPUS, "4.5400", "0.7046", "0.9662", "0.6000"),
        (FABLE, "11.3500", "1.5026", "2.1703", "1.5000"),
        (SOL, "2.2700", "0.4559", "0.5812", "0.3000"),
        (FLASH, "0.8513", "0.1523", "0.1891", "0.1125"),
        ("claude-opus-5", "5.6750", "1.1396", "1.4530", "0.7500"),
    ],
)
def test_session_bills(play, model, uncached, append_only, edited, output):
    plain = play(*example(), model=model).totals
    assert places(play(*example(), model=model, cache={"mode": "off"}).totals.input_usd) == uncached
    assert places(plain.uncached_input_usd) == uncached
    assert places(plain.input_usd) == append_only
    assert places(play(*example(SYSTEM_EDIT), model=model).totals.input_usd) == edited
    assert places(plain.output_usd) == output


def test_tokens_sent_and_read(play):
    totals = play(*example()).totals
    assert (totals.tokens, totals.read, round(totals.hit_rate, 3)) == (1_135_000, 1_035_500, 0.912)


@pytest.mark.parametrize(
    ("change", "options", "added"),
    [
        (SYSTEM_EDIT, {}, "0.2616"),
        (SYSTEM_EDIT, {"cache": THREE_BREAKPOINTS}, "0.2232"),
        (SYSTEM_EDIT, {"check": "drop"}, "0.1936"),
        (step("set", effort="low"), {}, "0.2616"),
        (step("set", effort="low"), {"cache": THREE_BREAKPOINTS}, "0.2040"),
        (step("append-effort", effort="low"), {}, "0"),
        (trim(2), {}, "0.2446"),
        (trim(2), {"cache": THREE_BREAKPOINTS}, "0.1870"),
        (trim(10), {}, "0.0046"),
        (pause("20m"), {}, "0.2616"),
        (pause("20m"), {"cache": {"ttl": "1h"}}, "0.2985"),
        (pause("20m"), {"cache": {"keep_alive": "4m"}}, "0.0436"),
        (pause("45m"), {"cache": {"keep_alive": "4m"}}, "0.1199"),
    ],
)
def test_what_a_change_adds(play, change, options, added):
    assert play(*example(change), **options).totals.input_usd - BASE == Decimal(added)


def test_dropping_loses_ten_thousand_thinking_tokens(play):
    assert play(*example(SYSTEM_EDIT), check="drop").totals.thinking_lost == 10_000


def test_a_trim_saves_without_caching(play):
    assert play(*example(trim(2)), cache={"mode": "off"}).edits_usd == Decimal("-0.10")


@pytest.mark.parametrize(("duration", "sent"), [("20m", 4), ("45m", 11)])
def test_keep_alives_sent(play, duration, sent):
    report = play(*example(pause(duration)), cache={"keep_alive": "4m"})
    assert [row.read for row in report.requests if row.kind == "keep-alive"] == [54_500] * sent


def test_single_turns(play):
    warm = play(*example())
    costs = [warm.turn(number).input_usd for number in (1, 2, 11, 20)]
    assert costs == [Decimal(cost) for cost in ("0.070", "0.0253", "0.0334", "0.0415")]
    assert play(*example(SYSTEM_EDIT)).turn(11).input_usd == Decimal("0.2950")


@pytest.mark.parametrize(("model", "digits", "times"), [(OPUS, 1, "8.8"), (FABLE, 2, "10.55")])
def test_edited_turn_over_warm_turn(play, model, digits, times):
    warm, edited = (play(*example(*edit), model=model).turn(11).input_usd for edit in ((), (SYSTEM_EDIT,)))
    assert places(edited / warm, digits) == times


def test_turn_twelve_on_claude(play):
    report = play(*example())
    usage = report.usage(report.turn(12))
    names = ("cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens")
    assert [usage[name] for name in names] == [59_000, 4_500, 0]
    assert report.turn(12).input_usd == Decimal("0.0343")


def test_turn_twelve_on_sol(play):
    report = play(*example(), model=SOL)
    usage = report.usage(report.turn(12))
    assert usage["input_tokens"] == 63_500
    assert usage["input_tokens_details"] == {"cached_tokens": 59_000, "cache_write_tokens": 4_500}
    assert report.turn(12).input_usd == Decimal("0.02305")


@pytest.mark.parametrize(("model", "share"), [(OPUS, "70.6"), (FABLE, "82.8")])
def test_share_of_writes(play, model, share):
    report = play(*example(), model=model)
    reads = sum(row.read * row.rates.read for row in report.requests)
    assert places(100 * (1 - reads / report.totals.input_usd), 1) == share


def test_every_turn_expired(play):
    assert play(*example(), gap="6m").totals.input_usd == Decimal("5.675")


@pytest.mark.parametrize(("duration", "added"), [("20m", "0.00"), ("45m", "0.13")])
def test_pauses_on_sol(play, duration, added):
    assert places(play(*example(pause(duration)), model=SOL).edits_usd, 2) == added


def test_switching_to_fable(play):
    switched = play(*example(step("switch-model", model=FABLE))).turn(11)
    assert places(switched.input_usd - play(*example(), model=FABLE).turn(11).input_usd) == "0.6676"


@pytest.mark.parametrize(
    ("model", "ttl", "ratio"),
    [
        (OPUS, "5m", 25),
        (OPUS, "1h", 40),
        (FABLE, "5m", 50),
        (FABLE, "1h", 80),
        ("claude-opus-5", "5m", 12.5),
        ("claude-opus-5", "1h", 20),
        (SOL, "30m", 12.5),
    ],
)
def test_miss_over_hit(play, model, ttl, ratio):
    miss, hit = play(turn(user="Again?", branch=True, repeat=2), model=model, cache={"ttl": ttl}).requests
    assert miss.input_usd / hit.input_usd == ratio


@pytest.mark.parametrize(("model", "ttl", "reads"), [(OPUS, "5m", 1), (SOL, "30m", 1), (OPUS, "1h", 2)])
def test_reads_that_pay_for_a_write(play, model, ttl, reads):
    def saves(count):
        totals = play(
            turn(user="Again?", branch=True, repeat=1 + count), model=model, cache={"ttl": ttl}
        ).totals
        return totals.input_usd < totals.uncached_input_usd

    assert saves(reads)
    assert not saves(reads - 1)


def test_the_bundled_example_is_this_session(play):
    assert prefixlab.run(prefixlab.example()).totals == play(FIRST, later(19)).totals
