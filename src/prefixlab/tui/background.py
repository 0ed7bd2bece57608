"""Running jobs between keystrokes."""

import asyncio
from collections.abc import Callable
from time import perf_counter
from typing import Any, cast

from textual.widget import Widget

from prefixlab.core.errors import InputError
from prefixlab.tui.widgets import PaletteApp
from prefixlab.whatif.jobs import Job

AT_ONCE_SECONDS = 0.012
SLICE_SECONDS = 0.004
# A key takes many turns of the event loop to reach the screen. No slice comes between them.
ANSWER_SECONDS = 0.012


def work_for(job: Job[object], seconds: float) -> bool:
    """Work on a job for about that long; True if it is finished."""
    deadline = perf_counter() + seconds
    return all(perf_counter() < deadline and not show for show in job)


def run_job(
    widget: Widget,
    group: str,
    job: Job[object],
    on_error: Callable[[InputError], None],
    at_once: float = AT_ONCE_SECONDS,
) -> None:
    """Do a short job now, and the rest of a long one in slices. It replaces the group's last job."""
    widget.workers.cancel_group(widget, group)

    def finished(seconds: float) -> bool:
        try:
            return work_for(job, seconds)
        except InputError as error:
            on_error(error)
            return True

    async def rest() -> None:
        app = cast(PaletteApp, widget.app)
        while True:
            # Sleeping for a moment, not for 0, lets the input thread have its turn.
            await asyncio.sleep(0.0002)
            if perf_counter() - app.last_input > ANSWER_SECONDS and finished(SLICE_SECONDS):
                return

    if not finished(at_once):
        work: Callable[[], Any] = rest
        widget.run_worker(work, group=group)
