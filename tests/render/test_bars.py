import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import FIRST, example, later, step, turn
from prefixlab.render.report import bars
from prefixlab.render.text import box, fit, plain, say, width_of, wrap


def drawn(report, width=100):
    return [plain(line) for line in bars(report.comparison.simulation, width)]


def test_a_one_token_edit_in_900_000_tokens_is_marked(play):
    lines = drawn(play(turn(user=[450_000, 1, 438_000]), step("edit-message", turn=1, block=2), later()))
    _, first, edit, second, _ = lines
    start, end = first.index("▇", lines[0].index("messages")), first.rindex("▇")
    assert abs(edit.index("▼") - (start + end) / 2) <= 2
    assert "░" not in second


def test_a_one_token_write_still_gets_a_cell(play):
    assert drawn(play(turn(user=900_000), turn(user=1)))[2].count("▇") == 1


def test_each_voided_block_is_marked_and_later_ones_are_not(play):
    lines = drawn(play(*example(step("edit-system"))), 160)
    assert [line.count("╳") for line in (lines[10], lines[12], lines[21])] == [0, 10, 10]


def test_marks_go_when_the_edit_is_undone(play):
    lines = drawn(play(FIRST, later(), step("edit-system"), later(), step("edit-system", version=1), later()))
    bars_only = [line.partition("$")[0] for line in lines]
    assert (bars_only[4].count("╳"), bars_only[6].count("╳")) == (2, 1)


@pytest.mark.parametrize("width", [40, 69, 80, 100, 130, 200])
def test_every_row_fills_the_width(play, width):
    report = play(
        *example(step("edit-system"), step("pause", duration="3h")), check="error", cache={"keep_alive": "1h"}
    )
    assert {width_of(line) for line in bars(report.comparison.simulation, width)} == {width}


@given(st.text(alphabet="ab 漢é\n\x1b", max_size=60), st.integers(8, 30))
def test_text_is_fitted_wrapped_and_framed_by_cells(text, width):
    line = say(text)
    wrapped = wrap([line], width)
    assert width_of(fit(line, width)) == width
    assert max(map(width_of, wrapped)) <= width
    assert "".join(map(plain, wrapped)).replace(" ", "") == plain(line).replace(" ", "")
    assert {width_of(row) for row in box(line, [line], width, 4)} == {width}
