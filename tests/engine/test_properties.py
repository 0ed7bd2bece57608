from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

import prefixlab
from helpers import CATALOGUE, FLASH, OPUS, counts, session, step, turn
from naive import Naive
from prefixlab.session import editing
from prefixlab.session.simulation import Simulation
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.report import Report

SIZES = st.integers(1, 400)
TURNS = st.builds(turn, tool_result=SIZES, thinking=st.sampled_from([0, 70, 130]), reply=SIZES)


@st.composite
def steps(draw, *, claude=True):
    """Steps that make sense in order. Thinking is edited only while no edit can have dropped it."""
    made, held, thinking, versions, turns = [], [], [], {"tools": 1, "system": 1}, 0
    kinds = ["turn"] * 6 + [
        "turns",
        "pause",
        "pause",
        "tools",
        "system",
        "revert",
        "message",
        "set",
        "rewind",
    ]
    for kind in draw(
        st.lists(st.sampled_from(kinds + ["append", "thinking", "gap"] * claude), min_size=3, max_size=25)
    ):
        if kind in ("turn", "turns"):
            for one in [draw(TURNS)] * (7 if kind == "turns" else 1):
                turns += 1
                made.append(one)
                held.append(turns)
                thinking += [turns] * bool(one["thinking"])
        elif kind == "pause":
            made.append(
                step("pause", duration=f"{draw(st.sampled_from([1, 239, 299, 300, 301, 900, 3600]))}s")
            )
        elif kind in versions:
            made.append(step(f"edit-{kind}", tokens=draw(st.integers(1, 900))))
            versions[kind] += 1
        elif kind == "revert":
            made.append(step("edit-system", version=draw(st.integers(1, versions["system"]))))
        elif kind == "set":
            made.append(step("set", effort=draw(st.sampled_from(["low", "high"]))))
        elif kind == "append":
            made += [step("append-system", tokens=10)] * draw(st.sampled_from([1, 16, 17, 18]))
        elif kind == "message" and held:
            part = draw(st.sampled_from(["tool_result", "reply"]))
            made.append(step("edit-message", turn=draw(st.sampled_from(held)), part=part, tokens=draw(SIZES)))
        elif kind == "rewind" and held:
            back = draw(st.sampled_from([0, *held]))
            made.append(step("rewind", turn=back))
            held, thinking = (
                [number for number in numbers if number <= back] for numbers in (held, thinking)
            )
        elif kind == "thinking" and thinking:
            which = draw(st.sampled_from(["oldest", "newest"]))
            made.append(step("remove-thinking", which=which, count=1))
            thinking.pop(0 if which == "oldest" else -1)
        elif kind == "gap" and thinking:
            number = thinking.pop(draw(st.integers(0, len(thinking) - 1)))
            made.append(step("delete-message", turn=number, part="thinking"))
        if kind in ("tools", "system", "revert", "message", "gap"):
            thinking = []
    return [*made, draw(TURNS)]


@st.composite
def plans(draw):
    ttl = draw(st.sampled_from([300, 3600]))
    places = draw(st.sampled_from([[], ["tools"], ["system"], ["tools", "system"]]))
    lifetimes = sorted((draw(st.sampled_from([ttl, 3600])) for _ in places), reverse=True)
    return {
        "ttl": ttl,
        "automatic": draw(st.sampled_from([True, True, False])),
        "breakpoints": dict(zip(places, lifetimes, strict=True)),
        "keep_alive": draw(st.sampled_from([0, 0, 240, 400])),
    }


def cache_table(plan):
    return {
        "mode": "auto" if plan["automatic"] else "explicit",
        "ttl": f"{plan['ttl']}s",
        "breakpoints": [{"at": at, "ttl": f"{ttl}s"} for at, ttl in plan["breakpoints"].items()],
        "keep_alive": f"{plan['keep_alive']}s",
    }


def rows(report):
    return [(row.kind, *counts(row), row.thinking_voided) for row in report.requests]


GAPS = st.sampled_from([0, 60, 200, 299, 300])
CHECKS = st.sampled_from(["off", "drop", "error"])


