"""The manual's examples run, and its tables keep up with the code."""

import re
from pathlib import Path

import pytest

import prefixlab
from helpers import CATALOGUE, usd
from logs import edited_example

ROOT = Path(__file__).parents[1]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "docs/traffic.md"])
def test_python_examples_pass_their_own_assertions(page):
    (code,) = examples(page, "python")
    assert "assert" in code
    exec(code, {})


def test_session_examples():
    edited, marked = (prefixlab.run(prefixlab.loads(code)) for code in examples("docs/sessions.md", "toml"))
    assert (f"{edited.totals.input_usd:.4f}", marked.turn(1).write) == ("0.9662", 10_007)


def test_the_exchange_log_example():
    (line,) = examples("docs/traffic.md", "json")
    Path("log.jsonl").write_text(line, encoding="utf-8")
    assert prefixlab.audit("log.jsonl").usd == usd((9, 4), (5, 20))


def test_every_key_of_the_audit_is_in_the_manual():
    report = prefixlab.audit(*edited_example()).to_json(requests=True)
    keys = {*report, *report["totals"], *report["findings"][0], *report["requests"][0]}
    assert [key for key in keys if f"`{key}`" not in text("docs/commands.md")] == []


def test_every_step_and_key_is_in_the_manual():
    names = {name for step in CATALOGUE.steps.values() for name in (step.do, *step.__struct_fields__)} - {
        "settings"
    }
    assert [name for name in names if f"`{name}`" not in text("docs/sessions.md")] == []


@pytest.mark.parametrize(
    "page", ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)[^)]*\)", text(page))
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
