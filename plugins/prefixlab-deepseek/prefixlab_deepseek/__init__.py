"""DeepSeek: stored units, and prices that go by the hour."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

from prefixlab.plugin import Cache, Model, Vendor, hookimpl
from prefixlab_deepseek.units import UnitCache

OFF_PEAK = ("off-peak", Decimal("0.5"))


class DeepSeek(Vendor):
    def open_cache(self, model: Model) -> Cache:
        return UnitCache()

    def price_factor(self, model: Model, moment: datetime) -> tuple[str, Decimal] | None:
        peak = moment.weekday() < 5 and moment.hour in model.extra["peak_hours_utc"]
        return None if peak else OFF_PEAK


@hookimpl
def prefixlab_vendors() -> list[Vendor]:
    return [DeepSeek(Path(__file__).with_name("vendor.toml"))]
