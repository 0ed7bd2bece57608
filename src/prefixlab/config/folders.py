"""Where the bundled files and the user's own are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]


def bundled(name: str) -> Path:
    """A wheel holds a copy of the file; an editable install finds it at the top of the checkout."""
    packaged = _PACKAGE / "bundled" / name
    return packaged if packaged.exists() else _PACKAGE.parents[1] / name


def config_folder() -> Path:
    return Path(os.environ.get("PREFIXLAB_HOME") or platformdirs.user_config_path("prefixlab"))


def state_folder() -> Path:
    return Path(os.environ.get("PREFIXLAB_HOME") or platformdirs.user_state_path("prefixlab"))


def progress_file() -> Path:
    return state_folder() / "progress.json"
