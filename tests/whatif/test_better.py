from decimal import Decimal

import pytest

import prefixlab
from helpers import CATALOGUE, FLASH, OPUS, SOL, example, session, step
from prefixlab.whatif.better import appraise_step
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.jobs import complete


def appraisal(edit, **options):
    comparison = Comparison(session(*example(edit), **options), CATALOGUE)
    return complete(appraise_step(comparison, 2))


@pytest.mark.parametrize(
    ("model", "edit", "better"),
    [
        (OPUS, step("edit-system"), "append-system"),
        (OPUS, step("edit-system", every_turn=True), "append-system"),
        (OPUS, step("add-tool", tokens=300), "append-tool"),
        (OPUS, step("remove-tool"), "append-tool"),
        (OPUS, step("set", effort="low"), "append-effort"),
        (SOL, step("set", effort="low"), "configuration-update"),
        (SOL, step("add-tool", tokens=300), "additional-tools"),
        (SOL, step("remove-tool"), "set"),
    ],
)
def test_the_append_only_way_keeps_both_and_reruns_to_its_price(model, edit, better):
    way = appraisal(edit, model=model).alternatives[0]
    assert (way.session.steps[2].do, way.verdict.group) == (better, "loses neither")
    assert prefixlab.run(way.session).edits_usd == way.verdict.delta_usd


def test_breakpoints_are_offered_beside_it():
    way = appraisal(step("edit-system")).alternatives[1]
    assert (way.verdict.read, way.verdict.delta_usd) == (8000, Decimal("0.2232"))


def test_a_trim_can_be_left_to_the_server_which_keeps_the_thinking():
    way = appraisal(step("edit-message", turn=2, part="tool_result", tokens=500)).alternatives[0]
    assert (way.session.steps[2].do, way.verdict.voided) == ("clear-tool-results", 0)


@pytest.mark.parametrize("model", ["claude-sonnet-5", FLASH])
def test_nothing_is_offered_that_the_model_lacks(model):
    ways = appraisal(step("edit-system"), model=model).alternatives
    assert "append-system" not in [way.session.steps[2].do for way in ways]


@pytest.mark.parametrize("check", ["error", "drop", "off"])
def test_all_outcomes_are_priced_whatever_the_session_chose(check):
    found = appraisal(step("edit-system"), check=check)
    assert (found.verdict.delta_usd, found.dropped_usd) == (Decimal("0.2616"), Decimal("0.1936"))


def test_a_harmless_edit_has_no_better_way():
    assert appraisal(step("append-system", tokens=10)).alternatives == ()
