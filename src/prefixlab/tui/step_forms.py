"""Commands that add or change a step through a form."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from prefixlab.core.errors import InputError
from prefixlab.core.tables import Table
from prefixlab.render.text import table
from prefixlab.session import editing
from prefixlab.session.document import Session, Step, Turn
from prefixlab.session.simulation import Simulation
from prefixlab.session.steps import Set, SwitchModel
from prefixlab.session.steps.revision import Revision
from prefixlab.tui.composer import Change, Composer, inserted
from prefixlab.tui.dialogs import Picker
from prefixlab.tui.fields import fields_of, setting_fields, setting_values
from prefixlab.tui.form import Form
from prefixlab.tui.session_forms import pick_model
from prefixlab.tui.workspace import Place
from prefixlab.whatif.menu import next_turn


def add_turn(screen: Composer) -> None:
    session = screen.session
    turn = min(screen.timeline.place[0], session.turns) + 1
    like = next_turn(editing.first_turns(session, turn - 1))

    def place(step: Step) -> Change:
        assert isinstance(step, Turn)
        return editing.append_turn(session, turn, step), (turn + step.repeat - 1, None)

    _ask(screen, f"Add turn {turn}", Turn, like, session, place)


def add_step(screen: Composer) -> None:
    turn = screen.timeline.place[0]
    kinds = list(screen.workspace.catalogue.steps.values())
    rows = table(
        [[(kind.do, "bold text"), ((kind.__doc__ or "").split("\n")[0], "muted")] for kind in kinds], "<<"
    )
    options = [
        (row, partial(add, screen, screen.session, turn, kind)) for row, kind in zip(rows, kinds, strict=True)
    ]
    screen.open(Picker(f"Add a step before turn {turn}", options))


def add(screen: Composer, session: Session, turn: int, kind: type[Step], like: Step | None = None) -> None:
    before = editing.first_turns(session, turn - 1)
    _ask(screen, f"{kind.do} before turn {turn}", kind, like, before, partial(inserted, session, turn))


def change(screen: Composer) -> None:
    session = screen.session
    turn, index = place = screen.timeline.place
    if screen.timeline.current is None:
        add_turn(screen)
        return
    if index is not None:
        _replace(screen, session.steps[index].do, session, index, place)
        return
    index, repeats = session.locate(turn)
    count = editing.turns_in(session.steps[index : index + 1])
    one = partial(_replace, screen, f"Turn {turn}", *editing.isolate(session, turn), place)
    if count == 1:
        one()
        return
    alike = f"turns {turn - repeats} to {turn - repeats + count - 1}"
    every = partial(_replace, screen, alike.capitalize(), session, index, place)
    options = [
        ([(f"Only turn {turn}", "text")], one),
        ([(f"All of {alike}, which are alike", "text")], every),
    ]
    screen.open(Picker("Change which turns?", options))


def _replace(screen: Composer, title: str, session: Session, index: int, place: Place) -> None:
    step, before = session.steps[index], editing.first_steps(session, index)
    _ask(
        screen,
        title,
        type(step),
        step,
        before,
        lambda new: (editing.splice(session, index, index + 1, new), place),
    )


def _ask(
    screen: Composer,
    title: str,
    kind: type[Step],
    like: Step | None,
    before: Session,
    place: Callable[[Step], Change],
) -> None:
    """`before` is the session up to the step, and `place` puts the step into the whole session."""
    if kind is SwitchModel:
        pick_model(screen, title, lambda model: screen.attempt(lambda: place(SwitchModel(model=model.id))))
        return
    given = like.to_table() if like else {}
    fields = fields_of(kind, given)
    if issubclass(kind, Set | Revision):
        simulation = screen.workspace.comparison.simulation
        run = Simulation(before, simulation.catalogue, like=simulation, stop_before=before.turns + 1)
        conversation = run.finish().conversation
        if kind is Set:
            fields = setting_fields(conversation.model, given, conversation.setup.settings)
        with suppress(InputError):
            step = like or kind.from_table({})
            if isinstance(step, Revision) and (text := step.target(conversation).text) is not None:
                value = given.get("tokens", None if step.version else text)
                fields = [f._replace(before=text, value=value) if f.name == "tokens" else f for f in fields]

    def submit(values: Table) -> None:
        screen.commit(*place(kind.from_table(setting_values(values) if kind is Set else values)))

    screen.open(Form(title, fields, submit))
