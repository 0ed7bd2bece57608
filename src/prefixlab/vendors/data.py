"""A vendor's data file. A model is [all], then each trait that it is `like`, then its own table."""

from typing import Any

from msgspec.structs import asdict

from prefixlab.core.errors import InputError, located, unknown
from prefixlab.core.models import THINKING_CHECK, Model, Record
from prefixlab.core.tables import Table, convert, merged

_EVERY_MODEL = {"settings": {"thinking_check": asdict(THINKING_CHECK)}}


class VendorFile(Record, frozen=True):
    vendor: str
    name: str = ""
    all: dict[str, Any] = {}
    traits: dict[str, dict[str, Any]] = {}
    models: dict[str, dict[str, Any]] = {}


def build_models(file: VendorFile) -> list[Model]:
    common = merged(_EVERY_MODEL, file.all)
    models = []
    for model_id, table in file.models.items():
        with located(f"models.{model_id}"):
            whole = {"name": model_id, **_with_traits(common, table, file, ()), "id": model_id}
            models.append(_checked(convert({**whole, "vendor": file.vendor}, Model)))
    return models


def _with_traits(base: Table, table: Table, file: VendorFile, path: tuple[str, ...]) -> Table:
    for name in convert(table.get("like", ()), tuple[str, ...]):
        if name not in file.traits:
            raise unknown("trait", name, file.traits)
        if name in path:
            raise InputError(f"the trait {name} is like itself")
        base = _with_traits(base, file.traits[name], file, (*path, name))
    return merged(base, {key: value for key, value in table.items() if key != "like"})


def _checked(model: Model) -> Model:
    cited = [price.source for price in model.prices] + [
        rule.source for rule in model.rules.values() if rule.source
    ]
    for source in cited:
        if source not in model.sources:
            raise unknown("source", source, model.sources)
    return model
