"""The [keys] table."""

import re
import unicodedata
from collections.abc import Mapping

from prefixlab.core.errors import InputError, unknown
from prefixlab.core.tables import key_name

_KEY = re.compile(r"((?:(?:ctrl|shift|alt|meta|super)[+-])*)(.+)", re.IGNORECASE)
_NAMED = re.compile(
    r"f\d\d?|up|down|left|right|home|end|pageup|pagedown|insert|delete|backspace|tab|enter|escape"
    r"|slash|backslash|plus|minus|at|underscore"
)


def split_keys(given: str) -> list[str]:
    return [key.strip() for key in given.split(",") if key.strip()]


def with_own_keys(defaults: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """A key that the user binds is taken away from the command that has it by default."""
    chosen = {key_name(command): list(map(_tidy, split_keys(given))) for command, given in own.items()}
    for command in chosen.keys() - defaults.keys():
        raise unknown("command", command, defaults)
    taken = [key for keys in chosen.values() for key in keys]
    for key in taken:
        if taken.count(key) > 1:
            raise InputError(f"{key} is bound twice")
    return {
        command: ",".join(chosen.get(command, [key for key in split_keys(given) if key not in taken]))
        for command, given in defaults.items()
    }


def _tidy(key: str) -> str:
    match = _KEY.fullmatch(key)
    modifiers, name = (match[1].lower().replace("-", "+"), match[2]) if match else ("", key)
    if len(name) == 1:
        return modifiers + (name.lower() if modifiers else name)
    if not _NAMED.fullmatch(name.lower()):
        try:
            unicodedata.lookup(name.replace("_", " "))
        except KeyError:
            raise InputError(f"{key!r} is not a key; write one like e, ctrl+e or f2") from None
    return modifiers + name.lower()
