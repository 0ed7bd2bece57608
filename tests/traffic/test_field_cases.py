"""Faults that people report in public trackers, as logs. The figures are arithmetic on list prices."""

import re
from decimal import Decimal

import pytest

from helpers import OPUS, SOL, usd
from logs import (
    MARKER,
    answer,
    audit,
    audited,
    body,
    causes,
    chat,
    edit_system,
    edited_example,
    example,
    exchange,
    mark,
    recorded,
    result,
    said,
    size,
    text,
    transcript,
    usage,
    when,
    words,
    write_log,
)

OUTPUT = Decimal("0.03")


def turn_11(report):
    row = report["requests"][10]
    return row["predicted_read"], row["cause"], Decimal(row["usd"]) - OUTPUT


def finding(report, cause):
    (found,) = [one for one in report["findings"] if one["cause"] == cause]
    return found


def test_a_healthy_conversation_has_no_finding():
    report = audit(example())
    assert (report["findings"], report["totals"]["usd"]) == ([], "1.3046")
    assert [row["predicted_read"] for row in report["requests"]] == [size(turn) for turn in range(20)]


def test_1_a_line_of_the_first_message_changes():
    def edit(request, turn):
        request["messages"][0]["content"] = [text("Fix the bug.\nBranch: next", 2000)]

    report = audit(example(edit, marked=True, counts={11: (12_000, 47_000)}))
    found = finding(report, "messages_changed")
    assert turn_11(report)[1:] == ("messages_changed", Decimal("0.2374"))
    assert (found["usd"], found["where"]) == ("0.204", "messages[0].content[0]")
    assert "Branch: next" in found["example"]["new"]
    assert "append" in found["fix"]


def test_2_a_store_reorders_the_keys_of_a_tool_call():
    def edit(request, turn):
        call = request["messages"][15]["content"][1]
        call["input"] = dict(reversed(call["input"].items()))

    report = audit(example(edit, counts={11: (45_500, 13_500)}))
    assert turn_11(report) == (45_500, "messages_changed", Decimal("0.0766"))
    assert [(one["what"], one["usd"]) for one in report["findings"]] == [
        ("same values, other key order", "0.0432")
    ]


def test_3_an_old_result_is_pruned():
    def edit(request, turn):
        request["messages"][2]["content"] = [result(1, tokens=500)]

    report = audit(example(edit, marked=True, turns=11, counts={11: (12_000, 44_500)}))
    assert turn_11(report)[1:] == ("messages_changed", Decimal("0.2249"))
    # The pruned result's own size is an estimate.
    assert finding(report, "messages_changed")["tokens"] == pytest.approx(40_000, rel=0.02)
    turns = re.search(r"pays back after (\d+) turns", finding(report, "messages_changed")["what"])
    assert int(turns[1]) == pytest.approx(383, rel=0.15)


def clock(request, turn):
    request["system"] = [text(f"It is 09:{turn:02}.", 4000)]


def test_4_a_clock_in_the_system_prompt_is_one_finding():
    report = audit(example(clock, since=1, counts={turn: (0, size(turn)) for turn in range(1, 21)}))
    found = finding(report, "system_changed")
    assert Decimal(report["totals"]["usd"]) - 20 * OUTPUT == Decimal("5.675")
    assert (report["totals"]["input_usd"], report["totals"]["uncached_input_usd"]) == ("5.675", "4.54")
    assert (found["count"], Decimal(found["usd"])) == (19, Decimal("5.675") - Decimal("0.7046"))
    assert [found["example"][side][:11] for side in ("old", "new")] == ["It is 09:19", "It is 09:20"]


def billing_header(request, turn):
    request["system"].insert(0, {"type": "text", "text": f"x-anthropic-billing-header: cch={turn:05}"})


def test_5_the_billing_header_is_harmless_first_party_and_the_cause_through_a_proxy():
    own = audit(example(billing_header, since=1))
    assert (own["findings"], own["totals"]["predicted_exactly"]) == ([], 19)
    proxied = example(billing_header, since=1, counts={turn: (0, size(turn)) for turn in range(1, 21)})
    found = finding(
        audit([{**one, "url": "http://localhost:4000/v1/messages"} for one in proxied]), "system_changed"
    )
    assert (found["count"], found["where"]) == (19, "system[0]")


def test_6_two_tools_swap_places():
    report = audit(
        example(lambda request, _: request["tools"].reverse(), marked=True, counts={11: (0, 59_000)})
    )
    assert turn_11(report) == (0, "tools_changed", Decimal("0.2950"))
    assert [one["what"] for one in report["findings"]] == ["same tools, other order: grep is where read was"]


