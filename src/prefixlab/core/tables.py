"""Reading TOML into structs, with errors that name the key and the cause."""

import re
import tomllib
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from prefixlab.core.errors import InputError, shorten, spell, unknown
from prefixlab.core.times import Duration, parse_date, parse_moment

T = TypeVar("T")
Table = dict[str, Any]

MAX_FILE_BYTES = 64 * 2**20


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return text


def parse_toml(text: str) -> Table:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except ValueError as error:
        # The line is shown in ASCII, as the cause is often a curly quote or a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = ": " + ascii(shorten(text.split("\n")[int(place[1]) - 1])) if place else ""
        raise InputError(f"not valid TOML: {error}{line}") from None
    except RecursionError:
        raise InputError("not valid TOML: nested too deeply") from None


def merged(base: Table, over: Table) -> Table:
    """`base` with the keys of `over`; tables are merged, and all else is replaced."""
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result


def key_name(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def tidy_keys(table: Table) -> Table:
    tidy = {key_name(key): value for key, value in table.items()}
    if len(tidy) < len(table):
        twice = next(name for name in tidy if sum(key_name(key) == name for key in table) > 1)
        raise InputError(f"{twice} is given twice, in different spellings")
    return tidy


def convert(table: object, kind: type[T]) -> T:
    """Build `kind` from TOML as people type it: in any letter case, with any spelling of a date."""
    try:
        return msgspec.convert(table, kind, dec_hook=_decode)
    except (msgspec.ValidationError, InputError):
        table = _tidy(table, type_info(kind), "")
    try:
        return msgspec.convert(table, kind, dec_hook=_decode, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.strip(".`"))
        raise _error(
            place, cause.replace("`", "").replace("Object missing required field", "needs")
        ) from None


type_info: Callable[[Any], inspect.Type] = cache(inspect.type_info)


def _decode(kind: type, value: object) -> object:
    if issubclass(kind, Duration):
        return kind.parse(value)
    raise NotImplementedError(kind)


def _error(place: str, cause: object) -> InputError:
    return InputError(f"{place}: {cause}" if place else str(cause))


def _tidy(value: Any, kind: inspect.Type, place: str) -> Any:
    """Put spellings right, and raise for what is wrong in better words than msgspec has."""
    if isinstance(kind, inspect.Metadata):
        return _tidy(value, kind.type, place)
    if isinstance(kind, inspect.UnionType):
        return _tidy(value, _member_for(value, kind), place)
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        return _tidy_struct(value, kind, place)
    if isinstance(kind, inspect.DictType) and isinstance(value, dict):
        return {key: _tidy(item, kind.value_type, f"{place}.{key}") for key, item in value.items()}
    if isinstance(kind, inspect.VarTupleType):
        items = value if isinstance(value, list | tuple) else [value]
        return [_tidy(item, kind.item_type, f"{place} {n}") for n, item in enumerate(items, 1)]
    try:
        return _tidy_scalar(value, kind)
    except InputError as error:
        raise _error(place, error) from None


def _member_for(value: object, union: inspect.UnionType) -> inspect.Type:
    shapes: tuple[tuple[Any, Any], ...] = (
        (type(None), inspect.NoneType),
        (bool, inspect.BoolType),
        (dict, inspect.StructType | inspect.DictType),
        (list | tuple, inspect.VarTupleType),
        (str, inspect.StrType | inspect.LiteralType),
        (int | Decimal, inspect.IntType),
    )
    members = [member.type if isinstance(member, inspect.Metadata) else member for member in union.types]
    fitting = (
        m for shape, kind in shapes if isinstance(value, shape) for m in members if isinstance(m, kind)
    )
    return next(fitting, members[0])


def _tidy_struct(table: Table, kind: inspect.StructType, place: str) -> Table:
    fields = {field.encode_name: field.type for field in kind.fields}
    tidy = {}
    for key, value in tidy_keys(table).items():
        if key not in fields:
            raise _error(place, unknown("key", key, fields))
        tidy[key] = _tidy(value, fields[key], f"{place}.{key}" if place else key)
    return tidy


def _tidy_scalar(value: Any, kind: inspect.Type) -> Any:
    if isinstance(kind, inspect.CustomType) and issubclass(kind.cls, Duration):
        return kind.cls.parse(value)
    if isinstance(kind, inspect.DateType) and type(value) is not date:
        return parse_date(value)
    if isinstance(kind, inspect.DateTimeType):
        return parse_moment(value)
    if isinstance(kind, inspect.LiteralType):
        spellings = {key_name(spell(choice)): choice for choice in kind.values}
        if key_name(spell(value)) not in spellings:
            raise unknown("value", value, kind.values)
        return spellings[key_name(spell(value))]
    if isinstance(kind, inspect.IntType):
        return _whole_number(value, kind)
    if isinstance(kind, inspect.StrType) and not isinstance(value, str):
        raise InputError(f"{shorten(spell(value))} should be text, in quotes")
    return value


def _whole_number(value: object, kind: inspect.IntType) -> int:
    text = shorten(spell(value).strip())
    if isinstance(value, Decimal) and value.is_finite() and value.adjusted() < 18:
        text = f"{value.normalize():f}"
    if not re.fullmatch(r"[+-]?(\d+|\d{1,3}(,\d{3})+)", text):
        raise InputError(f"{text!r} is not a whole number")
    number = int(text.replace(",", ""))
    if kind.ge is not None and number < kind.ge:
        fault = "is negative" if number < 0 else "is too small"
        raise InputError(f"{number:,} {fault}; it must be {kind.ge} or more")
    if kind.le is not None and number > kind.le:
        raise InputError(f"{number:,} is over the limit of {kind.le:,}")
    return number


def lower_keys(table: Table) -> Table:
    """Lower every key at every depth, so that a user's table merges with the defaults."""
    return {
        key.lower(): lower_keys(value) if isinstance(value, dict) else value for key, value in table.items()
    }


def toml_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.[tT][oO][mM][lL]"))
