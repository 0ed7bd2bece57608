import json
import random
from contextlib import suppress
from decimal import Decimal
from itertools import combinations, product

import pytest
from msgspec.structs import replace

import prefixlab
from helpers import FABLE, FIRST, FLASH, OPUS, SOL, example, later, session, session_text, step, turn, usd
from prefixlab import Breakpoint, CachePlan, Duration
from prefixlab.core.times import Interval

APPEND_ONLY = Decimal("0.7046")
PAUSED = example(step("pause", duration="20m"))
NAMED = {
    "tools": [{"name": "a", "tokens": 3000}, {"name": "b", "tokens": 2000}],
    "system": [{"name": "rules", "tokens": 6000}, {"name": "clock", "tokens": 300}],
}


def titles(advice):
    return [plan.title for plan in advice.plans]


def test_a_20_minute_pause_is_bridged_by_keep_alives_and_not_by_the_hour():
    advice = prefixlab.advise(session(*PAUSED))
    added = {plan.title: plan.input_usd - APPEND_ONLY for plan in advice.plans}
    assert (advice.best.cache.to_table(), advice.best.keep_alives) == ({"keep_alive": "4m"}, 4)
    assert [added[title] for title in ("auto 5m, keep-alive 4m", "auto 5m", "auto 1h")] == [
        Decimal("0.0436"),
        Decimal("0.2616"),
        Decimal("0.2985"),
    ]
    assert list(added.values()) == sorted(added.values())
    assert [(call, fields) for _, call, fields in advice.best.fields] == [
        ("request", {"cache_control": {"type": "ephemeral", "ttl": "5m"}}),
        ("keep-alive", {"max_tokens": 0, "stream": False}),
    ]


def test_nothing_is_changed_where_nothing_is_cheaper():
    plain = session(*example())
    advice = prefixlab.advise(plain)
    assert (advice.best.current, advice.best.sessions, advice.best.input_usd) == (True, (plain,), APPEND_ONLY)
    assert titles(advice).count("auto 5m") == 1


def test_one_request_is_best_not_cached():
    best = prefixlab.advise(session(FIRST)).best
    assert (best.cache.mode, best.input_usd) == ("off", usd((14_000, 4)))


def test_lifetimes_are_mixed_where_the_prefix_outlives_each_conversation():
    chat = (turn(user=3000, reply=100, repeat=4), step("pause", duration="50m"), step("rewind", turn=0))
    best = prefixlab.advise(session(*chat * 4, settings={"output_format": "schema"})).best
    assert best.cache.to_table() == {"breakpoints": ({"at": "system", "ttl": "1h"},)}
    assert best.fields[0].fields["system"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}


def test_the_breakpoint_goes_before_a_block_that_changes():
    steps = (step("edit-system", block="clock", every_turn=True), turn(user=100, branch=True, repeat=10))
    best = prefixlab.advise(session(*steps, prefix=NAMED)).best
    assert best.cache.to_table() == {"mode": "explicit", "breakpoints": ("rules",)}
    assert best.input_usd == usd((11_000, 5), (9 * 11_000, 0.2), (10 * 400, 4))


def test_questions_on_one_prefix_get_an_explicit_cache_of_a_round_lifetime():
    best = prefixlab.advise(session(turn(user=100, branch=True, repeat=26), model=FLASH)).best
    assert best.input_usd == usd((12_000, 0.75), (12_000, 0.25), (26 * 12_000, 0.075), (2600, 0.75))
    assert best.fields[0][1:] == (
        "cachedContents.create",
        {
            "model": "models/gemini-3.8-flash",
            "ttl": "1800s",
            "tools": ["<the tools>"],
            "systemInstruction": {"parts": [{"text": "<the system prompt>"}]},
        },
    )


