"""One conversation in each kind of file that can hold it."""

import base64
import gzip
import json
import re
import zlib

import brotli
import yaml

from logs import URL, edited_example, usage

EXCHANGES = edited_example(turns=11)


def stream(events):
    return "".join(f"event: {event.get('type')}\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events)


def streamed(response):
    thinking, call = response["content"]
    arguments = json.dumps(call["input"])

    def delta(index, **piece):
        return {"type": "content_block_delta", "index": index, "delta": piece}

    return stream(
        [
            {"type": "message_start", "message": {**response, "content": [], "usage": usage(1, 2, 0, 1)}},
            {"type": "content_block_start", "index": 0, "content_block": {**thinking, "signature": ""}},
            delta(0, type="signature_delta", signature=thinking["signature"]),
            {"type": "content_block_start", "index": 1, "content_block": {**call, "input": {}}},
            *[
                delta(1, type="input_json_delta", partial_json=half)
                for half in (arguments[:9], arguments[9:])
            ],
            {"type": "message_delta", "usage": {**response["usage"], "input_tokens": None}},
        ]
    )


def har(content):
    entries = [
        {
            "startedDateTime": one["time"],
            "request": {"url": f"{URL}?key=SECRET", "postData": {"text": json.dumps(one["request"])}},
            "response": {"status": 200, "content": content(one["response"])},
        }
        for one in EXCHANGES
    ]
    page = {
        "startedDateTime": "2026-09-27T09:00:00Z",
        "request": {"url": "https://example.com/"},
        "response": {},
    }
    return json.dumps({"log": {"version": "1.2", "entries": [page, *entries]}}, indent=1).encode()


def cassette(response_body, dump=lambda document: yaml.safe_dump(document, sort_keys=False)):
    interactions = [
        {
            "request": {"uri": URL, "body": json.dumps(one["request"]), "headers": {"x-api-key": ["SECRET"]}},
            "response": {
                "status": {"code": 200},
                "headers": {"Date": [f"Sun, 27 Sep 2026 09:{minute:02}:00 GMT"]},
                **response_body(one["response"]),
            },
        }
        for minute, one in enumerate(EXCHANGES)
    ]
    return dump({"interactions": interactions, "version": 1}).encode()


def packed(compress):
    return cassette(lambda response: {"body": {"string": compress(json.dumps(response).encode())}})


def lines(records=EXCHANGES):
    return "".join(json.dumps(one) + "\n" for one in records).encode()


FILES = {
    "exchange log": lines,
    "streamed": lambda: lines({**one, "response": streamed(one["response"])} for one in EXCHANGES),
    "gzip": lambda: gzip.compress(lines()),
    "BOM, CRLF, blank lines": lambda: b"\xef\xbb\xbf" + lines().replace(b"\n", b"\r\n\r\n"),
    "array": lambda: json.dumps(EXCHANGES, indent=1).encode(),
    "other spellings": lambda: re.sub(rb'(_tokens": )(\d+)', rb"\1\2.0", lines()).replace(b"+00:00", b" utc"),
    "no URL or status": lambda: lines(
        {k: one[k] for k in ("time", "request", "response")} for one in EXCHANGES
    ),
    "HAR": lambda: har(lambda response: {"text": json.dumps(response)}),
    "HAR, base64": lambda: har(
        lambda r: {"encoding": "base64", "text": base64.b64encode(streamed(r).encode()).decode()}
    ),
    "cassette": lambda: cassette(lambda response: {"body": {"string": json.dumps(response)}}),
    "cassette, streamed": lambda: cassette(lambda response: {"body": {"string": streamed(response)}}),
    "cassette, parsed": lambda: cassette(lambda response: {"parsed_body": response}),
    "cassette, JSON": lambda: cassette(lambda response: {"content": json.dumps(response)}, json.dumps),
    "cassette, gzip": lambda: packed(gzip.compress),
    "cassette, deflate": lambda: packed(zlib.compress),
    "cassette, brotli": lambda: packed(brotli.compress),
}
