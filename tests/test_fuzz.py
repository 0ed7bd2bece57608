"""Seeded damage to every kind of file that is read. A reader may refuse it, but only with an InputError."""

import copy
import json
import os
import random
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import tomli_w

import prefixlab
from containers import FILES
from helpers import CATALOGUE, FLASH, SOL, TOY
from logs import chat, edited_example, rollout, said, transcript, usage, words, write_log
from prefixlab.config.settings import Config
from prefixlab.extensions.loading import load_catalogue
from prefixlab.lessons.lesson import read_lesson
from prefixlab.render.audit import audit_report
from prefixlab.render.gate import gate_lines
from prefixlab.render.recorded import recorded_panels, request_page
from prefixlab.render.text import plain, safe
from prefixlab.traffic.audit import audit_of
from prefixlab.traffic.fixes import fixed
from prefixlab.traffic.gate import Gate
from prefixlab.traffic.recorded import recorded_rows
from prefixlab.traffic.replay import Replay
from prefixlab.traffic.report import audit_json

ROOT = Path(__file__).parents[1]
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))
ODD = [
    "",
    "\x1b[2J[/x]",
    "1h",
    -1,
    0,
    1,
    7,
    600,
    10**9,
    2**63 - 1,
    0.5,
    True,
    [],
    {},
    [[]],
    [{}],
    {"type": "x"},
]


def mutated(value, chance, odd):
    """A copy with one value somewhere replaced, dropped, doubled or taken from elsewhere."""
    value = copy.deepcopy(value)
    places, stack = [], [value]
    while stack:
        holder = stack.pop()
        for key in range(len(holder)) if isinstance(holder, list) else holder:
            places.append((holder, key))
            stack += [holder[key]] * isinstance(holder[key], list | dict)
    (holder, key), (other, other_key), roll = chance.choice(places), chance.choice(places), chance.random()
    if roll < 0.25:
        del holder[key]
    elif roll < 0.4 and isinstance(holder, list):
        holder.insert(chance.randrange(len(holder)), copy.deepcopy(holder[key]))
    else:
        holder[key] = copy.deepcopy(other[other_key] if roll < 0.55 else chance.choice(odd))
    return value


def responses(turn):
    items = [
        {"type": "reasoning", "id": "r"},
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"},
    ]
    sent = [
        {"role": "user", "content": words("a", 2000)},
        *items,
        {"type": "function_call_output", "output": "1"},
    ]
    counts = {
        "input_tokens": 2000 * turn,
        "input_tokens_details": {"cache_write_tokens": 2000},
        "output_tokens": 9,
    }
    request = {
        "model": SOL,
        "instructions": f"v{turn}",
        "tools": [{"type": "function", "name": "f"}],
        "input": sent[: turn**2],
    }
    return {"request": request, "response": {"id": f"r{turn}", "usage": counts, "output": items}}


def gemini(turn):
    answer = {"role": "model", "parts": [{"functionCall": {"name": "f"}, "thoughtSignature": "s"}]}
    contents = [
        {"role": "user", "parts": [{"text": "Go."}]},
        answer,
        {"parts": [{"functionResponse": {"name": "f"}}]},
    ]
    request = {"tools": [{"functionDeclarations": [{"name": "f"}]}], "contents": contents[: 2 * turn - 1]}
    response = {"usageMetadata": {"promptTokenCount": 5000 * turn}, "candidates": [{"content": answer}]}
    return {"url": f"https://host/models/{FLASH}:generateContent", "request": request, "response": response}


LOGS = {
    "messages": edited_example(turns=4, since=3, marked=True),
    "chat": [chat(said(words("a", 2000), "Fine.", "On.")[:n], 2000 + n, seconds=n) for n in (1, 3)],
    "responses": [responses(1), responses(2)],
    "gemini": [gemini(1), gemini(2)],
    "transcript": transcript((0, usage(0, 9000)), (9, usage(9000, 50)), (900, usage(4000, 6000))),
    "rollout": rollout((0, 9000, 0, 9), (9, 9500, 8960, 9), (9000, 9900, 0, 9)),
}


def use_everything(path):
    with suppress(prefixlab.InputError):
        audit = audit_of([path], CATALOGUE)
        report = json.loads(json.dumps(audit_json(audit, requests=True)))
        assert len(report["requests"]) == report["totals"]["requests"]
        assert all(count >= 0 for row in report["requests"] for count in row["recorded"].values())
        lines = [*audit_report(audit, 80, requests=True), *gate_lines(Gate(audit))]
        for conversation in audit.conversations:
            rows = recorded_rows(audit, conversation)
            for index, call in enumerate(conversation.calls):
                lines += request_page(audit, call, rows[max(0, index - 1) : index + 1], 80)
                lines += recorded_panels(audit, call, rows[index])[0][1]
        assert all(plain(line) == safe(plain(line)) for line in lines)
        for conversation in audit.conversations:
            replay = Replay(audit, conversation, text=True)
            for finding in audit.findings[:1]:
                fixed(replay, finding)


@pytest.mark.parametrize("kind", LOGS)
def test_logs_with_odd_values(kind):
    for seed in range(ROUNDS):
        chance, records = random.Random(seed), LOGS[kind]
        for _ in range(chance.randint(1, 4)):
            records = mutated(records, chance, [*ODD, None]) or LOGS[kind]
        use_everything(write_log(records, f"{seed}.jsonl"))


@pytest.mark.parametrize("kind", ["streamed", "gzip", "HAR, base64", "cassette, gzip", "cassette, parsed"])
def test_logs_with_damaged_bytes(kind):
    clean = FILES[kind]()
    for seed in range(ROUNDS // 5):
        chance, data = random.Random(seed), bytearray(clean)
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice((0, 1, 40))] = chance.choice(
                (b"", b"\0\0", b"\xff", b'"', b"\n", b"}", b"- ", b"!!")
            )
        Path(f"{seed}.log").write_bytes(data)
        use_everything(f"{seed}.log")


def run_vendor(path, home):
    catalogue = load_catalogue(files=[path])
    prefixlab.run(prefixlab.example(), model="toy-1", catalogue=catalogue).to_json()


def read_config(path, home, name="config.toml"):
    (home / name).parent.mkdir(exist_ok=True)
    (home / name).write_bytes(path.read_bytes())
    config = Config(load_catalogue())
    assert config.theme_name in config.themes


TOML = {
    "session": (ROOT / "docs/screenshot.toml", lambda path, _: prefixlab.run(path).to_json()),
    "lesson": (
        ROOT / "src/prefixlab/lessons/bundled/08-pauses.toml",
        lambda path, _: read_lesson(path, CATALOGUE),
    ),
    "config": (ROOT / "config.toml", read_config),
    "theme": (ROOT / "themes/dark.toml", lambda path, home: read_config(path, home, "themes/mine.toml")),
    "vendor": (None, run_vendor),
}


@pytest.mark.parametrize("kind", TOML)
def test_toml_with_odd_values(kind, home):
    source, read = TOML[kind]
    table, path = tomllib.loads(source.read_text(encoding="utf-8") if source else TOY), Path("mine.toml")
    for seed in range(ROUNDS // 2):
        path.write_text(
            tomli_w.dumps(mutated(table, random.Random(seed), [*ODD, float("nan")])), encoding="utf-8"
        )
        with suppress(prefixlab.InputError):
            read(path, home)
