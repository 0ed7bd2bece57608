"""The hooks that a plugin module can implement."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from prefixlab.traffic.source import LogFormat
    from prefixlab.traffic.wire import WireFormat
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


@hookspec
def prefixlab_formats() -> Iterable[WireFormat | LogFormat]:
    """The wire formats and the kinds of log that the plugin adds. Called only when traffic is read."""
    raise NotImplementedError