def test_7_an_effort_that_comes_back_reads_the_older_entry():
    texts = [words(f"message {n}", 2000) for n in range(5)]
    calls = (("low", 54_500, 0), ("high", 59_000, 0), ("low", 63_500, 54_500))
    report = audit(
        chat(
            said(*texts[: 2 * n + 1]),
            sent,
            read,
            write=sent - read,
            model=SOL,
            said=f"{n}",
            seconds=60 * n,
            reasoning_effort=effort,
        )
        for n, (effort, sent, read) in enumerate(calls)
    )
    assert [row["predicted_read"] for row in report["requests"]] == [0, 0, 54_500]
    assert (report["findings"][0]["cause"], report["findings"][0]["where"]) == ("settings_changed", "effort")


@pytest.mark.parametrize("logged_after_the_gateway", [True, False])
def test_8_a_gateway_strips_every_marker(logged_after_the_gateway):
    strip = (lambda request, _: request.pop("cache_control")) if logged_after_the_gateway else None
    report = audit(example(strip, since=1, counts={turn: (0, 0, size(turn)) for turn in range(1, 21)}))
    assert causes(report) == [("no_breakpoint", 19, str(Decimal("4.54") - Decimal("0.7046")))]
    assert report["findings"][0]["what"] == "caching never engaged"


def passing_note(request, turn):
    del request["cache_control"]
    request["messages"][-1]["content"].append({**text(f"note {turn}", 100), "cache_control": MARKER})


def noted_example(turns=11):
    counts = {turn: (12_000, size(turn) - 11_900) for turn in range(2, turns + 1)} | {1: (0, 14_100)}
    exchanges = example(passing_note, since=1, marked=True, counts=counts, turns=turns)
    for one in exchanges:
        one["response"]["content"] = one["response"]["content"][1:]
        for message in one["request"]["messages"][1::2]:
            del message["content"][0]
    return exchanges


def test_9_the_last_marker_is_on_a_note_that_the_next_request_drops():
    report = audit(noted_example())
    (found,) = report["findings"]
    assert (recorded(report)[10][:2], report["requests"][10]["predicted_read"]) == ((12_000, 47_100), 12_000)
    assert (found["count"], found["what"][:19]) == (10, "written, never read")


@pytest.mark.parametrize(
    ("thinks", "read", "cause"), [(False, 54_500, None), (True, 12_000, "lookback_exceeded")]
)
def test_10_a_run_of_calls_is_one_position_but_a_wide_turn_outruns_the_lookback(thinks, read, cause):
    wide = [block for n in range(12) for block in answer(n, "wide")[not thinks :]]

    def edit(request, turn):
        request["messages"][-2]["content"] = wide
        request["messages"][-1]["content"] = [result(n, "wide") for n in range(12)]

    # The first request shows how long the entry after the system prompt is.
    exchanges = example(edit, marked=True, turns=11, counts={1: (12_000, 2000), 11: (read, 59_000 - read)})
    exchanges[9]["response"]["content"] = wide
    assert turn_11(audit(exchanges)) == (read, cause, usd((read, 0.2), (59_000 - read, 5)))


@pytest.mark.parametrize("too_many", [False, True])
def test_11_illegal_markers_are_a_400_with_their_paths_and_no_entry(too_many):
    request = body(2)
    mark(request)
    if too_many:
        request["tools"][0]["cache_control"] = request["messages"][0]["content"][0]["cache_control"] = MARKER
    else:
        request["system"][0]["cache_control"] = {**MARKER, "ttl": "1h"}
    refused = {"time": when(0), "request": request, "status": 400, "response": {"error": {"message": "no"}}}
    report = audit([refused, exchange(body(2), usage(0, 18_500), seconds=1)])
    assert all(path in finding(report, "illegal_breakpoints")["what"] for path in ("tools.1", "system.0"))
    assert [(row["predicted_read"], row["cause"]) for row in report["requests"]] == [(0, "first_request")]


@pytest.mark.parametrize("edit", [None, edit_system])
def test_12_a_pause_is_the_cause_even_where_an_edit_follows_it(edit):
    report = audit(example(edit, pause=1200, counts={11: (0, 59_000)}))
    assert causes(report)[0] == ("expired", 1, "0.2616")
    assert report["totals"]["misses"] == 1


def test_13_a_miss_on_a_live_entry_is_unexplained():
    report = audit(example(counts={11: (0, 59_000)}))
    assert turn_11(report) == (54_500, "unexplained", Decimal("0.2950"))
    assert "ruled out" in finding(report, "unexplained")["what"]


def checked(behaviour):
    def edit(request, turn):
        edit_system(request, turn)
        request["thinking"] = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": behaviour}}

    return edit


