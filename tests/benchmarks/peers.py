"""`audit` beside the tools that do part of its job, on logs that are made anew for each run."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from decimal import Decimal
from functools import partial
from pathlib import Path

from corpus import write_exchanges, write_transcripts
from table import memory_row, row, side_by_side, timed

import prefixlab

AUDIT = [sys.executable, "-m", "prefixlab", "audit"]
BARE = """
import msgspec, pathlib, sys
class Line(msgspec.Struct): pass
decode = msgspec.json.Decoder(Line).decode
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb", 2**16): decode(line)
"""


def quietly(command, **environment):
    env = {**os.environ, **environment}
    return partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL, env=env)


def install(folder):
    """For each peer, a function from a folder of transcripts to its run."""
    quietly([sys.executable, "-m", "venv", folder])()
    quietly([folder / "bin/pip", "install", "-q", "cachemiss==0.2.0", "kvleak==0.12.0"])()
    peers = {
        "cachemiss 0.2.0": lambda logs: quietly(
            [folder / "bin/cachemiss", "--root", logs / "projects", "ledger", "--since", "all"]
        ),
        "kvleak 0.12.0": lambda logs: quietly([folder / "bin/kvleak", "audit", "--path", logs]),
    }
    if shutil.which("npm"):
        quietly(["npm", "install", "--silent", "--prefix", folder, "ccusage@20.0.24"])()
        ccusage = [folder / "node_modules/.bin/ccusage", "claude", "daily", "--offline", "--json"]
        peers["ccusage 20.0.24"] = lambda logs: quietly(ccusage, CLAUDE_CONFIG_DIR=str(logs))
    return peers


def peak_memory(command):
    """Of a process and its children together, with shared pages counted once. It needs Linux."""
    process, peak = subprocess.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(OSError, TypeError):
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            maps = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in (process.pid, *children))
            peak = max(peak, sum(int(re.search(r"Pss: +(\d+)", text)[1]) for text in maps) * 1024)
        time.sleep(0.02)
    return peak


def transcripts(folder, megabytes, peers, goals):
    logs = folder / f"{megabytes}"
    bill = write_transcripts(logs, megabytes, random.getrandbits(32))
    printed = subprocess.run([*AUDIT, logs, "--json"], check=True, capture_output=True).stdout
    assert Decimal(json.loads(printed)["totals"]["usd"]) == bill
    others = {name: run(logs) for name, run in peers.items() if name in goals or megabytes <= 100}
    others["only checking the JSON, on one core"] = quietly([sys.executable, "-c", BARE, logs])
    ours, *theirs = side_by_side([quietly([*AUDIT, logs]), *others.values()], 7 if megabytes <= 100 else 3)
    what = f"{megabytes:,} MB of transcripts"
    row(f"{what}: `audit`", ours)
    for name, seconds in zip(others, theirs, strict=True):
        # The time is the peer's, and the ratio is the audit's to that.
        row(f"{what}: {name}", seconds, seconds**2 / ours, "0.5×" * (name in goals))
    if megabytes > 100:
        memory_row(f"{what}: `audit`'s memory", peak_memory([*AUDIT, logs]), goal="150 MiB")
    else:
        row(f"{what}: `prefixlab.audit()`", timed(partial(prefixlab.audit, logs), 3))
        row(f"{what}: `advise`", timed(quietly([*AUDIT[:-1], "advise", logs]), 3))


def bodies(folder):
    path = folder / "exchanges.jsonl"
    for megabytes in (100, 1000):
        distinct = write_exchanges(path, megabytes, random.getrandbits(32))
        what = f"{path.stat().st_size / 1e6:,.0f} MB of bodies, {distinct / 1e6:.0f} MB of them distinct"
        row(f"{what}: `audit`", timed(quietly([*AUDIT, path]), 1))
        memory_row(f"{what}: its memory", peak_memory([*AUDIT, path]))


def traffic(folder):
    peers = install(folder / "peers")
    transcripts(folder, 100, peers, ("cachemiss 0.2.0", "kvleak 0.12.0"))
    transcripts(folder, 1000, peers, ("ccusage 20.0.24",))
    bodies(folder)
