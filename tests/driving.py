"""Driving the app through Textual's pilot."""

import asyncio
import functools
from contextlib import asynccontextmanager

import prefixlab
from prefixlab.config.settings import Config
from prefixlab.extensions.loading import load_catalogue
from prefixlab.lessons.library import find_lesson
from prefixlab.traffic.audit import audit_of
from prefixlab.tui.app import PrefixLab
from prefixlab.tui.learning import start
from prefixlab.tui.traffic import traffic as open_traffic
from prefixlab.tui.workspace import Workspace


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def session(self):
        return self.app.main.workspace.session

    async def settle(self):
        await self.pilot.pause()
        while any(not worker.is_finished for worker in self.app.workers):
            await asyncio.sleep(0.01)
        await self.pilot.pause()

    async def press(self, keys):
        """Keys are separated by spaces; =text types each of its characters."""
        for word in keys.split():
            await self.pilot.press(*(word[1:] if word.startswith("=") else [word]))
            await self.settle()

    @property
    def text(self):
        strips = self.app.screen._compositor.render_strips()
        return "".join(strip.text.rstrip() + "\n" for strip in strips)

    @property
    def notices(self):
        return [notice.message for notice in self.app._notifications]


@asynccontextmanager
async def running(path=None, size=(80, 24), lesson=None, traffic=None):
    catalogue = load_catalogue()
    config = Config(catalogue)
    workspace = Workspace.open(path, catalogue) if path else Workspace(prefixlab.example(), catalogue)
    first = lesson and functools.partial(start, listed=find_lesson(lesson, catalogue))
    if traffic:
        first = functools.partial(open_traffic, audit=audit_of([traffic], catalogue))
    app = PrefixLab(workspace, config, first)
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.settle()
        yield driver


def in_event_loop(test):
    @functools.wraps(test)
    def run(*arguments, **keywords):
        asyncio.run(test(*arguments, **keywords))

    return run
