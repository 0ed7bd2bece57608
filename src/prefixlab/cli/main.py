"""The `prefixlab` command: it runs what was asked for, and gives the exit status."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from prefixlab.cli.arguments import parse
from prefixlab.core.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        module = import_module(f"prefixlab.cli.{arguments.module}")
        status: int = getattr(module, arguments.command)(arguments) or 0
        sys.stdout.flush()
        return status
    except InputError as error:
        return _failed(str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python would try to flush the closed pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except OSError as error:
        return _failed(str(error))


def _failed(message: str) -> int:
    from prefixlab.cli.output import complain

    complain(message)
    return BAD_INPUT
