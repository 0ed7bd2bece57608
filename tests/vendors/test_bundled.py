"""The bundled vendors against their published price lists and API shapes."""

from datetime import date
from decimal import Decimal

import pytest

import prefixlab
from helpers import CATALOGUE, FIRST, FLASH, SOL, counts, example, later, step, turn, usd
from prefixlab.core.times import Duration

TODAY = date(2027, 1, 2)
STORED = {"mode": "explicit", "breakpoints": ["system"]}

# Input, read, output, then the write prices from the shortest lifetime up.
PRICES = {
    "claude-opus-5-5 claude-opus-5-6": "4 0.20 20 5 8",
    "claude-opus-5 claude-opus-4-8": "5 0.50 25 6.25 10",
    "claude-fable-5-1 claude-mythos-5-1": "10 0.25 50 12.50 20",
    "claude-fable-5 claude-mythos-5": "10 1 50 12.50 20",
    "claude-fable-5-2 claude-mythos-5-2": "8 0.20 40 10 16",
    "claude-sonnet-5-5 claude-sonnet-5-6": "2 0.10 10 2.50 4",
    "claude-sonnet-5": "2 0.20 10 2.50 4",
    "claude-sonnet-4-6 claude-sonnet-4-5 claude-sonnet-4-5-20250929": "3 0.30 15 3.75 6",
    "claude-haiku-4-5 claude-haiku-4-5-20251001": "1 0.10 5 1.25 2",
    "claude-haiku-5-5": "0.10 0.01 0.50 0.125 0.20",
    "gpt-6-sol": "2 0.20 10 2.50 5",
    "gpt-6.1-sol": "2 0.10 10 2.50 5",
    "gpt-5.6-sol gpt-5.6": "5 0.50 30 6.25 12.50",
    "gpt-5.6-terra": "2 0.20 12 2.50 5",
    "gpt-5.6-luna": "0.20 0.02 1.20 0.25 0.50",
    "gpt-5.2": "1.75 0.175 14",
    "gpt-4o": "2.50 1.25 10",
    "gemini-3.8-flash gemini-2.5-pro": "1.50 0.15 7.50",
}
EARLIER = """
claude-sonnet-4-20250514 claude-sonnet-4-0 claude-3-5-sonnet-20240620 claude-opus-4-6 claude-opus-4-7
claude-opus-4-5 claude-opus-4-1 claude-mythos-preview gpt-4o-mini gpt-4o-mini-2024-07-18
gpt-4.1-nano-2025-04-14 gpt-5-2025-08-07 gpt-5-nano-2025-08-07 gpt-5.4 gpt-5.4-nano-2026-03-17 gpt-5.5
gpt-6.2-sol gpt-6.1-terra gpt-6-astra gemini-2.5-flash gemini-3.5-flash gemini-3.1-pro-preview
gemini-4-argon
"""


def test_the_plugins_load_without_a_fault():
    assert CATALOGUE.faults == []


@pytest.mark.parametrize(
    ("name", "rates"), [(name, rates) for names, rates in PRICES.items() for name in names.split()]
)
def test_price(name, rates):
    price = CATALOGUE.model(name).price_on(TODAY)
    assert [price.input, price.read, price.output, *price.write.values()] == list(map(Decimal, rates.split()))


@pytest.mark.parametrize("name", EARLIER.split())
def test_other_models_are_priced_and_cache(play, name):
    totals = play(*example(), model=name, check="error", prices_on=TODAY).totals
    assert 0 < totals.input_usd < totals.uncached_input_usd


def test_every_price_has_a_source_with_a_date():
    for model in CATALOGUE.models.values():
        assert model.prices
        assert all(model.sources[price.source].checked >= date(2026, 8, 1) for price in model.prices)


def test_claudes_usage(play):
    report = play(FIRST, later(), cache=STORED)
    assert report.usage(report.turn(2)) == {
        "input_tokens": 6500,
        "cache_read_input_tokens": 12_000,
        "cache_creation_input_tokens": 0,
        "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0},
        "output_tokens": 1500,
        "output_tokens_details": {"thinking_tokens": 1000},
        "service_tier": "standard",
        "inference_geo": "global",
        "speed": "standard",
    }


def test_geminis_usage(play):
    report = play(FIRST, later(), model=FLASH)
    assert counts(report.turn(2)) == (14_000, 0, 4500)
    assert report.usage(report.turn(2)) == {
        "promptTokenCount": 18_500,
        "cachedContentTokenCount": 14_000,
        "candidatesTokenCount": 500,
        "thoughtsTokenCount": 1000,
        "totalTokenCount": 20_000,
    }


def test_openais_twelve_hour_writes(play):
    report = play(FIRST, model=SOL, cache={"breakpoints": [{"at": "system", "ttl": "12h"}]})
    details = report.usage(report.turn(1))["input_tokens_details"]
    assert details["cache_write_tokens_details"] == {"ttl_30m_tokens": 2000, "ttl_12h_tokens": 12_000}
    assert report.turn(1).input_usd == usd((12_000, 5), (2000, 2.5))


