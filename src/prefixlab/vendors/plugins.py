"""What is known of each installed plugin, and whose fault an exception is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from traceback import walk_tb

from prefixlab.core.errors import InputError


class PluginError(InputError):
    """A plugin's code failed, so there is no result."""


@dataclass
class Plugin:
    name: str
    origin: str
    """`bundled`, the distribution's name, or the path of a user's file."""
    version: str = ""
    package: str = ""
    """The top-level module of its code."""
    models: list[str] = field(default_factory=list)
    lessons: list[Path] = field(default_factory=list)
    formats: Callable[[], list[object]] | None = None
    """Gives its wire formats and log formats."""
    fault: str = ""
    """Why it was left out."""


def describe_exception(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def culprit(error: BaseException, plugins: Iterable[Plugin]) -> Plugin | None:
    """The plugin whose code is innermost in the exception's traceback."""
    packages = {plugin.package: plugin for plugin in plugins if plugin.package}
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    return next(filter(None, (packages.get(module.partition(".")[0]) for module in reversed(modules))), None)
