from decimal import Decimal

import pytest

import prefixlab
from prefixlab.testing import assert_conforms

MONDAY = "2027-01-04"


def play(steps, start=f"{MONDAY}T02:00:00Z", model="deepseek-flash"):
    top = f'model = "{model}"\nprices_on = {MONDAY}\nstart = {start}\nprefix.system = 1000\n'
    return prefixlab.run(prefixlab.loads(f"{top}step = [{steps}]"))


def test_conformance():
    assert_conforms("deepseek")


def test_a_unit_ends_where_the_output_ends():
    report = play('{ do = "turn", user = 100, thinking = 30, reply = 20, repeat = 3 }')
    assert [(row.read, row.write, row.uncached) for row in report.requests] == [
        (0, 0, 1100),
        (1150, 0, 100),
        (1300, 0, 100),
    ]
    assert report.usage(report.turn(2))["prompt_cache_hit_tokens"] == 1150


def test_a_unit_ends_where_the_input_ends():
    turn = '{ do = "turn", user = 100, reply = 20 }'
    assert (
        play(f'{turn}, {{ do = "edit-message", turn = 1, part = "reply", at = 10 }}, {turn}').turn(2).read
        == 1100
    )


def test_a_common_prefix_is_missed_once_and_then_stored():
    report = play('{ do = "turn", user = 100, reply = 20, branch = true, repeat = 3 }')
    assert [row.read for row in report.requests] == [0, 0, 1000]


def test_parallel_requests_cannot_read_each_other():
    report = play('{ do = "turn", user = "Hello", parallel = true, repeat = 2 }')
    assert (report.turn(2).read, report.turn(2).cause) == (0, "concurrent")


@pytest.mark.parametrize(
    ("start", "share"),
    [
        (f"{MONDAY}T00:59:59Z", "0.5"),
        (f"{MONDAY}T01:00:00Z", "1"),
        (f"{MONDAY}T03:59:59Z", "1"),
        (f"{MONDAY}T04:00:00Z", "0.5"),
        (f"{MONDAY}T06:00:00Z", "1"),
        (f"{MONDAY}T10:00:00Z", "0.5"),
        (f"{MONDAY}T17:30:00+08:00", "1"),
        ("2027-01-02T02:00:00Z", "0.5"),
    ],
)
@pytest.mark.parametrize(
    ("model", "rates"), [("deepseek-flash", "0.30 0.006 1.20"), ("deepseek-v4-pro", "1.32 0.044 3.96")]
)
def test_prices_go_by_the_hour(start, share, model, rates):
    plain, read, output = (Decimal(rate) * Decimal(share) / 1_000_000 for rate in rates.split())
    first, second = '{ do = "turn", user = 100 }', '{ do = "turn", user = 7, reply = 9 }'
    row = play(f'{first}, {{ do = "pause", duration = "0s" }}, {second}', start, model).turn(2)
    assert (row.input_usd, row.output_usd) == (1100 * read + 7 * plain, 9 * output)


def test_a_session_that_crosses_the_hour_pays_both_prices():
    first, second = play(
        '{ do = "turn", user = 100, reply = 1000, repeat = 2 }', f"{MONDAY}T03:59:30Z"
    ).requests
    assert (first.output_usd, second.output_usd) == (Decimal("0.0012"), Decimal("0.0006"))
