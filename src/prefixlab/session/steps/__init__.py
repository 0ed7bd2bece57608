"""The steps that every vendor has. Plugins add their own."""

from prefixlab.session.document import Step, Turn
from prefixlab.session.steps.flow import AppendSystem, Pause, Rewind, Set, SetCache, SwitchModel
from prefixlab.session.steps.messages import (
    Compact,
    DeleteMessage,
    EditMessage,
    RemoveThinking,
    RestoreThinking,
    SwapMessages,
)
from prefixlab.session.steps.prefix import AddTool, DeferTool, EditSystem, EditTools, RemoveTool, SwapTools

STEPS: tuple[type[Step], ...] = (
    Turn,
    EditSystem,
    EditTools,
    EditMessage,
    Set,
    SwitchModel,
    AppendSystem,
    Pause,
    AddTool,
    RemoveTool,
    SwapTools,
    DeferTool,
    DeleteMessage,
    SwapMessages,
    RemoveThinking,
    RestoreThinking,
    Compact,
    SetCache,
    Rewind,
)

__all__ = [
    "STEPS",
    "AddTool",
    "AppendSystem",
    "Compact",
    "DeferTool",
    "DeleteMessage",
    "EditMessage",
    "EditSystem",
    "EditTools",
    "Pause",
    "RemoveThinking",
    "RemoveTool",
    "RestoreThinking",
    "Rewind",
    "Set",
    "SetCache",
    "SwapMessages",
    "SwapTools",
    "SwitchModel",
    "Turn",
]
