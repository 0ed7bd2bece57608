"""Steps that change the tools or the system prompt."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import replace

from prefixlab.core.blocks import Block
from prefixlab.core.errors import InputError
from prefixlab.core.models import Positive
from prefixlab.session.content import Content, piece, size_of
from prefixlab.session.conversation import Conversation
from prefixlab.session.document import Step
from prefixlab.session.steps.revision import Revision, Which, index_of

TOOL_LIST = "the tool list"


class _EditPrefix(Revision, frozen=True):
    level: ClassVar[Literal["tools", "system"]]
    what: ClassVar[str]

    def target(self, conversation: Conversation) -> Block:
        blocks: tuple[Block, ...] = getattr(conversation, self.level)
        return blocks[self.pick(blocks, self.what)]

    def revise(self, conversation: Conversation) -> None:
        blocks = list(getattr(conversation, self.level))
        if not blocks and self.tokens:
            blocks.append(conversation.place(piece(self.level, self.tokens)))
        else:
            index = self.pick(blocks, self.what)
            key = (self.level, blocks[index].name or index)
            blocks[index] = self.revised(blocks[index], key, conversation)
        setattr(conversation, self.level, tuple(blocks))

    def describe(self) -> str:
        return self.wording(f"block {self.block} of {self.what}" if self.block else self.what)


class EditSystem(_EditPrefix, frozen=True):
    """Change the system prompt."""

    do = "edit-system"
    level = "system"
    what = "the system prompt"


class EditTools(_EditPrefix, frozen=True):
    """Change a tool's definition."""

    do = "edit-tools"
    level = "tools"
    what = TOOL_LIST


class AddTool(Step, frozen=True):
    """Add a tool at the end of the tool list."""

    do = "add-tool"

    tokens: Annotated[Content, Meta(description="the definition's size or text")]
    name: Annotated[str, Meta(description="for later steps to refer to")] = ""
    deferred: Annotated[bool, Meta(description="outside the prefix until it is referred to")] = False

    def apply(self, conversation: Conversation) -> None:
        tool = conversation.place(piece("tools", self.tokens))
        tool = replace(tool, name=self.name or tool.name)
        if self.deferred and conversation.supports(
            "deferred-tools", "deferred tools", "it is sent like others"
        ):
            conversation.deferred += (tool,)
        else:
            conversation.tools += (tool,)

    def describe(self) -> str:
        return f"add a {'deferred ' * self.deferred}tool of {size_of(self.tokens)}"


class RemoveTool(Step, frozen=True):
    """Take a tool out of the tool list."""

    do = "remove-tool"

    block: Which = None

    def apply(self, conversation: Conversation) -> None:
        tools = (*conversation.tools, *conversation.deferred)
        gone = tools[index_of(self.block, tools, TOOL_LIST)]
        conversation.tools = tuple(tool for tool in conversation.tools if tool is not gone)
        conversation.deferred = tuple(tool for tool in conversation.deferred if tool is not gone)

    def describe(self) -> str:
        return f"remove tool {self.block or 1}"


class SwapTools(Step, frozen=True):
    """Let two tools change places."""

    do = "swap-tools"

    block: Which = None
    with_block: Annotated[Positive | str, Meta(description="the other tool's name or number")] = 2

    def apply(self, conversation: Conversation) -> None:
        tools = list(conversation.tools)
        first, second = (index_of(which, tools, TOOL_LIST) for which in (self.block, self.with_block))
        if first == second:
            raise InputError("block and with_block are the same tool")
        tools[first], tools[second] = tools[second], tools[first]
        conversation.tools = tuple(tools)

    def describe(self) -> str:
        return f"swap tools {self.block or 1} and {self.with_block}"


class DeferTool(Step, frozen=True):
    """Move a tool out of the prefix by marking it deferred, or back in."""

    do = "defer-tool"

    block: Which = None
    deferred: Annotated[bool, Meta(description="false brings a deferred tool back in")] = True

    def apply(self, conversation: Conversation) -> None:
        if not conversation.supports("deferred-tools", "deferred tools"):
            return
        loaded, deferred = list(conversation.tools), list(conversation.deferred)
        source, target = (loaded, deferred) if self.deferred else (deferred, loaded)
        target.append(
            source.pop(index_of(self.block, source, TOOL_LIST if self.deferred else "the deferred list"))
        )
        conversation.tools, conversation.deferred = tuple(loaded), tuple(deferred)

    def describe(self) -> str:
        return f"{'defer' if self.deferred else 'load deferred'} tool {self.block or 1}"
