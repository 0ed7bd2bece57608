"""A request as a bar. Hue says what a block is, and fill what happened to it."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import groupby
from math import ceil

from prefixlab.core.blocks import Kind
from prefixlab.core.chain import THOUGHTS, TOKENS, VISIBLE, Chain
from prefixlab.core.request import Head, Request
from prefixlab.engine.outcome import Outcome
from prefixlab.engine.thinking import is_valid
from prefixlab.render.text import Line

READ, WRITTEN, UNCACHED, VOID, REJECTED = "░", "▇", "▒", "╳", "·"
CHANGE, BREAKPOINT = "▼", "◆"

HUES: dict[Kind, str] = {
    "tools": "tools",
    "system": "system",
    "system_message": "system",
    "summary": "reply",
    "user": "user",
    "image": "user",
    "note": "user",
    "tool_result": "tool_result",
    "reply": "reply",
    "tool_call": "reply",
    "thinking": "thinking",
}
_LABELS = ("tools", "system", "messages")
_VOID_HUE = "bold bad"


def _sizes(request: Request) -> tuple[int, int, int]:
    head = request.head
    tools = head.ends[len(head.tools) - 1] if head.tools else 0
    return tools, head.tokens - tools, request.messages.tokens


class Bars:
    """Draws requests to one scale. Each level has its own column, at least as wide as its label."""

    def __init__(self, requests: Iterable[Request], width: int, like: "Bars | None" = None) -> None:
        self.width = width
        longest = [max(sizes) for sizes in zip((0, 0, 0), *map(_sizes, requests), strict=True)]
        # A scale that holds still lets the eye see what an edit changed.
        if like and all(0.7 * old <= new <= old for old, new in zip(like._longest, longest, strict=True)):
            longest = like._longest
        self._longest: list[int] = longest
        # In proportion, but never too narrow for a label.
        least = [
            min(len(label), width // 4) * bool(size) for label, size in zip(_LABELS, longest, strict=True)
        ]
        room, shares = width - 2, [size / max(1, sum(longest)) for size in longest]
        tools = min(max(least[0], round(room * shares[0])), room - least[1] - least[2]) * bool(longest[0])
        system = min(max(least[1], round(room * shares[1])), room - tools - least[2]) * bool(longest[1])
        self._starts = (0, tools + bool(tools), tools + bool(tools) + system + bool(system))
        self._widths = (tools, system, width - self._starts[2])
        self._scales = [
            max(1, size) / max(1, cells) for size, cells in zip(longest, self._widths, strict=True)
        ]
        self._hues: dict[tuple[int, Head | None], list[str]] = {}

    def heading(self) -> Line:
        cells = (*[width + bool(width) for width in self._widths[:2]], self._widths[2])
        roles = ("tools", "system", "muted")
        return [
            (label[:width].ljust(room), role)
            for label, width, room, role in zip(_LABELS, self._widths, cells, roles, strict=True)
        ]

    def column(self, request: Request, token: int, cause: str = "") -> int:
        """The cell that shows a token. `cause` settles the level of one that falls between two."""
        tools, system, _ = _sizes(request)
        level = bisect_right((tools, tools + system), token)
        level = {"tools_changed": 0, "system_changed": 1}.get(cause, level)
        cell = int((token - (0, tools, tools + system)[level]) / self._scales[level])
        return min(self._starts[level] + max(0, min(cell, self._widths[level] - 1)), self.width - 1)

    def draw(self, outcome: Outcome, *, check_thinking: bool, change_at: int | None = None) -> Line:
        request = outcome.request
        sizes = _sizes(request)
        marked = {marker.blocks for marker in request.markers}
        cells: list[tuple[str, str]] = []
        start = 0
        for level, blocks in enumerate((len(request.head.tools), len(request.head.blocks), request.blocks)):
            count = min(self._widths[level], ceil(sizes[level] / self._scales[level] - 1e-9))
            if level < 2:
                hues = [_LABELS[level]] * count
            else:
                hues = self._message_hues(request, outcome.predecessor, count, check_thinking)
            fills = self._fills(outcome, start, sizes[level], count)
            cells += [
                (VOID if hue is _VOID_HUE else fill, hue) for fill, hue in zip(fills, hues, strict=True)
            ]
            end = self._starts[level + 1] if level < 2 else self.width
            if count and blocks in marked and len(cells) < end:
                cells.append((BREAKPOINT, "muted"))
            cells += [(" ", "text")] * (end - len(cells))
            start += sizes[level]
        if change_at is not None:
            cells[change_at] = (CHANGE, "bold warning")
        return [(glyph * len(list(run)), hue) for (glyph, hue), run in groupby(cells)]

    def _fills(self, outcome: Outcome, start: int, tokens: int, count: int) -> str:
        """However small a stretch is, it gets a cell if there are enough."""
        if outcome.error or not count:
            return REJECTED * count
        read = min(max(outcome.read - start, 0), tokens)
        written = min(max(outcome.read + outcome.write - start, 0), tokens) - read
        plain = tokens - read - written
        read_cells = min(
            max(round(count * read / tokens), bool(read)), max(0, count - bool(written) - bool(plain))
        )
        rest = count - read_cells
        if not (written and plain):
            return READ * read_cells + (WRITTEN if written else UNCACHED if plain else READ) * rest
        written_cells = max(1, min(round(count * written / tokens), rest - 1))
        return READ * read_cells + WRITTEN * written_cells + UNCACHED * (rest - written_cells)

    def _message_hues(self, request: Request, before: Request | None, count: int, check: bool) -> list[str]:
        """A request that only adds to the one before it has that one's cells, but for the last."""
        chain, head = request.messages, request.head if check else None
        hues = self._hues.get((chain.digest, head))
        if hues is None:
            hues = []
            if before and chain.through(VISIBLE, before.messages.visible).digest == before.messages.digest:
                hues = self._hues.get((before.messages.digest, head), [])[:-1]
            hues += [self._hue(chain, head, cell) for cell in range(len(hues), count)]
            self._hues[chain.digest, head] = hues
        return hues

    def _hue(self, chain: Chain, head: Head | None, cell: int) -> str:
        scale = self._scales[2]
        start, end = ceil(cell * scale), min(ceil((cell + 1) * scale), chain.tokens)
        if head:
            through = chain.through(TOKENS, start + 1)
            # A voided block is marked in the cell where it starts, however small it is.
            begun = through.last.thoughts and through.tokens - through.last.tokens >= start
            thought = through if begun else chain.through(THOUGHTS, through.thoughts + 1)
            block = thought.last
            if block.thoughts and block.visible and start <= thought.tokens - block.tokens < end:
                return (
                    _VOID_HUE
                    if not is_valid(head, thought)
                    else HUES[chain.block_at((start + end) // 2).kind]
                )
        return HUES[chain.block_at(min((start + end) // 2, chain.tokens - 1)).kind]


def legend(width: int) -> Line:
    fills, hues = legend_parts(full=width >= 110)
    return [*fills, (" │", "border"), *hues]


def legend_parts(*, full: bool) -> tuple[Line, Line]:
    fills = ((READ, "read"), (WRITTEN, "written"), (UNCACHED, "uncached"), (VOID, "voided"))
    line: Line = []
    for glyph, word in fills:
        line += [(f" {glyph}", _VOID_HUE if glyph == VOID else "text"), (f" {word} ", "muted")]
    if full:
        line += [(f" {BREAKPOINT} breakpoint ", "muted"), (f" {CHANGE}", "warning"), (" change ", "muted")]
    result = "tool result" if full else "result"
    hues = (("user", "user"), (result, "tool_result"), ("reply", "reply"), ("thinking", "thinking"))
    return line, [(f" ■ {word}", hue) for word, hue in hues]
