"""From a Session back to a file, keeping what its author typed wherever it still holds."""

import os
import re
import shutil
from collections import defaultdict, deque
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import tomli_w

from prefixlab.core.errors import InputError
from prefixlab.core.tables import Table
from prefixlab.session.document import FORMAT, Session, step_table
from prefixlab.session.reading import parse_session
from prefixlab.vendors.catalogue import Catalogue

_TABLES = ("", "prefix", "cache", "settings")

# Strings are matched so that a # or a [ inside one is passed over.
_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\\n])*"|\'[^\'\n]*\''''
    r"|(?P<comment>\#[^\n]*)"
    r"|^[ \t]*\[\[?[ \t]*(?P<header>(?i:prefix|cache|settings|step|page))[ \t]*\]\]?",
    re.DOTALL | re.MULTILINE,
)

Sections = list[tuple[str, str]]


def dump_session(session: Session, catalogue: Catalogue, typed: str = "") -> str:
    """`typed` is the file's earlier text. Its unchanged tables stay as they are, and no comment is lost."""
    new = _render(session)
    if typed:
        with suppress(InputError):
            text = _join(_keep_typed(new, _render(parse_session(typed, catalogue)), _split(typed)))
            if parse_session(text, catalogue) == session:
                return text
    return _comments(typed) + _join([text for _, text in new])


def write_atomically(path: Path, text: str) -> None:
    """The file holds either its old text or the new, whatever happens."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name[:100]}.{os.getpid()}.tmp")
    try:
        with temporary.open("w", encoding="utf-8") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def inline(value: object) -> str:
    """A value as TOML. tomli-w would move a list's tables out to the end of the file."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {inline(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")


def _lines(table: Table) -> str:
    lines = []
    for key, value in table.items():
        if isinstance(value, list | tuple) and len(inline(value)) > 80:
            lines.append(f"{_key(key)} = [\n" + "".join(f"  {inline(item)},\n" for item in value) + "]\n")
        elif isinstance(value, list | tuple | dict):
            lines.append(f"{_key(key)} = {inline(value)}\n")
        else:
            # A multi-line string would turn CRLF into LF.
            lines.append(tomli_w.dumps({key: value}, multiline_strings="\r" not in str(value)))
    return "".join(lines)


def _render(session: Session) -> Sections:
    tables = (session.prefix.to_table(), session.cache.to_table(), session.settings)
    return [
        ("", _lines({"format": FORMAT, **session.options.to_table()})),
        *[(name, f"[{name}]\n{_lines(t)}" if t else "") for name, t in zip(_TABLES[1:], tables, strict=True)],
        *[("step", "[[step]]\n" + _lines(step_table(step))) for step in session.steps],
        *[("page", f"[[page]]\n{_lines(page)}") for page in session.pages],
    ]


def _split(text: str) -> Sections:
    """The file cut before each table and the comment lines just above it."""
    starts = [(0, "")]
    above = comment_end = -1
    for token in _TOKEN.finditer(text):
        line = text.rfind("\n", 0, token.start()) + 1
        if token["comment"] and not text[line : token.start()].strip():
            above = above if line == comment_end + 1 and above >= 0 else line
            comment_end = token.end()
        elif token["header"]:
            starts.append(
                (above if line == comment_end + 1 and above >= 0 else line, token["header"].lower())
            )
    return [(name, text[start:end]) for (start, name), (end, _) in pairwise([*starts, (len(text), "")])]


def _keep_typed(new: Sections, old: Sections, typed: Sections) -> list[str]:
    tables = {name: text for name, text in typed if name in _TABLES}
    texts = []
    for (name, now), (_, was) in zip(new[: len(_TABLES)], old, strict=False):
        texts.append(tables.get(name, now) if now == was else _comments(tables.get(name, "")) + now)
    for kind in ("step", "page"):
        now_listed, was_listed, typed_listed = (
            [text for name, text in one if name == kind] for one in (new, old, typed)
        )
        if len(typed_listed) != len(was_listed):
            raise InputError(f"each {kind} was typed in an inline array")
        texts += _keep_listed(now_listed, was_listed, typed_listed)
    return texts


def _keep_listed(new: list[str], old: list[str], typed: list[str]) -> list[str]:
    """An unchanged table keeps its text, wherever it has moved. Another's comments stay where it stood."""
    waiting: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, text in enumerate(old):
        waiting[text].append(index)
    sources = [waiting[text].popleft() if waiting[text] else None for text in new]
    texts = [text if source is None else typed[source] for text, source in zip(new, sources, strict=True)] + [
        ""
    ]
    places = {source: place for place, source in enumerate(sources) if source is not None}
    orphans: defaultdict[int, str] = defaultdict(str)
    place = 0
    for index, text in enumerate(typed):
        if index in places:
            place = places[index] + 1
        else:
            orphans[place] += _comments(text)
    return [orphans[place] + text for place, text in enumerate(texts)]


def _comments(text: str) -> str:
    return "".join(f"{token['comment']}\n" for token in _TOKEN.finditer(text) if token["comment"])


def _join(texts: list[str]) -> str:
    return "\n".join(text.strip("\n") + "\n" for text in texts if text.strip())
