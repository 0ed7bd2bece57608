"""Models with their prices."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from prefixlab.core.models import Model
from prefixlab.render.text import Line, Run, table


def rate(amount: Decimal | None) -> str:
    """Dollars a million tokens, with at least two places and no digit lost."""
    if amount is None:
        return "-"
    whole, _, cents = f"{round(amount, 6).normalize():f}".partition(".")
    return f"${whole}.{cents:0<2}"


def model_table(models: Sequence[Model], day: date, *, brief: bool = False) -> list[Line]:
    rows: list[list[Run]] = [[(name, "muted") for name in ("id", "name", "input", "read")]]
    for model in models:
        price = model.price_on(day)
        rates = (f"{rate(price.input)} in", f"{rate(price.read)} read") if price else ("", "")
        rows.append([(model.id, "bold text"), (model.name, "text"), *[(words, "muted") for words in rates]])
    return table(rows, "<<>>")
