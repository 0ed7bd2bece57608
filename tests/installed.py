"""Uses an installed prefixlab as a new user would. .ci/run calls it on the wheel, outside the checkout."""

import json
import re
import subprocess
import sys
from pathlib import Path

import prefixlab
from benchmarks.terminal import Terminal
from containers import FILES

CHECKOUT = Path(__file__).parents[1]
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


def first_lesson():
    with Terminal([COMMAND, "learn"]) as terminal:
        terminal.wait_for("Why the cache is a prefix")
        for keys, shown in (("\r", "remembers nothing"), (" ", "Predict first"), ("3", "Right: 23,000")):
            terminal.press(keys)
            terminal.wait_for(shown)


def recorded_traffic():
    """From a compressed cassette to the fix, which needs every dependency that a log can."""
    Path("traffic.yaml").write_bytes(FILES["cassette, brotli"]())
    assert json.loads(output("audit", "traffic.yaml", "--json"))["totals"]["miss_usd"] == "0.2616"
    with Terminal([COMMAND, "traffic.yaml"]) as terminal:
        terminal.wait_for("system changed")
        for keys, shown in (("\r", "try the fix"), ("w", "Unedited replay"), ("A", "apply it")):
            terminal.press(keys)
            terminal.wait_for(shown)


def install(*targets):
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *targets], check=True)


def tutorial():
    """Write the tutorial's files as it gives them, install them, and find the vendor in the app."""
    page = (CHECKOUT / "docs/plugin-tutorial.md").read_text(encoding="utf-8")
    files = re.findall(r"`(prefixlab-acme/[^`]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL)
    assert len(files) == 3
    for stage in (files[:2], files[2:]):
        for name, text in stage:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        install("./prefixlab-acme")
        assert "checks passed" in output("plugins", "check", "acme")
        with Terminal([COMMAND]) as terminal:
            terminal.wait_for("$0.7046")
            for keys, shown in (("m", "type to search"), ("acme", "acme-1"), ("\r", "Acme One")):
                terminal.press(keys)
                terminal.wait_for(shown)
            # 1,035,500 tokens read at $0.30 and 99,500 at $3; half of that in the night, once there is code.
            terminal.wait_for("$0.6092" if len(stage) == 2 else "$0.3046")


def scaffold():
    output("plugins", "new", "fresh-start")
    install("./prefixlab-fresh-start")
    subprocess.run([sys.executable, "-m", "pytest", "-q", "prefixlab-fresh-start"], check=True)
    assert json.loads(output("run", "mine.toml", "--model", "fresh-start", "--json"))["totals"]["input_usd"]


if __name__ == "__main__":
    assert Path(prefixlab.__file__).is_relative_to(sys.prefix), "prefixlab is not the installed one"
    first_edit()
    first_lesson()
    recorded_traffic()
    tutorial()
    scaffold()
    print("The installed wheel works.")
