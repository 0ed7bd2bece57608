from datetime import date

import pytest

import prefixlab
from helpers import FIRST, SOL, THREE_BREAKPOINTS, example, later, session_text, step, turn

CLEAN = session_text(
    *example(step("pause", duration="20m"), step("edit-message", turn=2, part="tool_result")),
    cache={"ttl": "1h"},
)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("format", "\ufeffformat"),
        ("\n", "\r\n"),
        ("\n", "  \n\n"),
        ("format = 1\n", ""),
        ('model = "claude-opus-5-5"', 'Model = " Claude-Opus-5-5"'),
        ("[prefix]", "[Prefix]"),
        ("[[step]]", "[[Step]]"),
        ('"edit-message"', '"Edit_Message"'),
        ('"tool_result"', '"Tool Result"'),
        ("tool_result =", "Tool-Result ="),
        ('"off"', '"OFF"'),
        ("2026-09-27", '"2026-09-27"'),
        ("2026-09-27", "2026-09-27T10:00:00Z"),
        ("2026-09-27", '"2026/9/27"'),
        ("2026-09-27", '"September 27th, 2026"'),
        ("2026-09-27", '"27.09.2026"'),
        ('"20m"', '"20 Minutes"'),
        ('"20m"', '"1200s"'),
        ('"20m"', '"PT20M"'),
        ('"20m"', "00:20:00"),
        ('"1h"', '"60 min"'),
        ("8000", "8000.0"),
        ("repeat = 9", 'repeat = "9"'),
    ],
)
def test_a_file_as_people_type_it_gives_the_same_bill(tmp_path, clean, typed):
    assert clean in CLEAN
    path = tmp_path / "typed.toml"
    path.write_bytes(CLEAN.replace(clean, typed).encode())
    assert prefixlab.run(path).to_json() == prefixlab.run(prefixlab.loads(CLEAN)).to_json()


