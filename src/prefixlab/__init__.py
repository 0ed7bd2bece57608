"""See which edits restart an LLM's prompt cache, which void its thinking, and what each costs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prefixlab.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Importing any submodule runs this file, so the API is loaded only when it is asked for.
        if name == "steps":
            return import_module("prefixlab.steps")
        api = import_module("prefixlab.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
        raise AttributeError(f"module 'prefixlab' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
