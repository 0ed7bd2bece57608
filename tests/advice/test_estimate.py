import json
import random
from decimal import Decimal
from itertools import pairwise

import pytest
from msgspec.structs import replace

import prefixlab
from helpers import FLASH, SOL, session, usd
from prefixlab import Duration, steps

SONNET = "claude-sonnet-5"
BOT = {"requests": 100_000, "prefix": 10_000, "variable": 500, "output": 300, "prices_on": "2026-10-01"}
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000


def estimate(model=SONNET, **changes):
    return prefixlab.estimate(model, **{**BOT, **changes})


def bills(result):
    return {month.way.id: month.bill for month in result.own.months}


def flags(**changes):
    given = {"model": SONNET, **BOT, "hit_rate": 0.95, **changes}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]


def test_the_support_bot():
    result = estimate(hit_rate=0.95)
    bill = result.own.headline.bill
    assert (bill.read, bill.write, bill.uncached, bill.output, result.total_usd) == (190, 125, 100, 300, 715)
    assert {name: bill.total for name, bill in bills(result).items()} == {
        "uncached": 2100 + 300,
        "breakpoint-5m": 715,
        "breakpoint-1h": 190 + 200 + 100 + 300,
        "trap": 2625 + 300,
        "batch-uncached": 1200,
        "batch": Decimal("357.5"),
    }


@pytest.mark.parametrize(
    ("model", "day", "total"),
    [
        ("claude-sonnet-5-5", "2026-10-06", 715),
        ("claude-sonnet-5-5", "2026-10-07", 620),
        ("gpt-6.1-sol", "2026-10-01", 620),
    ],
)
def test_prices_follow_the_model_and_the_date(model, day, total):
    assert estimate(model, hit_rate="95%", prices_on=day).total_usd == total


def test_an_explicit_cache_kept_for_720_hours():
    def month(**changes):
        return bills(estimate(FLASH, hit_rate=0.95, **changes))["explicit-720h"]

    assert (month().storage, month().read, month().write) == (Decimal("3.6"), 75, usd((10_000, 0.75)))
    assert [month(prefix="1M", prices_on=day).storage for day in ("2026-12-31", "2027-01-01")] == [360, 720]


def test_an_unknown_storage_price_is_not_guessed():
    own = estimate("gemini-3.7-flash", hit_rate=0.95).own
    assert (own.headline.way.kind, own.headline.bill.read) == ("automatic", usd((95_000 * 10_000, 0.075)))
    assert ["no price for storage" in reason for reason in own.left_out.values()] == [True, True]


@pytest.mark.parametrize(("prefix", "pays"), [(220, False), (221, True)])
def test_padding_pays_over_ten_requests_from_221_tokens(prefix, pays):
    own = estimate(SOL, requests=10, prefix=prefix, hit_rate=0.9).own
    assert (own.padding.saves_usd > 0, own.padding.pays_from, own.padding.never_up_to) == (pays, 221, 102)
    assert own.headline.bill == own.uncached.bill


def test_break_even():
    breaks = estimate(arrivals="steady").breaks
    assert [breaks[name].reads for name in ("breakpoint-5m", "breakpoint-1h", "trap")] == [1, 2, None]
    # One more than a request every 5 minutes, or every hour, for 720 hours.
    assert [breaks[name].requests for name in ("breakpoint-5m", "breakpoint-1h", "trap")] == [8641, 721, None]
    # At random, a share of 0.25 / 1.15 must hit: 8,640 × −ln(0.9 / 1.15) = 2,117.9.
    assert estimate().breaks["breakpoint-5m"].requests == 2118
    assert estimate(SOL).breaks["breakpoint-30m"].reads == 1


def test_what_counts_against_the_rate_limit():
    minute = {"requests": 43_200, "hit_rate": 0.95}
    limited = [estimate(model, **minute).own.headline.limited_tokens for model in (SONNET, SOL, FLASH)]
    assert limited == [500 + 500, 10_500, None]


