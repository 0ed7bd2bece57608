import json
import subprocess
import sys

import pytest

from helpers import FIRST, FLASH, OPUS, SOL, THREE_BREAKPOINTS, example, later, step, turn

EDITED = example(step("edit-system"))


def test_run_as_json(command, session_file):
    status, output, error = command("run", session_file(*EDITED), "--json")
    report = json.loads(output)
    expected = {
        "turn": 11,
        "kind": "turn",
        "status": "ok",
        "read": 0,
        "write": 59_000,
        "uncached": 0,
        "output": 1500,
        "input_usd": "0.295",
        "output_usd": "0.03",
        "cause": "system_changed",
        "first_difference": {"after_tokens": 8000, "what": "the system prompt"},
        "thinking_voided": 10_000,
    }
    assert (status, error) == (0, "")
    assert report["requests"][10].items() >= expected.items()
    assert report["totals"].items() >= {"input_usd": "0.9662", "output_usd": "0.6", "hit_rate": 0.864}.items()


def test_run_on_another_model(command, session_file):
    assert (
        json.loads(command("run", session_file(*EDITED), "--model", SOL, "--json")[1])["totals"]["input_usd"]
        == "0.5812"
    )


def test_run_printed(command, session_file, snapshot):
    assert command("run", session_file(*EDITED, cache=THREE_BREAKPOINTS))[1] == snapshot


def test_run_printed_with_storage_and_keep_alives(command, session_file, snapshot):
    cache = {"mode": "explicit", "breakpoints": ["system"], "keep_alive": "30m"}
    assert (
        command("run", session_file(FIRST, step("pause", duration="70m"), later(), model=FLASH, cache=cache))[
            1
        ]
        == snapshot
    )


def test_rejected_turns_are_never_a_saving(command, session_file):
    path = session_file(*example(step("edit-system", tokens=999_000)))
    assert json.loads(command("run", path, "--json")[1])["totals"]["edits_usd"] is None
    assert "10 turns got no answer" in command("run", path)[1]
    assert "−$" not in command("run", path)[1]


def test_edits_as_json(command):
    edits = {edit["id"]: edit for edit in json.loads(command("edits", "--json")[1])["edits"]}
    assert (
        edits["edit-system"].items()
        >= {"cache": "restarted", "thinking": "voided", "delta_usd": "0.2616"}.items()
    )
    assert {edit["cache"] for edit in edits.values()} == {"kept", "partial", "restarted"}


def test_edits_printed(command, snapshot):
    assert command("edits")[1] == snapshot


def test_edits_at_another_turn(command, session_file):
    edits = json.loads(command("edits", session_file(*example()), "--turn", 2, "--json")[1])["edits"]
    assert next(edit["delta_usd"] for edit in edits if edit["id"] == "edit-system") == "0.0672"


def test_compare(command, session_file, snapshot):
    path = session_file(*EDITED)
    models = json.loads(command("compare", path, "--model", f"{SOL},{FLASH}", "--json")[1])["models"]
    assert [(one["model"], one["totals"]["input_usd"]) for one in models] == [
        (OPUS, "0.9662"),
        (SOL, "0.5812"),
        (FLASH, "0.189075"),
    ]
    assert command("compare", path)[1] == snapshot


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run"], "FILE"),
        (["run", "missing.toml"], "missing.toml: cannot be read"),
        (["missing.toml"], "missing.toml: cannot be read"),
        (["rnu"], "did you mean 'run'?"),
        (["edits", "--turn", "99"], "no turn 99"),
        (["edits", "--turn", "0"], "no turn 0"),
        (["--nonsense"], "--nonsense"),
        ([], "needs a terminal"),
    ],
)
def test_bad_usage(command, words, message):
    status, output, error = command(*words)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error


def test_text_is_never_markup_or_an_escape_sequence(command, session_file):
    hostile = "[/oops][bold]\x1b[31m\x9b2J\u202e"
    path = session_file(
        turn(user=f"a{hostile}"), step("edit-message", turn=1, tokens=f"b{hostile}"), later(), title=hostile
    )
    shown = command("run", path)[1] + command("run", session_file(step(hostile)))[2]
    assert "[/oops][bold]␛[31m" in shown
    assert not {"\x1b", "\x9b", "\u202e"} & set(shown)


def test_a_closed_pipe_is_quiet(session_file):
    words = [sys.executable, "-m", "prefixlab", "run", session_file(turn(user=5, repeat=3000))]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
