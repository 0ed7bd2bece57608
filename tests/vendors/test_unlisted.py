"""Models from genai-prices. Its own calculator is the source of the expected dollars."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import genai_prices
import pytest

import prefixlab
from helpers import FIRST, later


@pytest.mark.parametrize(
    ("name", "provider", "standing"),
    [
        ("claude-3-opus-latest", "anthropic", "assumed: entries at breakpoints"),
        ("o3", "openai", "assumed: entries where requests end"),
        ("openai/gpt-4-turbo", "openai", "unknown"),
    ],
)
def test_prices_come_from_genai_prices_and_the_rules_are_said_to_be_assumed(play, name, provider, standing):
    report = play(FIRST, later(), model=name)
    row = report.turn(2)
    usage = genai_prices.Usage(
        input_tokens=18_500, cache_read_tokens=14_000, cache_write_tokens=row.write, output_tokens=1500
    )
    when = datetime(2026, 9, 27, tzinfo=UTC)
    theirs = genai_prices.calc_price(
        usage, name.split("/")[-1], provider_id=provider, genai_request_timestamp=when
    )
    assert (row.input_usd, row.output_usd) == (theirs.input_price, theirs.output_price)
    assert f"cache rules are {standing}" in report.notes[0]


@pytest.mark.parametrize(
    "name", ["claude-3-opus-latest-x", "claude-sonnet-4-5-turbo", "gpt-4o-2099-01-01", "o3-", "openai/o3x"]
)
def test_an_id_that_only_starts_like_a_known_one_is_unknown(play, name):
    with pytest.raises(prefixlab.InputError, match="unknown model"):
        play(FIRST, model=name)


def test_a_model_that_several_providers_sell_needs_the_providers_name(play):
    with pytest.raises(prefixlab.InputError, match="several providers"):
        play(FIRST, model="meta-llama/llama-3.3-70b-instruct")


def test_a_plugins_model_wins_under_its_vendors_name_too(play):
    assert play(FIRST, model="anthropic/claude-opus-5-5").notes == []


def test_genai_prices_is_imported_late_and_opens_no_socket():
    program = (
        "import sys; from prefixlab.cli.main import main; main(['models']);"
        "assert 'genai_prices' not in sys.modules;"
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo')"
        " and sys.exit(event));"
        "main(['models', 'mistral']); assert 'genai_prices' in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_models_lists_the_plugins_and_searches_all(command):
    listed = {model["id"]: model for model in json.loads(command("models", "--json")[1])["models"]}
    expected = {
        "read": "0.2",
        "write": "5",
        "miss_to_hit": "25",
        "minimum": 512,
        "lifetimes": ["5m", "1h"],
        "assumed": False,
    }
    assert listed["claude-opus-5-5"].items() >= expected.items()
    assert "claude-fable-5-1 $10.00 $0.25 $12.50 50× 512 5m/1h" in " ".join(
        command("models", "fable", "5.1")[1].split()
    )
    found = {
        model["id"]: model["assumed"] for model in json.loads(command("models", "O3", "--json")[1])["models"]
    }
    assert (found["openai/o3"], "openai/o3" in listed) == (True, False)


def test_every_model_of_genai_prices_can_be_listed(command):
    assert len(json.loads(command("models", "/", "--json")[1])["models"]) > 2000


def test_the_script_lists_the_differences():
    script = Path(__file__).parents[2] / "scripts/compare_prices.py"
    output = subprocess.run([sys.executable, script], capture_output=True, text=True).stdout
    assert "claude-opus-5-5" not in output
    assert "Not in genai-prices" in output
    if genai_prices.__version__ == "0.4.2":
        assert "claude-sonnet-5-5 at first: read is 0.2 here and 0.1 in genai-prices" in output
