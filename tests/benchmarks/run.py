"""Times prefixlab beside its peers and Textual's own costs. docs/performance.md gives the method."""

import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path
from statistics import median

import genai_prices
from corpus import write_transcripts
from peers import traffic
from table import memory_row, row, side_by_side, timed
from terminal import Terminal

import prefixlab
from prefixlab.extensions.loading import load_catalogue
from prefixlab.whatif.comparison import Priced
from prefixlab.whatif.jobs import complete
from prefixlab.whatif.menu import open_menu

APP = [sys.executable, "-m", "prefixlab"]
BASELINE = [sys.executable, str(Path(__file__).with_name("baselines.py"))]
ROUNDS = 21

HEAD = 'model = "claude-opus-5-5"\n[prefix]\ntools = 8000\nsystem = 4000\n'
TURN = '[[step]]\ndo = "turn"\ntool_result = 50\nthinking = 20\nreply = 20\n'


def long_session(turns):
    return f"{HEAD}{TURN}repeat = {turns}\n"


def edited_session(turns, edit):
    return HEAD + TURN + f"[[step]]\n{edit}\n{TURN}" * (turns - 1)


def varied_session(turns):
    """Half the turns follow a pause of up to 90 minutes, and one in seven an edit."""
    chance, edits = (
        random.Random(),
        ('do = "edit-system"', 'do = "edit-tools"', 'do = "edit-message"\nturn = 1'),
    )
    steps = [HEAD, TURN]
    for _ in range(turns - 1):
        steps += [f'[[step]]\ndo = "pause"\nduration = "{chance.randint(1, 90)}m"\n'] * (
            chance.random() < 0.5
        )
        steps += [*[f"[[step]]\n{chance.choice(edits)}\n"] * (chance.random() < 1 / 7), TURN]
    return "".join(steps)


def first_frames():
    empty, ours, lesson = [], [], []
    for _ in range(9):
        with Terminal([*BASELINE, "empty"]) as terminal:
            empty.append(terminal.wait_for("ready"))
        with Terminal(APP) as terminal:
            ours.append(terminal.wait_for("$0.7046", "$0.0334", "help"))
        with Terminal([*APP, "learn", "pauses"]) as terminal:
            lesson.append(terminal.wait_for("Predict first"))
    row("first frame: an empty Textual app", median(empty))
    row("first frame: prefixlab", median(ours), median(empty), "1.75×")
    row("first frame: a lesson", median(lesson), median(empty))


def dialogs(bare):
    with Terminal(APP) as terminal:
        terminal.wait_for("hits")
        for what, key, shown in (("a form", "t", "Add turn"), ("compare", "c", "GPT-6 Sol")):
            times = []
            for _ in range(7):
                terminal.settle(0.2)
                terminal.press(key)
                times.append(terminal.wait_for(shown))
                terminal.press("\x1b")
                terminal.wait_for("try an edit")
            row(f"80×24: opening {what}", median(times), bare)


def bare_repaint(size, rows="bars"):
    with Terminal([*BASELINE, rows], size) as terminal:
        terminal.wait_for("version 0.")
        times = []
        for version in range(1, 2 * ROUNDS):
            terminal.settle()
            terminal.press("x")
            times.append(terminal.wait_for(f"row {size[1] - 1} of version {version}."))
    return median(times)


def edit_repaint(arguments, size, turn, rounds=ROUNDS):
    """Redo a system edit, which is simulated afresh. Also times the keys of the menu while it is priced."""
    with Terminal([*APP, *arguments], size) as terminal:
        terminal.wait_for("hits")
        for keys, shown in (("g", "from 1 to"), (f"{turn}\r", f"before turn {turn}")):
            terminal.settle(0.3)
            terminal.press(keys)
            terminal.wait_for(shown)
        terminal.settle(0.3)
        terminal.press("e")
        opened = terminal.wait_for("type to search")
        keys = []
        for length in range(1, 12):
            time.sleep(0.03)
            terminal.press("edit-system"[length - 1])
            keys.append(terminal.wait_for("edit-system"[:length] + "▏"))
        terminal.press("\r")
        terminal.wait_for("better way")
        bars, totals = [], []
        for _ in range(rounds):
            terminal.settle()
            terminal.press("u")
            terminal.wait_for("edits $0.0000")
            terminal.settle()
            terminal.press("U")
            bars.append(terminal.wait_for("400 rejected", "help"))
            totals.append(terminal.wait_for("edits +$"))
            terminal.wait_for("better way")
    return median(bars), max(median(bars), median(totals)), opened, median(keys), max(keys)


