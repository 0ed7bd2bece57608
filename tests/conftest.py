import importlib
import sys

import pytest
from hypothesis import HealthCheck, settings

import prefixlab
from helpers import session_text
from prefixlab.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=120,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty config folder, and nothing of the caller's terminal."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("PREFIXLAB_HOME", str(folder))
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def session_file(tmp_path):
    def write(*steps, **options):
        path = tmp_path / "session.toml"
        path.write_text(session_text(*steps, **options), encoding="utf-8")
        return path

    return write


@pytest.fixture
def play(session_file):
    """Write a session file and run it."""
    return lambda *steps, **options: prefixlab.run(session_file(*steps, **options))


@pytest.fixture
def command(capsys):
    """Run the command; returns its status, its output and its errors."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make a plugin look installed. `vendor` is its vendor.toml, and `code` its __init__.py."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def write(name, vendor=None, code=None, folder=site):
        package, info = folder / f"prefixlab_{name}", folder / f"prefixlab_{name}-1.2.dist-info"
        package.mkdir()
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: prefixlab-{name}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[prefixlab]\n{name} = prefixlab_{name}\n")
        for file, text in (("vendor.toml", vendor), ("__init__.py", code)):
            if text is not None:
                (package / file).write_text(text, encoding="utf-8")
        importlib.invalidate_caches()
        monkeypatch.setitem(sys.modules, package.name, None)
        del sys.modules[package.name]
        return package

    return write
