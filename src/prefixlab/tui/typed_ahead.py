"""Keeps keys in order in a dialog with fields, however fast they come."""

import asyncio
from contextlib import suppress

from textual import events

from prefixlab.tui.dialogs import Dialog

# A field that has crashed never catches up, and the app must still end.
LONGEST_WAIT_SECONDS = 5


class FieldDialog(Dialog):
    """A field types from a queue of its own, so a binding such as Backspace waits for that."""

    async def take_key(self, event: events.Key) -> bool:
        field = self.focused
        if field is None or field.check_consume_key(event.key, event.character):
            return False
        caught_up = asyncio.Event()
        if field.call_later(caught_up.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(caught_up.wait(), LONGEST_WAIT_SECONDS)
        return await super().take_key(event)
