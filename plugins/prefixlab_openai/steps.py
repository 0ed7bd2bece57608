"""Input items that change the configuration without touching the prefix."""

from typing import Annotated, Literal

from msgspec import Meta

from prefixlab.plugin import Content, Conversation, InputError, Step, piece, size_of

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

_UPDATE = "configuration_update"


class ConfigurationUpdate(Step, frozen=True):
    """Change the effort, the output format or the tools with an appended item."""

    do = "configuration-update"

    effort: Annotated[Effort | None, Meta(description="from here on")] = None
    output_format: Annotated[str, Meta(description="a name for the new schema")] = ""
    tokens: Annotated[Content, Meta(description="the size of the tools or schema that it carries")] = 0

    def apply(self, conversation: Conversation) -> None:
        if not conversation.supports(self.do, _UPDATE):
            return
        if conversation.appended and conversation.appended[-1].name == _UPDATE:
            raise InputError("the API rejects two adjacent updates; put both changes in one")
        if "compact" in conversation.hooks:
            raise InputError("the API takes no update together with automatic compaction")
        conversation.append(piece("system_message", self.tokens)._replace(name=_UPDATE))

    def describe(self) -> str:
        return f"append a {_UPDATE}" + (f": effort = {self.effort}" if self.effort else "")


class AdditionalTools(Step, frozen=True):
    """Add tools with an appended item."""

    do = "additional-tools"

    tokens: Annotated[Content, Meta(description="the definitions' size or text")]

    def apply(self, conversation: Conversation) -> None:
        if conversation.supports(self.do, "additional_tools"):
            conversation.append(piece("system_message", self.tokens)._replace(name="additional_tools"))

    def describe(self) -> str:
        return f"append additional_tools of {size_of(self.tokens)}"
