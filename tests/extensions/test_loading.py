import json
import subprocess
import sys
from datetime import date

import pytest

from driving import in_event_loop, running
from helpers import FIRST, OPUS, TOY, example, later, step, toy_code, usd


@pytest.fixture
def bill(command, session_file):
    def run(*words, **options):
        status, output, error = command("run", session_file(*example(), **options), "--json", *words)
        return json.loads(output)["totals"]["input_usd"] if status == 0 else error

    return run


@pytest.fixture
def own_file(home):
    (home / "vendors").mkdir()
    return lambda text: (home / "vendors/mine.toml").write_text(text, encoding="utf-8")


def listed(command, name):
    return next(row for row in json.loads(command("plugins", "--json")[1])["plugins"] if row["name"] == name)


# 1,035,500 tokens read at $0.50, and 99,500 at $2.
TOY_BILL = "0.71675"


def test_a_packaged_data_file_is_a_vendor(install, command, bill, session_file):
    install("toy", TOY)
    assert bill(model="toy-1") == TOY_BILL
    usage = json.loads(command("run", session_file(FIRST, later(), model="toy-1"), "--json")[1])["requests"][
        1
    ]["usage"]
    assert usage == {"prompt": {"total": 18_500, "cached": 14_000}, "answer": 1500}
    assert listed(command, "toy") == {
        "name": "toy",
        "version": "1.2",
        "origin": "prefixlab-toy",
        "models": ["toy-1"],
        "prices_checked": "2026-12-01",
        "error": None,
    }
    assert f"({(date.today() - date(2026, 12, 1)).days} days ago)" in command("plugins")[1]


def test_so_is_one_in_the_config_folder_however_it_was_saved(own_file, bill):
    own_file(
        "\ufeff"
        + TOY.replace("\n", "\r\n").replace("{ input = 2", '{ Input = "2"').replace('"5m"', '"5 Minutes"')
    )
    assert bill(model="toy-1") == TOY_BILL


def test_the_switch_leaves_out_all_but_the_bundled_vendors(install, own_file, bill, monkeypatch):
    install("toy", code="raise SystemError('imported')")
    own_file('vendor = "anthropic"\nmodels.claude-opus-5-5.prices = [{ read = 0 }]')
    assert (bill(), bill("--no-plugins")) == ("0.4975", "0.7046")
    monkeypatch.setenv("PREFIXLAB_NO_PLUGINS", "1")
    assert "imported" not in bill(model="toy-1")


@pytest.mark.parametrize(
    ("correction", "day", "read"),
    [
        ("read = 1", date(2026, 9, 1), 1),
        ("read = 1", date(2027, 1, 1), 1),
        ("since = 2026-10-01, read = 1", date(2026, 9, 30), 0.2),
        ("since = 2026-10-01, read = 1", date(2026, 10, 1), 1),
        ("since = 2026-10-01, read = 1", date(2027, 1, 1), 1),
        ("since = 2026-12-01, output = 1", date(2027, 1, 1), 0.1),
    ],
)
def test_a_price_is_corrected_from_its_date_on(own_file, bill, correction, day, read):
    own_file(f'vendor = "anthropic"\nmodels.claude-sonnet-5-5.prices = [{{ {correction} }}]')
    assert bill(model="claude-sonnet-5-5", prices_on=day) == str(
        usd((1_035_500, read), (99_500, 2.5)).normalize()
    )


def test_a_model_is_added_to_a_bundled_vendor_with_its_rules_and_steps(own_file, command, session_file):
    own_file(f'vendor = "anthropic"\n[models.next]\nlike = ["{OPUS}"]\nprices = [{{ write = {{ 5m = 6 }} }}]')
    steps = (FIRST, step("append-effort", effort="low"), step("edit-system"), later())
    report = json.loads(command("run", session_file(*steps, model="next"), "--json")[1])
    assert (report["requests"][0]["input_usd"], report["totals"]["thinking_voided"]) == ("0.084", 1000)
    assert "next is added by mine.toml." in report["notes"]


