"""Advice on recorded traffic. The figures are arithmetic on list prices."""

import json
from decimal import Decimal

import prefixlab
from helpers import usd
from logs import body, example, exchange, text, usage, write_log


def advised(command, records, *more):
    return json.loads(command("advise", write_log(records), "--json", *more)[1])


def test_a_recorded_pause_gets_keep_alives_and_the_written_file_has_that_bill(command):
    advice = advised(command, example(pause=1200, counts={11: (0, 59_000)}), "--write", "best.toml")
    assert (advice["input_usd"], advice["best"]["input_usd"]) == ("0.9662", "0.7482")
    assert prefixlab.run("best.toml").totals.input_usd == Decimal("0.7482")
    assert "input $0.9662, recorded $0.9662" in advice["notes"][0]


def test_one_off_questions_on_one_prefix_are_advised_on_together(command):
    log = [exchange(body(1, f" {n}"), usage(0, 14_000), [text(f"Answer {n}", 99)], 30 * n) for n in range(10)]
    advice = advised(command, log)
    assert (advice["input_usd"], advice["best"]["title"]) == ("0.7", "only system 5m")
    # The prefix's own size is an estimate.
    assert abs(Decimal(advice["best"]["input_usd"]) - usd((12_000, 5), (9 * 12_000, 0.2), (20_000, 4))) < 0.02


def test_short_conversations_that_interleave_keep_their_own_histories():
    first, second = example(turns=3, name="a"), example(turns=3, name="b")
    (session,) = prefixlab.audit(
        *[one for pair in zip(first, second, strict=True) for one in pair]
    ).sessions()
    assert [row.read for row in prefixlab.run(session).requests] == [0, 0, 14_000, 14_000, 18_500, 18_500]


def test_a_log_with_no_known_model_is_an_error_that_says_so(command):
    status, _, errors = command("advise", write_log([exchange({**body(1), "model": "mine"}, usage(0, 9))]))
    assert (status, "unpriced" in errors) == (2, True)