def test_a_marked_prefix_in_the_responses_api():
    advice = prefixlab.advise(session(turn(user=100, branch=True, repeat=5), model=SOL))
    fields = advice.best.fields[0].fields
    assert fields["prompt_cache_options"] == {"mode": "explicit", "ttl": "30m"}
    assert fields["input"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit", "ttl": "30m"}
    assert any("best effort" in note for note in advice.notes)


@pytest.mark.parametrize("cache", [{}, {"ttl": "7m"}])
def test_a_lifetime_that_is_only_assumed_is_not_a_choice(cache):
    advice = prefixlab.advise(session(*PAUSED, model=FLASH, cache=cache))
    assert {plan.cache.to_table().get("ttl") for plan in advice.plans if plan.cache.mode == "auto"} == {
        cache.get("ttl")
    }
    assert any("(assumed)" in note for note in advice.best.notes)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"output_format": "schema"}, "output_config.format"), ({"batch": True}, "batch")]
)
def test_forbidden_keep_alives_are_left_out_with_the_reason(settings, cause):
    advice = prefixlab.advise(session(*PAUSED, settings=settings, cache={"keep_alive": "4m"}))
    assert not any(plan.cache.keep_alive for plan in advice.plans)
    assert all(cause in reason for reason in advice.left_out)
    assert "auto 5m, keep-alive 4m" in advice.left_out.values()


def test_a_plan_that_the_api_refuses_does_not_win_by_billing_nothing():
    cache = {"breakpoints": ["tools", {"at": "system", "ttl": "1h"}]}
    advice = prefixlab.advise(session(*example(), cache=cache))
    assert (advice.input_usd, advice.best.input_usd, advice.saving(advice.best)) == (0, APPEND_ONLY, None)


def test_a_year_of_keep_alives_and_an_unknown_price_are_left_out():
    advice = prefixlab.advise(session(*example(step("pause", duration="365d")), model="gpt-5.6-sol"))
    assert ["no known price" in reason for reason in advice.left_out].count(True) == 1
    assert any("more than no caching" in reason for reason in advice.left_out)


def test_appends_are_priced_with_lost_thinking_still_sent():
    advice = prefixlab.advise(session(*example(step("edit-system")), check="drop"))
    (append,) = advice.appends
    # The edit adds 0.2232 with a breakpoint after the tools; the message is written once and read nine times.
    assert append.saves_usd == Decimal("0.2232") - usd((100, 5), (900, 0.2))
    assert (append.turns, append.thinking_kept) == ((11,), 10_000)
    assert [one.do for one in advice.best.sessions[0].steps] == ["turn", "turn", "edit-system", "turn"]


def test_savings_that_overlap_are_not_added_up():
    advice = prefixlab.advise(session(*example(step("edit-system"), step("set", effort="low"))))
    # Either edit alone still loses the messages, so only both appends together save the miss.
    assert sum(append.saves_usd for append in advice.appends) < Decimal("0.03")
    assert advice.appends_together.saves_usd == Decimal("0.2232") - usd((100, 5), (900, 0.2))


def test_many_edits_are_priced_by_kind_and_only_where_the_model_can_append():
    steps = (FIRST, *[step("edit-system"), later()] * 6)
    assert [append.turns for append in prefixlab.advise(session(*steps)).appends] == [(2, 3, 4, 5, 6, 7)]
    assert prefixlab.advise(session(*steps, model="claude-sonnet-5")).appends == ()


def test_several_sessions_get_one_policy_and_one_bill():
    sessions = [session(*PAUSED), session(*PAUSED, model=FABLE), session(*PAUSED, model=SOL)]
    unpriced = session(FIRST, model="gpt-5", prefix={"system": 400_000})
    advice = prefixlab.advise(*sessions, unpriced)
    assert (advice.dearest, advice.best.sessions[3]) == (1, unpriced)
    assert advice.input_usd == sum(prefixlab.run(one).totals.input_usd for one in sessions)
    assert len(set(titles(advice))) == len(advice.plans)
    for plan in advice.plans:
        assert plan.input_usd == sum(prefixlab.run(one).totals.input_usd for one in plan.sessions)
        assert len({one.cache.keep_alive for one in plan.sessions[:3]}) == 1


