import json

import pytest

from helpers import example
from prefixlab.config.settings import Config
from prefixlab.config.themes import load_themes
from prefixlab.extensions.loading import load_catalogue
from prefixlab.tui.commands import COMMANDS


def config(home, text):
    (home / "config.toml").write_text(text, encoding="utf-8")
    return Config(load_catalogue())


def test_the_defaults_bind_every_command_and_no_key_twice():
    keys = Config(load_catalogue()).file.keys
    bound = [key for given in keys.values() for key in given.split(",") if key]
    assert (list(keys), len(bound)) == ([command.name for command in COMMANDS], len(set(bound)))


def test_a_users_file_overrides_only_what_it_names(home):
    own = config(home, '\ufeffTheme = "Light"\r\n[Keys]\r\nadd-turn = "ctrl+t"\r\n')
    assert (own.theme_name, own.file.keys["add_turn"], own.file.keys["edit"], own.faults) == (
        "light",
        "ctrl+t",
        "e",
        [],
    )


def test_a_key_that_the_user_binds_is_taken_from_its_default_command(home):
    keys = config(home, '[keys]\nsave = "u"').file.keys
    assert (keys["save"], keys["undo"]) == ("u", "ctrl+z")


@pytest.mark.parametrize(
    ("deal", "bill"), [("multiplier = 0.5", "0.3523"), ("read = 0\nwrite = { 5m = 10 }", "0.995")]
)
def test_negotiated_prices(home, command, session_file, deal, bill):
    config(home, f"[prices.claude-opus-5-5]\n{deal}")
    report = json.loads(command("run", session_file(*example()), "--json")[1])
    assert report["totals"]["input_usd"] == bill
    assert "config.toml" in report["notes"][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("theme = ", "not valid TOML"),
        ('them = "light"', "did you mean 'theme'?"),
        ('model = "gpt-6-sool"', "did you mean 'gpt-6-sol'?"),
        ('[keys]\nsaev = "x"', "did you mean 'save'?"),
        ('[keys]\nsave = "ctrl+nonsense"', "ctrl+nonsense"),
        ("[prices.claude-opus-5-5]\ninput = -1", "from 0"),
        ("[prices.claude-opus-5-5]\nmultiplier = nan", "from 0"),
        ("[prices.claude-opus-5-5]\nwrite = { 30m = 1 }", "unknown lifetime"),
        ("[prices.claude-opus-5-5]\nwrite = { soon = 1 }", "not a duration"),
    ],
)
def test_a_broken_config_gives_a_message_and_the_defaults(home, command, session_file, text, cause):
    config(home, text)
    status, output, error = command("run", session_file(*example()), "--json")
    assert (status, json.loads(output)["totals"]["input_usd"]) == (0, "0.7046")
    assert [part for part in ("config.toml", cause, "defaults") if part not in error] == []


def test_an_unknown_theme_gives_a_message_and_the_default(home):
    own = config(home, 'theme = "lihgt"')
    assert own.theme_name == "dark"
    assert "did you mean 'light'?" in own.faults[0]


def test_a_users_theme_needs_only_what_differs_and_a_broken_one_is_left_out(home):
    (home / "themes").mkdir()
    (home / "themes/Mine.toml").write_text('[Blocks]\ntools = "#F00"')
    (home / "themes/broken.toml").write_text('[colors]\ntext = "reddish"')
    themes, faults = load_themes()
    assert set(themes) == {"dark", "light", "colour-blind", "monochrome", "mine"}
    assert (themes["mine"].blocks.hex()["tools"], themes["mine"].colors) == ("#ff0000", themes["dark"].colors)
    assert "broken.toml: colors: text = 'reddish' is not a colour" in faults[0]


def luminance(colour):
    channels = [int(colour[start : start + 2], 16) / 255 for start in (1, 3, 5)]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


@pytest.mark.parametrize("name", ["dark", "light", "colour-blind", "monochrome"])
def test_bundled_themes_meet_wcag_contrast(name):
    theme = load_themes()[0][name]
    colours = theme.colors.hex()

    def contrast(colour):
        pair = sorted((luminance(colour), luminance(colours["background"])))
        return pair[1] / pair[0]

    assert (
        min(contrast(colours[role]) for role in ("text", "muted", "accent", "good", "warning", "bad")) >= 4.5
    )
    assert min(map(contrast, theme.blocks.hex().values())) >= 3
