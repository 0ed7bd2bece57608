"""What is predicted, which requests belong together, and what is no miss."""

import copy
from decimal import Decimal
from itertools import chain

import pytest

from helpers import FABLE, SOL, usd
from logs import (
    MARKER,
    answer,
    audit,
    audited,
    body,
    causes,
    chat,
    edited_example,
    example,
    exchange,
    mark,
    rollout,
    said,
    size,
    text,
    transcript,
    usage,
    when,
    words,
    write_log,
)


def predicted(report):
    return [row["predicted_read"] for row in report["requests"]]


@pytest.mark.parametrize("counts", [(0, 0, 0), (0, 0, 59_000), (59_000, 0, 0), (7, 900_000, 3)])
def test_a_requests_own_counts_never_reach_its_prediction(counts):
    assert predicted(audit(example(turns=11, counts={11: counts})))[10] == 54_500


def test_an_entry_is_learnt_from_a_read_that_no_logged_request_wrote():
    assert predicted(audit(example(turns=2, counts={1: (13_990, 0, 10), 2: (13_990, 4510)}))) == [0, 13_990]


def test_the_entry_that_a_server_tool_leaves_is_read_next():
    searched = [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"url": "u", "page_age": None}]},
        text("Found it.", 100),
    ]
    second = body(1)
    second["messages"] += [{"role": "assistant", "content": searched}, {"role": "user", "content": "Thanks."}]
    # The first run writes 14,000. The second reads those, and writes the 6,000 that the search added.
    report = audit(
        [exchange(body(1), usage(14_000, 20_000), searched), exchange(second, usage(20_000, 50), seconds=9)]
    )
    assert (predicted(report)[1], report["findings"]) == (20_000, [])


def test_an_interval_cache_reads_whole_steps_and_the_last_answer():
    first = chat(said(words("a", 2000)), 2000, output=100)
    report = audit([first, chat(said(words("a", 2000), "Fine.", "More"), 2110, 2048, seconds=9)])
    assert (predicted(report), report["findings"]) == ([0, 2048], [])


def test_a_best_effort_cache_that_serves_most_of_the_prefix_has_not_missed():
    calls = [chat(said(words("a", 4000)), 4000, read, seconds=9 * n) for n, read in enumerate((0, 3072, 0))]
    assert [row["cause"] for row in audit(calls)["requests"]] == ["first_request", None, "unexplained"]


def interleaved(*conversations):
    return list(chain.from_iterable(zip(*conversations, strict=True)))


def test_interleaved_conversations_on_one_prefix_stay_apart():
    report = audit(interleaved(*(example(turns=5, name=name) for name in "abc")))
    assert (report["findings"], report["totals"]["conversations"]) == ([], 3)
    assert predicted(report) == [size(turn) for turn in range(5) for _ in "abc"]


def test_a_subagent_with_its_own_prompt_is_no_change_of_system():
    def own(request, turn):
        request["system"] = [{"type": "text", "text": "Search, and report back."}]

    report = audit(interleaved(example(turns=4), example(own, since=1, turns=4, name="sub")))
    assert (report["findings"], report["totals"]["conversations"]) == ([], 2)


def test_a_side_request_on_the_same_history_does_not_split_the_conversation():
    exchanges, side = example(turns=4), body(3)
    side["messages"].append({"role": "user", "content": "Suggest a title."})
    exchanges.insert(2, exchange(side, usage(18_500, 4510), [text("A title", 10)], 100))
    exchanges[3]["response"]["usage"] = usage(18_500, 4500)
    report = audit(exchanges)
    assert (report["findings"], predicted(report)[4]) == ([], 23_000)


def test_keep_alives_renew_the_entry_and_stay_in_their_conversation():
    exchanges = example(turns=3, since=3, pause=700)
    exchanges[2:2] = [
        exchange({**body(2), "max_tokens": 0}, usage(18_500, 0, output=0), (), at) for at in (300, 540)
    ]
    report = audit(exchanges)
    assert (predicted(report)[2:], report["totals"]["conversations"]) == ([18_500] * 3, 1)


def test_going_back_to_an_earlier_turn_is_no_miss():
    fork = body(3)
    fork["messages"][-1]["content"] = [text("Try it another way.", 100)]
    report = audit([*example(turns=5), exchange(fork, usage(18_500, 1600), seconds=300)])
    assert (report["findings"], predicted(report)[-1]) == ([], 18_500)


