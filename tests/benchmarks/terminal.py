"""A program in a real pseudo-terminal, timed from a key to the text that answers it."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import tempfile
import termios
import time

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")
TIMEOUT = 15
UNSET = ("COLUMNS", "LINES", "NO_COLOR", "PYTHONDONTWRITEBYTECODE")


class Terminal:
    def __init__(self, command, size=(80, 24), home=None):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self._home = tempfile.TemporaryDirectory()
        environment = {key: value for key, value in os.environ.items() if key not in UNSET}
        environment |= {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "PREFIXLAB_HOME": home or self._home.name,
        }
        self._since = time.perf_counter()
        self._output = b""
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=environment)
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        self._home.cleanup()

    def press(self, keys):
        self._output = b""
        self._since = time.perf_counter()
        os.write(self._master, keys.encode())

    def wait_for(self, *texts):
        """The seconds from the last key, or from the start, until all of `texts` had been drawn."""
        arrived = time.perf_counter()
        while not all(text.encode() in ESCAPES.sub(b"", self._output) for text in texts):
            if arrived - self._since > TIMEOUT or not select.select([self._master], [], [], TIMEOUT)[0]:
                drawn = ESCAPES.sub(b"", self._output)[-3000:].decode(errors="replace")
                raise TimeoutError(f"{texts} never appeared in {drawn}")
            self._output += os.read(self._master, 1 << 20)
            arrived = time.perf_counter()
        return arrived - self._since

    def settle(self, quiet=0.05):
        """Wait until nothing more is drawn; a blinking cursor never stops, so only for a second."""
        deadline = time.perf_counter() + 1
        while time.perf_counter() < deadline and select.select([self._master], [], [], quiet)[0]:
            os.read(self._master, 1 << 20)
