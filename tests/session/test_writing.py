import errno
import os
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import prefixlab
from helpers import CATALOGUE, FIRST, session, step, turn
from prefixlab.session import editing
from prefixlab.session.writing import dump_session

TYPED = '''\
# Our agent, as of the spring.
format = 1
model = "claude-opus-5-5"   # the one we ship

[prefix]
tools  = 8_000   # measured
system = """
# not a comment
[[step]]
"""

# The task.
[[step]]
do = "turn"
user = 2000

# The loop.
[[step]]
do = "turn"
tool_result = 3000  # on average
repeat = 19
# The end.
'''
COMMENTS = [
    "# Our agent",
    "# the one we ship",
    "# measured",
    "# The task.",
    "# The loop.",
    "# on average",
    "# The end.",
]


@pytest.fixture
def typed(tmp_path):
    path = tmp_path / "typed.toml"
    path.write_text(TYPED)
    return path


def test_an_unchanged_session_is_saved_as_it_was_typed(typed):
    prefixlab.save(prefixlab.load(typed), typed)
    assert typed.read_text() == TYPED


@pytest.mark.parametrize(
    "change",
    [
        lambda s: prefixlab.insert(s, 11, prefixlab.steps.EditSystem()),
        lambda s: editing.delete(s, 0),
        lambda s: editing.move(s, 0, 1)[0],
        lambda s: replace(s, model="gpt-6-sol", prefix=prefixlab.Prefix(), steps=()),
    ],
)
def test_no_comment_is_lost(typed, change):
    changed = change(prefixlab.load(typed))
    prefixlab.save(changed, typed)
    assert prefixlab.load(typed) == changed
    assert [typed.read_text().count(comment) for comment in COMMENTS] == [1] * len(COMMENTS)


def test_tables_that_did_not_change_keep_their_spelling(typed):
    prefixlab.save(prefixlab.insert(prefixlab.load(typed), 11, prefixlab.steps.EditSystem()), typed)
    assert typed.read_text().startswith(TYPED[: TYPED.index("# The loop.")] + "# The loop.\n# on average")


def test_comments_survive_a_file_of_inline_tables():
    typed = 'model = "gpt-4o" # cheap\nprefix.tools = 5\nstep = [{ do = "turn", user = 1 }] # one\n'
    changed = replace(prefixlab.loads(typed), title="new")
    text = dump_session(changed, CATALOGUE, typed)
    assert (prefixlab.loads(text), text.startswith("# cheap\n# one\n")) == (changed, True)


def test_everything_that_the_format_can_say_comes_back():
    whole = session(
        turn(
            user=["a", 5, {"name": "n", "text": "b", "tokens": 9}],
            takes="90s",
            first_token="1.5s",
            parallel=True,
        ),
        FIRST,
        step("set", effort="low", batch=True, task_budget=5),
        step("set-cache", breakpoints=[], keep_alive="never"),
        step("edit-message", turn=2, at=3, tokens=0),
        step("append-effort", effort="max"),
        start=datetime.fromisoformat("2026-09-27T08:00:00+02:00"),
        cache={"breakpoints": ["tools", {"turn": 1, "ttl": "1h"}], "keep_alive": "4m"},
        prefix={"tools": [{"name": f"tool {n}", "tokens": n, "deferred": n > 3} for n in range(1, 6)]},
    )
    assert prefixlab.loads(dump_session(whole, CATALOGUE)) == whole


@given(st.text(alphabet="a#\"'\\\r\n\t\x1b[]é\u2028 ", max_size=30))
def test_any_text_comes_back(text):
    first = replace(prefixlab.example(), title=text, prefix=prefixlab.Prefix(system=text, tools=(text, 5)))
    typed = "# note\n" + dump_session(first, CATALOGUE)
    second = replace(first, title="other")
    saved = dump_session(second, CATALOGUE, typed)
    assert (prefixlab.loads(typed), prefixlab.loads(saved)) == (first, second)
    assert saved.count("# note") == 1


def test_a_failed_save_leaves_the_old_file_and_no_other(typed, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(prefixlab.InputError, match="No space left"):
        prefixlab.save(prefixlab.example(), typed)
    assert typed.read_text() == TYPED
    assert [path.name for path in typed.parent.iterdir() if path.is_file()] == ["typed.toml"]


def test_saving_keeps_the_link_and_the_permissions(typed):
    link = typed.with_name("link.toml")
    link.symlink_to(typed)
    typed.chmod(0o600)
    prefixlab.save(prefixlab.example(), link)
    assert (link.is_symlink(), typed.stat().st_mode & 0o777, prefixlab.load(typed)) == (
        True,
        0o600,
        prefixlab.example(),
    )


def test_a_session_that_could_not_be_read_back_is_not_saved(typed):
    with pytest.raises(prefixlab.InputError, match="negative"):
        prefixlab.save(replace(prefixlab.example(), prefix=prefixlab.Prefix(tools=-1)), typed)
    assert typed.read_text() == TYPED