@pytest.mark.parametrize(
    ("vendor", "code", "error"),
    [
        (TOY, "import not_there", "ModuleNotFoundError: No module named 'not_there'"),
        (TOY, "raise SystemExit('no licence')", "no licence"),
        (TOY, "def (", "SyntaxError"),
        (
            TOY,
            toy_code().replace("def prefixlab_vendors", "def prefixlab_vendor"),
            "did you mean 'prefixlab_vendors'?",
        ),
        (TOY, toy_code().replace("@hookimpl", ""), "lacks the @hookimpl"),
        (TOY, toy_code().replace("return [Toy", "return 1 / 0 and [Toy"), "ZeroDivisionError"),
        (TOY, toy_code("def prepare(self, model): raise KeyError('shape')"), "KeyError: 'shape'"),
        (
            TOY,
            toy_code("steps = (Mine,)", more="class Mine(Step, frozen=True): do = 'pause'"),
            "claims the step pause",
        ),
        (None, "", "offers nothing"),
        (None, toy_code(), "vendor.toml: cannot be read"),
        (TOY.replace("{ input = 2", "{ input = -2"), None, "models.toy-1: prices 1: a price"),
        (TOY.replace("minimum", "minimun"), None, "did you mean 'minimum'?"),
        (TOY.replace('source = "page"', 'source = "pag"'), None, "did you mean 'page'?"),
        (TOY.replace('"read"', '"reads"'), None, "usage: unknown count 'reads'"),
        (TOY.replace("max_input", "like = ['nothing']\nmax_input"), None, "unknown trait or model"),
        (
            TOY + "[models.toy-2]\nmax_input = 9\naliases = ['GPT-4o']",
            None,
            "claims the model gpt-4o, which the vendor openai has",
        ),
        (TOY.replace("toy-1", OPUS), None, f"claims the model {OPUS}"),
        (TOY.replace('"toy"', '"anthropic"'), toy_code(), "claims the vendor anthropic"),
    ],
)
def test_a_broken_plugin_is_named_with_its_error_and_all_else_works(
    install, command, session_file, bill, vendor, code, error
):
    install("broken", vendor, code)
    install("toy", TOY.replace("toy", "sound"))
    status, output, warning = command("run", session_file(*example()), "--json")
    assert (status, json.loads(output)["totals"]["input_usd"]) == (0, "0.7046")
    assert ("the plugin broken is left out" in warning, error in warning) == (True, True)
    assert error in listed(command, "broken")["error"]
    assert bill(model="sound-1") == TOY_BILL
    assert error in bill(model="toy-1")


RAISES = "raise ValueError('rule [bold]broke')"


@pytest.mark.parametrize(
    "code",
    [
        toy_code(
            cache=f"def serve(self, request):\n        if request.turn > 5: {RAISES}\n"
            "        return super().serve(request)"
        ),
        toy_code(cache=f"def lost(self, entry, at): {RAISES}"),
        toy_code(f"def open_cache(self, model): {RAISES}"),
        toy_code(f"def price_factor(self, model, moment): {RAISES}"),
        toy_code(f"def usage(self, outcome): {RAISES}"),
    ],
)
def test_a_rule_that_raises_gives_an_error_and_no_figure(install, command, session_file, code):
    install("toy", TOY, code)
    status, output, error = command("run", session_file(*example(), model="toy-1"), "--json")
    assert (status, output) == (2, "")
    assert ("toy failed" in error, "ValueError: rule [bold]broke" in error) == (True, True)


def test_counts_that_cannot_be_are_an_error_too(install, bill):
    install("toy", TOY, toy_code(cache="def serve(self, request): return Served(request.tokens + 1)"))
    assert "the vendor toy served" in bill(model="toy-1")


def test_compare_shows_the_other_models_beside_the_one_that_failed(install, command, session_file):
    install("toy", TOY, toy_code(cache=f"def serve(self, request): {RAISES}"))
    report = json.loads(command("compare", session_file(*example()), "--model", "toy-1", "--json")[1])
    assert ([one["model"] for one in report["models"]], report["failed"][0]["model"]) == ([OPUS], "toy-1")


def test_what_a_plugin_prints_stays_out_of_the_json(install, bill):
    install("toy", TOY, "print('hello')")
    assert bill(model="toy-1") == TOY_BILL


@in_event_loop
async def test_the_app_outlives_a_failing_rule_and_lists_the_plugins(install):
    install("toy", TOY, toy_code(cache=f"def serve(self, request): {RAISES}"))
    install("broken", code="import not_there")
    async with running() as user:
        await user.press("m =toy-1 enter")
        assert ("rule [bold]broke" in user.notices[-1], user.session.model) == (True, OPUS)
        await user.press("P end")
        assert ("toy 1.2  prefixlab-toy" in user.text, "Left out: ModuleNotFoundError" in user.text) == (
            True,
            True,
        )


@pytest.mark.parametrize(
    "start", [["-m", "prefixlab", "plugins"], ["-c", "import prefixlab; prefixlab.example()"]]
)
def test_no_code_is_loaded_from_the_working_directory(install, tmp_path, start):
    install("local", TOY, "open('loaded', 'w')", folder=tmp_path)
    assert subprocess.run([sys.executable, *start], capture_output=True).returncode == 0
    assert not (tmp_path / "loaded").exists()
