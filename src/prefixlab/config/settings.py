"""config.toml: the defaults, with the user's own file over them."""

from datetime import date
from decimal import Decimal
from functools import cached_property

from msgspec.structs import asdict, replace

from prefixlab.config.folders import bundled, config_folder
from prefixlab.config.keys import with_own_keys
from prefixlab.config.themes import Theme, load_themes
from prefixlab.core.errors import InputError, located, unknown
from prefixlab.core.models import Model, Price, Record, Source
from prefixlab.core.tables import Table, convert, lower_keys, merged, parse_toml, read_text
from prefixlab.core.times import Duration
from prefixlab.vendors.catalogue import Catalogue


class Negotiated(Record, frozen=True):
    multiplier: Decimal = Decimal(1)
    input: Decimal | None = None
    read: Decimal | None = None
    output: Decimal | None = None
    storage_per_hour: Decimal | None = None
    write: dict[Duration, Decimal] = {}

    def applied_to(self, price: Price) -> Price:
        rates = {}
        for name in ("input", "read", "output", "storage_per_hour"):
            own, listed = getattr(self, name), getattr(price, name)
            rates[name] = own if own is not None else listed and listed * self.multiplier
        write = {ttl: rate * self.multiplier for ttl, rate in price.write.items()} | self.write
        return convert({**asdict(price), **rates, "write": write, "source": "config"}, Price)


class ConfigFile(Record, frozen=True):
    theme: str
    model: str
    prices: dict[str, Negotiated]
    keys: dict[str, str]


class Config:
    """A user's file that is broken is left out whole, and `faults` says why."""

    def __init__(self, catalogue: Catalogue) -> None:
        """Negotiated prices are put into `catalogue`."""
        self.faults: list[str] = []
        self.path = config_folder() / "config.toml"
        defaults = parse_toml(read_text(bundled("config.toml")))
        self.defaults = self.file = convert(defaults, ConfigFile)
        if self.path.exists():
            try:
                with located(self.path):
                    self.file = self._with_own(defaults, catalogue)
            except InputError as error:
                self.faults.append(f"{error}; the defaults are used")

    @cached_property
    def themes(self) -> dict[str, Theme]:
        themes, faults = load_themes()
        self.faults += faults
        return themes

    @cached_property
    def theme_name(self) -> str:
        name = self.file.theme.lower()
        if name in self.themes:
            return name
        self.faults.append(f"{self.path}: {unknown('theme', name, self.themes)}; the default is used")
        return self.defaults.theme

    def _with_own(self, defaults: Table, catalogue: Catalogue) -> ConfigFile:
        own = lower_keys(parse_toml(read_text(self.path)))
        file = convert(merged({**defaults, "keys": {}}, own), ConfigFile)
        with located("[keys]"):
            keys = with_own_keys(self.defaults.keys, file.keys)
        catalogue.model(file.model)
        repriced = []
        for name, deal in file.prices.items():
            with located(f"prices.{name}"):
                repriced.append(_repriced(catalogue.model(name), deal))
        catalogue.replace(repriced)
        return replace(file, keys=keys)


def _repriced(model: Model, deal: Negotiated) -> Model:
    for ttl in deal.write.keys() - set(model.cache.lifetimes):
        raise unknown("lifetime", ttl, model.cache.lifetimes)
    return replace(
        model,
        prices=tuple(map(deal.applied_to, model.prices)),
        sources={**model.sources, "config": Source(title="your config.toml", checked=date.today())},
        caveats={**model.caveats, "negotiated": f"{model.name} is priced as your config.toml says."},
    )