def test_a_prefix_that_changes_everywhere_is_searched_in_part_and_says_so():
    tools = [{"name": f"t{n}", "tokens": 1000} for n in range(30)]
    steps = [one for n in range(2, 31) for one in (step("edit-tools", block=n), later())]
    advice = prefixlab.advise(session(FIRST, *steps, prefix={"tools": tools}))
    assert (advice.exhaustive, any("every combination" in note for note in advice.notes)) == (False, True)
    assert prefixlab.run(advice.best.sessions[0]).totals.input_usd == advice.best.input_usd < advice.input_usd


def random_session(seed, model, prefix=None):
    chance = random.Random(seed)
    pick = chance.choice
    steps = [turn(user=pick([50, 3000]), thinking=200, reply=100)]
    branch = chance.random() < 0.3
    for _ in range(chance.randint(2, 7)):
        block = {"block": pick([1, 2])} if prefix else {}
        changes = [
            step("pause", duration=pick(["3m", "5m", "9m", "25m", "50m", "70m", "3h"])),
            step("edit-system", **block),
            step("edit-tools", **block),
            step("edit-message", turn=1),
            step("set", effort=pick(["low", "high"])),
            step("rewind", turn=1),
            step("switch-model", model=pick([model, model, FABLE, SOL])),
            step("set-cache", mode=pick(["auto", "off"])),
        ]
        steps += chance.choices(changes, [12, 3, 2, 1, 1, 1, 1, 1], k=pick([0, 1, 1, 2]))
        steps.append(
            turn(
                user=pick([20, 900]),
                reply=50,
                repeat=pick([1, 3]),
                branch=branch,
                parallel=chance.random() < 0.1,
            )
        )
    prefix = prefix or {"tools": pick([300, 9000]), "system": pick([400, 20_000])}
    return session(*steps, model=model, prefix=prefix, check=pick(["off", "drop", "error"]))


def cheapest_by_brute_force(given, places, lifetimes, keep_alives):
    """Every table that can be written from these choices, each run as a session of its own."""
    steps = tuple(one for one in given.steps if one.do != "set-cache")
    lifetimes = [Duration.parse(ttl) for ttl in lifetimes]
    marks = [
        tuple(Breakpoint(at=at, ttl=ttl) for at, ttl in zip(some, own, strict=True))
        for size in range(len(places) + 1)
        for some in combinations(places, size)
        for own in product(lifetimes, repeat=size)
    ]
    plans = [
        CachePlan(mode="auto", breakpoints=m, ttl=ttl)
        for m in marks
        for ttl in lifetimes
        if "last" not in str(m)
    ]
    plans += [CachePlan(mode="explicit", breakpoints=m) for m in marks]
    off = prefixlab.run(replace(given, steps=steps, cache=CachePlan(mode="off"))).totals
    bills = [off.input_usd]
    for plan, every in product(plans, keep_alives):
        cache = replace(plan, keep_alive=Interval.parse(every))
        # An illegal plan loses turns, which a later edit may need.
        with suppress(prefixlab.InputError):
            totals = prefixlab.run(replace(given, steps=steps, cache=cache)).totals
            bills += [totals.input_usd] * (totals.rejected == off.rejected)
    return min(bills)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("model", "places", "lifetimes", "keep_alives"),
    [
        (OPUS, ["tools", "system", "last"], ["5m", "1h"], ["never", "4m", "59m"]),
        (SOL, ["system", "last"], ["30m", "12h"], ["never", "29m", "11h59m"]),
    ],
    ids=[OPUS, SOL],
)
def test_no_dearer_than_brute_force(seed, model, places, lifetimes, keep_alives):
    given = random_session(seed, model)
    advice = prefixlab.advise(given)
    assert advice.exhaustive
    assert advice.best.input_usd <= cheapest_by_brute_force(given, places, lifetimes, keep_alives)