def questions(counts, marked=False, seconds=30):
    exchanges = []
    for number, used in enumerate(counts):
        request = body(1, f" number {number}")
        if marked:
            mark(request)
        exchanges.append(exchange(request, usage(*used), [text(f"Answer {number}", 100)], seconds * number))
    return exchanges


def test_one_off_questions_with_the_breakpoint_on_the_changing_part():
    (found,) = audit(questions([(0, 14_000)] * 4))["findings"]
    assert (found["cause"], found["count"]) == ("no_breakpoint", 3)
    assert found["tokens"] == pytest.approx(3 * 12_000, rel=0.03)
    assert audit(questions([(0, 14_000), *[(12_000, 2000)] * 3], marked=True))["findings"] == []


def test_a_clock_in_the_system_prompt_of_one_off_questions():
    exchanges = questions([(0, 14_000), *[(8000, 6000)] * 3], marked=True)
    for minute, one in enumerate(exchanges):
        one["request"]["system"][0]["text"] += f"09:0{minute}"
    assert [finding[:2] for finding in causes(audit(exchanges))] == [("system_changed", 3)]


def test_requests_sent_at_once_miss_as_concurrent():
    report = audit(questions([(0, 14_000)] * 3, marked=True, seconds=0))
    assert [finding[:2] for finding in causes(report)] == [("concurrent", 2)]


def test_requests_are_played_in_order_of_time_and_listed_in_the_files():
    report = audit(example(turns=3)[::-1])
    assert (predicted(report), report["findings"]) == ([18_500, 14_000, 0], [])


def test_a_conversation_goes_on_in_the_next_file():
    exchanges = edited_example(turns=12)
    report = audited(write_log(exchanges[:10], "1.jsonl"), write_log(exchanges[10:], "2.jsonl"))
    assert causes(report)[0] == ("system_changed", 1, "0.2616")


def test_a_request_with_no_time_is_never_called_expired():
    report = audit({**one, "time": None} for one in example(pause=9999, counts={11: (0, 59_000)}))
    assert causes(report) == [("unexplained", 1, "0.2616")]
    assert any("no time" in note for note in report["notes"])


def test_each_request_is_priced_at_its_own_date():
    request = {**body(1), "model": "claude-sonnet-5-5"}
    calls = [
        {**exchange(request, usage(10**6, 0, output=0)), "time": f"2026-10-0{day}T12:00Z"} for day in (6, 7)
    ]
    assert [row["usd"] for row in audit(calls)["requests"]] == ["0.2", "0.1"]


def test_a_failed_request_bills_and_caches_nothing():
    failed = {**example(turns=1)[0], "status": 529, "response": {"error": {"message": "Overloaded"}}}
    report = audit([failed, *example(turns=2)])
    assert (predicted(report), report["findings"]) == ([0, 14_000], [])


def test_blanked_signatures_raise_no_alarm():
    exchanges = copy.deepcopy(example(turns=4))
    for one in exchanges:
        for message in (*one["request"]["messages"][1::2], one["response"]):
            message["content"][0]["signature"] = "REDACTED"
    assert audit(exchanges)["findings"] == []


def test_the_response_wins_over_the_predicted_thinking_check():
    exchanges = edited_example(turns=11)
    exchanges[10]["response"]["input_transformations"] = []
    assert [finding[0] for finding in causes(audit(exchanges))] == ["system_changed"]


def test_a_window_that_slides_is_one_finding():
    def slide(request, turn):
        request["model"] = "claude-opus-5"
        del request["messages"][1 : max(1, 2 * turn - 7)]

    report = audit(example(slide, since=1, turns=9, counts=dict.fromkeys(range(5, 10), (14000, 13500))))
    assert [(one["cause"], one["count"], one["tokens"]) for one in report["findings"]] == [
        ("messages_changed", 5, 5 * 9000)
    ]


def test_a_model_that_strips_thinking_at_a_user_message_misses_through_no_edit():
    def ask(request, turn):
        request["model"] = "claude-haiku-4-5"
        request["messages"][-1]["content"] += [text("And now?", 100)] * (turn == 4)

    report = audit(example(ask, since=1, turns=4, counts={4: (14_000, 10_600)}))
    assert (predicted(report)[3], report["findings"][0]["what"]) == (
        14_000,
        "the server left earlier thinking out",
    )


def test_a_model_switch():
    report = audit(
        example(lambda request, _: request.update(model=FABLE), turns=11, counts={11: (0, 59_000)})
    )
    assert causes(report) == [("model_changed", 1, str(usd((54_500, 12.25))))]


