"""A recorded conversation as a session. The figures are the published ones for the example."""

import random
from decimal import Decimal

import pytest

import prefixlab
from helpers import CATALOGUE, FABLE
from logs import (
    MARKER,
    edit_system,
    edited_example,
    example,
    result,
    size,
    text,
    tool,
    transcript,
    usage,
    write_log,
)
from prefixlab.session.writing import dump_session
from prefixlab.traffic.audit import audit_of
from prefixlab.traffic.fixes import fixed
from prefixlab.traffic.replay import Replay

COLD = {11: (0, 59_000)}


def replayed(records, **options):
    audit = audit_of([write_log(records)], CATALOGUE)
    (conversation,) = audit.conversations
    return audit, Replay(audit, conversation, **options)


def edits(replay):
    return [step.do for step in replay.session.steps if step.do != "turn"]


def rewrite_a_result(request, turn):
    request["messages"][2]["content"] = [{**result(1), "content": result(2)["content"]}]


@pytest.mark.parametrize(
    ("records", "steps", "bill", "fixed_bill"),
    [
        (edited_example(), ["edit-system"], "0.9662", "0.7046"),
        (example(pause=1200, counts=COLD), ["pause"], "0.9662", "0.7482"),
        (
            example(lambda request, _: request["tools"].reverse(), counts=COLD),
            ["swap-tools"],
            "0.9662",
            "0.7046",
        ),
        (example(rewrite_a_result, counts=COLD), ["edit-message"], "0.9662", "0.7046"),
        (
            example(lambda request, _: request.update(output_config={"effort": "low"}), counts=COLD),
            ["set"],
            "0.9662",
            "0.7046",
        ),
        (example(counts={turn: (0, 0, size(turn)) for turn in range(1, 21)}), [], "4.54", "0.7046"),
        (
            transcript(
                *[
                    (60 * n + 1140 * (n > 9), usage(size(n) * (n != 10), size(n + 1) - size(n) * (n != 10)))
                    for n in range(20)
                ]
            ),
            ["pause"],
            "0.9662",
            "0.7482",
        ),
    ],
    ids=["system", "pause", "tools", "message", "effort", "uncached", "transcript"],
)
def test_the_replay_has_the_recorded_bill_and_the_fix_reprices_it(records, steps, bill, fixed_bill):
    audit, replay = replayed(records)
    assert edits(replay) == steps
    assert replay.recorded_usd == replay.simulation.totals.input_usd == Decimal(bill)
    assert prefixlab.run(fixed(replay, audit.findings[0])[1]).totals.input_usd == Decimal(fixed_bill)


def test_a_400_and_its_resend_are_one_turn_whose_fix_keeps_the_thinking():
    def resent(request, turn):
        edit_system(request, turn)
        for message in request["messages"][1:20:2]:
            del message["content"][0]

    exchanges = example(resent, turns=12, counts={11: (0, 49_000), 12: (49_000, 4500)})
    exchanges.insert(10, {**edited_example()[10], "status": 400, "response": None})
    audit, replay = replayed(exchanges)
    assert (edits(replay), replay.simulation.totals.rejected) == (["edit-system"], 1)
    assert replay.simulation.totals.input_usd == replay.recorded_usd
    assert prefixlab.run(fixed(replay, audit.findings[0])[1]).totals.thinking_voided == 0


def test_a_block_that_lasts_one_request_becomes_a_note():
    def note(request, turn):
        request["messages"][-1]["content"].append(text(f"note {turn}", 100))

    audit, replay = replayed(
        example(note, since=1, turns=4, counts={n: (0, size(n) + 100) for n in range(1, 5)})
    )
    assert [bool(step.note) for step in replay.session.steps] == [True, True, True, False]
    assert prefixlab.run(fixed(replay, audit.findings[0])[1]).turn(4).read > size(3)


@pytest.mark.parametrize(
    ("place", "read"), [(0, 0), (1, size(1))], ids=["before_the_question", "before_thinking"]
)
def test_a_block_that_is_inserted_then_changed_then_removed_restarts_the_cache_each_time(place, read):
    def clock(request, turn):
        request["model"] = "claude-opus-5"
        if 4 <= turn <= 6:
            request["messages"][0]["content"].insert(place, text(f"clock {turn}", 50))

    counts = {turn: (read, size(turn) - read + 50 * (turn < 7)) for turn in range(4, 8)}
    _, replay = replayed(example(clock, since=1, turns=8, counts=counts))
    report = prefixlab.run(replay.session)
    assert [report.turn(turn).read for turn in range(4, 9)] == pytest.approx(
        [*[read] * 4, size(7)], rel=0.002
    )
    assert report.totals.rejected == 0


def test_a_session_holds_no_text_unless_asked_and_no_credential_even_then():
    def secret(request, turn):
        request["system"] = [
            text("Fetch https://me:hunter2@host/a?sig=hunter2 with Bearer hunter2hunter2", 4000)
        ]

    records = example(secret, since=1, turns=3)
    plain, worded = (
        dump_session(replayed(records, text=asked)[1].session, CATALOGUE) for asked in (False, True)
    )
    assert not any(word in plain for word in ("Fetch", "Fix the bug", "grep", ".py"))
    assert ("Fetch" in worded, "Fix the bug" in worded, "hunter2" in worded) == (True, True, False)


CHANGES = (
    edit_system,
    lambda request, _: request["tools"].insert(0, tool(f"new{len(request['tools'])}", 500)),
    lambda request, _: request["tools"].pop() if request["tools"] else None,
    lambda request, _: request["system"].append(text(f"more{len(request['system'])}", 300)),
    lambda request, _: request["messages"][0]["content"].append(text("inserted", 200)),
    lambda request, _: request["messages"].__delitem__(slice(1, 3)),
    lambda request, turn: request["messages"][0]["content"].insert(0, text(f"clock {turn}", 50)),
    lambda request, _: request.update(model=FABLE),
    lambda request, _: request.update(cache_control={**MARKER, "ttl": "1h"}),
)


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_changes_replays_with_the_requests_sizes_and_saves(seed):
    chance = random.Random(seed)
    starts = [(chance.randint(4, 10), change) for change in chance.sample(CHANGES, 3)]

    def edit(request, turn):
        for start, change in starts:
            if turn >= start:
                change(request, turn)

    audit = audit_of([write_log(example(edit, since=1, turns=10))], CATALOGUE)
    for conversation in audit.conversations:
        replay = Replay(audit, conversation)
        report = prefixlab.run(prefixlab.loads(dump_session(replay.session, CATALOGUE)))
        assert report.turn(len(conversation.calls)).tokens == pytest.approx(
            conversation.calls[-1].tokens, rel=0.02
        )
