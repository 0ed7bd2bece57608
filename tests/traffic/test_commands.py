"""`audit`, `diff` and `check`, and the same from Python."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

import prefixlab
from helpers import FLASH, SOL
from logs import (
    MARKER,
    body,
    edit_system,
    edited_example,
    example,
    mark,
    said,
    text,
    transcript,
    usage,
    write_log,
)
from prefixlab.testing import assert_prefix_stable


def test_the_printed_audit(command, snapshot):
    log = write_log(edited_example(turns=12))
    log.write_text(log.read_text() + '{"request": {"mod')
    assert command("audit", log, "--requests")[1] == snapshot


def test_requests_are_listed_only_when_asked(command):
    log = write_log(edited_example())
    report = json.loads(command("audit", log, "--json")[1])
    assert "requests" not in report
    assert (report["totals"]["usd"], report["totals"]["miss_usd"]) == ("1.5662", "0.2616")
    assert (prefixlab.audit(log).to_json(), prefixlab.audit(log).miss_usd) == (report, Decimal("0.2616"))


def test_a_logs_text_stays_text(command):
    def hostile(request, turn):
        request["system"][0]["text"] = "\x1b[2J[/bold]\u2028" + request["system"][0]["text"]

    printed = command(
        "audit", write_log(example(hostile, turns=11, counts={11: (0, 59_000)}), "\x1b[0m.jsonl")
    )[1]
    assert ("␛[2J[/bold]" in printed, "\x1b" in printed) == (True, False)


def test_write_saves_the_conversation_that_lost_most_and_replaces_no_file(command):
    write_log(example(turns=3, name="small"), "logs/a.jsonl")
    log = write_log(edited_example(), "logs/b.jsonl")
    status, _, told = command("audit", "logs", "--write", "out.toml")
    assert (status, prefixlab.run("out.toml").totals.input_usd) == (0, Decimal("0.9662"))
    assert "recorded $0.9662 (+0.0%)" in told
    assert command("audit", "logs", "--write", log)[0] == 2


def test_a_missing_log_is_one_line_on_stderr(command):
    assert command("audit", "gone.har") == (
        2,
        "",
        "prefixlab: gone.har: cannot be read: No such file or directory\n",
    )


def full(request):
    """With text of the example's real sizes."""
    request["tools"] = [{"name": "read", "description": "x" * 31_968}]
    request["system"] = [{"type": "text", "text": "You are careful.".ljust(16_000)}]
    return request


def diffed(command, first, second, *more):
    for name, request in (("a.json", first), ("b.json", second)):
        Path(name).write_text(json.dumps(request, indent=1), encoding="utf-8-sig")
    status, printed, errors = command("diff", "a.json", "b.json", "--json", *more)
    return json.loads(printed) if status == 0 else errors


def test_diff_gives_the_difference_the_read_the_thinking_and_the_diagnosis(command):
    first, second = full(body(2)), full(body(3))
    edit_system(second, 3)
    for request in (first, second):
        mark(request)
    found = diffed(command, first, second)
    assert (found["cause"], found["where"], found["diagnosis"]) == (
        "system_changed",
        "system[0]",
        "system_changed",
    )
    assert (found["read"], found["estimated"]) == (8000, True)
    assert found["thinking_failed"] == ["messages.1.content.0", "messages.3.content.0"]
    assert "You are c›heerfu" in command("diff", "a.json", "b.json")[1]


def test_diff_says_why_a_rejected_request_has_no_diagnosis(command):
    second = body(3)
    edit_system(second, 3)
    assert diffed(command, body(2), {"status": 400, "request": second})["diagnosis"] is None
    assert "none, as the request is rejected" in command("diff", "a.json", "b.json")[1]


def test_diff_of_a_request_that_only_grows(command):
    found = diffed(command, full(body(2)), full(body(3)))
    assert (found["cause"], found["diagnosis"], found["thinking_failed"]) == (None, None, [])
    assert found["read"] == found["shared"] > 12_000
    assert prefixlab.diff("a.json", full(body(3))).to_json() == found


