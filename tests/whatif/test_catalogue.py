"""Each kind of edit on each vendor. The verdicts are the vendors' documented or inferred ones."""

from decimal import Decimal
from functools import cache

import pytest

from helpers import CATALOGUE, FIRST, FLASH, OPUS, SOL, THREE_BREAKPOINTS, example, later, session, step
from prefixlab.whatif.comparison import Priced
from prefixlab.whatif.jobs import complete
from prefixlab.whatif.menu import UNAVAILABLE, open_menu

BOTH, CACHE, NEITHER, LACKS = "loses both", "loses the cache", "loses neither", UNAVAILABLE

# The number of the kind among the 25, the menu's id, and the verdict on Claude, OpenAI and Gemini.
ROWS = [
    (1, "add-tool", BOTH, CACHE, CACHE),
    (1, "remove-tool", BOTH, CACHE, CACHE),
    (1, "edit-tools", BOTH, CACHE, CACHE),
    (1, "defer-tool", BOTH, CACHE, LACKS),
    (2, "edit-system", BOTH, CACHE, CACHE),
    (2, "edit-system-clock", BOTH, CACHE, CACHE),
    (3, "edit-message", BOTH, CACHE, CACHE),
    (3, "swap-messages", BOTH, CACHE, CACHE),
    (3, "delete-message", BOTH, CACHE, CACHE),
    (4, "edit-message-first", BOTH, CACHE, CACHE),
    (4, "edit-message-clock", BOTH, CACHE, CACHE),
    (5, "edit-message-trim", BOTH, CACHE, CACHE),
    (5, "edit-message-trim-last", BOTH, CACHE, CACHE),
    (5, "edit-message-tool-call", BOTH, CACHE, CACHE),
    (5, "edit-message-image", BOTH, CACHE, CACHE),
    (6, "remove-thinking-middle", BOTH, CACHE, CACHE),
    (7, "restore-thinking", BOTH, CACHE, CACHE),
    (8, "edit-message-url-bytes", BOTH, CACHE, CACHE),
    (9, "edit-message-scoped", BOTH, None, None),
    (10, "set-effort", CACHE, CACHE, CACHE),
    (11, "set-thinking-display", CACHE, None, None),
    (12, "set-tool-choice", CACHE, NEITHER, CACHE),
    (12, "set-disable-parallel-tool-use", CACHE, None, None),
    (13, "set-speed", CACHE, None, None),
    (14, "switch-model", CACHE, CACHE, CACHE),
    (14, "switch-model-unreadable", BOTH, BOTH, None),
    (15, "pause", CACHE, CACHE, CACHE),
    (16, "remove-thinking-oldest", CACHE, CACHE, CACHE),
    (16, "remove-thinking-newest", CACHE, CACHE, CACHE),
    (16, "remove-thinking-all", CACHE, CACHE, CACHE),
    (17, "clear-tool-results", CACHE, None, None),
    (17, "clear-thinking", CACHE, None, None),
    (18, "compact", CACHE, CACHE, LACKS),
    (18, "compact-trigger", CACHE, CACHE, LACKS),
    (19, "append-system-scoped", CACHE, None, None),
    (20, "turn", NEITHER, NEITHER, NEITHER),
    (20, "turn-user", NEITHER, NEITHER, NEITHER),
    (21, "append-system", NEITHER, NEITHER, LACKS),
    (22, "append-tool", NEITHER, None, None),
    (22, "append-tool-removal", NEITHER, None, None),
    (23, "append-effort", NEITHER, None, None),
    (24, "add-tool-deferred", NEITHER, NEITHER, LACKS),
    (25, "set-cache", NEITHER, NEITHER, LACKS),
    (25, "set-cache-back", CACHE, CACHE, CACHE),
    (None, "set-cache-ttl-1h", NEITHER, None, None),
    (None, "set-cache-ttl-12h", None, NEITHER, None),
    (None, "edit-tools-mcp", CACHE, None, None),
    (None, "swap-tools", CACHE, CACHE, CACHE),
    (None, "edit-tools-key-order", CACHE, CACHE, CACHE),
    (None, "edit-message-key-order", CACHE, CACHE, CACHE),
    (None, "edit-message-url", CACHE, CACHE, CACHE),
    (None, "turn-image", CACHE, NEITHER, NEITHER),
    (None, "turn-calls", NEITHER, NEITHER, NEITHER),
    (None, "turn-wide", CACHE, NEITHER, NEITHER),
    (None, "set-thinking", LACKS, None, None),
    (None, "set-budget-tokens", LACKS, None, None),
    (None, "set-output-format", CACHE, CACHE, None),
    (None, "set-task-budget", CACHE, None, None),
    (None, "set-web-search", CACHE, None, None),
    (None, "set-web-fetch", CACHE, None, None),
    (None, "set-citations", CACHE, None, None),
    (None, "set-parallel-tool-calls", None, CACHE, None),
    (None, "set-verbosity", None, CACHE, None),
    (None, "set-prompt-cache-key", None, CACHE, None),
    (None, "set-service-tier", None, CACHE, None),
    (None, "set-allowed-tools", None, NEITHER, None),
    (None, "configuration-update", None, NEITHER, None),
    (None, "configuration-update-tools", None, NEITHER, None),
    (None, "additional-tools", None, NEITHER, None),
    (None, "drop-signature", None, None, "rejected"),
]
CASES = [
    (model, row[1], group)
    for row in ROWS
    for model, group in zip((OPUS, SOL, FLASH), row[2:], strict=True)
    if group
]


