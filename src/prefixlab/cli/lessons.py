"""`learn` and `export`."""

import sys
from argparse import Namespace

from prefixlab.cli.app import launch
from prefixlab.cli.output import Context, has_terminal
from prefixlab.config.folders import progress_file
from prefixlab.core.errors import InputError, unknown
from prefixlab.lessons.lesson import Paragraph, read_lesson
from prefixlab.lessons.library import find_lesson, list_lessons, open_subject
from prefixlab.lessons.progress import read_progress
from prefixlab.render import export as exports
from prefixlab.render.lesson import lesson_table
from prefixlab.render.palette import Palette
from prefixlab.render.stills import page_stills
from prefixlab.session.writing import write_atomically

WIDTHS = range(60, 401)


def learn(arguments: Namespace) -> int | None:
    context = Context(arguments)
    catalogue = context.catalogue
    listed = find_lesson(arguments.lesson, catalogue) if arguments.lesson else None
    lesson = read_lesson(listed.path, catalogue) if listed else None
    if has_terminal() and not arguments.json:
        from prefixlab.tui import learning

        return launch(
            context,
            None,
            lambda screen: learning.start(screen, listed) if listed else learning.lessons(screen),
        )
    if lesson and arguments.json:
        pages = [
            {
                **{key: _joined(getattr(page, key)) for key in ("say", "ask", "explain")},
                "choices": [choice._asdict() for choice in page.choices],
                "budget_usd": page.budget,
            }
            for page in lesson.pages
        ]
        context.print_json({"title": lesson.title, "pages": pages})
    elif lesson:
        stills = (
            still
            for number in range(len(lesson.pages))
            for still in page_stills(lesson, number, context.width)
        )
        context.print(line for still in stills for line, _ in (*still, ([], "")))
    elif arguments.json:
        context.print_json(
            {"lessons": [{"id": one.id, "title": one.title} for one in list_lessons(catalogue)]}
        )
    else:
        context.print(lesson_table(list_lessons(catalogue), read_progress(progress_file())))
    return None


def _joined(paragraphs: list[Paragraph]) -> str:
    return "\n\n".join("".join(piece for piece, _ in paragraph) for paragraph in paragraphs)


def export(arguments: Namespace) -> None:
    context = Context(arguments)
    config = context.config
    form = exports.format_of(arguments.output) if arguments.output else arguments.format or "md"
    if arguments.format not in (None, form):
        raise InputError(f"{arguments.output} is not a name for --format {arguments.format}")
    theme = (arguments.theme or config.theme_name).lower()
    if theme not in config.themes:
        left_out = "".join(f" ({fault})" for fault in config.faults)
        raise InputError(f"{unknown('theme', theme, config.themes)}{left_out}")
    if arguments.width not in WIDTHS:
        raise InputError(f"--width must be from {WIDTHS[0]} to {WIDTHS[-1]}")
    subject = open_subject(arguments.source, context.catalogue)
    text = exports.export(subject, form, Palette(config.themes[theme]), arguments.width, arguments.only)
    if arguments.output:
        write_atomically(arguments.output, text)
    if arguments.json:
        context.print_json({"format": form, "text": text})
    else:
        context.warn()
        sys.stdout.buffer.write(b"" if arguments.output else text.encode())