def arrival_times(requests, arrivals, hours, burst):
    chance, window = random.Random(7), hours * HOUR
    gap, now, times = 30 * window * burst / requests, 0.0, []
    for _ in range(requests // burst):
        day, within = divmod(round(now), window)
        times += [day * DAY + within + 10 * place for place in range(burst)]
        now += gap if arrivals == "steady" else chance.expovariate(1 / gap)
    return sorted(times)


def played(model, cache, times):
    question = steps.Turn(user=500, reply=300, branch=True)
    rest = [one for a, b in pairwise(times) for one in (steps.Pause(duration=Duration(b - a)), question)]
    opening = session(model=model, prefix={"system": 10_000}, cache=cache, prices_on="2026-10-01")
    return prefixlab.run(replace(opening, steps=(question, *rest)))


@pytest.mark.parametrize(
    ("model", "ttl", "requests", "arrivals", "hours", "burst"),
    [
        (SONNET, "5m", 4000, "random", 24, 1),
        (SONNET, "5m", 3000, "random", 8, 1),
        (SONNET, "5m", 4000, "random", 12, 2),
        (SONNET, "1h", 1500, "random", 23.5, 1),
        (SOL, "12h", 600, "random", 8, 1),
        (SONNET, "5m", 2880, "steady", 8, 1),
        (SONNET, "5m", 3000, "steady", 8, 1),
        (SONNET, "1h", 900, "steady", 24, 3),
        ("gpt-5.2", "30m", 2000, "random", 24, 1),
    ],
)
def test_the_hit_rate_agrees_with_the_engine_on_simulated_arrivals(
    model, ttl, requests, arrivals, hours, burst
):
    result = estimate(model, requests=requests, arrivals=arrivals, hours=hours, burst=burst)
    month = next(month for month in result.own.months if month.way.id.endswith(ttl))
    report = played(
        model, month.way.cache.to_table(), arrival_times(requests, arrivals, int(hours * 2) / 2, burst)
    )
    hits = sum(row.read > 0 for row in report.requests) / requests
    # Three standard errors, and the first request of all, which finds nothing.
    noise = 3 * (hits * (1 - hits) / requests) ** 0.5 * (arrivals == "random") + 1.5 / requests
    assert float(month.hit_rate) == pytest.approx(hits, abs=noise)
    assert float(month.bill.input) == pytest.approx(float(report.totals.input_usd), rel=0.05)


@pytest.mark.parametrize(
    ("arrivals", "hours", "error"), [("steady", 24, 0), ("steady", 8, 0), ("random", 8, 0.05)]
)
def test_explicit_caches_are_created_as_often_as_the_engine_creates_them(arrivals, hours, error):
    month = estimate(FLASH, requests=1200, arrivals=arrivals, hours=hours).own.headline
    report = played(FLASH, month.way.cache.to_table(), arrival_times(1200, arrivals, hours, 1))
    assert float(month.bill.input) == pytest.approx(float(report.totals.input_usd), rel=error)


def test_no_hits_are_promised_where_the_engine_gives_none():
    month = next(one for one in estimate(FLASH).own.months if one.way.kind == "automatic")
    assert month.hit_rate == played(FLASH, {}, range(0, 10 * MINUTE, MINUTE)).totals.read == 0


@pytest.mark.parametrize(
    "typed",
    [
        {},
        {"requests": "100,000", "prefix": "10K"},
        {"requests": "0.1M", "hit_rate": "95 %"},
        {"requests": "1e5"},
    ],
)
def test_numbers_as_people_type_them(command, typed):
    status, out, _ = command("estimate", *flags(**typed), "--json")
    assert (status, json.loads(out)["total_usd"]) == (0, "715")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"hit_rate": 1.5}, "--hit-rate: 1.5 is more than every request"),
        ({"hit_rate": "nan"}, "--hit-rate: 'nan' is not a number"),
        ({"hit_rate": "0,950"}, "--hit-rate: '0,950' is not a number"),
        ({"hit_rate": -0.1}, "--hit-rate: -0.1 is negative"),
        ({"requests": "inf"}, "--requests: 'inf' is not a number"),
        ({"requests": "1e999"}, "--requests: 1e999 is not between"),
        ({"requests": "9" * 5000}, "--requests: '999"),
        ({"requests": 2.5}, "--requests: 2.5 is not a whole number"),
        ({"prefix": "5M"}, "prompt is too long"),
        ({"prefix": 0, "variable": 0}, "the request is empty"),
        ({"arrivals": "steady"}, "not both"),
        ({"hours": 25}, "--hours: 25 is not between"),
        ({"burst": "1M"}, "--burst: 1,000,000 is more than"),
        ({"prices_on": "soon"}, "--prices-on: 'soon' is not a date"),
        ({"model": "claude-sonet-5"}, "did you mean 'claude-sonnet-5'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_impossible_input_gets_one_clear_error(command, typed, words):
    status, out, errors = command("estimate", *flags(**typed))
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert words in errors


def test_named_models_are_compared_and_one_that_cannot_is_listed(command):
    out = command("estimate", *flags(prefix="300k"), "--model", "gpt-4o,claude-opus-5", "--json")[1]
    own, small, opus = json.loads(out)["models"]
    assert (own["model"], "too long" in small["error"]) == (SONNET, True)
    assert Decimal(opus["uncached_usd"]) == 100_000 * usd((300_500, 5), (300, 25))
