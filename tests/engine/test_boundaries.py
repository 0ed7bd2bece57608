"""Each limit from both sides."""

from datetime import date

import pytest

from helpers import FIRST, FLASH, OPUS, SOL, THREE_BREAKPOINTS, counts, later, step, turn, usd

NO_PREFIX = {"prefix": {}}


@pytest.mark.parametrize(("positions", "read", "cause"), [(19, 14_000, None), (20, 0, "lookback_exceeded")])
def test_lookback(play, positions, read, cause):
    # The thinking, the reply and the next result are three of the new positions.
    second = play(FIRST, *[step("append-system", tokens=10)] * (positions - 3), later()).turn(2)
    assert (second.read, second.cause) == (read, cause)


@pytest.mark.parametrize(("edited", "read"), [(2, 14_000), (1, 0)])
def test_openai_looks_back_over_twenty_message_ends(play, edited, read):
    steps = (FIRST, later(19 + (edited == 1)), step("edit-message", turn=2, part="tool_result"), later())
    assert play(*steps, model=SOL).requests[-1].read == read


@pytest.mark.parametrize(
    ("model", "cache", "inside", "outside"),
    [
        (OPUS, {}, "299.999s", "5m"),
        (OPUS, {"ttl": "1h"}, "3599s", "1h"),
        (SOL, {}, "1799s", "30m"),
        (SOL, {"ttl": "12h"}, "11h 59m", "12h"),
        (FLASH, {}, "299s", "5m"),
        (FLASH, {"ttl": "7m"}, "419s", "7m"),
        ("gpt-4o", {}, "299s", "5m"),
    ],
)
def test_lifetime(play, model, cache, inside, outside):
    alive, dead = (
        play(FIRST, later(), model=model, cache=cache, gap=gap).turn(2) for gap in (inside, outside)
    )
    assert alive.cause is None
    assert (dead.read, dead.cause) == (0, "expired")


@pytest.mark.parametrize(
    ("model", "minimum"),
    [
        (OPUS, 512),
        ("claude-sonnet-5", 1024),
        ("claude-opus-4-7", 2048),
        ("claude-haiku-4-5", 4096),
        (SOL, 1024),
        ("gpt-5.2", 1024),
        (FLASH, 4096),
        ("gemini-2.5-pro", 2048),
    ],
)
def test_minimum(play, model, minimum):
    enough, short = (
        play(turn(user=size), turn(user=10), model=model, **NO_PREFIX) for size in (minimum, minimum - 1)
    )
    assert enough.turn(2).read == minimum
    assert counts(short.turn(1)) == (0, 0, minimum - 1)
    assert (short.turn(1).cause, short.turn(2).read) == ("below_minimum", 0)


@pytest.mark.parametrize(
    ("model", "limit", "short", "long"),
    [
        (SOL, 272_000, (2.5, 10), (5, 15)),
        ("claude-haiku-5-5", 100_000, (0.125, 0.5), (0.625, 2.5)),
        ("gemini-2.5-pro", 200_000, (1.25, 10), (2.5, 15)),
    ],
)
def test_long_context_tier(play, model, limit, short, long):
    for tokens, (rate, output) in ((limit, short), (limit + 1, long)):
        row = play(turn(user=tokens, reply=100), model=model, **NO_PREFIX).turn(1)
        assert (row.input_usd, row.output_usd) == (usd((tokens, rate)), usd((100, output)))


def test_cached_tokens_count_toward_the_tier_and_are_priced_in_it(play):
    row = play(turn(user=272_000), turn(user=1), model=SOL, **NO_PREFIX).turn(2)
    assert row.input_usd == usd((272_000, 0.4), (1, 5))


def test_context_window(play):
    report = play(
        turn(user=200_000),
        turn(user=1),
        step("edit-message", turn=1, tokens=9),
        turn(user=1),
        model="claude-haiku-4-5",
        **NO_PREFIX,
    )
    assert [row.status for row in report.requests] == ["ok", "rejected", "ok"]
    assert "200001 tokens > 200000" in report.turn(2).error
    assert (counts(report.turn(2)), report.turn(2).input_usd) == ((0, 0, 0), 0)
    assert report.turn(3).tokens == 10


@pytest.mark.parametrize(("pause", "sent"), [("8m", 1), ("8m 1s", 2)])
def test_keep_alives_fall_strictly_before_the_next_turn(play, pause, sent):
    report = play(FIRST, step("pause", duration=pause), later(), cache={"keep_alive": "4m"})
    assert [row.kind for row in report.requests] == ["turn", *["keep-alive"] * sent, "turn"]


@pytest.mark.parametrize(("takes", "cause"), [("4m 59s", None), ("5m", "expired")])
def test_the_lifetime_runs_while_the_answer_streams(play, takes, cause):
    assert play({**FIRST, "takes": takes}, later()).turn(2).cause == cause


@pytest.mark.parametrize(("gap", "read", "cause"), [("2s", 12_000, None), ("1.999s", 0, "concurrent")])
def test_an_entry_is_usable_once_its_response_begins(play, gap, read, cause):
    cache = {"mode": "explicit", "breakpoints": ["system"]}
    second = play(turn(user=100, branch=True, first_token="2s", repeat=2), gap=gap, cache=cache).turn(2)
    assert (second.read, second.cause) == (read, cause)


@pytest.mark.parametrize(
    ("model", "last_day", "old", "new"),
    [
        ("claude-sonnet-5-5", date(2026, 10, 6), (0.2, 2.5), (0.1, 2.5)),
        (FLASH, date(2026, 12, 31), (0.075, 0.75), (0.15, 1.5)),
        ("gpt-5.6-sol", date(2026, 8, 20), (0.5, 6.25), (0.4, 5)),
        ("gpt-5.6-sol", date(2026, 11, 30), (0.4, 5), (0.5, 6.25)),
        ("gemini-2.5-pro", date(2026, 11, 30), (0.125, 1.25), (0.075, 0.75)),
    ],
)
def test_dated_prices(play, model, last_day, old, new):
    for day, (read, write) in ((last_day, old), (date.fromordinal(last_day.toordinal() + 1), new)):
        assert play(FIRST, later(), model=model, prices_on=day).turn(2).input_usd == usd(
            (14_000, read), (4500, write)
        )


@pytest.mark.parametrize(("turns", "status"), [([1], "ok"), ([1, 2], "rejected")])
def test_breakpoint_limit(play, turns, status):
    cache = {"breakpoints": [*THREE_BREAKPOINTS["breakpoints"], *[{"turn": number} for number in turns]]}
    assert play(FIRST, later(2), cache=cache).turn(2).status == status