@pytest.mark.parametrize("seed", range(100, 103))
def test_no_dearer_than_brute_force_over_named_blocks(seed):
    given = random_session(seed, OPUS, NAMED)
    least = cheapest_by_brute_force(given, ["a", "b", "rules", "clock"], ["5m", "1h"], ["never", "4m"])
    assert prefixlab.advise(given).best.input_usd <= least


@pytest.mark.parametrize("seed", range(200, 206))
def test_no_dearer_than_any_explicit_cache_of_a_round_lifetime(seed):
    given = random_session(seed, FLASH)
    steps = tuple(one for one in given.steps if one.do not in ("set-cache", "switch-model"))
    plans = [CachePlan(), CachePlan(keep_alive=Interval.parse("4m"))] + [
        CachePlan(mode="explicit", breakpoints=(at,), ttl=Duration.parse(ttl))
        for at, ttl in product(["tools", "system", "last"], ["5m", "30m", "1h", "4h", "24h"])
    ]
    least = min(prefixlab.run(replace(given, steps=steps, cache=plan)).totals.input_usd for plan in plans)
    assert prefixlab.advise(replace(given, steps=steps)).best.input_usd <= least


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("model", [OPUS, SOL, FLASH, "gpt-5.2"])
def test_every_plan_reruns_to_its_bill_and_changes_only_the_caching(seed, model, tmp_path):
    given = random_session(seed, model, NAMED if seed % 2 else None)
    advice = prefixlab.advise(given)
    for plan in advice.plans:
        prefixlab.save(plan.sessions[0], tmp_path / "out.toml")
        assert prefixlab.run(tmp_path / "out.toml").totals.input_usd == plan.input_usd
    content = tuple(one for one in given.steps if one.do != "set-cache")
    for (planned,) in (plan.sessions for plan in advice.plans if not plan.current):
        assert planned == replace(given, steps=content, cache=planned.cache)
        assert "turn" not in str(planned.cache.to_table())


def test_the_written_file_keeps_the_comments_and_reruns_to_the_promised_bill(command, tmp_path):
    text = session_text(
        *example(step("set-cache", ttl="1h"), step("pause", duration="20m")), cache={"mode": "off"}
    )
    text = "# my agent\n" + text.replace('"off"', '"off"  # for now', 1).replace('"1h"', '"1h"  # dear')
    (tmp_path / "in.toml").write_text(text.replace('"20m"', '"20m"  # lunch'))
    status, out, _ = command("advise", "in.toml", "--write", "out.toml", "--json")
    advice, written = json.loads(out), (tmp_path / "out.toml").read_text()
    assert (status, advice["input_usd"], advice["best"]["input_usd"]) == (0, "4.54", "0.7482")
    assert json.loads(command("run", "out.toml", "--json")[1])["totals"]["input_usd"] == "0.7482"
    assert all(comment in written for comment in ("# my agent", "# for now", "# dear", '"20m"  # lunch'))


def test_write_leaves_another_kind_of_file_alone(command, session_file, tmp_path):
    (tmp_path / "notes.toml").write_text("mine = 1\n")
    status, _, errors = command("advise", session_file(*PAUSED), "--write", "notes.toml")
    assert (status, (tmp_path / "notes.toml").read_text()) == (2, "mine = 1\n")
    assert "not a session file" in errors


def test_a_session_with_no_bill_is_an_error(command, session_file):
    status, out, errors = command("advise", session_file())
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert "session.toml: no request gets an answer" in errors


def test_breakpoints_on_numbered_turns_are_not_passed_off_as_a_plan():
    advice = prefixlab.advise(session(*PAUSED, cache={"breakpoints": [{"turn": 10, "ttl": "1h"}]}))
    assert (advice.current.title, advice.best.cache.breakpoints) == ("the session's own caching", ())
