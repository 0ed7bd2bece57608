"""A new plugin project, from the files in template/."""

import re
from datetime import date
from pathlib import Path
from string import Template

from prefixlab.core.errors import InputError
from prefixlab.vendors.catalogue import Catalogue

_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "vendor.toml": "$package/vendor.toml",
    "test_conformance.py": "tests/test_conformance.py",
}


def write_project(name: str, catalogue: Catalogue) -> list[Path]:
    """Write prefixlab-NAME/ in the working directory. The first path returned is the folder."""
    name = name.lower().removeprefix("prefixlab-")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 60:
        raise InputError(
            f"{name[:60]!r} cannot name a plugin; use letters, digits and hyphens, starting with a letter"
        )
    if name in {*catalogue.vendors, *catalogue.models, *(plugin.name for plugin in catalogue.plugins)}:
        raise InputError(f"{name} is the name of an installed plugin, vendor or model; choose another")
    folder = Path(f"prefixlab-{name}")
    words = {"name": name, "package": f"prefixlab_{name.replace('-', '_')}", "today": date.today()}
    written = [folder]
    try:
        folder.mkdir()
        for source, target in _FILES.items():
            path = folder / Template(target).substitute(words)
            path.parent.mkdir(exist_ok=True)
            template = Path(__file__).with_name("template") / f"{source}.in"
            path.write_text(
                Template(template.read_text(encoding="utf-8")).substitute(words), encoding="utf-8"
            )
            written.append(path)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    return written
