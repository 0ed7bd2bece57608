"""A still as SVG. Bars and frames are shapes, so the picture needs no particular font and fetches none."""

import re
from collections.abc import Iterator
from html import escape

from rich.cells import cell_len

from prefixlab.render.bars import READ, UNCACHED, WRITTEN
from prefixlab.render.chart import DOTS
from prefixlab.render.palette import Palette
from prefixlab.render.stills import Still

CELL, ROW, MARGIN = 9, 20, 12
FONT = 'font-family="ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="15"'

_OPACITY = {READ: 0.3, UNCACHED: 0.6, WRITTEN: 1}
# From the middle of a cell.
_STROKES = {"│": "m0 -10v20", "╭": "m0 10v-5q0 -5 4.5 -5", "╮": "m0 10v-5q0 -5 -4.5 -5", "└": "m0 -10v10h4.5"}
_STROKES |= {"╰": "m0 -10v5q0 5 4.5 5", "╯": "m0 -10v5q0 5 -4.5 5"}
_PIECE = re.compile(r"([░▒▇─])\1*| +|[!-~]+(?: [!-~]+)*|.[\u0300-\u036f\ufe0f]*")


def svg(still: Still, width: int, palette: Palette) -> str:
    colours = palette.colours
    size = f'width="{width * CELL + 2 * MARGIN}" height="{len(still) * ROW + 2 * MARGIN}"'
    view = f"0 0 {width * CELL + 2 * MARGIN} {len(still) * ROW + 2 * MARGIN}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{view}" {FONT}>',
        f'<rect {size} rx="10" fill="{colours["background"]}"/>',
    ]
    for row, (line, ground) in enumerate(still):
        x, y = MARGIN, MARGIN + row * ROW
        shapes = [_rect(x, y, width * CELL, ROW, colours[ground])] * (ground != "background")
        for text, role in line:
            *marks, name = role.split()
            colour = colours[name]
            if "reverse" in marks:
                shapes.append(_rect(x, y + 1, cell_len(text) * CELL, ROW - 2, colour))
                colour = colours["background"]
            for piece in _PIECE.finditer(text):
                shapes += _shapes(piece[0], x, y, colour, bold="bold" in marks)
                x += cell_len(piece[0]) * CELL
        parts.append("".join(shapes))
    return "\n".join([*parts, "</svg>\n"])


def _rect(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    faint = f' opacity="{opacity}"' * (opacity < 1)
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"{faint}/>'


def _shapes(text: str, x: int, y: int, colour: str, *, bold: bool) -> Iterator[str]:
    first, width = text[0], cell_len(text) * CELL
    if first in _OPACITY:
        yield _rect(x, y + 2, width, ROW - 4, colour, _OPACITY[first])
    elif first == "─" or first in _STROKES:
        path = (
            f"M{x} {y + ROW // 2}h{width}"
            if first == "─"
            else f"M{x + CELL / 2} {y + ROW // 2}{_STROKES[first]}"
        )
        yield f'<path d="{path}" fill="none" stroke="{colour}"/>'
    elif "\u2800" <= first <= "\u28ff":
        dots = [dot for dot, bit in DOTS.items() if ord(first) & bit]
        path = "".join(f"M{x + 2 + across * 4.5} {y + 2.5 + down * 5}h0" for across, down in dots)
        yield f'<path d="{path}" stroke="{colour}" stroke-width="3" stroke-linecap="round"/>'
    elif first != " ":
        weight = ' font-weight="bold"' * bold
        yield f'<text x="{x}" y="{y + 15}" textLength="{width}" fill="{colour}"{weight}>{escape(text)}</text>'
