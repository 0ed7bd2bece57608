"""An outside project that snapshots its own lesson."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import TOY, example, session_text, step

MANUAL = (Path(__file__).parents[2] / "docs/lessons.md").read_text(encoding="utf-8")
LESSON, TEST = (re.search(rf"```{kind}\n(.*?)```", MANUAL, re.DOTALL)[1] for kind in ("toml", "python"))


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()

    def run(*options):
        words = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "-p",
            "no:hypothesispytest",
            *options,
        ]
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)

    return folder, run


def test_a_lesson_fails_readably_when_a_price_changes(project, install):
    folder, run = project
    package = install("toy", TOY)
    (folder / "our-agent.toml").write_text(LESSON.replace("claude-opus-5-5", "toy-1"))
    (folder / "test_ours.py").write_text(TEST)
    assert "There is no snapshot yet" in run().stdout
    assert (run("--snapshot-update").returncode, run().returncode) == (0, 0)
    (package / "vendor.toml").write_text(TOY.replace("read = 0.5", "read = 0.25"))
    failed = run()
    assert failed.returncode == 1
    assert "-toy-1: input $2.00, read $0.50, output $8.00\n+toy-1: input $2.00, read $0.25" in failed.stdout
    # 11,200 tokens are billed at $2 instead of $0.50, and then instead of $0.25.
    assert re.search(r"\n-│ All .* adds \$0\.0168", failed.stdout)
    assert "adds $0.0196" in failed.stdout


def test_it_imports_nothing_in_a_run_that_does_not_use_it(project):
    folder, run = project
    ours = "sorted(name for name in sys.modules if name.startswith(('prefixlab', 'msgspec', 'textual')))"
    expected = ["prefixlab", "prefixlab.testing", "prefixlab.testing.fixtures"]
    (folder / "test_other.py").write_text(f"import sys\ndef test_other(): assert {ours} == {expected}")
    assert run().returncode == 0


def test_a_session(prefixlab_snapshot, session_file):
    prefixlab_snapshot(session_file(*example(step("edit-system")), check="error"))


def test_a_session_on_todays_prices_holds_no_date(prefixlab_snapshot, tmp_path):
    (tmp_path / "toy.toml").write_text(TOY)
    (tmp_path / "undated.toml").write_text(
        session_text(*example()[:1], model="toy-1").replace("prices_on", "# prices_on")
    )
    prefixlab_snapshot("undated.toml", vendors=["toy.toml"])


def test_a_broken_file_fails_with_its_message(prefixlab_snapshot, session_file):
    with pytest.raises(pytest.fail.Exception, match="step 1: unknown step"):
        prefixlab_snapshot(session_file(step("nonsense")))
