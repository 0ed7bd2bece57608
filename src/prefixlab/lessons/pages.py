"""A [[page]] table: words, perhaps a question, and how its session differs from the file's."""

from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from prefixlab.core.errors import InputError, located
from prefixlab.core.models import Positive, Record, Value
from prefixlab.core.tables import convert, tidy_keys
from prefixlab.core.times import Duration
from prefixlab.session import editing
from prefixlab.session.document import CachePlan, Prefix, Session
from prefixlab.session.reading import read_step
from prefixlab.vendors.catalogue import Catalogue


class PageTable(Record, frozen=True):
    id: str = ""
    say: str = ""
    focus: Positive | None = None
    hidden: bool = False

    ask: str = ""
    answer: str = ""
    choices: tuple[str, ...] | dict[str, str] = ()
    explain: str = ""

    budget: str = ""
    margin: Decimal = Decimal(0)

    turns: Positive | None = None
    model: str = ""
    gap: Duration | None = None
    prefix: Prefix | None = None
    cache: CachePlan | None = None
    settings: dict[str, Value] = {}
    steps: tuple[dict[str, Any], ...] = ()
    edits: tuple[dict[str, Any], ...] = ()

    def __post_init__(self) -> None:
        if not (self.say or self.ask or self.hidden):
            raise ValueError("needs say or ask, unless it is hidden")
        if bool(self.ask) != bool(self.answer) or (self.choices and not self.ask):
            raise ValueError("a question needs both ask and answer")
        if self.ask and self.budget:
            raise ValueError("a page has a question or a budget, not both")
        if (self.ask or self.budget) and not self.explain:
            raise ValueError("needs explain, which is shown with the answer")
        if not (self.margin.is_finite() and 0 <= self.margin <= 10):
            raise ValueError("margin is a share of the budget, such as 0.05")

    def session(self, base: Session, catalogue: Catalogue) -> Session:
        steps = tuple(read_step(table, catalogue, f"steps {n}") for n, table in enumerate(self.steps, 1))
        session = replace(
            base,
            pages=(),
            model=self.model or base.model,
            gap=base.gap if self.gap is None else self.gap,
            prefix=self.prefix or base.prefix,
            cache=self.cache or base.cache,
            settings=base.settings | tidy_keys(self.settings),
            steps=steps or base.steps,
        )
        if self.turns:
            _need_turn(session, self.turns, "turns")
            session, last = editing.isolate(session, self.turns)
            session = editing.first_steps(session, last + 1)
        for number, table in enumerate(self.edits, 1):
            keys = tidy_keys(table)
            with located(f"edits {number}"):
                if "before" not in keys:
                    raise InputError("needs before, the turn that the edit comes before")
                before = convert(keys.pop("before"), Positive)
                _need_turn(session, before, "before")
            session = editing.insert(session, before, read_step(keys, catalogue, f"edits {number}"))
        _need_turn(session, self.focus or 0, "focus")
        return session


def _need_turn(session: Session, turn: int, key: str) -> None:
    if turn > session.turns:
        raise InputError(f"{key}: there is no turn {turn}; the session has {session.turns}")