def test_diff_gives_each_vendors_own_reason(command):
    first = {"model": SOL, "input": said("x" * 8000), "reasoning": {"effort": "low"}}
    assert (
        diffed(command, first, {**first, "reasoning": {"effort": "high"}})["diagnosis"]
        == "reasoning_effort_changed"
    )


def test_diff_names_what_is_wrong_with_a_body(command):
    gemini = {"contents": [{"parts": [{"text": "Hi"}]}]}
    assert "a.json: names no model" in diffed(command, gemini, gemini)
    assert diffed(command, gemini, gemini, "--model", FLASH)["cause"] == "below_minimum"
    assert "b.json: is not the body" in diffed(command, body(1), {"hello": 1})
    assert "b.json: should be one JSON object" in diffed(command, body(1), [1])


def broken(command, records, *more):
    status, printed, _ = command("check", write_log(records), "--json", *more)
    found = [(one["rule"], one["cause"]) for one in json.loads(printed)["violations"]]
    assert status == bool(found)
    return found


def bodies(edit, **options):
    return [{"request": one["request"]} for one in example(edit, turns=3, **{"since": 3, **options})]


def note(marked):
    def edit(request, turn):
        del request["cache_control"]
        request["model"], content = "claude-opus-5", request["messages"][-1]["content"]
        content.append(text(f"note {turn}", 100))
        content[marked]["cache_control"] = MARKER

    return edit


def add_an_image(request, turn):
    request["messages"][-1]["content"].append({"type": "image", "source": {"type": "url", "url": "u"}})


def mark_thinking(request, turn):
    request["messages"][1]["content"][0]["cache_control"] = MARKER


@pytest.mark.parametrize(
    ("records", "found"),
    [
        (bodies(None), []),
        (bodies(add_an_image), []),
        (bodies(edit_system), [("thinking", "thinking_voided"), ("prefix", "system_changed")]),
        (bodies(note(-1), since=1), [("markers", "messages_changed")] * 2),
        (bodies(note(0), since=1), []),
        (bodies(mark_thinking), [("markers", "illegal_breakpoints")]),
        ([{"url": "https://host/v1/models", "request": None}], [("coverage", "no_requests")]),
        (transcript((0, usage(0, 9000)), (999, usage(0, 9500))), []),
        (transcript((0, usage(0, 9000)), (9, usage(0, 9500))), [("prefix", "unexplained")]),
    ],
    ids=[
        "grows",
        "image",
        "edit",
        "marked note",
        "note after the marker",
        "illegal",
        "nothing",
        "counts",
        "counts with a miss",
    ],
)
def test_check(command, records, found):
    assert broken(command, records) == found


@pytest.mark.parametrize(("budget", "found"), [("0.2616", []), ("$0.26", [("budget", "over_budget")])])
def test_the_budget(command, budget, found):
    assert broken(command, example(pause=1200, counts={11: (0, 59_000)}), "--budget", budget) == found


def test_a_waiver_needs_a_reason_and_is_reported(command):
    log = write_log(bodies(edit_system))
    status, printed, _ = command("check", log, "--waive", "system=a release", "--waive", "thinking=the same")
    assert (status, "Waived system once: a release" in printed) == (0, True)
    for waiver in ("system", "system= "):
        status, _, errors = command("check", log, "--waive", waiver)
        assert (status, "needs a reason" in errors) == (2, True)


def test_no_request_at_all_cannot_be_waived():
    with pytest.raises(AssertionError, match="No request was checked"):
        assert_prefix_stable(waive={"coverage": "none yet"})


def test_the_assertion_takes_logs_and_bodies():
    assert_prefix_stable(write_log(example()), budget=0)
    with pytest.raises(AssertionError, match=r"request:3: prefix: system_changed system\[0\]"):
        assert_prefix_stable(*bodies(edit_system))
