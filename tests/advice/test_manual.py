"""The examples in docs/advice.md run, and print what it shows."""

import re
from pathlib import Path

import pytest

from helpers import example, session_text, step

PAGE = (Path(__file__).parents[2] / "docs/advice.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.split()[2])
def test_commands_print_what_is_shown(block, command):
    Path("agent.toml").write_text(session_text(*example(step("pause", duration="20m")), check=None))
    typed, *shown = block.splitlines()
    status, out, _ = command(*typed.split()[2:])
    assert (status, [line for line in shown if line != "…" and line not in out]) == (0, [])


def test_the_python_example_passes_its_own_assertions():
    (code,) = blocks("python")
    assert "assert" in code
    exec(code, {})
