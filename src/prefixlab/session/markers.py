"""From a session's cache plan to the breakpoints of each request, within what the model allows."""

from collections.abc import Callable

from prefixlab.core.blocks import Block, part_name
from prefixlab.core.chain import SLOTS, Chain
from prefixlab.core.errors import InputError
from prefixlab.core.models import Model
from prefixlab.core.request import Head, Marker
from prefixlab.core.times import Duration
from prefixlab.session.document import Breakpoint, CachePlan, Session, Turn
from prefixlab.session.history import History

Lacks = Callable[[str, str], None]
PLACES = ("tools", "system", "last")


class Markers:
    def __init__(self, plan: CachePlan, model: Model, lacks: Lacks) -> None:
        self._model = model
        self._rules = model.cache
        self.mode = plan.mode
        if plan.mode == "explicit" and "explicit" not in self._rules.breakpoint_modes:
            lacks(f"{model.name} has no explicit caching", "mode is auto")
            self.mode = "auto"
        self.automatic = self.mode == "auto"
        self.ttl = self._lifetime(plan.ttl, self._rules.default_lifetime(self.mode), lacks)
        self.keep_alive = plan.keep_alive or 0
        wanted = [] if self.mode == "off" else [as_breakpoint(given) for given in plan.breakpoints]
        self.breakpoints = {
            point: self._lifetime(point.ttl, self.ttl, lacks)
            for point in wanted
            if self._allows(point, lacks)
        }

    def _lifetime(self, ttl: Duration | None, default: Duration, lacks: Lacks) -> Duration:
        if ttl == 0:
            raise InputError("ttl must be longer than 0s")
        if ttl is None or ttl in self._rules.lifetimes or self._rules.any_lifetime:
            return ttl or default
        offered = f", only {' or '.join(map(str, self._rules.lifetimes))}" * bool(default)
        lacks(f"{self._model.name} has no ttl of {ttl}{offered}", f"{default or 'none'} is used")
        return default

    def _allows(self, point: Breakpoint, lacks: Lacks) -> bool:
        name, kind = self._model.name, point.part or point.at
        if self.mode not in self._rules.breakpoint_modes:
            hint = ' unless mode = "explicit"' if self._rules.breakpoint_modes else ""
            lacks(f"{name} takes no breakpoints{hint}", "they are left out")
            return False
        if (point.part or kind in ("tools", "system")) and kind not in self._rules.markable:
            lacks(f"{name} takes no breakpoint on {part_name(kind)}", "it is left out")
            return False
        return True

    def place(self, head: Head, history: History, seen: Chain) -> tuple[Marker, ...]:
        """A breakpoint whose block is not in this request is passed over."""
        placed = {}
        for point, ttl in self.breakpoints.items():
            if point.turn:
                blocks = self._in_turn(point, point.turn, head, history, seen)
            elif point.at == "last":
                blocks = self._last(head, seen)
            else:
                blocks = self._in_head(point.at, head)
            if blocks:
                placed[blocks] = ttl
        return tuple([Marker(blocks, placed[blocks]) for blocks in sorted(placed)])

    def _markable(self, block: Block) -> bool:
        return bool(block.visible) and not block.fleeting and block.kind in self._rules.markable

    def _in_head(self, at: str, head: Head) -> int:
        if at == "tools":
            return len(head.tools)
        if at == "system":
            return len(head.blocks) if head.system else 0
        named = (n for n, block in enumerate(head.blocks, 1) if block.name == at and self._markable(block))
        return next(named, 0)

    def _last(self, head: Head, seen: Chain) -> int:
        while seen.slots and not self._markable(seen.last):
            seen = seen.before_last()
        return len(head.blocks) + seen.visible

    def _in_turn(self, point: Breakpoint, turn: int, head: Head, history: History, seen: Chain) -> int:
        """With no part, the breakpoint is on the last block of the turn's input."""
        if turn > history.turns + 1:
            return 0
        held = history.blocks_of(turn) if turn <= history.turns else history.current_blocks()
        slots = [slot for slot, block in held if block.kind in _parts(point) and self._markable(block)]
        if not slots or (point.block or 0) > len(slots):
            return 0
        return len(head.blocks) + seen.through(SLOTS, slots[(point.block or 0) - 1] + 1).visible


def as_breakpoint(given: str | Breakpoint) -> Breakpoint:
    point = Breakpoint(at=given) if isinstance(given, str) else given
    return Breakpoint(at=point.at.lower(), ttl=point.ttl) if point.at.lower() in PLACES else point


def check_turn_breakpoints(session: Session, plan: CachePlan) -> None:
    """A breakpoint may come before its turn, so one that could never be placed is found at the end."""
    for point in map(as_breakpoint, plan.breakpoints):
        if not point.turn:
            continue
        if point.turn > session.turns:
            raise InputError(f"there is no turn {point.turn}; the session has {session.turns}")
        step = session.steps[session.locate(point.turn)[0]]
        assert isinstance(step, Turn)
        blocks = sum(piece.kind in _parts(point) for piece in (*step.inputs(), *step.answer()))
        if blocks < (point.block or 1) and point.part != "system_message":
            raise InputError(f"there is no such block as {point}")


def _parts(point: Breakpoint) -> tuple[str, ...]:
    return (point.part,) if point.part else ("tool_result", "image", "user")
