"""Commands that change what holds for the whole session."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from prefixlab.core.models import Model, Positive
from prefixlab.core.tables import Table, convert
from prefixlab.render.models import model_table
from prefixlab.session.document import CachePlan, Options, Prefix
from prefixlab.tui.composer import Composer
from prefixlab.tui.dialogs import Picker
from prefixlab.tui.fields import Field, fields_of, setting_fields, setting_values
from prefixlab.tui.form import Form
from prefixlab.tui.stage import Stage


def pick_model(
    screen: Stage, title: str, then: Callable[[Model], None], ticked: Collection[Model] = ()
) -> None:
    simulation = screen.shown.simulation
    models = list(simulation.catalogue.models.values())
    rows = model_table(models, simulation.prices_on, brief=True)[1:]
    options = [
        ([("✓ " if model in ticked else "  " * bool(ticked), "good"), *row], partial(then, model))
        for row, model in zip(rows, models, strict=True)
    ]
    selected = models.index(simulation.model) if simulation.model in models else 0
    screen.open(Picker(title, options, selected))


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
    if not rules.any_lifetime:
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
