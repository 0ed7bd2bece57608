import pytest

import prefixlab
from helpers import FIRST, example, later, session, step, turn
from prefixlab.session import editing
from prefixlab.session.steps import EditSystem, Turn

EDIT = step("edit-system")


def trim(number):
    return step("edit-message", turn=number)


def test_an_edit_splits_a_repeated_turn_and_deleting_it_joins_them():
    plain = session(FIRST, later(19))
    edited = prefixlab.insert(plain, 11, EditSystem())
    assert edited == session(*example(EDIT))
    assert editing.delete(edited, 2) == editing.without_edits(edited) == plain


@pytest.mark.parametrize(("direction", "before"), [(-1, 8), (1, 10)])
def test_an_edit_moves_by_one_turn(direction, before):
    moved, index = editing.move(session(*example(EDIT)), 2, direction)
    assert (moved, index) == (session(FIRST, later(before), EDIT, later(19 - before)), 2)


def test_steps_and_breakpoints_follow_their_turn_when_one_is_added():
    old = session(FIRST, later(3), trim(1), trim(3), cache={"breakpoints": [{"turn": 4}]})
    new = session(FIRST, turn(user=5), later(3), trim(1), trim(4), cache={"breakpoints": [{"turn": 5}]})
    assert editing.append_turn(old, 2, Turn(user=5)) == new


@pytest.mark.parametrize(("index", "direction"), [(1, 1), (2, -1)])
def test_steps_follow_turns_that_change_places(index, direction):
    a, b, c = (turn(user=size) for size in (1, 2, 3))
    moved, _ = editing.move(session(a, b, c, trim(1), trim(2), trim(3)), index, direction)
    assert moved == session(a, c, b, trim(1), trim(3), trim(2))


def test_a_turn_that_an_edit_needs_is_not_deleted():
    with pytest.raises(prefixlab.InputError, match="needs turn 2"):
        editing.delete(session(FIRST, later(), trim(2)), 1)


def test_a_turn_added_after_one_comes_before_the_edit_that_follows():
    assert editing.append_turn(session(FIRST, EDIT, later()), 2, Turn(user=5)) == session(
        FIRST, turn(user=5), EDIT, later()
    )