def test_a_changed_tool_is_named_down_to_its_field():
    def edit(request, turn):
        request["tools"][1]["description"] = words("GREP", 5000)

    (found, _) = audit(example(edit, turns=11, counts={11: (0, 59_000)}))["findings"]
    assert (found["where"], found["example"]["new"][:4]) == ("tools[1].description", "GREP")


def test_a_marker_with_a_longer_lifetime_prices_a_write_that_the_usage_does_not_split():
    request = {**body(1), "cache_control": {**MARKER, "ttl": "1h"}}
    assert Decimal(audit([exchange(request, usage(0, 14_000, output=0))])["totals"]["usd"]) == usd(
        (14_000, 8)
    )


def test_a_history_that_the_server_holds_is_followed_if_it_is_in_the_log():
    def call(name, previous, sent, read, seconds):
        counts = {
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": sent - read},
        }
        request = {"model": SOL, "input": words(name, 2000), "previous_response_id": previous}
        return {
            "time": when(seconds),
            "request": request,
            "response": {"id": name, "usage": counts, "output": [{"role": "assistant", "content": name}]},
        }

    report = audit(
        [call("a", None, 2000, 0, 0), call("b", "a", 4000, 2000, 9), call("c", "other", 9000, 5000, 20)]
    )
    assert predicted(report) == [0, 2000, None]


def test_thinking_made_after_a_compaction_stays_valid():
    summary = {"type": "compaction", "content": "So far."}
    second = body(1)
    second["messages"] += [
        {"role": "assistant", "content": [summary, *answer(1)]},
        {"role": "user", "content": "On."},
    ]
    third = {**second, "messages": second["messages"][1:]}
    log = [exchange(body(1), usage(0, 14_000), [summary, *answer(1)]), {"time": when(5), "request": second}]
    assert audit([*log, {"time": when(9), "request": third}])["findings"] == []


@pytest.mark.parametrize(
    ("second", "lifetime", "cause"),
    [
        ((299, usage(20_000, 500)), "5m", None),
        ((300, usage(0, 20_500)), "5m", "expired"),
        ((300, usage(0, 20_500)), "1h", "unexplained"),
        ((60, usage(0, 20_500, speed="fast")), "5m", "settings_changed"),
        ((60, usage(0, 15_000)), "5m", "messages_changed"),
    ],
)
def test_a_transcript_gives_a_likely_cause_and_no_prediction(second, lifetime, cause):
    first = usage(0, 20_000, cache_creation={f"ephemeral_{lifetime}_input_tokens": 20_000})
    report = audit(transcript((0, first), second))
    assert [(row["cause"], row["predicted_read"]) for row in report["requests"]] == [
        ("first_request", None),
        (cause, None),
    ]
    assert [one["likely"] for one in report["findings"]] == [cause != "unexplained"] * bool(cause)


def test_side_chains_compaction_and_rows_that_bill_nothing():
    main = transcript((0, usage(0, 20_000)), (60, usage(20_000, 500)), (120, usage(0, 3000)))
    side = transcript((10, usage(0, 9000)), (20, usage(9000, 100)), side=True)
    synthetic = transcript((30, usage(0, 0)), session="x", model="<synthetic>")
    main[2]["toolUseResult"] = {"usage": usage(9000, 100)}
    boundary = {
        "type": "system",
        "subtype": "compact_boundary",
        "parentUuid": None,
        "uuid": "b",
        "sessionId": "s",
    }
    main[4]["parentUuid"] = "b"
    report = audit([*main[:2], *side, *synthetic, *main[2:4], boundary, *main[4:]])
    assert (report["findings"], report["totals"]["requests"], report["totals"]["conversations"]) == ([], 5, 2)


def test_codex_counts_each_request_once_also_in_a_fork():
    calls = ((0, 10_000, 0, 100), (30, 11_000, 9984, 50), (4000, 12_000, 0, 10))
    parent = rollout(*calls[:2])
    fork = rollout(*calls, session="fork", forked_from_id="s")
    report = audited(write_log([*parent, parent[-1]], "a.jsonl"), write_log(fork, "b.jsonl"))
    assert Decimal(report["totals"]["usd"]) == usd((33_000 - 9984, 2.5), (9984, 0.25), (160, 15))
    assert Decimal(report["findings"][0]["usd"]) == usd((10_880, 2.25))
    assert (report["findings"][0]["cause"], report["totals"]["duplicates"]) == ("expired", 3)