def test_14_the_three_outcomes_of_a_system_edit():
    enforced = example(checked("error"), turns=11)
    enforced[10] |= {"status": 400, "response": {"error": {"message": "refused"}}}
    dropped = audit(example(checked("drop_block"), turns=11, counts={11: (0, 49_000)}))
    unchecked = audit(edited_example(turns=11))
    lost = [finding(report, "thinking_voided") for report in (audit(enforced), dropped, unchecked)]
    assert {(one["where"], one["tokens"]) for one in lost} == {("messages.1.content.0", 10_000)}
    assert [one["usd"] for one in lost] == ["0.2", "0.2", "0"]
    assert [turn_11(report)[2] for report in (dropped, unchecked)] == [Decimal("0.2450"), Decimal("0.2950")]
    assert Decimal(dropped["totals"]["miss_usd"]) == usd((54_500 - 9000, 4.8))


def test_15_a_cleaner_removes_an_empty_text_between_two_thinking_blocks():
    first, second = answer(1, "a")[0], answer(1, "b")[0]
    replayed = body(2)
    replayed["messages"][1]["content"] = [first, second, answer(1)[1]]
    signed = exchange(body(1), usage(0, 14_000), [first, {"type": "text", "text": ""}, second, answer(1)[1]])
    found = finding(audit([signed, {"time": when(9), "request": replayed, "status": 400}]), "thinking_voided")
    assert found["where"] == "messages.1.content.1"
    assert "an empty reply is gone, at messages[1].content[1]" in found["what"]


@pytest.mark.parametrize(
    ("signed", "found"), [(False, [("missing_signature", "contents[1].parts[0]")]), (True, [])]
)
def test_16_gemini_wants_the_first_call_signed_and_binds_no_prefix(signed, found):
    calls = [{"functionCall": {"name": name, "args": {}}} for name in "ab"]
    calls[0] |= {"thoughtSignature": "abc"} if signed else {}
    results = [{"functionResponse": {"name": name, "response": {}}} for name in "ab"]
    contents = [
        {"role": "user", "parts": [{"text": "Go."}]},
        {"role": "model", "parts": calls},
        {"role": "user", "parts": results},
    ]
    url = "https://generativelanguage.googleapis.com/v1beta/models/gemini-3.8-flash:generateContent"
    report = audit(
        {
            "url": url,
            "request": {"systemInstruction": {"parts": [{"text": f"v{n}"}]}, "contents": contents[:n]},
        }
        for n in (1, 3)
    )
    assert [(one["cause"], one["where"]) for one in report["findings"]] == found


def test_17_the_format_decides_what_the_input_count_includes():
    report = audit([chat(said("Hello"), 17_111, 17_102, model=OPUS, output=0)])
    assert (recorded(report), report["totals"]["usd"]) == ([(17_102, 0, 9, 0)], "0.0034564")


def test_18_one_hour_writes():
    counts = usage(0, 344_139, output=0, cache_creation={"ephemeral_1h_input_tokens": 344_139})
    assert audit(transcript((0, counts), model="claude-opus-5"))["totals"]["usd"] == "3.44139"


def test_19_an_id_that_only_starts_like_a_known_one_is_unpriced():
    report = audit([exchange({**body(1), "model": f"{OPUS}-turbo"}, usage(0, 14_000))])
    assert (report["totals"]["usd"], report["totals"]["unpriced_requests"]) == (None, 1)
    assert report["requests"][0]["usd"] is None
    assert f"{OPUS}-turbo" in report["notes"][0]


@pytest.mark.parametrize("dropped", ["", "requestId"])
def test_20_one_response_on_three_lines(dropped):
    lines = [transcript((0, usage(0, 1000, output=output)))[1] for output in (9, 9, 159)]
    report = audit({key: value for key, value in line.items() if key != dropped} for line in lines)
    assert (recorded(report), report["totals"]["duplicates"]) == ([(0, 1000, 0, 159)], 2)


def test_21_a_resumed_log_repeats_its_parents_usage():
    lines = transcript((0, usage(0, 1000)), (60, usage(1000, 500)), (2000, usage(0, 2000)))
    report = audited(write_log(lines[:4], "a.jsonl"), write_log(lines, "b.jsonl"))
    assert (report["totals"]["requests"], causes(report)) == (3, [("expired", 1, "0.0072")])


def test_22_tokens_that_appear_only_in_iterations_are_billed_at_their_own_model():
    iterations = [
        {"type": "compaction", **usage(0, 50_000, 100, 200)},
        {"type": "advisor_message", "model": "claude-fable-5-1", **usage(0, 0, 3000, 400)},
        {"type": "message", **usage(0, 0, 300, 5)},
    ]
    report = audit([exchange(body(1), usage(0, 0, 300, 5, iterations=iterations))])
    assert recorded(report) == [(0, 50_000, 3400, 605)]
    assert Decimal(report["totals"]["usd"]) == usd((50_000, 5), (400, 4), (205, 20), (3000, 10), (400, 50))