@given(steps(), plans(), GAPS, CHECKS, st.integers(1, 700))
def test_breakpoints_and_thinking_agree_with_the_naive_simulator(made, plan, gap, check, tools):
    options = {"prefix": {"tools": tools, "system": 100}, "cache": cache_table(plan), "gap": f"{gap}s"}
    report = prefixlab.run(session(*made, check=check, **options))
    assert rows(report) == Naive("claude", 512, gap=gap, check=check, **plan).run(tools, 100, made)


@given(steps(claude=False), GAPS, st.sampled_from([0, 240]))
def test_request_ends_agree_with_the_naive_simulator(made, gap, keep_alive):
    options = {
        "prefix": {"tools": 3000, "system": 700},
        "cache": {"keep_alive": f"{keep_alive}s"},
        "gap": f"{gap}s",
    }
    report = prefixlab.run(session(*made, model=FLASH, **options))
    assert rows(report) == Naive("request-ends", 4096, 300, gap, keep_alive=keep_alive).run(3000, 700, made)


@settings(max_examples=40)
@given(steps(claude=False), GAPS)
def test_intervals_agree_with_the_naive_simulator(made, gap):
    options = {"prefix": {"tools": 700, "system": 200}, "cache": {"ttl": "5m"}, "gap": f"{gap}s"}
    report = prefixlab.run(session(*made, model="gpt-5.2", **options))
    assert rows(report) == Naive("intervals", 1024, 300, gap).run(700, 200, made)


@given(steps(claude=False), st.sampled_from(sorted(CATALOGUE.models)), CHECKS)
def test_counts_add_up_on_every_model(made, model, check):
    report = prefixlab.run(session(*made, check=check), model=model)
    for row in report.requests:
        assert min(counts(row)) >= 0
        assert sum(counts(row)) == (0 if row.error else row.request.tokens)
    assert sum(row.input_usd for row in report.requests) == report.totals.input_usd


@given(
    st.lists(TURNS, min_size=2, max_size=30), st.integers(0, 299), st.sampled_from([OPUS, "gpt-6-sol", FLASH])
)
def test_appending_in_time_and_in_reach_never_loses_a_hit(made, gap, model):
    for before, row in pairwise(prefixlab.run(session(*made, model=model, gap=f"{gap}s")).requests):
        assert (row.read, row.cause) == (before.tokens, None)


@given(steps(), CHECKS, st.data())
def test_undoing_an_edit_restores_the_bill(made, check, data):
    plain = session(*made, check=check)
    number = data.draw(st.integers(1, plain.turns))
    index = editing.split_before(plain, number)[1]
    undone = editing.delete(prefixlab.insert(plain, number, prefixlab.steps.EditTools()), index)
    assert rows(prefixlab.run(undone)) == rows(prefixlab.run(plain))


@given(st.lists(TURNS, min_size=2, max_size=12), CHECKS, st.sampled_from(["edit-system", "edit-tools"]))
def test_an_edit_that_is_reverted_before_it_is_sent_costs_nothing(made, check, do):
    report = prefixlab.run(
        session(*made[:-1], step(do, tokens=7), step(do, version=1), made[-1], check=check)
    )
    assert (report.edits_usd, report.totals.thinking_voided) == (0, 0)


@given(steps(), plans(), CHECKS, st.data())
def test_resuming_from_another_run_gives_the_same_bill_as_starting_afresh(made, plan, check, data):
    current = session(*made, check=check, cache=cache_table(plan))
    last = Comparison(current, CATALOGUE).finish()
    changes = (prefixlab.steps.AddTool(tokens=9), prefixlab.steps.SwitchModel(model="claude-fable-5-1"))
    for change in (changes[0], changes[0], changes[1]):
        current = prefixlab.insert(current, data.draw(st.integers(1, current.turns)), change)
        try:
            fresh = Report(Comparison(current, CATALOGUE).finish()).to_json()
        except prefixlab.InputError:
            return  # The change voided thinking that a later step removes.
        last = Comparison(current, CATALOGUE, like=last).finish()
        assert Report(last).to_json() == fresh


@given(steps(), st.integers(1, 9))
def test_playing_in_slices_gives_the_same_bill(made, size):
    plain = session(*made)
    sliced = Simulation(plain, CATALOGUE)
    while not sliced.done:
        sliced.advance(size)
    assert sliced.totals == Simulation(plain, CATALOGUE).finish().totals
