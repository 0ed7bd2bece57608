"""The lesson player."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from textual.binding import Binding

from prefixlab.config.folders import progress_file
from prefixlab.config.settings import Config
from prefixlab.core.errors import InputError
from prefixlab.lessons.challenge import objection
from prefixlab.lessons.lesson import Lesson, Page, read_lesson
from prefixlab.lessons.library import Listed, list_lessons
from prefixlab.lessons.progress import Progress, read_progress, write_progress
from prefixlab.render import lesson as words
from prefixlab.render import summary
from prefixlab.render.text import Line, box, say, wrap
from prefixlab.session.document import Session
from prefixlab.session.reading import parse_session
from prefixlab.session.writing import dump_session
from prefixlab.tui import dialogs
from prefixlab.tui.commands import Keys
from prefixlab.tui.composer import Composer
from prefixlab.tui.practice import Practice
from prefixlab.tui.stage import TALL, Stage
from prefixlab.tui.widgets import Hint
from prefixlab.tui.workspace import Workspace
from prefixlab.whatif.comparison import Comparison

FEWEST_BARS = 4
# The top lines, the columns' names, the legend with a note, and the keys.
OTHER_LINES = 6


def lessons(screen: Composer) -> None:
    listed, progress = list_lessons(screen.workspace.catalogue), read_progress(progress_file())
    rows = words.lesson_table(listed, progress)
    options = [(row, partial(start, screen, one)) for row, one in zip(rows, listed, strict=True)]
    unfinished = (n for n, one in enumerate(listed) if not progress.get(one.id, Progress()).finished)
    screen.open(dialogs.Picker("Lessons", options, next(unfinished, 0)))


def start(screen: Composer, listed: Listed) -> None:
    try:
        lesson = read_lesson(listed.path, screen.workspace.catalogue)
    except InputError as error:
        screen.complain(error)
    else:
        screen.open(Player(lesson, listed.id, screen.config, screen.keys, partial(lessons, screen)))


class Player(Stage):
    BINDINGS = [
        Binding("right,space,enter", "turn_page(1)", priority=True),
        Binding("left,backspace", "turn_page(-1)", priority=True),
        Binding("tab", "read", priority=True),
        Binding("escape", "leave", priority=True),
        *[Binding(str(number), f"choose({number - 1})", priority=True) for number in range(1, 10)],
    ]

    def __init__(
        self, lesson: Lesson, name: str, config: Config, keys: Keys, to_list: Callable[[], None]
    ) -> None:
        progress = read_progress(progress_file()).get(name, Progress())
        # A lesson that was finished is played afresh, but for the work on its challenges.
        ended = progress.finished and progress.page >= len(lesson.pages)
        self.progress = Progress(finished=True, attempts=progress.attempts) if ended else progress
        self.progress.page = max(0, min(self.progress.page, len(lesson.pages) - 1))
        self.lesson, self._name_of_lesson, self._config, self._to_list = lesson, name, config, to_list
        super().__init__(self.page.before_answer, keys)

    @property
    def page(self) -> Page:
        return self.lesson.pages[self.progress.page]

    @property
    def chosen(self) -> str | None:
        label = self.progress.answers.get(self.progress.page)
        return label if any(choice.label == label for choice in self.page.choices) else None

    @property
    def asking(self) -> bool:
        return bool(self.page.choices) and self.chosen is None

    def on_mount(self) -> None:
        self._show_page()

    def on_resize(self) -> None:
        width, height = self.app.size
        needed = len(wrap(self._words(width - 4), width - 4)) + 2
        # In a tall terminal, the words stay near the bars.
        self.timeline.styles.max_height = max(self.timeline.count, FEWEST_BARS) if height >= TALL else None
        self.inspector.styles.height = max(3, min(needed, height - OTHER_LINES - FEWEST_BARS))

    def _show_page(self) -> None:
        page = self.page
        self.show(page.before_answer if self.asking else self._attempt(), (page.focus, None))
        self.on_resize()

    def _attempt(self) -> Comparison:
        """The learner's session for a challenge, or else the page's own."""
        given, text = self.page.comparison, self.progress.attempts.get(self.progress.page)
        if text and self.page.budget is not None:
            with suppress(InputError):
                catalogue = given.simulation.catalogue
                return Comparison(parse_session(text, catalogue), catalogue).finish()
        return given

    def _objection(self) -> str | None:
        page = self.page
        return None if page.budget is None else objection(self.shown, page.comparison, page.budget)

    def _words(self, width: int) -> list[Line]:
        page = self.page
        if page.choices:
            return words.question(page, width) if self.asking else words.answer(page, self.chosen)
        if page.budget is not None:
            return words.challenge(page, page.budget, self._objection())
        return words.paragraphs(page.say)

    def top_lines(self, width: int, height: int) -> list[Line]:
        totals = say(" Predict first: the rest is hidden until you answer.", "muted")
        heading = words.lesson_heading(self.lesson, self.progress.page, width)
        return [heading, totals if self.asking else summary.totals(self.shown, width)]

    def lower_lines(self, width: int, height: int) -> list[Line]:
        return box([], self._words(width - 4), width, height, "tab more")

    def hints(self) -> Sequence[Hint]:
        last = self.progress.page == len(self.lesson.pages) - 1
        onward = ("→", "finish" if last else "next", "screen.turn_page(1)")
        choices = [(str(n + 1), "", f"screen.choose({n})") for n in range(len(self.page.choices))]
        compose = self.hint("edit", "work on it" if self.page.budget else "try it yourself")
        own = [*choices[:-1], (choices[-1][0], "answer", choices[-1][2])] if self.asking else [onward]
        back = [("←", "back", "screen.turn_page(-1)")] * bool(self.progress.page)
        return [
            *own,
            *back,
            compose,
            self.hint("details", "details"),
            self.hint("quit", "quit"),
            ("esc", "lessons", "screen.leave"),
        ]

    def allows(self, command: str) -> bool:
        return command in ("edit", "details", "chart", "rules", "theme", "help", "quit", "go_to")

    def selection_changed(self) -> None:
        """The page's words do not follow the selection."""

    def action_read(self) -> None:
        self.open(dialogs.Page(self.lesson.title, lambda width, _: self._words(width)))

    def _remember(self, progress: Progress | None = None) -> None:
        try:
            write_progress(progress_file(), self._name_of_lesson, progress or self.progress)
        except InputError as error:
            self.complain(error)

    def action_choose(self, index: int) -> None:
        if self.asking and index < len(self.page.choices):
            self.progress.answers[self.progress.page] = self.page.choices[index].label
            self._remember()
            self._show_page()

    def action_turn_page(self, step: int) -> None:
        number = self.progress.page + step
        if step > 0 and self.asking:
            self.notify(f"Make a prediction first, with a key from 1 to {len(self.page.choices)}.")
        elif number == len(self.lesson.pages):
            self._finish()
        elif number >= 0:
            self.progress.page = number
            self._remember()
            self._show_page()

    def _finish(self) -> None:
        pages, answers = self.lesson.pages, self.progress.answers
        marks = [c.right for n, page in enumerate(pages) for c in page.choices if c.label == answers.get(n)]
        if self._objection() is None:
            self._remember(replace(self.progress, finished=True, page=len(pages)))
        if marks:
            self.notify(f"{sum(marks)} of {len(marks)} predictions right.", timeout=3)
        self.action_leave()

    def action_leave(self) -> None:
        if self.is_active:
            self.app.pop_screen()
            self._to_list()

    def action_edit(self) -> None:
        page = self.page
        session = (self.shown if page.budget is not None else page.comparison).simulation.session
        workspace = Workspace(session, page.comparison.simulation.catalogue)
        self.open(Practice(workspace, self._config, self.keys, page, self._keep_attempt))

    def _keep_attempt(self, session: Session) -> None:
        self.progress.attempts[self.progress.page] = dump_session(session, self.shown.simulation.catalogue)
        self._remember()
        self._show_page()
