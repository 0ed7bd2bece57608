"""A session or a lesson as a file to share."""

from pathlib import Path
from typing import Literal

from prefixlab.core.errors import InputError
from prefixlab.lessons.lesson import Lesson
from prefixlab.render.markdown import lesson_markdown, session_markdown
from prefixlab.render.palette import Palette
from prefixlab.render.stills import page_stills, session_still
from prefixlab.render.svg import svg
from prefixlab.whatif.comparison import Comparison

Format = Literal["md", "svg"]
WIDTH = 100


def format_of(path: Path) -> Format:
    formats: dict[str, Format] = {".md": "md", ".markdown": "md", ".svg": "svg"}
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: an export's name ends in .md or .svg")
    return formats[path.suffix.lower()]


def export(
    subject: Comparison | Lesson, form: Format, palette: Palette, width: int = WIDTH, only: int | None = None
) -> str:
    """`only` is the one page of a lesson to export, or the turn of a session to select."""
    what, most = (
        ("page", len(subject.pages)) if isinstance(subject, Lesson) else ("turn", subject.simulation.turns)
    )
    if only is not None and not 1 <= only <= most:
        raise InputError(f"there is no {what} {only}; the last is {most}")
    if isinstance(subject, Comparison):
        return (
            session_markdown(subject, width)
            if form == "md"
            else svg(session_still(subject, width, only), width, palette)
        )
    numbers = [only - 1] if only else range(most)
    if form == "md":
        return lesson_markdown(subject, numbers, width)
    stills = [still for number in numbers for still in page_stills(subject, number, width)]
    return svg([line for still in stills for line in (*still, ([], "background"))][:-1], width, palette)
