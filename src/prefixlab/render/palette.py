"""From roles to a theme's styles."""

from rich.segment import Segment
from rich.style import Style

from prefixlab.config.themes import Theme
from prefixlab.render.text import Line


class _Styles(dict[str, Style]):
    def __init__(self, colours: dict[str, str], background: str | None) -> None:
        self._colours, self._background = colours, background

    def __missing__(self, role: str) -> Style:
        *marks, name = role.split()
        style = self[role] = Style(
            color=self._colours.get(name),
            bgcolor=self._background,
            bold="bold" in marks or None,
            reverse="reverse" in marks or None,
        )
        return style


class Palette:
    def __init__(self, theme: Theme, *, no_colour: bool = False) -> None:
        self.theme = theme
        self.colours = theme.colors.hex() | theme.blocks.hex()
        used = {} if no_colour else self.colours
        self._styles = {
            ground: _Styles(used, used.get(ground)) for ground in ("background", "panel", "selection")
        }
        # Printed text sits on the terminal's own background, so it keeps the terminal's own text colour.
        self._styles[""] = _Styles({name: hue for name, hue in used.items() if name != "text"}, None)

    def segments(self, line: Line, ground: str = "background") -> list[Segment]:
        styles = self._styles[ground]
        return [Segment(text, styles[role]) for text, role in line]
