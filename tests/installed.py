"""Uses an installed prefixlab as a new user would. .ci/run calls it on the wheel, outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import prefixlab
from benchmarks.terminal import Terminal

COMMAND = str(Path(sys.executable).with_name("prefixlab"))


def output(*words):
    return subprocess.run([COMMAND, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def first_edit():
    with Terminal([COMMAND]) as terminal:
        terminal.wait_for("$0.7046", "e try an edit")
        for keys, shown in (
            ("e", "Cache restarts"),
            ("\r", "better way"),
            ("s", "Save as"),
            ("mine\r", "Saved"),
        ):
            terminal.press(keys)
            terminal.wait_for(shown)
    for model, added in (
        ("claude-opus-5-5", "0.2616"),
        ("gpt-6-sol", "0.12535"),
        ("gemini-3.8-flash", "0.0367875"),
    ):
        assert (
            json.loads(output("run", "mine.toml", "--model", model, "--json"))["totals"]["edits_usd"] == added
        )


if __name__ == "__main__":
    assert Path(prefixlab.__file__).is_relative_to(sys.prefix), "prefixlab is not the installed one"
    first_edit()
    print("The installed wheel works.")
