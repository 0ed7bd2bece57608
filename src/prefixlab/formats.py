"""Everything that a plugin's wire formats and log formats may import."""

from prefixlab.core.blocks import Kind
from prefixlab.core.models import Value
from prefixlab.core.times import Duration
from prefixlab.extensions.hooks import hookimpl
from prefixlab.traffic.calls import Call, Count, Exchange, Terms, milliseconds
from prefixlab.traffic.source import LogFormat, Source
from prefixlab.traffic.wire import (
    Body,
    Json,
    Message,
    Part,
    Prompt,
    Reply,
    Stored,
    WireFormat,
    media,
    message,
    opaque,
    part,
)

__all__ = [
    "Body",
    "Call",
    "Count",
    "Duration",
    "Exchange",
    "Json",
    "Kind",
    "LogFormat",
    "Message",
    "Part",
    "Prompt",
    "Reply",
    "Source",
    "Stored",
    "Terms",
    "Value",
    "WireFormat",
    "hookimpl",
    "media",
    "message",
    "milliseconds",
    "opaque",
    "part",
]
