"""For the tests of plugins and lessons. pytest imports this at start-up, so it imports the rest late."""

from collections.abc import Mapping
from os import PathLike
from typing import Any


def assert_conforms(plugin: str) -> None:
    """Run `prefixlab plugins check` on an installed plugin, and fail with all that it finds."""
    __tracebackhide__ = True
    from prefixlab.extensions.conformance import check_plugin
    from prefixlab.extensions.loading import load_catalogue

    failed = [result for result in check_plugin(plugin, load_catalogue()) if result.failure]
    if failed:
        raise AssertionError("\n".join(": ".join(result) for result in failed))


def assert_prefix_stable(
    *traffic: str | PathLike[str] | Mapping[str, Any],
    budget: float | str | None = None,
    waive: Mapping[str, str] | None = None,
) -> None:
    """`prefixlab check` on logs, or on request bodies in the order sent. `waive` gives each name a reason."""
    __tracebackhide__ = True
    from prefixlab.testing.traffic import faults_in

    if faults := faults_in(traffic, budget, waive):
        raise AssertionError(faults)
