"""Input past a limit, and a machine that lets the program down. Each runs as its own process."""

import gzip
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import prefixlab
from helpers import FIRST, later, session_text, step, turn
from logs import URL, transcript, usage, write_log

resource = pytest.importorskip("resource")

COMMAND = [sys.executable, "-m", "prefixlab"]
MIB = 2**20


def run(*words, limit=(resource.RLIMIT_AS, 2**30)):
    done = subprocess.run(
        [*COMMAND, *words],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(limit[0], (limit[1], limit[1])),
    )
    return done.returncode, done.stdout, done.stderr


def swollen(byte, mebibytes):
    return gzip.compress(byte * MIB) * mebibytes


def cassette_with(body):
    import yaml

    interaction = {
        "request": {"uri": URL, "body": "{}"},
        "response": {"status": 200, "body": {"string": body}},
    }
    return yaml.safe_dump({"interactions": [interaction]}).encode()


PAST_A_LIMIT = {
    "turns": ("run", lambda: session_text(later(100_000), later()), "the limit is 100,000"),
    "typed turns": ("run", lambda: session_text() + '[[step]]\ndo = "turn"\n' * 100_001, "limit of 100,000"),
    "tokens": ("run", lambda: session_text(turn(user=10**9)), "over the limit of 100,000,000"),
    "keep-alives": (
        "run",
        lambda: session_text(FIRST, step("pause", duration="300d"), later(), cache={"keep_alive": "1s"}),
        "limit of 100,000 requests",
    ),
    "nesting": ("run", lambda: "model = " + "[" * 100_000, "nested too deeply"),
    "nested body": ("diff input", lambda: '{"messages": ' + "[" * 100_000, "not valid JSON"),
    "archive": ("audit", lambda: swollen(b"\n", 2000), "more than the limit of 200 MiB"),
    "line": ("audit", lambda: swollen(b"a", 70), "line 1 is larger than the limit of 64 MiB"),
    "body": ("audit", lambda: cassette_with(gzip.compress(bytes(66 * MIB), 1)), "limit of 64 MiB"),
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_in_a_gibibyte(kind):
    words, content, message = PAST_A_LIMIT[kind]
    data = content()
    Path("input").write_bytes(data if isinstance(data, bytes) else data.encode())
    status, printed, errors = run(*words.split(), "input")
    assert (status, printed, errors.count("\n")) == (2, "", 1)
    assert message in errors


def test_a_deeply_nested_line_of_a_log_is_only_damage():
    log = write_log(transcript((0, usage(0, 9000))))
    log.write_text(log.read_text() + '{"a": ' + "[" * 100_000 + "]" * 100_000 + "}\n")
    totals = json.loads(run("audit", log, "--json")[1])["totals"]
    assert (totals["requests"], totals["skipped_lines"]) == (1, 1)


def test_a_full_disk_leaves_the_file_as_it_was(session_file):
    Path("out.md").write_text("mine")
    status, _, errors = run("export", session_file(FIRST), "-o", "out.md", limit=(resource.RLIMIT_FSIZE, 100))
    assert (status, "out.md: cannot be written" in errors, Path("out.md").read_text()) == (2, True, "mine")
    assert not list(Path().glob(".*.tmp"))


def test_a_kill_during_a_save_leaves_the_file_as_it_was(session_file):
    path = session_file(FIRST)
    program = (
        "import os, sys, prefixlab; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "prefixlab.save(prefixlab.example(), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert prefixlab.load(path).turns == 1


def test_a_closed_pipe_ends_quietly(session_file):
    process = subprocess.Popen(
        [*COMMAND, "run", session_file(FIRST)], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.stdout.close()
    with process.stderr:
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly():
    os.mkfifo("input.toml")
    process = subprocess.Popen(
        [*COMMAND, "run", "input.toml"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # Opening a pipe waits for its reader, so the command is under way by then.
    with Path("input.toml").open("w"):
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
