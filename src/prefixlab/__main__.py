import os
import sys

# `python -m` puts the working directory first on the path, where a file could stand in for a plugin.
sys.path[:] = [folder for folder in sys.path if folder not in ("", os.getcwd())]  # noqa: PTH109

from prefixlab.cli.main import main  # noqa: E402

raise SystemExit(main())
