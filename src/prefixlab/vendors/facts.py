"""The figures by which models and plugins are listed."""

from datetime import date
from decimal import Decimal

from msgspec import Struct

from prefixlab.core.models import Model
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.vendors.plugins import Plugin


class ModelFacts(Struct, frozen=True):
    """Prices are dollars a million tokens; `write` is for the default lifetime, and None where it is free."""

    id: str
    name: str
    vendor: str
    input: Decimal | None
    read: Decimal | None
    write: Decimal | None
    output: Decimal | None
    miss_to_hit: Decimal | None
    minimum: int
    lifetimes: tuple[str, ...]
    assumed: bool
    """Whether the minimum and the lifetimes are only assumed, as no plugin lists the model."""


def model_facts(model: Model, day: date) -> ModelFacts:
    price = model.price_on(day)
    write = price.write.get(model.cache.default_lifetime("auto")) if price else None
    return ModelFacts(
        id=model.id,
        name=model.name,
        vendor=model.vendor,
        input=price.input if price else None,
        read=price.read if price else None,
        write=write,
        output=price.output if price else None,
        miss_to_hit=(write or price.input) / price.read if price and price.read else None,
        minimum=model.cache.minimum,
        lifetimes=tuple(map(str, model.cache.lifetimes)),
        assumed="unlisted" in model.caveats,
    )


def prices_checked(plugin: Plugin, catalogue: Catalogue) -> date | None:
    """The oldest date on which one of the plugin's current prices was checked."""
    models = [catalogue.models[model_id] for model_id in plugin.models]
    sources = [model.sources[price.source] for model in models if (price := model.price_on(date.today()))]
    return min((source.checked for source in sources if source.checked), default=None)
