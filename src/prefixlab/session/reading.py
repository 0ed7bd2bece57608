"""From a session file's text to a Session."""

from pathlib import Path

from prefixlab.core.errors import InputError, located, shorten, spell, unknown
from prefixlab.core.models import Value
from prefixlab.core.tables import Table, convert, key_name, parse_toml, read_text, tidy_keys
from prefixlab.session.document import (
    FORMAT,
    MAX_TURNS,
    CachePlan,
    Options,
    Prefix,
    Session,
    Step,
    step_table,
)
from prefixlab.vendors.catalogue import Catalogue

MAX_STEPS = 3 * MAX_TURNS
EXAMPLE = Path(__file__).with_name("example.toml")

_SECTIONS = ("format", "prefix", "cache", "settings", "step", "page")


def read_session(path: Path, catalogue: Catalogue) -> Session:
    with located(path):
        return parse_session(read_text(path), catalogue)


def parse_session(text: str, catalogue: Catalogue) -> Session:
    # TOML is slow to parse, so what is plainly too long is refused first.
    if text.count("[[step]]") > MAX_STEPS or text.count('do = "turn"') > MAX_TURNS:
        raise InputError(f"has more than the limit of {MAX_TURNS:,} turns or {MAX_STEPS:,} steps")
    return session_from(parse_toml(text), catalogue)


def session_from(table: Table, catalogue: Catalogue) -> Session:
    table = tidy_keys(table)
    if not table:
        raise InputError("is empty; a session needs at least a model")
    version = table.get("format", FORMAT)
    if spell(version) not in (str(FORMAT), f"{FORMAT}.0"):
        raise InputError(
            f"format = {shorten(spell(version))} is not known; this prefixlab reads format {FORMAT}"
        )
    known = (*Options.__struct_fields__, *_SECTIONS)
    for key in table:
        if key not in known:
            raise unknown("key", key, known)
    options = Options.from_table({key: value for key, value in table.items() if key not in _SECTIONS})
    catalogue.model(options.model)
    with located("[prefix]"):
        prefix = Prefix.from_table(_table(table, "prefix"))
    with located("[cache]"):
        cache = CachePlan.from_table(_table(table, "cache"))
    with located("[settings]"):
        settings = convert(tidy_keys(_table(table, "settings")), dict[str, Value])
    steps = tuple(read_step(one, catalogue, f"step {n}") for n, one in enumerate(_tables(table, "step"), 1))
    top = {name: getattr(options, name) for name in Options.__struct_fields__}
    return Session(
        **top, prefix=prefix, cache=cache, settings=settings, steps=steps, pages=tuple(_tables(table, "page"))
    )


def checked(session: Session, catalogue: Catalogue) -> Session:
    """A session that was built in Python, read as its file would be: constructors check nothing."""
    tables = {
        "prefix": session.prefix.to_table(),
        "cache": session.cache.to_table(),
        "settings": session.settings,
    }
    steps = [step_table(step) for step in session.steps]
    return session_from(
        {**session.options.to_table(), **tables, "step": steps, "page": [*session.pages]}, catalogue
    )


def _table(table: Table, name: str) -> Table:
    value = table.get(name, {})
    if not isinstance(value, dict):
        raise InputError(f"should be a table that starts with the line [{name}]")
    return value


def _tables(table: Table, name: str) -> list[Table]:
    tables = table.get(name, [])
    if not isinstance(tables, list) or not all(isinstance(one, dict) for one in tables):
        raise InputError(f"each {name} starts with the line [[{name}]], in double brackets")
    if len(tables) > MAX_STEPS:
        raise InputError(f"has {len(tables):,} {name}s; the limit is {MAX_STEPS:,}")
    return tables


def read_step(table: Table, catalogue: Catalogue, place: str = "step") -> Step:
    try:
        keys = tidy_keys(table)
        if "do" not in keys:
            raise InputError('needs do, such as do = "turn"')
        do = key_name(spell(keys.pop("do"))).replace("_", "-")
        if do not in catalogue.steps:
            raise unknown("step", do, catalogue.steps)
        place = f"{place} ({do})"
        with catalogue.blaming():
            return catalogue.steps[do].from_table(keys)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
