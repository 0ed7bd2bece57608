"""Session files for tests. Unless a test says otherwise, they are the 20-turn example with the check off."""

from datetime import date
from decimal import ROUND_HALF_UP, Decimal

import tomli_w

import prefixlab
from prefixlab.extensions.loading import load_catalogue

OPUS, FABLE, SOL, FLASH = "claude-opus-5-5", "claude-fable-5-1", "gpt-6-sol", "gemini-3.8-flash"
THREE_BREAKPOINTS = {"breakpoints": ["tools", "system"]}
CATALOGUE = load_catalogue(third_party=False)


def step(do, **keys):
    return {"do": do.replace("_", "-"), **keys}


def turn(**keys):
    return step("turn", **keys)


FIRST = turn(user=2000, thinking=1000, reply=500)


def later(repeat=1, **keys):
    return turn(**{"tool_result": 3000, "thinking": 1000, "reply": 500, "repeat": repeat, **keys})


def example(*changes):
    """The example's steps, with changes before turn 11."""
    return FIRST, later(9), *changes, later(10)


def session_text(*steps, check="off", settings=None, **top):
    table = {
        "format": 1,
        "model": OPUS,
        "prices_on": date(2026, 9, 27),
        "prefix": {"tools": 8000, "system": 4000},
        **top,
    }
    head = tomli_w.dumps(
        {**table, "settings": {**({"thinking_check": check} if check else {}), **(settings or {})}}
    )
    return head + "".join(f"\n[[step]]\n{_flat(one)}" for one in steps)


def _flat(table):
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _value(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return tomli_w.dumps({"v": value})[4:-1]


def session(*steps, **options):
    return prefixlab.loads(session_text(*steps, **options))


def counts(outcome):
    return outcome.read, outcome.write, outcome.uncached


def places(amount, digits=4):
    return str(amount.quantize(Decimal(10) ** -digits, ROUND_HALF_UP))


def usd(*terms):
    """The dollars for (tokens, dollars a million) pairs."""
    return sum(tokens * Decimal(str(rate)) for tokens, rate in terms) / 1_000_000


TOY = """
vendor = "toy"

[usage]
prompt.total = "input"
prompt.cached = "read"
answer = "thinking + reply"

[all]
sources.page = { title = "a page", checked = 2026-12-01 }
cache = { kind = "request-ends", minimum = 1024, lifetimes = ["5m"] }

[models.toy-1]
max_input = 200_000
prices = [{ input = 2, read = 0.5, output = 8, source = "page" }]
"""


def toy_code(vendor="pass", cache="pass", more=""):
    """A plugin with these class bodies, whose cache hands everything on to the stock one."""
    return f"""
from pathlib import Path
from msgspec.structs import replace
from prefixlab.plugin import *

{more}

class Stock(Cache):
    def __init__(self, inner): self.inner = inner
    def serve(self, request): return self.inner.serve(request)
    def lost(self, entry, at): return self.inner.lost(entry, at)
    def copy(self): return type(self)(self.inner.copy())

class ToyCache(Stock):
    {cache}

class Base(Vendor):
    def open_cache(self, model): return ToyCache(super().open_cache(model))

class Toy(Base):
    {vendor}

@hookimpl
def prefixlab_vendors():
    return [Toy(Path(__file__).with_name("vendor.toml"))]
"""