def menu(*steps, turn=11, **options):
    base = Priced(session(*steps, **options), CATALOGUE).finish()
    return {trial.edit.id: trial for trial in complete(complete(open_menu(base, turn)).price_all())}


@cache
def on_example(model):
    return menu(*example(), model=model, check="error")


@pytest.mark.parametrize(("model", "edit", "group"), CASES)
def test_verdict(model, edit, group):
    assert on_example(model)[edit].group == group


@pytest.mark.parametrize("model", [OPUS, SOL, FLASH])
def test_every_row_of_the_menu_is_tested(model):
    assert set(on_example(model)) == {edit for tested, edit, _ in CASES if tested == model}


def test_all_25_kinds_are_priced_on_the_example():
    assert {row[0] for row in ROWS if row[2] not in (None, LACKS)} >= set(range(1, 26))


@pytest.mark.parametrize(
    ("edit", "cache", "added"),
    [
        ("edit-system", "restarted", "0.2616"),
        ("edit-message-trim", "restarted", "0.2446"),
        ("edit-message-trim-last", "partial", "0.0046"),
        ("set-effort", "restarted", "0.2616"),
        ("pause", "restarted", "0.2616"),
        ("append-effort", "kept", "0"),
        # 100 tokens written once at $5, and read nine times at $0.20.
        ("append-system", "kept", "0.00068"),
        # 100 tokens of plain input at $4, once.
        ("append-system-scoped", "partial", "0.0004"),
    ],
)
def test_price(edit, cache, added):
    verdict = on_example(OPUS)[edit].verdict
    assert (verdict.cache, verdict.delta_usd) == (cache, Decimal(added))


def test_the_sessions_own_bill_stands_beside_the_price():
    assert on_example(OPUS)["edit-system"].verdict.input_usd == Decimal("0.7046") + Decimal("0.1936")


@pytest.mark.parametrize(
    ("edit", "read"),
    [
        ("edit-tools", 0),
        ("edit-system", 8000),
        ("set-web-search", 8000),
        ("set-speed", 8000),
        ("set-effort", 12_000),
        ("turn-image", 12_000),
    ],
)
def test_what_breakpoints_keep(edit, read):
    assert menu(*example(), cache=THREE_BREAKPOINTS)[edit].verdict.read == read


def test_what_a_model_lacks_comes_with_its_reason():
    assert (
        "Sonnet 5 does not support appended system" in on_example("claude-sonnet-5")["append-system"].reason
    )
    assert (
        "Fable 5 does not support per-message effort" in on_example("claude-fable-5")["append-effort"].reason
    )
    assert "no setting speed" in on_example("claude-sonnet-5-5")["set-speed"].reason
    assert on_example("claude-sonnet-5-5")["set-thinking"].group == CACHE
    assert "configuration_update" in on_example("gpt-5.6-sol")["configuration-update"].reason


def test_the_model_switched_to_gives_the_reason_too():
    trials = menu(FIRST, step("switch-model", model="claude-sonnet-5"), later(12))
    assert trials["append-system"].reason == "Sonnet 5 does not support appended system messages"


def test_a_user_message_costs_the_cache_on_a_model_that_strips_thinking():
    assert on_example("claude-haiku-4-5")["turn-user"].group == CACHE


@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "claude-haiku-5-5", "claude-fable-5-2"])
def test_an_mcp_tool_list_is_bound_on_the_newer_models(model):
    assert on_example(model)["edit-tools-mcp"].group == BOTH


def test_a_400_is_shown_as_one():
    assert "thought_signature" in on_example(FLASH)["drop-signature"].verdict.error
    verdict = menu(*example(), settings={"batch": True})["set-speed"].verdict
    assert (verdict.group, verdict.delta_usd) == ("rejected", None)


@pytest.mark.parametrize(
    ("edit", "header"),
    [
        ("append-tool", "inline-tools-2026-09-15"),
        ("append-effort", "mid-conversation-output-config-2026-07-01"),
        ("append-system-scoped", "mid-conversation-system-clear-at-2026-08-21"),
        ("clear-tool-results", "context-management-2025-06-27"),
        ("compact", "compact-2026-09-04"),
        ("compact-trigger", "compact-2026-01-12"),
        ("edit-system", None),
    ],
)
def test_beta_headers_are_named(edit, header):
    notes = on_example(OPUS)[edit].verdict.notes
    assert header in notes[0] if header else not notes


def test_what_the_session_lacks_is_added_and_said():
    assert on_example(OPUS)["edit-message-image"].to_json()["added"] == ["1,000 tokens of image in turn 10"]


@pytest.mark.parametrize("turn", [1, 2, 3, 20, 21])
def test_the_menu_works_at_the_ends(turn):
    trial = menu(*example(), turn=turn)["edit-system"]
    assert trial.verdict.voided == 1000 * (turn - 1)
    # All that the last request sent is written at $5 instead of read at $0.20.
    assert trial.verdict.delta_usd == (turn > 1) * (9500 + 4500 * (turn - 1)) * Decimal("4.8e-6")


def test_the_menu_works_on_an_empty_session():
    assert menu(turn=1)["edit-system"].group == NEITHER


def test_an_edit_is_charged_with_thinking_that_a_later_one_would_void_anyway():
    trials = menu(*example(step("edit-tools")), turn=5)
    assert trials["edit-system"].verdict.voided == 4000
    assert trials["append-system"].group == trials["turn"].group == NEITHER
