"""For the tests of plugins and lessons. pytest imports this at start-up, so it imports the rest late."""


def assert_conforms(plugin: str) -> None:
    """Run `prefixlab plugins check` on an installed plugin, and fail with all that it finds."""
    __tracebackhide__ = True
    from prefixlab.extensions.conformance import check_plugin
    from prefixlab.extensions.loading import load_catalogue

    failed = [result for result in check_plugin(plugin, load_catalogue()) if result.failure]
    if failed:
        raise AssertionError("\n".join(": ".join(result) for result in failed))
