"""Advice: cache plans for some sessions, ranked by the sum of their bills."""

from decimal import Decimal
from typing import Any, NamedTuple

from msgspec import Struct

from prefixlab.advice.appends import Append
from prefixlab.advice.bill import Bill
from prefixlab.core.money import exact
from prefixlab.session.document import CachePlan, Session


class Fields(NamedTuple):
    """Part of the body of one API call, in the vendor's own JSON."""

    model: str
    call: str
    fields: dict[str, Any]


class Plan(Struct, frozen=True, eq=False):
    title: str
    cache: CachePlan
    """The [cache] table of the dearest session."""
    sessions: tuple[Session, ...]
    """Those that were given, in their order, with the plan applied."""
    bill: Bill
    keep_alives: int
    fields: tuple[Fields, ...]
    notes: tuple[str, ...]
    current: bool
    """Whether it is what the sessions do already."""

    @property
    def input_usd(self) -> Decimal:
        return self.bill.input


class Advice(Struct, frozen=True, eq=False):
    current: Plan
    plans: tuple[Plan, ...]
    """Cheapest first. The current one is among them unless the API refuses it."""
    dearest: int
    """The index of the session that costs most as it is."""
    tried: int
    exhaustive: bool
    left_out: dict[str, str]
    """Each reason, with the first plan that it ruled out."""
    appends: tuple[Append, ...]
    """Each is priced alone, on top of the best plan."""
    appends_together: Append | None
    estimated: bool
    notes: tuple[str, ...]

    @property
    def best(self) -> Plan:
        return self.plans[0]

    @property
    def input_usd(self) -> Decimal:
        return self.current.input_usd

    def saving(self, plan: Plan) -> Decimal | None:
        """None where the sessions as they are have no bill to compare with."""
        return self.input_usd - plan.input_usd if self.current in self.plans else None

    def to_json(self) -> dict[str, Any]:
        together = self.appends_together
        return {
            "input_usd": exact(self.input_usd),
            "best": self._plan_json(self.best),
            "plans": [self._plan_json(plan) for plan in self.plans],
            "tried": self.tried,
            "exhaustive": self.exhaustive,
            "left_out": [{"plan": plan, "reason": reason} for reason, plan in self.left_out.items()],
            "appends": [append.to_json() for append in self.appends],
            "appends_together_usd": exact(together.saves_usd) if together else None,
            "estimated": self.estimated,
            "notes": list(self.notes),
        }

    def _plan_json(self, plan: Plan) -> dict[str, Any]:
        return {
            "title": plan.title,
            "cache": {"mode": plan.cache.mode, **plan.cache.to_table()},
            "current": plan.current,
            **plan.bill.to_json(),
            "saves_usd": exact(self.saving(plan)),
            "hit_rate": round(plan.bill.hit_rate, 3),
            "keep_alives": plan.keep_alives,
            "request_fields": [fields._asdict() for fields in plan.fields],
            "notes": list(plan.notes),
        }
