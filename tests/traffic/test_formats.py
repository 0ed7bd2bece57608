"""Each kind of file and of body gives the vendor's own counts, however it is damaged."""

import copy
import json
import os
from decimal import Decimal
from pathlib import Path

import pytest

from containers import FILES, lines, stream
from helpers import CATALOGUE, FLASH, OPUS, SOL, usd
from logs import (
    URL,
    audit,
    audited,
    body,
    causes,
    chat,
    example,
    recorded,
    said,
    transcript,
    usage,
    write_log,
)
from prefixlab.core.errors import InputError
from prefixlab.formats import Call, LogFormat, Terms
from prefixlab.traffic import files
from prefixlab.traffic.audit import audit_of

COUNTS = [
    (0, 14_000, 0, 1500),
    *[(9500 + 4500 * n, 4500, 0, 1500) for n in range(1, 10)],
    (0, 59_000, 0, 1500),
]
GEMINI = f"https://generativelanguage.googleapis.com/v1beta/models/{FLASH}"


def read(data):
    path = Path("capture")
    path.write_bytes(data)
    report = audited(path)
    assert path.read_bytes() == data
    return report


@pytest.mark.parametrize("kind", FILES)
def test_every_container_gives_the_same_audit(kind):
    report = read(FILES[kind]())
    assert recorded(report) == COUNTS
    assert causes(report) == [("system_changed", 1, "0.2616"), ("thinking_voided", 1, "0")]
    assert (report["totals"]["predicted_exactly"], report["totals"]["skipped_lines"]) == (10, 0)
    assert "SECRET" not in json.dumps(report)


@pytest.mark.parametrize("kind", ["exchange log", "gzip", "HAR", "cassette", "cassette, JSON"])
def test_a_file_that_is_cut_short_loses_only_its_end(kind):
    data = FILES[kind]()
    report = read(data[: len(data) * 9 // 10])
    assert report["totals"]["skipped_lines"] >= 1
    assert recorded(report) == COUNTS[: max(4, report["totals"]["requests"])]


@pytest.mark.parametrize("kind", ["exchange log", "HAR", "cassette"])
def test_damage_in_the_middle_costs_one_request(kind):
    report = read(FILES[kind]().replace(b"23000", b'\x00\x01"}', 1))
    assert (report["totals"]["requests"], report["totals"]["skipped_lines"]) == (10, 1)
    assert "1 damaged line skipped (capture, " in report["notes"][0]


def test_what_users_bring_inside_strings_is_no_damage():
    records = transcript((0, usage(0, 1000)), (9, usage(1000, 5)))
    records[0]["message"]["content"] = (
        "half \ud83d, a separator \u2028, \x1b[31m and [/markup] " + "x" * 2**23
    )
    records[1]["message"]["content"] = [{"type": "never_seen", "text": "\udc00"}]
    data = lines(records).replace(b"\\u2028", "\u2028".encode()).replace(b"go on", b"\xff")
    report = read(b"\0" * 99 + data)
    assert (report["totals"]["requests"], report["totals"]["skipped_lines"]) == (2, 0)


@pytest.mark.parametrize("counts", [usage(-1, 0), usage(10**30, 0), usage("many", 0)])
def test_an_impossible_count_is_damage(counts):
    for records in (transcript((0, counts)), [{"request": body(1), "response": {"usage": counts}}]):
        totals = audit(records)["totals"]
        assert (totals["requests"], totals["skipped_lines"]) == (0, 1)


def test_calls_that_are_no_model_request_are_passed_over():
    others = [
        {"url": f"{URL}/count_tokens", "request": body(1), "response": {"input_tokens": 14_000}},
        {
            "url": "https://api.openai.com/v1/embeddings",
            "request": {"input": "a"},
            "response": {"usage": {"prompt_tokens": 1}},
        },
        {"url": f"{GEMINI}:countTokens", "request": {"contents": []}, "response": {"totalTokens": 5}},
        {"url": "https://api.openai.com/v1/models", "request": None},
    ]
    report = audit([*others, *example(turns=1)])
    assert (report["totals"]["requests"], report["totals"]["skipped_lines"]) == (1, 0)
    assert report["notes"][0].startswith("4 calls")


def test_the_same_response_in_two_logs_is_counted_once():
    exchanges = example(turns=1)
    exchanges[0]["response"]["id"] = "msg_0123456789abcdefgh"
    totals = audited(write_log(exchanges, "a/1.jsonl"), write_log(exchanges, "a/b/2.jsonl"), "a")["totals"]
    assert (totals["requests"], totals["duplicates"]) == (1, 1)


def test_a_chat_stream_with_tool_calls_is_what_the_next_request_resends():
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
    deltas = [
        {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "f", "arguments": '{"a"'}}]},
        {"tool_calls": [{"index": 0, "function": {"arguments": ": 1}"}}]},
    ]
    chunks = [{"choices": [{"index": 0, "delta": delta}], "usage": None} for delta in deltas]
    chunks.append(
        {
            "model": "gpt-4o-2024-08-06",
            "choices": [],
            "usage": {"prompt_tokens": 2000, "completion_tokens": 50},
        }
    )
    messages = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
    ]
    second = {
        "model": "gpt-4o",
        "messages": [*messages, {"role": "tool", "tool_call_id": "c", "content": "1"}],
    }
    report = audit(
        [
            {
                "request": {"model": "gpt-4o", "messages": messages[:1]},
                "response": stream(chunks) + "data: [DONE]\n",
            },
            {"request": second, "response": {"usage": {"prompt_tokens": 2060}}},
        ]
    )
    assert (recorded(report)[0], report["requests"][1]["predicted_read"]) == ((0, 0, 2000, 50), 2048)


