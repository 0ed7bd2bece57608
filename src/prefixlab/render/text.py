"""Lines of text whose pieces have roles, which a theme turns into colours. There is no markup to escape."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells, set_cell_size

Run = tuple[str, str]
"""Text, and its role: a theme's colour, perhaps after `bold` or `reverse`."""
Line = list[Run]

# Controls, line separators, direction overrides and what is no character.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WORD = re.compile(r"[^ ]+")


def safe(text: str) -> str:
    """Text that cannot drive a terminal."""
    return _UNSAFE.sub(_picture, text)


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return "↵" if code == 10 else chr(0x2400 + code) if code < 32 else "\ufffd"


def say(text: str, role: str = "text") -> Line:
    """A line of text from anywhere, users and plugins included."""
    return [(safe(text), role)]


def plain(line: Line) -> str:
    return "".join([text for text, _ in line])


def width_of(line: Line) -> int:
    return cell_len(plain(line))


def fit(line: Line, width: int) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - width_of(line)
    if spare >= 0:
        return [*line, (" " * spare, "text")] if spare else line
    kept: Line = []
    for text, role in line:
        size = cell_len(text)
        if size >= width:
            return [*kept, (set_cell_size(text, width - 1) + "…", role)] if width > 0 else kept
        kept.append((text, role))
        width -= size
    return kept


def spread(left: Line, right: Line, width: int) -> Line:
    """`right` against the right edge, and as much of `left` as there is room for."""
    return fit([*fit(left, max(0, width - width_of(right) - 1)), (" ", "text"), *right], width)


def wrap(lines: Iterable[Line], width: int) -> list[Line]:
    wrapped = []
    for line in lines:
        wrapped += [line] if width_of(line) <= width else _wrap(line, max(2, width))
    return wrapped


def _wrap(line: Line, width: int) -> list[Line]:
    """A word can span runs, as a figure and its full stop do, so the breaks are found in the plain text."""
    text = plain(line)
    indent = min(len(text) - len(text.lstrip(" ")), width // 2)
    ranges: list[tuple[int, int]] = []
    start = end = used = 0
    for word in _WORD.finditer(text):
        at = word.start()
        for part in chop_cells(word[0], width - indent) if cell_len(word[0]) > width - indent else (word[0],):
            used += at - end + cell_len(part)
            if used > width:
                ranges += [(start, end)] * (end > start)
                start, used = at, indent + cell_len(part)
            end = at = at + len(part)
    ranges.append((start, end))
    return [[(" " * indent, "text")] * bool(start) + _slice(line, start, end) for start, end in ranges]


def _slice(line: Line, start: int, end: int) -> Line:
    runs = []
    for text, role in line:
        if end > 0 and start < len(text):
            runs.append((text[max(0, start) : end], role))
        start, end = start - len(text), end - len(text)
    return runs


def box(title: Line, body: Sequence[Line], width: int, height: int, more: str = "…") -> list[Line]:
    """A titled frame. `more` stands in its lower edge if the body does not fit."""
    inner = max(1, width - 4)
    lines = wrap(body, inner)
    title = fit(title, min(width_of(title), max(1, inner - 2)))
    hint = f" {more} "[:inner] if len(lines) > height - 2 else ""
    pad = " " if title else "─"
    rows = [*lines, *[[]] * height][: height - 2]
    return [
        [(f"╭─{pad}", "border"), *title, (pad + "─" * (inner - width_of(title) - 1) + "╮", "border")],
        *[[("│ ", "border"), *fit(row, inner), (" │", "border")] for row in rows],
        [("╰" + "─" * (inner + 1 - len(hint)), "border"), (hint, "accent"), ("─╯", "border")],
    ]


def beside(*columns: Sequence[Line]) -> list[Line]:
    return [[run for line in row for run in line] for row in zip_longest(*columns, fillvalue=[])]


def table(rows: Sequence[Sequence[Run]], align: str, gap: int = 2) -> list[Line]:
    """Columns as wide as their widest cell; `align` has a < or > for each."""
    cells = [[(safe(text), role) for text, role in row] for row in rows]
    widths = [max(cell_len(row[column][0]) for row in cells) for column in range(len(align))] if cells else []
    lines = []
    for row in cells:
        line: Line = []
        for (text, role), width, side in zip(row, widths, align, strict=True):
            pad = " " * (width - cell_len(text))
            line.append((" " * gap * bool(line) + (text + pad if side == "<" else pad + text), role))
        lines.append(line)
    return lines
