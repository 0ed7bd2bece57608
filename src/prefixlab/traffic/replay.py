"""A recorded conversation as a session, in which any edit can be tried."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from msgspec.structs import asdict, replace

from prefixlab.core.errors import InputError
from prefixlab.core.models import Mode, Value
from prefixlab.core.money import total
from prefixlab.core.request import Request
from prefixlab.core.times import LONGEST, SECOND, Duration
from prefixlab.engine.outcome import Outcome
from prefixlab.session.document import Breakpoint, CachePlan, Session, Step, Turn
from prefixlab.session.simulation import Simulation, StepError
from prefixlab.session.steps import Pause, Set, SetCache, SwitchModel
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.calls import Call, moment
from prefixlab.traffic.head_trace import HeadTrace
from prefixlab.traffic.incidents import Conversation, gap_between
from prefixlab.traffic.message_trace import MessageTrace
from prefixlab.traffic.recorded import recorded_rows
from prefixlab.traffic.sent import Sent

_MOST_STEPS_LEFT_OUT = 200
_CHECKS = {"dropped": "drop", "unchecked": "off"}


class Replay:
    def __init__(self, audit: Audit, *conversations: Conversation, text: bool = False) -> None:
        """The session holds sizes alone, unless `text` is asked for. Several conversations need bodies."""
        owners = {call: one for one in conversations for call in one.calls}
        calls = sorted(owners, key=lambda call: audit.sent[call].order) if conversations[1:] else list(owners)
        conversation, catalogue = Conversation(conversations[0].file, calls), audit.prices.catalogue
        rows = recorded_rows(audit, conversation)
        for model in {row.request.model for row in rows if not row.request.model.vendor}:
            raise InputError(f"{model.name} has no known prices or rules, so it cannot be simulated")
        self.recorded_usd = total(row.input_usd for row in rows)
        """The recorded input bill."""
        self.turn_of: dict[Call, int] = {}
        first, start = rows[0].request, moment(calls[0].at) if calls[0].at else None
        script = _Script(calls[0], first, audit.sent.get(calls[0]), text)
        session = Session(
            title=f"replay of {conversation.file.name}",
            model=first.model.id,
            prices_on=start.date() if start else date.today(),
            start=start if catalogue.vendor(first.model).prices_by_time else None,
            prefix=script.heads.prefix(),
            cache=script.plan,
            settings=script.settings | _thinking_check(rows),
        )
        for call, row in zip(calls, rows, strict=True):
            self.turn_of[call] = len(script.edits) + 1
            script.add(call, row.request, audit.sent.get(call), owners[call])
        self.simulation = _played(replace(session, steps=tuple(script.steps())), audit)
        self.session = self.simulation.session


def _played(session: Session, audit: Audit) -> Simulation:
    """An edit of a block that the session has dropped by itself is left out."""
    for _ in range(_MOST_STEPS_LEFT_OUT):
        try:
            return Simulation(session, audit.prices.catalogue).finish()
        except StepError as error:
            if isinstance(session.steps[error.index], Turn):
                raise
            session = replace(session, steps=session.steps[: error.index] + session.steps[error.index + 1 :])
    raise InputError("the conversation's history changes too much to be followed")


class _Script:
    """The steps that send a conversation's requests again."""

    def __init__(self, call: Call, request: Request, sent: Sent | None, text: bool) -> None:
        self.heads, self._messages = HeadTrace(request.head, text), MessageTrace(text)
        self._system_blocks = len(request.head.system)
        self._call, self._request = call, request
        self.plan = self._plan(request, sent)
        self.settings: dict[str, Value] = {}
        self.settings = self._new_settings(call, request)
        self.edits: list[list[Step]] = []
        """Those before each turn."""
        self._gaps: list[Duration | None] = []

    def add(self, call: Call, request: Request, sent: Sent | None, conversation: Conversation) -> None:
        if sent and sent.voided and sent.voided.fate in ("rejected", "dropped"):
            later = sent.chain.blocks(sent.first_voided.slots - 1)
            self._messages.voided.update(block.digest for _, block in later if block.thoughts)
        # The session sends a rejected request again by itself.
        last = call is conversation.calls[-1]
        if sent and sent.failed and not (last and (sent.voided or not self.edits)):
            return
        steps = [*self._wait(call), *self._configure(call, request, sent), *self.heads.steps_to(request.head)]
        steps += self._messages.follow(conversation)
        self.edits.append([*steps, *self._messages.steps_to(sent.chain if sent else request.messages)])
        if last and call.output:
            self._messages.turns[-1]["reply"] = [call.output]
        self._call, self._request = call, request

    def steps(self) -> Iterator[Step]:
        for edits, parts, gap in zip(self.edits, self._messages.turns, self._gaps, strict=True):
            yield from (*edits, _turn(parts, gap))

    def _wait(self, call: Call) -> Iterator[Step]:
        """A gap that outlasts the cache is a step of its own, so that it shows and can be deleted."""
        waited = gap_between(self._call, call) if self.edits else None
        gap = None if waited is None else Duration(min(waited - waited % SECOND, LONGEST))
        outlasts = gap and 0 < self._request.ttl <= gap
        self._gaps.append(None if outlasts else gap)
        if gap and outlasts:
            yield Pause(duration=gap)

    def _configure(self, call: Call, request: Request, sent: Sent | None) -> Iterator[Step]:
        if request.model is not self._request.model:
            yield SwitchModel(model=request.model.id)
        if changed := self._new_settings(call, request):
            self.settings = self.settings | changed
            yield Set(settings=changed)
        if (plan := self._plan(request, sent)) != self.plan:
            self.plan, usual = plan, request.model.cache.default_lifetime(plan.mode)
            yield SetCache(**asdict(replace(plan, ttl=plan.ttl or usual or None)))

    def _new_settings(self, call: Call, request: Request) -> dict[str, Value]:
        values = {**request.settings, **dict(call.terms.settings)}
        return {
            name: values[name]
            for name, setting in request.model.settings.items()
            if not setting.derived and name != "thinking_check"
            if values[name] != self.settings.get(name, setting.default)
            if values[name] in (setting.choices or (values[name],))
        }

    def _plan(self, request: Request, sent: Sent | None) -> CachePlan:
        """Breakpoints that move with the conversation become the automatic one."""
        rules, head = request.model.cache, request.head
        if sent and sent.prompt.stored and "explicit" in rules.breakpoint_modes:
            return CachePlan(mode="explicit", breakpoints=("system",))
        if sent and sent.billed and rules.opt_in and sent.kept and not sent.cached:
            return CachePlan(mode="off")
        fixed = [marker for marker in request.markers if marker.blocks <= len(head.blocks)]
        ttl = request.ttl if request.automatic or not request.markers else request.markers[-1].ttl
        points: dict[str, str | Breakpoint] = {}
        for marker in fixed:
            system = marker.blocks - len(head.tools)
            inner = system < min(len(head.system), self._system_blocks)
            at = "tools" if system <= 0 else f"system-{system}" if inner else "system"
            if at.partition("-")[0] in rules.markable and marker.ttl in rules.lifetimes:
                points[at] = at if marker.ttl == ttl else Breakpoint(at=at, ttl=Duration(marker.ttl))
        automatic = request.automatic or len(fixed) < len(request.markers)
        mode: Mode = "auto" if automatic else "explicit" if points else "off"
        usual = ttl == rules.default_lifetime(mode) or ttl not in rules.lifetimes
        return CachePlan(mode=mode, breakpoints=tuple(points.values()), ttl=None if usual else Duration(ttl))


def _thinking_check(rows: Sequence[Outcome]) -> dict[str, Value]:
    """What the log shows to happen to voided thinking, or else what the client asks for."""
    asked = rows[-1].request.settings["thinking_check"]
    check = next((_CHECKS.get(row.voided.fate, asked) for row in rows if row.voided), asked)
    setting = rows[0].request.model.settings["thinking_check"]
    return {"thinking_check": check} if check != setting.default and check in setting.values else {}


def _turn(parts: Mapping[Any, list[Any]], gap: Duration | None) -> Turn:
    keys: dict[str, Any] = {
        part: one[0] if len(one) == 1 else tuple(one) for part, one in parts.items() if one
    }
    return Turn(**keys, interleave=len(parts.get("thinking", ())) > 1, after=gap)
