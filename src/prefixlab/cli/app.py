"""`prefixlab [PATH]`."""

import gc
import os
import sys
from argparse import Namespace

from prefixlab.cli.output import Context, complain
from prefixlab.core.errors import InputError
from prefixlab.session.reading import EXAMPLE, read_session
from prefixlab.tui.workspace import Workspace


def app(arguments: Namespace) -> int:
    context = Context(arguments)
    catalogue = context.catalogue
    if arguments.path:
        workspace = Workspace.open(arguments.path, catalogue)
    else:
        workspace = Workspace(read_session(EXAMPLE, catalogue), catalogue)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("the app needs a terminal; `prefixlab run FILE` prints a session instead")

    # Textual waits out a frame between two repaints, so a shorter frame answers a quick second key sooner.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    from prefixlab.tui.app import PrefixLab

    lab = PrefixLab(workspace, context.config)
    gc.freeze()
    try:
        lab.run()
    finally:
        lab.main.workspace.rescue()
        if rescued := lab.main.workspace.rescued:
            complain(f"your unsaved session is in {rescued}")
    return lab.return_code or 0
