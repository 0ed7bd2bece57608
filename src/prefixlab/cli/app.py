"""`prefixlab [PATH]`."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from prefixlab.cli.output import Context, complain, has_terminal, holds_traffic
from prefixlab.core.errors import InputError
from prefixlab.session.reading import EXAMPLE, read_session
from prefixlab.tui.workspace import Workspace

if TYPE_CHECKING:
    from prefixlab.tui.composer import Composer

# Textual waits out a frame between two repaints, so a shorter frame answers a quick second key sooner.
os.environ.setdefault("TEXTUAL_FPS", "240")


def app(arguments: Namespace) -> int:
    context, paths = Context(arguments), arguments.paths
    if not (paths and holds_traffic(paths, context)):
        return launch(context, paths[0] if paths else None)
    if not has_terminal():
        raise InputError("the app needs a terminal; `prefixlab audit PATH` prints the summary instead")
    from prefixlab.cli.traffic import audited
    from prefixlab.tui.traffic import traffic

    return launch(context, None, partial(traffic, audit=audited(paths, context)))


def launch(context: Context, path: Path | None, first: Callable[[Composer], None] | None = None) -> int:
    """`first` is done as soon as the app is up."""
    catalogue = context.catalogue
    workspace = (
        Workspace.open(path, catalogue) if path else Workspace(read_session(EXAMPLE, catalogue), catalogue)
    )
    if not has_terminal():
        raise InputError("the app needs a terminal; `prefixlab run FILE` prints a session instead")

    from prefixlab.tui.app import PrefixLab

    lab = PrefixLab(workspace, context.config, first)
    gc.freeze()
    # The threads that read keys and write the screen must not wait 5 ms at a time behind a simulation.
    sys.setswitchinterval(0.0005)
    try:
        lab.run()
    finally:
        for rescued in lab.rescue():
            complain(f"your unsaved session is in {rescued}")
    return lab.return_code or 0
