"""What differs between two logged requests: where in the body, in which characters, and what to do."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from prefixlab.core.blocks import Block, common_length
from prefixlab.core.chain import SLOTS
from prefixlab.core.errors import spell
from prefixlab.core.request import Request
from prefixlab.engine.difference import Difference, first_difference
from prefixlab.traffic.sent import Sent

_SECRET = re.compile(
    r"(?<=://)[^/\s\"']+(?=@)|(?<=[?&])([\w.-]+=)[^&\s\"']+"
    r"|(\b[Bb]earer )[\w.~+/=-]{8,}|\b(?:sk-|AIza)[\w-]{16,}"
)
# Far more than is shown, so that no secret in view has lost the start by which it is known.
_KEPT_CHARACTERS = 4000

_FIXES = {
    "model": "Keep one model for a conversation, or switch when the cache has expired anyway.",
    "settings": "Keep top-level settings fixed; append the change as a message where the model allows.",
    "derived": "It follows from the content, so expect one miss where it first changes.",
    "keys": "Serialise JSON with a fixed key order, or resend the bytes that you got.",
    "order": "Sort the tools once, and send them in that order.",
    "tools": "Send the same tools on every request; append or defer those that come later.",
    "system": "Keep the system prompt fixed, and append what changes as a message.",
    "note": "Put the last breakpoint before the block, or keep the block in the history.",
    "messages": "Leave earlier messages as they were sent, and append the change.",
    "stripped": "Nothing, but on a model that keeps its thinking: this one drops it at each user message.",
    "cleared": "Clear less often and more at a time, or when the cache has expired anyway.",
}


class Change(NamedTuple):
    where: str
    """A path in the body; empty where there is none."""
    words: str
    fix: str = ""
    old: str | None = None
    new: str | None = None
    """The texts that differ, without credentials."""


def redacted(text: str) -> str:
    return _SECRET.sub(lambda found: f"{found[1] or found[2] or ''}•••", text)


def is_on_a_passing_block(change: Change) -> bool:
    return change.fix == _FIXES["note"]


def as_sent(sent: Sent) -> Request:
    """The request with all that the client sent, whatever the server then left out."""
    return msgspec.structs.replace(sent.request, messages=sent.chain)


def cleared_by_server() -> Change:
    return Change("", "the server cleared part of the context", _FIXES["cleared"])


def change_between(before: Sent, sent: Sent) -> Change | None:
    """None if the request only adds to the one before."""
    old, new = as_sent(before), as_sent(sent)
    if difference := first_difference(old, new):
        return describe(difference, old, new, before, sent)
    hidden = first_difference(before.request, sent.request)
    if hidden and hidden.old:
        fix = _FIXES["stripped"] if new.model.thinking.strips else _FIXES["messages"]
        return Change(hidden.old.name, "the server left earlier thinking out", fix)
    return None


def describe(difference: Difference, old: Request, new: Request, before: Sent | None, sent: Sent) -> Change:
    was, now = old.settings, new.settings
    if difference.cause == "model_changed":
        return Change("model", f"{old.model.name} gave way to {new.model.name}", _FIXES["model"])
    if names := difference.settings:
        words = ", ".join(f"{name} went from {spell(was[name])} to {spell(now[name])}" for name in names)
        return Change(
            names[0], words, _FIXES["derived" if new.model.settings[names[0]].derived else "settings"]
        )
    level = difference.cause.removesuffix("_changed")
    gone, come = difference.old, difference.new
    were, are = ({block.digest for block in _level(request, level)} for request in (old, new))
    if level == "tools" and were == are and gone and come:
        words = f"same tools, other order: {come.name} is where {gone.name} was"
        return Change(_path(come, sent), words, _FIXES["order"])
    if (
        gone
        and before
        and _was_last_marked(gone, old)
        and gone.digest not in are
        and not _same_place(gone, come)
    ):
        words = "written, never read: the last breakpoint is on a block that the next request drops"
        return Change(gone.name, words, _FIXES["note"], *_texts(gone.text, ""))
    if gone and (not come or (come.digest in were and gone.digest not in are)):
        where = _path(gone, before) if before else gone.name
        return Change(where, f"{_what(gone)} is gone", _FIXES[level], *_texts(gone.text, ""))
    assert come
    where = _path(come, sent)
    if not gone or (gone.digest in are and come.digest not in were):
        return Change(where, f"{_what(come)} was inserted", _FIXES[level], *_texts("", come.text))
    inner, *texts = _narrowed(gone.text, come.text)
    if gone.content == come.content and gone.content:
        return Change(where + inner, "same values, other key order", _FIXES["keys"], *_texts(*texts))
    return Change(where + inner, f"{_what(come)} changed", _FIXES[level], *_texts(*texts))


def _level(request: Request, level: str) -> list[Block]:
    if level == "messages":
        return [block for _, block in request.messages.blocks()]
    return list(getattr(request.head, level))


def _what(block: Block) -> str:
    if block.kind in ("tools", "system"):
        return block.label
    what = {"user": "user message", "thinking": "thinking block"}.get(
        block.kind, block.kind.replace("_", " ")
    )
    return f"an empty {what}" if block.text == "" else f"an earlier {what}"


def _path(block: Block, sent: Sent) -> str:
    return next((part.path for part in sent.head_parts if part.digest == block.digest), block.name)


def _was_last_marked(block: Block, request: Request) -> bool:
    last = request.blocks if request.automatic else request.markers[-1].blocks if request.markers else 0
    chain = request.messages.through(SLOTS, last - len(request.head.blocks))
    return request.model.cache.kind == "breakpoints" and chain.last is block


def _same_place(old: Block, new: Block | None) -> bool:
    return new is not None and (new.name, new.kind) == (old.name, old.kind)


def _texts(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    if old is None or new is None:
        return None, None
    at = common_length(old, new)
    window = slice(max(0, at - _KEPT_CHARACTERS), at + _KEPT_CHARACTERS)
    return redacted(old[window]), redacted(new[window])


def _narrowed(old: str | None, new: str | None) -> tuple[str, str | None, str | None]:
    """For JSON: the path of the innermost value that holds the first difference, and its two forms."""
    if old and new and old[0] == new[0] == "{":
        with suppress(ValueError, RecursionError):
            return _descend("", msgspec.json.decode(old), msgspec.json.decode(new))
    return "", old, new


def _descend(path: str, old: Any, new: Any) -> tuple[str, str, str]:
    steps = []
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        steps = [(f".{key}", old[key], new[key]) for key in old]
    elif isinstance(old, list) and isinstance(new, list):
        steps = [(f"[{index}]", *pair) for index, pair in enumerate(zip(old, new, strict=False))]
    for step, was, now in steps:
        if _text(was) != _text(now):
            return _descend(path + step, was, now)
    return path, _text(old), _text(new)


def _text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
