"""The hooks that a plugin module can implement."""

from collections.abc import Iterable
from pathlib import Path

import pluggy

from prefixlab.vendors.vendor import Vendor

GROUP = "prefixlab"

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def prefixlab_vendors() -> Iterable[Vendor]:
    """The vendors that the plugin adds."""
    raise NotImplementedError


@hookspec
def prefixlab_lessons() -> Iterable[Path]:
    """The lesson files that the plugin adds."""
    raise NotImplementedError