def repaints(folder, size):
    bare = bare_repaint(size)
    screen = "{}×{}".format(*size)
    row(f"{screen}: a bare Line API repaint of bars in 16 runs of colour", bare)
    row(f"{screen}: the same with 3 runs", bare_repaint(size, "plain"), bare)
    for turns, turn, goal in ((20, 11, "2×"), (1000, 11, "6×"), (1000, 501, "6×"), (10_000, 5001, "")):
        path = folder / f"{turns}.toml"
        path.write_text(long_session(turns))
        arguments = [str(path)] if turns > 20 else []
        bars, totals, opened, key, worst = edit_repaint(arguments, size, turn, ROUNDS if goal else 5)
        what = f"{screen}: edit at turn {turn:,} of {turns:,}"
        row(f"{what}, bars", bars, bare, goal)
        row(f"{what}, totals too", totals, bare, goal)
        if size == (80, 24) and turn == 11:
            row(f"{screen}: opening the menu on {turns:,} turns", opened, bare)
            row(f"{screen}: a key in that menu, median", key, bare)
            row(f"{screen}: a key in that menu, worst", worst, bare)
    if size == (80, 24):
        dialogs(bare)
        traffic_keys(folder, bare)


def python_api():
    catalogue, example = load_catalogue(), prefixlab.example()
    base = Priced(example, catalogue).finish()
    row(
        "pricing the example's menu",
        timed(lambda: complete(complete(open_menu(base, 11)).price_all()), 11),
        goal="50 ms",
    )
    usage = genai_prices.Usage(input_tokens=59_000, cache_read_tokens=54_500, output_tokens=1500)
    session, models = (
        prefixlab.loads(long_session(1000)),
        (example.model, "gpt-6-sol", "gemini-3.8-flash", "gpt-5.2"),
    )
    call, *runs = side_by_side(
        [
            lambda: [
                genai_prices.calc_price(usage, example.model, provider_id="anthropic") for _ in range(1000)
            ],
            *[partial(prefixlab.run, session, model=model) for model in models],
        ],
        15,
    )
    row("one `calc_price` call of genai-prices", call / 1000)
    for model, seconds in zip(models, runs, strict=True):
        row(f"simulating and billing one turn, {model}", seconds / 1000, call / 1000, "0.2×")
    shapes = {
        "no edit": long_session,
        "a system edit before each": lambda turns: edited_session(turns, 'do = "edit-system"'),
        "an edit of turn 1 before each": lambda turns: edited_session(turns, 'do = "edit-message"\nturn = 1'),
    }
    for name, shape in shapes.items():
        small, large = (prefixlab.loads(shape(turns)) for turns in (1000, 10_000))
        short, long = side_by_side([partial(prefixlab.run, one) for one in (small, large)], 3)
        row(f"`run()`, 10,000 turns against 1,000, {name}", long, short, "12×")
        memory_row("its memory", allocated(large), allocated(small), "12×")
    workload = {"requests": "100k", "prefix": 10_000, "variable": 500, "output": 300}
    row("`estimate()`", timed(partial(prefixlab.estimate, example.model, **workload)))


def allocated(session):
    tracemalloc.start()
    prefixlab.run(session)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def traffic_keys(folder, bare):
    write_transcripts(folder / "app", 100, random.getrandbits(32))
    with Terminal([*APP, str(folder / "app")]) as terminal:
        row("100 MB of transcripts: the app's summary", terminal.wait_for("open its bars"))
        keys = (
            ("its bars", "\r", "next miss"),
            ("a miss", "\r", "Request"),
            ("its fix", "w", "Unedited replay"),
        )
        for what, key, shown in keys:
            terminal.settle(0.3)
            terminal.press(key)
            row(f"80×24: from there to {what}", terminal.wait_for(shown), bare)


def commands(folder):
    for turns in (200, 1000):
        (folder / f"varied-{turns}.toml").write_text(varied_session(turns))
    for words in (
        *[f"{words} 20.toml" for words in ("run", "edits", "compare")],
        *[f"{words} 10000.toml" for words in ("run", "run --json", "export --format svg")],
        *[f"advise varied-{turns}.toml" for turns in (200, 1000)],
        "estimate --requests 100k --prefix 10k",
        "models",
        "models kimi",
        "plugins check anthropic",
    ):
        run = partial(
            subprocess.run, [*APP, *words.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        row(f"`prefixlab {words}`", timed(run, 3))


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| work | median | against its baseline | goal |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        first_frames()
        for screen_size in ((80, 24), (200, 50)):
            repaints(Path(name), screen_size)
        python_api()
        commands(Path(name))
        traffic(Path(name))
