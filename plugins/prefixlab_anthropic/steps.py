"""Appended changes and context editing."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from prefixlab.plugin import Content, Conversation, Positive, Step, Tokens, piece, size_of

Trigger = Annotated[Positive | None, Meta(description="instead, whenever the prompt passes this size")]


class AppendTool(Step, frozen=True):
    """Add or remove a tool with a system message, leaving the tool list alone."""

    do = "append-tool"

    tokens: Annotated[Content, Meta(description="the definition's size or text; 0 for a reference")] = 0
    remove: Annotated[bool, Meta(description="a tool_removal instead of a tool_addition")] = False

    def apply(self, conversation: Conversation) -> None:
        if not conversation.supports(self.do, "appended tool changes"):
            return
        if self.tokens and not self.remove and not conversation.tools:
            # With no loaded tool, the first one given by value costs one full miss.
            conversation.tools = (replace(conversation.place(piece("tools", 0)), content=0),)
        conversation.append(piece("system_message", self.tokens)._replace(name="tool change"))

    def describe(self) -> str:
        size = f" of {size_of(self.tokens)}" if self.tokens else ""
        return f"append a {'tool_removal' if self.remove else 'tool_addition'}{size}"


class AppendEffort(Step, frozen=True):
    """Change the effort with a system message, leaving the top-level setting alone."""

    do = "append-effort"

    effort: Annotated[Literal["low", "medium", "high", "xhigh", "max"], Meta(description="from here on")]
    tokens: Annotated[Tokens, Meta(description="the message's own few tokens, which are not published")] = 0

    def apply(self, conversation: Conversation) -> None:
        if conversation.supports(self.do, "per-message effort"):
            conversation.append(piece("system_message", self.tokens)._replace(name="effort message"))

    def describe(self) -> str:
        return f"append effort = {self.effort}"


class _Clear(Step, frozen=True):
    """The server clears blocks, so the thinking check, which sees what the client sent, is not upset."""

    trigger: Trigger = None

    def clear(self, conversation: Conversation) -> None:
        raise NotImplementedError

    def apply(self, conversation: Conversation) -> None:
        if not conversation.supports("clear-context", "context editing"):
            return
        if self.trigger:
            conversation.each_turn(self.do, self._clear_if_due)
        else:
            self.clear(conversation)

    def _clear_if_due(self, conversation: Conversation) -> None:
        if conversation.tokens > (self.trigger or 0):
            self.clear(conversation)

    def _when(self) -> str:
        return f", past {self.trigger:,} tokens" if self.trigger else ""


class ClearToolResults(_Clear, frozen=True):
    """Have the server clear the oldest tool results."""

    do = "clear-tool-results"

    keep: Annotated[Tokens, Meta(description="how many of the newest stay")] = 3

    def clear(self, conversation: Conversation) -> None:
        conversation.history.mask(list(conversation.history.unmasked("tool_result"))[self.keep :])

    def describe(self) -> str:
        return f"clear all but {self.keep} tool results{self._when()}"


class ClearThinking(_Clear, frozen=True):
    """Have the server clear the oldest turns' thinking."""

    do = "clear-thinking"

    keep: Annotated[Positive, Meta(description="how many of the newest turns keep theirs")] = 1

    def clear(self, conversation: Conversation) -> None:
        blocks = conversation.history.unmasked("thinking")
        kept = list(dict.fromkeys(block.turn for block in blocks.values()))[: self.keep]
        conversation.history.mask([slot for slot, block in blocks.items() if block.turn not in kept])

    def describe(self) -> str:
        return f"clear the thinking of all but {self.keep} turns{self._when()}"
