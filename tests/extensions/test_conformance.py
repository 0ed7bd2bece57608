import json
import re
import shutil
from pathlib import Path

import pytest

from helpers import TOY, toy_code
from prefixlab.testing import assert_conforms

SERVE = "def serve(self, request): return "
BREAKPOINTS = TOY.replace("request-ends", "breakpoints")


@pytest.mark.parametrize("name", ["anthropic", "openai", "google"])
def test_the_bundled_vendors_conform(command, name):
    assert command("plugins", "check", name)[0] == 0


@pytest.mark.parametrize(
    ("vendor", "code", "finding"),
    [
        (
            TOY.replace("{ input = 2, read = 0.5", "{ input = 0.000002, read = 0.0000005"),
            None,
            "not a price for a million",
        ),
        (TOY.replace("read = 0.5", "read = 5"), None, "a read costs more"),
        (TOY.replace(", checked = 2026-12-01", ""), None, "date that it was checked"),
        (TOY.replace("{ input = 2", "{ since = 2999-01-01, input = 2"), None, "neither a price for today"),
        (TOY.replace("{ input = 2", "{ write.5m = 3, input = 2"), None, "never billed"),
        (BREAKPOINTS, None, "needs a write price"),
        (BREAKPOINTS.replace("{ input = 2", "{ write.5m = 0.5, input = 2"), None, "not the surcharge"),
        (BREAKPOINTS.replace("minimum", "lookback = 2, minimum"), None, "only appends"),
        (TOY + 'settings.tier = { help = "", default = "a", values = ["b"] }', None, "default of tier"),
        (
            TOY + 'settings.batch = { help = "", default = false, multiplier.yes = 0.5 }',
            None,
            "no value of batch",
        ),
        (TOY.replace('"read"', '"write"'), None, "tokens that were read"),
        (
            TOY,
            toy_code(cache=SERVE + "replace(super().serve(request), read=request.tokens // 2 * 2 - 2)"),
            "empty cache",
        ),
        (
            TOY,
            toy_code(cache=SERVE + "replace(super().serve(request), read=2000 * (request.turn > 1))"),
            "only 0 are unchanged",
        ),
        (
            TOY,
            toy_code(cache=SERVE + "super().serve(replace(request, ttl=request.ttl + 1))"),
            "5m into a 5m lifetime",
        ),
        (
            TOY,
            toy_code(cache=SERVE + "super().serve(replace(request, ttl=request.ttl // 1000))"),
            "4m59.999s into a 5m",
        ),
        (
            TOY,
            toy_code(cache=SERVE + "super().serve(replace(request, automatic=True))"),
            'under mode = "off"',
        ),
        (TOY, toy_code(cache=SERVE + "replace(super().serve(request), kept=None)"), "has no cause"),
        (TOY, toy_code(cache="def copy(self): return self"), "copy() must share no"),
        (
            TOY,
            toy_code(
                "def open_cache(self, model): return self.__dict__.setdefault('c', super().open_cache(model))"
            ),
            "two runs",
        ),
        (
            TOY,
            toy_code(
                "def open_cache(self, model):\n"
                "        return super().open_cache(replace(model, cache=replace(model.cache, minimum=0)))"
            ),
            "under the minimum",
        ),
        (
            TOY,
            toy_code("def usage(self, outcome): return {'cost': outcome.input_usd}"),
            "not JSON serializable",
        ),
        (
            TOY,
            toy_code(
                "def edits(self, spot): return [Edit('', 'x', Mine())]",
                more="class Mine(Step, frozen=True): do = 'mine'",
            ),
            "unknown step 'mine'",
        ),
        (TOY, "import not_there", "loads: ModuleNotFoundError"),
    ],
)
def test_a_real_mistake_is_caught(install, command, vendor, code, finding):
    install("toy", vendor, code)
    assert command("plugins", "check", "toy")[0] == 1
    with pytest.raises(AssertionError) as raised:
        assert_conforms("toy")
    assert finding in str(raised.value)


def test_the_same_plugin_without_a_mistake_passes(install, command):
    install("toy", TOY, toy_code())
    assert json.loads(command("plugins", "check", "toy", "--json")[1]) == {"checks": 10, "failures": []}


def test_a_new_project_passes_as_it_is(install, command):
    assert command("plugins", "new", "Acme")[0] == 0
    shutil.copy("prefixlab-acme/prefixlab_acme/vendor.toml", install("acme"))
    assert command("plugins", "check", "acme")[0] == 0
    assert [
        model["id"]
        for model in json.loads(command("models", "--json")[1])["models"]
        if model["vendor"] == "acme"
    ] == ["acme"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["new", "../up"], "cannot name a plugin"),
        (["new", "openai"], "choose another"),
        (["new", "taken"], "prefixlab-taken: cannot be written"),
        (["new"], "needs a NAME"),
        (["check", "antropic"], "did you mean 'anthropic'?"),
    ],
)
def test_bad_names(command, words, message):
    Path("prefixlab-taken").mkdir()
    status, _, error = command("plugins", *words)
    assert (status, message in error, list(Path("prefixlab-taken").iterdir())) == (2, True, [])


def test_the_manuals_correction_loads(home, command):
    page = (Path(__file__).parents[2] / "docs/plugins.md").read_text(encoding="utf-8")
    (home / "vendors").mkdir()
    (home / "vendors/mine.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    (model,) = json.loads(command("models", "opus-next", "--json")[1])["models"]
    assert (model["input"], model["write"], model["minimum"]) == ("3", "3.75", 512)
