"""From sessions to advice: play them, search, and say what each plan takes."""

from collections.abc import Iterator, Sequence

from prefixlab.advice.appends import find_appends
from prefixlab.advice.bill import Bill, bill_of
from prefixlab.advice.choices import describe
from prefixlab.advice.plans import Advice, Fields, Plan
from prefixlab.advice.replay import OFF, Replay, fitted, markers_for, with_plan
from prefixlab.advice.search import SLICE_REQUESTS, Search
from prefixlab.core.errors import InputError
from prefixlab.core.models import Model
from prefixlab.core.money import dollars
from prefixlab.core.request import Request
from prefixlab.core.times import Duration
from prefixlab.engine.outcome import Outcome
from prefixlab.session.document import CachePlan, Session
from prefixlab.session.markers import Markers
from prefixlab.session.simulation import Simulation
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.jobs import Job, playing

NOT_EXHAUSTIVE = (
    "The prefix changes in too many places to try every combination of breakpoints. The likeliest were "
    "combined in every way, and then others tried one at a time."
)


def advise(sessions: Sequence[Session], catalogue: Catalogue, notes: Sequence[str] = ()) -> Job[Advice]:
    """One policy for all the sessions. Each has a cache to itself, and one with no price is left as it is."""
    with catalogue.blaming():
        adviser = _Adviser(sessions, catalogue)
        yield from adviser.play()
        return (yield from adviser.advice(notes))


