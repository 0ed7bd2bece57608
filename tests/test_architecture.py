import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src/prefixlab"
LAYERS = [
    "core",
    "engine",
    "vendors",
    "session",
    "whatif",
    "traffic",
    "advice",
    "lessons",
    "extensions",
    "config",
    "render",
    "testing",
    "tui",
    "cli",
]


def imports(path):
    """What a file imports when it runs, which leaves out `if TYPE_CHECKING`."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    tree.body = [
        node for node in tree.body if "TYPE_CHECKING" not in ast.dump(getattr(node, "test", ast.Pass()))
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_the_source_names_no_vendor_or_model():
    names = re.compile(r"anthropic|openai|google|claude|gemini|gpt-|deepseek|vllm", re.IGNORECASE)
    assert [
        path.name for path in SOURCE.rglob("*.py") if names.search(path.read_text(encoding="utf-8"))
    ] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    used = {
        name.split(".")[1]
        for path in (SOURCE / layer).rglob("*.py")
        for name in imports(path)
        if name.startswith("prefixlab.")
    }
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_plugins_import_only_the_public_api():
    used = {name for path in ROOT.glob("plugins/**/prefixlab_*/*.py") for name in imports(path)}
    assert {name for name in used if name.split(".")[0] == "prefixlab"} == {
        "prefixlab.plugin",
        "prefixlab.formats",
    }


def test_commands_run_without_textual_or_a_socket():
    program = (
        "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event));"
        "from prefixlab.cli.main import main; main(['edits']); sys.exit('textual' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0
