"""List where the installed plugins' prices differ from those of genai-prices. Exits with 1 if any do."""

from collections.abc import Iterator
from datetime import date

from prefixlab.core.models import Model, Price
from prefixlab.extensions.loading import load_catalogue
from prefixlab.vendors.unlisted import find_unlisted


def rates(price: Price, model: Model) -> dict[str, object]:
    # genai-prices names no lifetime for its first write price.
    writes = [price.write[ttl] for ttl in model.cache.lifetimes if ttl in price.write]
    tier = price.long_context
    return {
        "input": price.input,
        "read": price.read,
        "output": price.output,
        **dict(zip(("write", "long write"), writes, strict=False)),
        "long context": (tier.above, tier.input, tier.output) if tier else "none",
    }


def differences(ours: Model, theirs: Model) -> Iterator[str]:
    """At the start of each price period on either side; only rates that both have."""
    for day in sorted({price.since for price in (*ours.prices, *theirs.prices)}):
        mine, other = ours.price_on(day), theirs.price_on(day)
        if mine and other:
            own, listed = rates(mine, ours), rates(other, theirs)
            when = "at first" if day == date.min else f"from {day}"
            for name in own:
                if listed.get(name, own[name]) != own[name]:
                    yield f"{ours.id} {when}: {name} is {own[name]} here and {listed[name]} in genai-prices"


def main() -> int:
    found: list[str] = []
    missing = []
    for model in load_catalogue().models.values():
        listings = (find_unlisted(f"{model.vendor}/{name}".lower()) for name in (model.id, *model.aliases))
        if theirs := next(filter(None, listings), None):
            found += differences(model, theirs)
        else:
            missing.append(model.id)
    print(*found, f"Not in genai-prices under these ids: {', '.join(missing) or 'none'}", sep="\n")
    return bool(found)


if __name__ == "__main__":
    raise SystemExit(main())
