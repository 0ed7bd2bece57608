"""The pytest plugin. Every pytest run imports this file, so all else is imported when the fixture is used."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from prefixlab.testing.matcher import Matcher


@pytest.fixture
def prefixlab_snapshot(request: pytest.FixtureRequest) -> Matcher:
    """Call it with a session, a file or a lesson's id, to compare that with its syrupy snapshot."""
    if not request.config.pluginmanager.has_plugin("syrupy"):
        pytest.fail("prefixlab_snapshot needs the package syrupy", pytrace=False)
    from prefixlab.testing.matcher import Matcher

    return Matcher(request.getfixturevalue("snapshot"), request.path.parent)