class _Adviser:
    def __init__(self, sessions: Sequence[Session], catalogue: Catalogue) -> None:
        self._sessions, self._catalogue = tuple(sessions), catalogue
        self._replays: dict[int, Replay] = {}
        self._runs: list[Simulation] = []
        """The sessions as they are, in the order of the replays."""
        self._unpriced: list[str] = []

    def play(self) -> Job[None]:
        """The dearest session comes first."""
        runs = {}
        for index, session in enumerate(self._sessions):
            run = yield from playing(Simulation(session, self._catalogue))
            uncached = yield from playing(Simulation(with_plan(session, OFF), self._catalogue))
            if unpriced := next((row for row in uncached.requests if row.input_usd is None), None):
                self._unpriced.append(f"{unpriced.request.model.name} has no price on {run.prices_on}")
            elif uncached.totals.tokens:
                runs[index], self._replays[index] = run, Replay(session, uncached)
        if not runs:
            cause = self._unpriced[0] if self._unpriced else "no request gets an answer"
            raise InputError(f"{cause}, so there is no bill to lower")
        order = sorted(runs, key=lambda index: -(runs[index].totals.input_usd or 0))
        self._runs, self._replays = [runs[n] for n in order], {n: self._replays[n] for n in order}

    def advice(self, notes: Sequence[str]) -> Job[Advice]:
        search = Search(list(self._replays.values()))
        yield from search.run()
        current = yield from self._plan(None, [run.requests for run in self._runs])
        fault = self._fault()
        plans = [] if fault else [current]
        for found in search.found:
            if fault or not self._is_current(found.plan):
                plans.append((yield from self._plan(found.plan, found.rows)))
        plans.sort(key=lambda plan: plan.input_usd)
        planned = [plans[0].sessions[index] for index in self._replays]
        appends, together = yield from find_appends(planned, self._catalogue)
        return Advice(
            current=current,
            plans=tuple(plans),
            dearest=next(iter(self._replays)),
            tried=len(search.tried),
            exhaustive=search.exhaustive,
            left_out=({fault: "the caching as it is"} if fault else {}) | search.left_out,
            appends=tuple(appends),
            appends_together=together,
            estimated=any(run.estimated for run in self._runs),
            notes=tuple(dict.fromkeys([*notes, *self._notes(), *[NOT_EXHAUSTIVE] * (not search.exhaustive)])),
        )

    def _fault(self) -> str | None:
        """Why the sessions' own caching is no plan: a refused request is cheap, but not a saving."""
        for run, replay in zip(self._runs, self._replays.values(), strict=True):
            anyway = {(row.turn, row.error) for row in replay.rows if row.error}
            for row in run.requests:
                if row.error and (row.turn, row.error) not in anyway:
                    return f"a {row.kind} is refused: {row.error}"
            if run.totals.input_usd is None:
                return "one of its prices is not known"
        return None

    def _is_current(self, plan: CachePlan) -> bool:
        def effect(markers: Markers) -> object:
            points = {(point.at or str(point), ttl) for point, ttl in markers.breakpoints.items()}
            return markers.mode, markers.mode != "off" and markers.ttl, markers.keep_alive, points

        return all(
            len(replay.session.steps) == len(replay.uncached.session.steps)
            and effect(run.opening) == effect(markers_for(fitted(plan, replay.fit), replay.model))
            for run, replay in zip(self._runs, self._replays.values(), strict=True)
        )

    def _plan(self, plan: CachePlan | None, rows: list[list[Outcome]]) -> Job[Plan]:
        """With no plan, the sessions as they are."""
        sessions, bill, idle = list(self._sessions), Bill(), 0
        samples: dict[Model, Request] = {}
        notes: list[str] = []
        for (index, replay), outcomes in zip(self._replays.items(), rows, strict=True):
            own = Bill()
            for start in range(0, len(outcomes), SLICE_REQUESTS):
                some = [row for row in outcomes[start : start + SLICE_REQUESTS] if not row.error]
                own = bill_of(some, own)
                idle += sum(row.kind == "keep-alive" for row in some)
                for request in (row.request for row in some):
                    if len(request.markers) > len(samples.setdefault(request.model, request).markers):
                        samples[request.model] = request
                yield False
            bill = bill.plus(own)
            if plan:
                sessions[index] = with_plan(replay.session, fitted(plan, replay.fit))
        for model in samples if plan else ():
            Markers(plan or OFF, model, lambda what, instead: notes.append(f"{what}, so {instead}."))
        cache = sessions[next(iter(self._replays))].cache
        title = describe(plan or cache, list(self._replays.values()))
        if not plan and not self._is_current(cache):
            title = "the sessions' own caching" if len(rows) > 1 else "the session's own caching"
        every = Duration(cache.keep_alive or 0)
        notes += _assumptions(list(samples.values()), bill, every if idle else None, rows[0])
        fields = self._fields(list(samples.values()), keep_alive=bool(idle))
        return Plan(title, cache, tuple(sessions), bill, idle, fields, tuple(dict.fromkeys(notes)), not plan)

    def _fields(self, samples: Sequence[Request], *, keep_alive: bool) -> tuple[Fields, ...]:
        found: list[Fields] = []
        for request in samples:
            model, vendor = request.model, self._catalogue.vendor(request.model)
            calls = dict(vendor.cache_fields(request))
            if keep_alive and (idle := vendor.keep_alive_fields(model)):
                calls["keep-alive"] = idle
            found += [Fields(model.id, *call) for call in calls.items() if call not in [f[1:] for f in found]]
        return tuple(found)

    def _notes(self) -> Iterator[str]:
        for run in self._runs:
            yield from run.conversation.notes
        for replay in self._replays.values():
            for setup in {head.setup for head in replay.heads if head.setup.settings.get("batch")}:
                yield f"In a batch: {setup.model.settings['batch'].help}."
        totals = [replay.uncached.totals for replay in self._replays.values()]
        if lost := sum(one.thinking_lost for one in totals):
            yield f"Edits lose {lost:,} tokens of thinking under every plan; no saving comes from that."
        if unanswered := sum(one.unanswered for one in totals):
            yield f"Turns rejected under every plan, and so in no bill: {unanswered:,}."
        if len(self._runs) > 1:
            yield "Each session is played on a cache of its own, so hits between sessions are not counted."
        for cause in dict.fromkeys(self._unpriced):
            yield f"{cause}; sessions left out for that: {self._unpriced.count(cause):,}."


def _assumptions(
    samples: Sequence[Request], bill: Bill, every: Duration | None, rows: Sequence[Outcome]
) -> Iterator[str]:
    """The rules that a plan leans on, where they are not documented."""
    for request in samples:
        model = request.model
        lifetimes = {marker.ttl for marker in request.markers} | (
            {request.ttl} if request.automatic else set()
        )
        used = {"keep_alive": every, "storage": bill.storage, "mixed_lifetimes": len(lifetimes) > 1}
        for name in (name for name, needed in used.items() if needed):
            if (rule := model.rules.get(name)) and rule.standing != "documented":
                yield f"{model.name} ({rule.standing}): {rule.text}"
        if every and "keep_alive" not in model.rules:
            yield f"{model.name} (assumed): a keep-alive renews the cache, and its output is left out."
    last = next((row for row in reversed(rows) if row.answers_turn), None)
    if every and last and last.rates:
        yield (
            f"While idle, resend the last request every {every} from its start. Stop when the session ends: "
            f"none after the last turn is in the bill, and each would cost "
            f"{dollars(last.rates.read * last.tokens)} or more."
        )