def test_a_responses_stream_with_two_lifetimes_and_a_tier():
    details = {
        "cached_tokens": 1000,
        "cache_write_tokens": 5000,
        "cache_write_tokens_details": {"ttl_12h_tokens": 2000},
    }
    counts = {"input_tokens": 6010, "input_tokens_details": details, "output_tokens": 7}
    done = {
        "type": "response.completed",
        "response": {"model": SOL, "service_tier": "priority", "usage": counts},
    }
    events = [{"type": "response.created", "response": {"usage": None}}, done]
    report = audit([{"request": {"model": SOL, "input": "Hi"}, "response": stream(events)}])
    assert recorded(report) == [(1000, 5000, 10, 7)]
    assert Decimal(report["totals"]["usd"]) == 2 * usd((1000, 0.2), (2000, 5), (3000, 2.5), (10, 2), (7, 10))


@pytest.mark.parametrize("as_stream", [stream, json.dumps])
def test_gemini_with_an_explicit_cache(as_stream):
    created = {
        "name": "cachedContents/1",
        "model": f"models/{FLASH}",
        "createTime": "2026-09-27T09:00:00.123456789Z",
        "expireTime": "2026-09-27T11:00:00.123456789Z",
        "usageMetadata": {"totalTokenCount": 5000},
    }
    counts = {
        "prompt_token_count": 5010,
        "cached_content_token_count": 5000,
        "candidates_token_count": 3,
        "thoughts_token_count": 20,
    }
    chunks = [{"usageMetadata": {"promptTokenCount": 1}}, {"usage_metadata": counts}]
    request = {"cachedContent": "cachedContents/1", "contents": [{"parts": [{"text": "Hi"}]}]}
    report = audit(
        [
            {"request": {"model": f"models/{FLASH}", "contents": []}, "response": created},
            {
                "url": f"{GEMINI}:streamGenerateContent?alt=sse",
                "request": request,
                "response": as_stream(chunks),
            },
        ]
    )
    assert (recorded(report), report["requests"][0]["predicted_read"]) == ([(5000, 0, 10, 23)], 5000)
    assert Decimal(report["totals"]["storage_usd"]) == usd((5000, 0.75), (2 * 5000, 0.5))


def test_a_dated_name_has_the_price_of_the_model_that_was_asked_for():
    (one,) = example(turns=1)
    one["response"]["model"] = f"{OPUS}-20260101"
    assert audit([one])["totals"]["usd"] == "0.1"


def test_a_pipe_is_refused_rather_than_half_read():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="pipe: is a pipe"):
        audited("pipe")


def test_a_folder_read_in_several_processes_gives_the_same_audit(monkeypatch):
    for name in "abcd":
        write_log(transcript((0, usage(0, 9000)), (400, usage(0, 9500)), session=name), f"logs/{name}.jsonl")
    Path("logs/notes.txt").write_text("Not a log.")
    alone = audited("logs")
    monkeypatch.setattr(files, "PARALLEL_FROM_BYTES", 0)
    monkeypatch.setattr(files.threading, "active_count", lambda: 1)
    assert audited("logs") == alone
    assert causes(alone) == [("expired", 4, "0.1728")]


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "is empty"), (b"format = 1", "is no log"), (lines().decode().encode("utf-16"), "UTF-8")],
    ids=["empty", "session", "UTF-16"],
)
def test_a_file_that_is_no_log_is_an_error_that_names_it(data, message):
    with pytest.raises(InputError, match=f"capture: .*{message}"):
        read(data)


@pytest.mark.parametrize(
    "item", ["[" * 100_000, "&a [x]\n    b: [" + "*a, " * 99 + "]"], ids=["deep", "aliases"]
)
def test_yaml_that_would_explode_is_damage(item):
    assert read(f"interactions:\n- request:\n    a: {item}\n".encode())["totals"]["skipped_lines"] == 1


def test_long_requests_and_unpriced_lifetimes_are_billed_apart():
    sizes = (50_000, 150_000, 60_000)
    tiered = audit(
        transcript(*[(n, usage(0, 0, size, 0)) for n, size in enumerate(sizes)], model="claude-haiku-5-5")
    )
    assert Decimal(tiered["totals"]["usd"]) == usd((110_000, 0.1), (150_000, 0.5))
    calls = [chat(said(name), 2000, write=2000, model="gpt-5.6-sol", output=0) for name in "ab"]
    calls[1]["response"]["usage"]["prompt_tokens_details"]["cache_write_tokens_details"] = {
        "ttl_12h_tokens": 2000
    }
    totals = audit(calls)["totals"]
    assert (totals["usd"], totals["unpriced_requests"]) == ("0.01", 1)


def test_calls_without_an_id_are_neither_repeats_nor_each_others_parents():
    class Counts(LogFormat):
        name, counts_only = "counts", True

        def recognises_start(self, start):
            return start == b"counts"

        def read(self, source):
            return [Call(Terms(OPUS), write=9000) for _ in range(3)]

    catalogue = copy.copy(CATALOGUE)
    catalogue.formats = [Counts()]
    Path("log").write_text("counts")
    found = audit_of(["log"], catalogue)
    assert (found.bill.requests, found.incidents) == (3, [])
