"""Google's Gemini models."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from prefixlab.plugin import Cache, Conversation, Edit, Model, Positive, Request, Spot, Step, Vendor, hookimpl
from prefixlab_google import plans
from prefixlab_google.explicit import ExplicitCaches


class DropSignature(Step, frozen=True):
    """Send a turn's answer back without its thought signature."""

    do = "drop-signature"

    turn: Annotated[Positive, Meta(description="the earlier turn, from 1")]

    def apply(self, conversation: Conversation) -> None:
        conversation.history.find(self.turn, "thinking")
        conversation.each_turn(self, self._send)

    def _send(self, conversation: Conversation) -> None:
        """Only the calls since the last user message are checked, so this waits for the turn's input."""
        conversation.stop(self)
        history = conversation.history
        slots = list(history.find(self.turn, "thinking"))
        if "signatures" in conversation.model.features and slots[0] > history.user_slot:
            conversation.reject_once(
                f"the function call of turn {self.turn} is missing its thought_signature"
            )
        else:
            history.remove(slots)

    def describe(self) -> str:
        return f"drop turn {self.turn}'s thought signature"


class Google(Vendor):
    steps = (DropSignature,)

    def open_cache(self, model: Model) -> Cache:
        return ExplicitCaches(model.cache.minimum, implicit=super().open_cache(model))

    def edits(self, spot: Spot) -> Iterator[Edit]:
        turn, needs = spot.earlier("thinking", newest=True)
        yield Edit("", "Drop a recent thought signature", DropSignature(turn=turn), needs=needs)

    def cache_fields(self, request: Request) -> dict[str, dict[str, Any]]:
        return plans.cache_fields(request)


@hookimpl
def prefixlab_vendors() -> list[Vendor]:
    return [Google(Path(__file__).with_name("vendor.toml"))]
