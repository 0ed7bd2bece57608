"""The search among cache plans. A plan is given up as soon as it cannot be the cheapest."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from prefixlab.advice.choices import Choices, describe
from prefixlab.advice.replay import OFF, Replay, fitted
from prefixlab.core.money import ZERO, dollars
from prefixlab.engine.outcome import Outcome
from prefixlab.session.document import CachePlan
from prefixlab.session.markers import as_breakpoint
from prefixlab.session.player import MAX_KEEP_ALIVES
from prefixlab.whatif.jobs import Job

SLICE_REQUESTS = 100
# Work is counted in requests served, so the advice does not depend on the machine's speed.
LEAST_BUDGET = 15_000
BUDGET_A_REQUEST = 75
ALWAYS_SEARCHED = 2
NO_LIMIT = Decimal("Infinity")


class Found(NamedTuple):
    plan: CachePlan
    usd: Decimal
    rows: list[list[Outcome]]
    """For each session."""

    @property
    def rank(self) -> tuple[Decimal, bool, int, bool, bool]:
        """Of two plans with one bill, the one that asks less of the client comes first."""
        plan = self.plan
        return self.usd, bool(plan.keep_alive), len(plan.breakpoints), plan.mode != "auto", bool(plan.ttl)


class Search:
    def __init__(self, replays: Sequence[Replay]) -> None:
        self._replays = replays
        self._fits = list(dict.fromkeys(replay.fit for replay in replays))
        self._choices = Choices(replays)
        self._budget = max(LEAST_BUDGET, BUDGET_A_REQUEST * sum(len(replay.rows) for replay in replays))
        self._work = 0
        self._plain: list[Found] = []
        self._best: dict[bool, Found] = {}
        """The cheapest of all under True, and the cheapest with no keep-alive under False."""
        self._refused: set[int | None] = set()
        self.tried: set[tuple[CachePlan, ...]] = set()
        """Each plan as the sessions state it, so that two that come to the same count once."""
        self.left_out: dict[str, str] = {}
        """Each reason, with the first plan that it ruled out."""
        self.exhaustive = True

    @property
    def found(self) -> list[Found]:
        """The winners and the plans that anyone would think of, cheapest first."""
        by_plan = {one.plan: one for one in (*self._plain, *self._best.values())}
        return sorted(by_plan.values(), key=lambda one: one.rank)

    def run(self) -> Job[None]:
        """Places join one by one, in every combination with those before, for as long as the budget lasts."""
        choices, places = self._choices, self._choices.places
        for plan in self._plain_plans():
            if found := (yield from self._try(plan, NO_LIMIT)):
                self._plain.append(found)
        yield from self._try_all(self._plans([()]))
        for count, place in enumerate(places):
            sizes = range(choices.most_breakpoints)
            plans = self._plans((*some, place) for n in sizes for some in combinations(places[:count], n))
            expected = self._work * (1 + len(plans) / len(self.tried))
            if count >= ALWAYS_SEARCHED and expected > self._budget:
                self.exhaustive = False
                yield from self._improve(places[count:])
                return
            yield from self._try_all(plans)

    def _plain_plans(self) -> Iterator[CachePlan]:
        choices = self._choices
        yield OFF
        for plan in choices.marking(()):
            if plan.mode == "auto":
                yield from (plan, *choices.keeping_alive(plan))
        marked = choices.marking(choices.places[:1]) if choices.places else []
        yield from [plan for plan in marked if plan.mode == "explicit"][:1]
        yield from [plan for plan in marked if not isinstance(plan.breakpoints[0], str)][:1]

    def _plans(self, subsets: Iterable[Sequence[str]]) -> list[CachePlan]:
        plans = [plan for subset in subsets for plan in self._choices.marking(subset)]
        return plans + [other for plan in plans for other in self._choices.keeping_alive(plan)]

    def _improve(self, places: Sequence[str]) -> Job[None]:
        """Each remaining place is tried in the cheapest plan so far: beside its places, or instead of one."""
        stop = self._work + self._budget // 2
        for place in places:
            best = self._best[True].plan
            held = [at for point in best.breakpoints if (at := as_breakpoint(point).at) != "last"]
            kept = [held, *combinations(held, len(held) - 1)] if held else [held]
            plans = self._plans((*some, place) for some in kept)
            like = [plan for plan in plans if (plan.keep_alive, plan.ttl) == (best.keep_alive, best.ttl)]
            yield from self._try_all(like)
            if self._work > stop:
                return

    def _try_all(self, plans: Iterable[CachePlan]) -> Job[None]:
        for plan in plans:
            rival = self._best.get(bool(plan.keep_alive))
            yield from self._try(plan, rival.usd if rival else NO_LIMIT)

    def _try(self, plan: CachePlan, limit: Decimal) -> Job[Found | None]:
        effect = tuple(fitted(plan, fit) for fit in self._fits)
        if effect in self.tried or plan.keep_alive in self._refused:
            return None
        self.tried.add(effect)
        parts = []
        for replay in self._replays:
            own = fitted(plan, replay.fit)
            parts.append((replay, own, replay.floors(own)))
            yield False
        ahead = sum((floors[0] for _, _, floors in parts), ZERO)
        if ahead > limit or (plan.keep_alive and self._hopeless(plan, plan.keep_alive, ahead)):
            return None
        usd, billed = ZERO, []
        for replay, own, floors in parts:
            ahead -= floors[0]
            spent, room, rows = ZERO, limit - usd - ahead, []
            for row, done in replay.outcomes(own):
                if row.error or row.input_usd is None:
                    self._rule_out(plan, row)
                    return None
                spent += row.input_usd
                if spent + floors[done] > room:
                    return None
                rows.append(row)
                self._work += 1
                if not self._work % SLICE_REQUESTS:
                    yield False
            usd += spent
            billed.append(rows)
        found = Found(plan, usd, billed)
        for kind in {True, bool(plan.keep_alive)}:
            self._best[kind] = min(self._best.get(kind, found), found, key=lambda one: one.rank)
        return found

    def _hopeless(self, plan: CachePlan, every: int, least: Decimal) -> bool:
        sent = self._choices.keep_alives(every)
        if sent > MAX_KEEP_ALIVES:
            reason = f"it would send {sent:,} keep-alives, over the limit of {MAX_KEEP_ALIVES:,}"
        elif least > self._plain[0].usd:
            reason = f"with {sent:,} keep-alives it costs at least {dollars(least)}, more than no caching"
        else:
            return False
        self._leave_out(plan, reason)
        return True

    def _rule_out(self, plan: CachePlan, row: Outcome) -> None:
        name = row.request.model.name
        if not row.error:
            what = "storage" if row.kind == "storage" else "a write of that lifetime"
            self._leave_out(plan, f"{name} has no known price for {what}")
        elif row.kind == "keep-alive":
            self._refused.add(plan.keep_alive)
            self._leave_out(plan, f"{name} refuses the keep-alive: {row.error}")
        elif not any(reason.startswith(f"{name} refuses it") for reason in self.left_out):
            self._leave_out(plan, f"{name} refuses it: {row.error}")

    def _leave_out(self, plan: CachePlan, reason: str) -> None:
        self.left_out.setdefault(reason, describe(plan, self._replays))
