"""The hooks that a plugin module can implement."""

from collections.abc import Iterable

import pluggy

from prefixlab.vendors.vendor import Vendor

GROUP = "prefixlab"

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def prefixlab_vendors() -> Iterable[Vendor]:
    """The vendors that the plugin adds."""
    raise NotImplementedError
