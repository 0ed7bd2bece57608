"""What several formats need."""

from collections.abc import Iterable, Mapping
from typing import Any

from prefixlab.formats import Duration, Json, Value, opaque

MARKER_KEYS = ("cache_control", "prompt_cache_breakpoint")

_EMPTY: tuple[object, ...] = (None, [], {})
# Such fields of a tool hold credentials.
_SECRET_KEYS = ("authorization", "authorization_token", "headers", "server_url")


def lifetime(options: Json | None) -> int | None:
    """A marker's lifetime: 0 if it names none, and None if there is no marker."""
    return None if options is None else int(Duration.parse(options["ttl"])) if options.get("ttl") else 0


def marker(block: Json) -> int | None:
    return lifetime(next((block[key] for key in MARKER_KEYS if block.get(key)), None))


def bare(block: Json, *dropped: str) -> Json:
    """The server parses a block, so its own keys' order and its empty fields make no difference."""
    return {
        key: opaque(value) if key in _SECRET_KEYS else value
        for key, value in sorted(block.items())
        if value not in _EMPTY and key not in MARKER_KEYS and key not in dropped
    }


def listed(content: Any) -> list[Json]:
    """Text is the same as one text block."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def given(settings: Mapping[str, Any]) -> dict[str, Value]:
    """The settings that have a value; one that is JSON goes by its fingerprint."""
    return {
        name: value if isinstance(value, bool | int | str) else opaque(value)[:9]
        for name, value in settings.items()
        if value is not None
    }


def joined(pieces: Iterable[Any]) -> str:
    return "".join([piece for piece in pieces if piece])