def test_openai_writes_at_the_latest_four_breakpoints_and_rejects_none(play):
    cache = {"mode": "explicit", "breakpoints": ["system", *[{"turn": 1, "block": n} for n in range(1, 5)]]}
    report = play(turn(user=[10] * 4), step("edit-message", turn=1), later(), model=SOL, cache=cache)
    assert (report.turn(1).write, report.turn(2).read) == (12_040, 0)


def test_a_later_developer_message_is_no_boundary(play):
    report = play(FIRST, step("append-system", tokens=100), later(2), model=SOL)
    assert [counts(row) for row in report.requests[1:]] == [(14_000, 4500, 100), (18_500, 4600, 0)]


def test_explicit_mode_does_not_see_implicit_entries(play):
    report = play(FIRST, step("set-cache", mode="explicit", breakpoints=["last"]), later(), model=SOL)
    assert report.turn(2).read == 0


def test_two_adjacent_configuration_updates_are_refused(play):
    with pytest.raises(prefixlab.InputError, match="adjacent"):
        play(FIRST, *[step("configuration-update", effort="low")] * 2, later(), model=SOL)


@pytest.mark.parametrize(
    ("model", "at", "read"), [("gpt-5.2", 0, 7936), ("gpt-5.2", 3000, 10_880), ("gpt-5.5", 3000, 10_240)]
)
def test_before_5_6_reads_come_in_steps_up_to_the_edit(play, model, at, read):
    report = play(*example(step("edit-system", at=at)), model=model)
    assert counts(report.turn(11)) == (read, 0, 59_000 - read)
    assert report.usage(report.turn(11))["input_tokens_details"] == {"cached_tokens": read}


@pytest.mark.parametrize(
    ("day", "rate", "storage"), [(date(2026, 10, 1), 0.75, "3.60"), (TODAY, 1.5, "7.20")]
)
def test_an_explicit_cache_costs_its_creation_and_its_storage(play, day, rate, storage):
    options = {"cache": {**STORED, "ttl": "720h"}, "prefix": {"system": 10_000}, "prices_on": day}
    rows = play(turn(user=500, branch=True, repeat=2), model=FLASH, **options).requests
    assert [(row.kind, counts(row)) for row in rows] == [
        ("storage", (0, 0, 0)),
        *[("turn", (10_000, 0, 500))] * 2,
    ]
    assert rows[0].input_usd == usd((10_000, rate)) + Decimal(storage)
    assert rows[1].input_usd == usd((10_000, Decimal(str(rate)) / 10), (500, rate))


@pytest.mark.parametrize(("gap", "caches"), [("29m", 1), ("30m", 2)])
def test_reading_does_not_renew_an_explicit_cache(play, gap, caches):
    rows = play(FIRST, later(2), model=FLASH, cache=STORED, gap=gap).requests
    assert [row.served.rented.ttl for row in rows if row.kind == "storage"] == [Duration.parse("1h")] * caches


def test_an_unknown_storage_price_is_not_guessed(play):
    assert play(FIRST, model="gemini-2.5-pro", cache=STORED).totals.input_usd is None


def test_gemini_4_has_no_explicit_caches(play):
    with pytest.raises(prefixlab.InputError, match="no explicit caching"):
        play(FIRST, model="gemini-4-argon", cache=STORED)


def test_the_first_tool_given_by_value_is_a_full_miss_where_no_tool_is_loaded(play):
    row = play(FIRST, step("append-tool", tokens=300), later(), prefix={"system": 4000}, check="error").turn(
        2
    )
    assert (row.read, row.thinking_voided) == (0, 0)


def test_a_deferred_tool_is_outside_the_prefix(play):
    assert play(FIRST, prefix={"tools": [600, {"tokens": 900, "deferred": True}]}).turn(1).tokens == 2600


def test_compaction_is_a_request_of_its_own_and_the_kept_turns_keep_their_thinking(play):
    report = play(
        *example(step("compact", tokens=2000, keep=2)), check="error", cache={"breakpoints": ["system"]}
    )
    summary, following = report.requests[10:12]
    assert (summary.kind, counts(summary), summary.output) == ("compaction", (45_500, 1500, 0), 2000)
    assert (counts(following), report.totals.thinking_voided) == ((12_000, 2000 + 9000 + 3000, 0), 0)


def test_threshold_compaction_happens_each_time_the_prompt_passes_the_trigger(play):
    rows = play(step("compact", tokens=2000, trigger=50_000), FIRST, later(19)).requests
    assert [row.turn for row in rows if row.kind == "compaction"] == [10, 19]


def test_clearing_at_a_trigger_keeps_the_newest_results(play):
    report = play(step("clear-tool-results", trigger=50_000), FIRST, later(10), check="error")
    assert (report.turn(9).tokens, report.turn(10).tokens, report.totals.rejected) == (
        50_000,
        54_500 - 6 * 3000,
        0,
    )


def test_a_turn_scoped_message_is_plain_input_once_and_then_free(play):
    report = play(FIRST, step("append-system", tokens=100, scoped=True), later(2), check="error")
    assert [counts(row) for row in report.requests[1:]] == [(14_000, 4500, 100), (18_500, 4500, 0)]
