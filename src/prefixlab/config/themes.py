"""Themes: one TOML file each."""

import re
from pathlib import Path

from msgspec.structs import asdict

from prefixlab.config.folders import bundled, config_folder
from prefixlab.core.errors import InputError, located, unknown
from prefixlab.core.models import Record
from prefixlab.core.tables import Table, convert, lower_keys, merged, parse_toml, read_text, toml_files

DEFAULT = "dark"


class _Colours(Record, frozen=True):
    def __post_init__(self) -> None:
        for name, colour in asdict(self).items():
            if not re.fullmatch(r"\s*#?([0-9a-fA-F]{3}){1,2}\s*", colour):
                raise ValueError(f'{name} = {colour!r} is not a colour; write one like "#58a6f5"')

    def hex(self) -> dict[str, str]:
        digits = {name: colour.strip().lstrip("#").lower() for name, colour in asdict(self).items()}
        return {name: "#" + (d if len(d) == 6 else "".join(c * 2 for c in d)) for name, d in digits.items()}


class Interface(_Colours, frozen=True):
    background: str
    panel: str
    selection: str
    border: str
    text: str
    muted: str
    accent: str
    good: str
    warning: str
    bad: str


class Hues(_Colours, frozen=True):
    tools: str
    system: str
    user: str
    tool_result: str
    reply: str
    thinking: str


class Theme(Record, frozen=True):
    dark: bool
    colors: Interface
    blocks: Hues


def load_themes() -> tuple[dict[str, Theme], list[str]]:
    """The themes by name, and what is wrong with those that could not be read."""
    defaults = _read(bundled("themes") / f"{DEFAULT}.toml")
    themes, faults = {}, []
    for path in (*toml_files(bundled("themes")), *toml_files(config_folder() / "themes")):
        try:
            with located(path):
                themes[path.stem.lower()] = convert(merged(defaults, _read(path)), Theme)
        except InputError as error:
            faults.append(f"{error}; the theme is left out")
    return themes, faults


def bundled_theme(name: str) -> Theme:
    """One that is the same on every machine."""
    paths = {path.stem: path for path in toml_files(bundled("themes"))}
    if name not in paths:
        raise unknown("theme", name, paths)
    return convert(_read(paths[name]), Theme)


def _read(path: Path) -> Table:
    return lower_keys(parse_toml(read_text(path)))
