"""Commands that change what holds for the whole session."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from prefixlab.core.errors import InputError
from prefixlab.core.models import Model, Positive
from prefixlab.core.tables import Table, convert
from prefixlab.render.models import model_table
from prefixlab.render.text import say
from prefixlab.session.document import CachePlan, Options, Prefix
from prefixlab.tui.composer import Composer
from prefixlab.tui.dialogs import Option, Picker
from prefixlab.tui.fields import Field, fields_of, setting_fields, setting_values
from prefixlab.tui.form import Form
from prefixlab.tui.stage import Stage


def pick_model(
    screen: Stage, title: str, then: Callable[[Model], None], ticked: Collection[Model] = ()
) -> None:
    simulation = screen.shown.simulation
    catalogue = simulation.catalogue
    models = list(dict.fromkeys([*catalogue.models.values(), *ticked, simulation.model]))
    heading, *rows = model_table(models, simulation.prices_on)
    options: list[Option] = [
        ([("✓ " if model in ticked else "  " * bool(ticked), "good"), *row], partial(then, model))
        for row, model in zip(rows, models, strict=True)
    ]

    def look_up(name: str) -> None:
        try:
            then(catalogue.model(name))
        except InputError as error:
            screen.complain(error)

    def typed(name: str) -> Option | None:
        return (say(f"look up {name} in genai-prices", "muted"), partial(look_up, name)) if name else None

    columns = [("  " * (1 + bool(ticked)), "text"), *heading]
    screen.open(Picker(title, options, models.index(simulation.model), typed, columns))


def model(screen: Composer) -> None:
    def chosen(model: Model) -> None:
        screen.attempt(lambda: (replace(screen.session, model=model.id), screen.timeline.place))

    pick_model(screen, "The session's model", chosen)


def _ask(
    screen: Composer, title: str, fields: list[Field], changes: Callable[[Table], dict[str, Any]]
) -> None:
    def submit(values: Table) -> None:
        screen.commit(replace(screen.session, **changes(values)), screen.timeline.place)

    screen.open(Form(title, fields, submit))


def prefix(screen: Composer) -> None:
    fields = fields_of(Prefix, screen.session.prefix.to_table())
    _ask(screen, "Prefix, from the first turn", fields, lambda values: {"prefix": Prefix.from_table(values)})


def caching(screen: Composer) -> None:
    rules = screen.shown.simulation.model.cache
    lifetimes = tuple(map(str, rules.lifetimes))
    fields = fields_of(CachePlan, screen.session.cache.to_table())
    if lifetimes and not rules.any_lifetime:
        fields = [
            f._replace(choices=lifetimes, default=lifetimes[0]) if f.name == "ttl" else f for f in fields
        ]
    _ask(
        screen, "Caching, from the first turn", fields, lambda values: {"cache": CachePlan.from_table(values)}
    )


def settings(screen: Composer) -> None:
    model = screen.shown.simulation.model
    fields = setting_fields(model, screen.session.settings, model.resolve({}))
    _ask(screen, "Settings, from the first turn", fields, lambda values: {"settings": setting_values(values)})


def options(screen: Composer) -> None:
    fields = fields_of(Options, screen.session.options.to_table())
    _ask(screen, "Session", fields, lambda values: asdict(Options.from_table(values)))


def go_to(screen: Stage) -> None:
    def submit(values: Table) -> None:
        turn = convert(values.get("turn", ""), Positive)
        screen.timeline.jump(screen.timeline.index_of((turn, None)))

    screen.open(Form("Go to", [Field("turn", f"from 1 to {screen.shown.simulation.turns:,}")], submit))