@pytest.mark.parametrize(
    ("steps", "options", "parts"),
    [
        ([FIRST, turn(tool_reslt=1)], {}, ["step 2 (turn)", "'tool_reslt'", "did you mean 'tool_result'?"]),
        (
            [FIRST],
            {"model": "claude-opus-55"},
            ["unknown model 'claude-opus-55'", "did you mean 'claude-opus-5-5'?"],
        ),
        (
            [FIRST, step("switch-model", model="gpt6-sol")],
            {},
            ["step 2 (switch-model)", "did you mean 'gpt-6-sol'?"],
        ),
        ([turn(user=-5)], {}, ["step 1 (turn)", "user: -5 is negative"]),
        ([turn(user=[3, -5])], {}, ["user 2: -5 is negative"]),
        ([FIRST, step("edit-message", turn=7)], {}, ["step 2 (edit-message)", "no turn 7", "is 1"]),
        ([FIRST, step("edit-message", turn=0)], {}, ["turn: 0 is too small"]),
        ([FIRST, step("edit-message")], {}, ["step 2 (edit-message): needs turn"]),
        (
            [FIRST, step("edit-message", turn=1, part="tool_result")],
            {},
            ["no tool result", "user, thinking, reply"],
        ),
        ([FIRST, step("edit-message", turn=1, part="replay")], {}, ["did you mean 'reply'?"]),
        ([step("edit-sytem")], {}, ["step 1: unknown step", "did you mean 'edit-system'?"]),
        ([{"user": 5}], {}, ["step 1: needs do"]),
        ([FIRST, step("set", efort="low")], {}, ["step 2 (set)", "did you mean 'effort'?"]),
        ([FIRST, step("set", effort="lo")], {}, ["did you mean 'low'?"]),
        ([FIRST, step("set", tool_choice="any")], {}, ["Opus 5.5 does not take tool_choice = any", "400"]),
        ([FIRST, step("pause", duration=20)], {}, ["duration: 20 has no unit"]),
        ([FIRST, step("pause", duration="-5m")], {}, ["is negative"]),
        ([FIRST, step("edit-system", version=3)], {}, ["no version 3"]),
        ([FIRST, step("edit-system", at=4001)], {}, ["past the end"]),
        ([turn(user="2,000")], {}, ["could be a size or text"]),
        ([turn(user=1.5)], {}, ["'1.5' is not a whole number"]),
        ([turn(user=True)], {}, ["'true' is not a whole number"]),
        ([turn(user=10**9)], {}, ["over the limit of 100,000,000"]),
        ([later(100_000), later()], {}, ["100,001 turns; the limit is 100,000"]),
        ([turn(reply=5)], {"prefix": {}}, ["the request is empty"]),
        (
            [FIRST, step("pause", duration="9d"), later()],
            {"cache": {"keep_alive": "1s"}},
            ["limit of 100,000"],
        ),
        ([FIRST], {"format": 2}, ["format = 2 is not known"]),
        ([FIRST], {"titel": "x"}, ["did you mean 'title'?"]),
        ([FIRST], {"prices_on": "01/02/2026"}, ["could be 2026-01-02 or 2026-02-01"]),
        ([FIRST], {"cache": {"ttl": "10m"}}, ["[cache]", "only 5m or 1h"]),
        ([FIRST], {"cache": {"mode": "automatic"}}, ["[cache]: mode", "did you mean 'auto'?"]),
        ([FIRST], {"cache": {"breakpoints": ["sytem"]}}, ["did you mean 'system'?"]),
        ([FIRST], {"cache": {"breakpoints": [{"turn": 9}]}}, ["no turn 9"]),
        (
            [FIRST, later()],
            {"cache": {"breakpoints": [{"turn": 1, "part": "tool_result"}]}},
            ["turn 1 tool_result"],
        ),
        ([FIRST], {"model": SOL, "cache": THREE_BREAKPOINTS}, ["no breakpoint on tools"]),
        ([FIRST], {"model": SOL, "settings": {"speed": "fast"}}, ["[settings]", "has no setting speed"]),
    ],
)
def test_bad_input_gets_one_message_with_the_file_the_place_and_the_cause(
    command, session_file, steps, options, parts
):
    path = session_file(*steps, **options)
    status, output, error = command("run", path)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert [part for part in (str(path), *parts) if part not in error] == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"model = ", "not valid TOML"),
        ("\nmodel =\xa0'x'".encode(), "(at line 2, column 8): \"model =\\xa0'x'\""),
        (b"title = 'x'", "needs model"),
        ("model = 'x'".encode("utf-16"), "not UTF-8"),
        (b"model = 'gpt-4o'\n[step]\ndo = 'turn'", "double brackets"),
        (b"model = 'gpt-4o'\nprefix = 5", "[prefix]"),
        (b"model = 'gpt-4o'\nModel = 'gpt-4o'", "given twice"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (b"model = 'gpt-4o'\n[prefix]\ntools = nan", "not a whole number"),
    ],
)
def test_a_broken_file(tmp_path, content, cause):
    path = tmp_path / "broken.toml"
    path.write_bytes(content)
    with pytest.raises(prefixlab.InputError) as raised:
        prefixlab.load(path)
    assert cause in str(raised.value)


def test_what_another_model_lacks_falls_to_its_default_and_is_said(session_file):
    path = session_file(*example(), cache={"ttl": "1h", **THREE_BREAKPOINTS}, settings={"speed": "fast"})
    report = prefixlab.run(path, model=SOL)
    assert str(report.totals.input_usd.normalize()) == "0.45585"
    assert [
        word
        for word in ("30m is used", "on tools", "speed", "best effort")
        if word not in " ".join(report.notes)
    ] == []


def test_a_misspelling_is_an_error_on_any_model(session_file):
    with pytest.raises(prefixlab.InputError, match="did you mean 'effort'"):
        prefixlab.run(session_file(FIRST, settings={"efort": "low"}), model=SOL)


def test_real_text_is_an_estimate_and_says_so(play):
    report = play(turn(user="é" * 200))
    assert (report.turn(1).tokens, report.to_json()["estimated"]) == (12_100, True)
    assert play(turn(user={"text": "é" * 200, "tokens": 7})).to_json()["estimated"] is False


def test_prices_are_todays_by_default():
    assert (
        prefixlab.run(prefixlab.loads('model = "gpt-4o"')).to_json()["prices_on"] == date.today().isoformat()
    )


def test_a_session_built_in_python_is_read_like_a_file():
    def built(*steps):
        return prefixlab.Session(model="claude-opus-5-5", steps=steps)

    turn = prefixlab.steps.Turn(user=[600, 400])
    assert prefixlab.run(built(turn, prefixlab.steps.Pause(duration="20m"), turn)).turn(2).cause == "expired"
    with pytest.raises(prefixlab.InputError, match=r"step 1 \(turn\): user: -5 is negative"):
        prefixlab.run(built(prefixlab.steps.Turn(user=-5)))
