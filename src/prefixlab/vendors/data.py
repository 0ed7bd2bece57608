"""A vendor's data file. A model is [all], then each trait or model that it is `like`, then its own table."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from prefixlab.core.errors import InputError, located, unknown
from prefixlab.core.models import THINKING_CHECK, Model, Record
from prefixlab.core.tables import Table, convert, key_name, merged, parse_toml, read_text, tidy_keys
from prefixlab.core.times import parse_date

COUNTS = ("input", "read", "write", "uncached", "output", "thinking", "reply")

_EVERY_MODEL = {"settings": {"thinking_check": asdict(THINKING_CHECK)}}
_NOT_INHERITED = ("name", "aliases", "featured")
_FIXED_KEYS = ("cache", "thinking")


class VendorFile(Record, frozen=True):
    vendor: str
    name: str = ""
    usage: dict[str, Any] = {}
    all: dict[str, Any] = {}
    traits: dict[str, dict[str, Any]] = {}
    models: dict[str, dict[str, Any]] = {}


def read_vendor_file(path: Path) -> VendorFile:
    file = convert(parse_toml(read_text(path)), VendorFile)
    with located("usage"):
        fill_usage(file.usage, dict.fromkeys(COUNTS, 0))
    return VendorFile(**{**asdict(file), "vendor": file.vendor.strip().lower()})


def fill_usage(shape: Table, counts: Mapping[str, int]) -> Table:
    """A [usage] table with each sum, such as "input + output", worked out."""
    usage: Table = {}
    for key, value in shape.items():
        if isinstance(value, dict):
            usage[key] = fill_usage(value, counts)
            continue
        names = [key_name(name) for name in str(value).split("+")]
        for name in set(names) - counts.keys():
            raise unknown("count", name, counts)
        usage[key] = sum(counts[name] for name in names)
    return usage


class VendorData:
    """A vendor's models as tables, which later files can add to and correct."""

    def __init__(self, file: VendorFile, origin: str) -> None:
        self.file = file
        self.tables: dict[str, Table] = {}
        common = merged(_EVERY_MODEL, _tidy(file.all))
        for model_id, table in file.models.items():
            with located(f"models.{model_id}"):
                self.tables[model_id] = _sourced(self._expand(common, table, file.traits, ()), origin)

    def amended(self, file: VendorFile, origin: str) -> dict[str, Table]:
        """The tables of the models that another file for this vendor adds or changes."""
        tables = {}
        ids = {
            name.lower(): own
            for own, table in self.tables.items()
            for name in (own, *table.get("aliases", ()))
        }
        for name, table in file.models.items():
            model_id = ids.get(name.lower(), name)
            with located(f"models.{name}"):
                base = self.tables.get(model_id) or merged(_EVERY_MODEL, _tidy(self.file.all))
                own = _tidy(table)
                corrections = own.pop("prices", [])
                whole = self._expand(merged(base, _tidy(file.all)), own, self.file.traits | file.traits, ())
                whole["prices"] = _corrected(whole.get("prices", []), corrections)
                change = "changed" if model_id in self.tables else "added"
                caveat = {"caveats": {"amended": f"{whole.get('name', model_id)} is {change} by {origin}."}}
                tables[model_id] = _sourced(merged(whole, caveat), origin)
        return tables

    def _expand(self, base: Table, table: Table, traits: Mapping[str, Table], path: tuple[str, ...]) -> Table:
        table = _tidy(table)
        for name in convert(table.pop("like", ()), tuple[str, ...]):
            if name in path:
                raise InputError(f"the trait {name} is like itself")
            if name in traits:
                base = self._expand(base, traits[name], traits, (*path, name))
            elif name in self.tables:
                base = merged(
                    base, {key: v for key, v in self.tables[name].items() if key not in _NOT_INHERITED}
                )
            else:
                raise unknown("trait or model", name, [*traits, *self.tables])
        return merged(base, table)


def build_models(vendor_id: str, tables: Mapping[str, Table]) -> list[Model]:
    models = []
    for model_id, table in tables.items():
        with located(f"models.{model_id}"):
            if "cache" not in table:
                raise InputError("needs cache rules: give it a cache table, or say which model it is like")
            model = convert({"name": model_id, **table, "id": model_id, "vendor": vendor_id}, Model)
            cited = [price.source for price in model.prices] + [rule.source for rule in model.rules.values()]
            for source in set(cited) - {"", *model.sources}:
                raise unknown("source", source, model.sources)
            models.append(model)
    return models


def _tidy(table: Table) -> Table:
    """Keys must be spelt alike before tables are merged."""
    tidy = tidy_keys(table)
    for key in _FIXED_KEYS:
        if isinstance(tidy.get(key), dict):
            tidy[key] = tidy_keys(tidy[key])
    if "prices" in tidy:
        with located("prices"):
            tidy["prices"] = [
                tidy_keys(price) for price in convert(tidy["prices"], tuple[dict[str, Any], ...])
            ]
    return tidy


def _since(price: Table) -> date:
    return parse_date(price["since"]) if "since" in price else date.min


def _corrected(prices: list[Table], corrections: list[Table]) -> list[Table]:
    """A correction holds from its date on, or always. What it leaves out stays as it was."""
    for correction in sorted(corrections, key=_since):
        start = _since(correction)
        earlier = sorted((price for price in prices if _since(price) < start), key=_since)
        later = [price for price in prices if _since(price) >= start]
        if not any(_since(price) == start for price in later):
            later.append({**(earlier[-1] if earlier else {}), "since": start})
        prices = earlier + [
            merged(price, {"source": "", **correction, "since": _since(price)}) for price in later
        ]
    return prices


def _sourced(table: Table, origin: str) -> Table:
    """A price that cites no source cites the file that it is in."""
    prices = table.get("prices", [])
    if all(price.get("source") for price in prices):
        return table
    cited = [{**price, "source": price.get("source") or origin} for price in prices]
    return merged(table, {"prices": cited, "sources": {origin: {"title": origin}}})
