"""The bundled wire formats and agents' logs. They stand apart from the vendors, as gateways mix the two."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prefixlab.plugin import hookimpl

if TYPE_CHECKING:
    from prefixlab.formats import LogFormat, WireFormat


@hookimpl
def prefixlab_formats() -> list[WireFormat | LogFormat]:
    from prefixlab_formats.chat import ChatCompletions
    from prefixlab_formats.claude_code import ClaudeCode
    from prefixlab_formats.codex import Codex
    from prefixlab_formats.gemini import GenerateContent
    from prefixlab_formats.messages import Messages
    from prefixlab_formats.responses import Responses

    return [Messages(), ChatCompletions(), Responses(), GenerateContent(), ClaudeCode(), Codex()]
