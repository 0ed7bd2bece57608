"""Keys that arrive in one burst, as over a slow link, do what they would do one at a time."""

import sys

import pytest

import prefixlab
from benchmarks.terminal import Terminal

UP, DOWN, LEFT, RIGHT, BACK_TAB, BACKSPACE = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[C", "\x1b[Z", "\x7f"
ESCAPE = "\x1b[27u"


@pytest.fixture
def terminal():
    with Terminal([sys.executable, "-m", "prefixlab"]) as terminal:
        terminal.wait_for("$0.7046")
        yield terminal


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("g17\r", "before turn 17"),
        (f"g19{BACKSPACE}7\r", "before turn 17"),
        (f"{DOWN}{DOWN}eclock\rs", "Save as"),
        (f"{UP}eidle\r", "+$0.2400"),
        ("m6-sol\r", "$0.4559"),
        ("?qg17\r", "before turn 17"),
        (f"c{ESCAPE}g17\r", "before turn 17"),
        (f"A{ESCAPE}g17\r", "before turn 17"),
        ("apause\r9m\r", "pause for 9m"),
        ("eclock\r\x0esmine\r", "mine.toml"),
        # Twice the requests of the $1,240 month.
        (f"E29{BACKSPACE}00k\t", "$2,480.00"),
        # The same requests on Sonnet 5, which is $715 in the published figures.
        ("E\r\r\rclaude-sonnet-5\r", "$715.00"),
    ],
)
def test_keys_are_handled_in_order(terminal, keys, shown):
    terminal.press(keys)
    assert terminal.wait_for(shown)


@pytest.mark.parametrize(
    "keys",
    [
        "111\t222\t333",
        f"111{DOWN}222{DOWN}333",
        f"\t\t333{UP}222{BACK_TAB}111",
        f"119{BACKSPACE}1\t22{LEFT}2\t3{LEFT}3{RIGHT}3",
    ],
)
def test_each_value_lands_in_its_own_field(terminal, keys, tmp_path):
    terminal.press(f"t{keys}\rs{tmp_path / 'burst'}\r")
    terminal.wait_for("burst.toml")
    added = prefixlab.load(tmp_path / "burst.toml").steps[-2]
    assert (added.user, added.tool_result, added.thinking) == (111, 222, 333)
