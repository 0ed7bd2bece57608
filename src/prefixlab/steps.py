"""The session steps, for use from Python."""

from prefixlab.session.steps import *  # noqa: F403
from prefixlab.session.steps import __all__ as __all__
