"""Everything that a plugin may import."""

from prefixlab.core.blocks import Block
from prefixlab.core.chain import Chain
from prefixlab.core.errors import InputError
from prefixlab.core.models import CacheRules, Meter, Model, Positive
from prefixlab.core.request import Request
from prefixlab.core.times import Duration
from prefixlab.engine.cache import BELOW_MINIMUM, NO_BREAKPOINT, Cache, Entry, Rejected, Served
from prefixlab.engine.difference import shared_tokens
from prefixlab.engine.outcome import Outcome
from prefixlab.extensions.hooks import hookimpl
from prefixlab.session.content import Content, Piece, Tokens, piece, size_of
from prefixlab.session.conversation import Conversation
from prefixlab.session.document import Step
from prefixlab.session.steps import (
    AddTool,
    AppendSystem,
    DeferTool,
    EditMessage,
    EditTools,
    RemoveThinking,
    RemoveTool,
    Set,
)
from prefixlab.vendors.vendor import Vendor
from prefixlab.whatif.edit import Edit, Spot

__all__ = [
    "BELOW_MINIMUM",
    "NO_BREAKPOINT",
    "AddTool",
    "AppendSystem",
    "Block",
    "Cache",
    "CacheRules",
    "Chain",
    "Content",
    "Conversation",
    "DeferTool",
    "Duration",
    "Edit",
    "EditMessage",
    "EditTools",
    "Entry",
    "InputError",
    "Meter",
    "Model",
    "Outcome",
    "Piece",
    "Positive",
    "Rejected",
    "RemoveThinking",
    "RemoveTool",
    "Request",
    "Served",
    "Set",
    "Spot",
    "Step",
    "Tokens",
    "Vendor",
    "hookimpl",
    "piece",
    "shared_tokens",
    "size_of",
]
