"""Both features on vendors that are not bundled."""

import json
import random
from decimal import Decimal
from pathlib import Path

import pytest

import prefixlab
from helpers import TOY, example, session_text, step, turn, usd
from prefixlab.extensions.loading import load_catalogue

PLUGINS = Path(__file__).parents[2] / "plugins"
PAUSED = example(step("pause", duration="70m"))
WORKLOAD = ("--requests", "1000", "--prefix", "10k", "--variable", "500", "--output", "300")


@pytest.fixture
def example_plugin(install):
    def copy(name):
        package = install(name)
        for file in (PLUGINS / f"prefixlab-{name}" / package.name).glob("*.*"):
            (package / file.name).write_bytes(file.read_bytes())

    return copy


def advised(command, path):
    advice = json.loads(command("advise", path, "--json", "--write", "out.toml")[1])
    rerun = json.loads(command("run", "out.toml", "--json")[1])
    assert rerun["totals"]["input_usd"] == advice["best"]["input_usd"]
    return advice


def test_a_vendor_that_is_only_data(install, command, session_file):
    install("toy", TOY)
    path = session_file(*example(step("pause", duration="6m")), model="toy-1")
    advice = advised(command, path)
    # One read of turn 10's request, instead of paying for it again at the input price.
    assert Decimal(advice["best"]["saves_usd"]) == usd((54_500, 2 - 0.5 - 0.5))
    assert "does not give the request fields" in command("advise", path)[1]
    out = command("estimate", "--model", "toy-1", *WORKLOAD, "--hit-rate", "0.9")[1]
    total = usd((9_000_000, 0.5), (1_500_000, 2), (300_000, 8))
    assert f"${total:.2f} a month" in out
    assert "rate limit is not known" in out


def test_a_cache_that_keeps_output_with_prices_by_the_hour(example_plugin, command, session_file):
    example_plugin("deepseek")
    assert (
        advised(command, session_file(*PAUSED, model="deepseek-flash"))["best"]["cache"]["keep_alive"]
        == "59m"
    )
    out = command("estimate", "--model", "deepseek-flash", *WORKLOAD, "--hit-rate", "0.9", "--json")[1]
    peak = usd((9_000_000, 0.006), (1_500_000, 0.3), (300_000, 1.2))
    assert float(json.loads(out)["total_usd"]) == pytest.approx(float(peak) * (35 + 133 / 2) / 168)


def test_a_unit_that_is_stored_on_the_second_request_costs_two_misses(example_plugin):
    example_plugin("deepseek")
    load = {"requests": 500, "prefix": 10_000, "variable": 500, "arrivals": "steady", "burst": 5}
    assert prefixlab.estimate(
        "deepseek-flash", **load, catalogue=load_catalogue()
    ).own.headline.hit_rate == Decimal("0.6")


def test_a_model_with_no_price_is_an_error(example_plugin, command, session_file):
    example_plugin("vllm")
    for words in (
        ("advise", session_file(*PAUSED, model="qwen2.5-72b")),
        ("estimate", "--model", "qwen2.5-72b", *WORKLOAD),
    ):
        status, out, errors = command(*words)
        assert (status, out, errors.count("\n")) == (2, "", 1)
        assert "Qwen2.5 72B has no price" in errors


def test_such_a_cache_agrees_with_the_engine_on_random_arrivals(example_plugin):
    example_plugin("deepseek")
    catalogue, chance = load_catalogue(), random.Random(3)
    gaps = [step("pause", duration=f"{chance.expovariate(1500 / 720):.4f}h") for _ in range(1500)]
    steps = [one for gap in gaps for one in (gap, turn(user=500, reply=10, branch=True))]
    text = session_text(*steps, model="deepseek-flash", prefix={"system": 10_000})
    rows = prefixlab.run(prefixlab.loads(text, catalogue=catalogue), catalogue=catalogue).requests
    month = prefixlab.estimate(
        "deepseek-flash", requests=1500, prefix=10_000, variable=500, catalogue=catalogue
    )
    assert float(month.own.headline.hit_rate) == pytest.approx(
        sum(row.read > 0 for row in rows) / 1500, abs=0.04
    )
