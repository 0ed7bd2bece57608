"""Adding, changing, moving and deleting steps, so that the others still mean the same turns."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.session.document import Section, Session, Step, Turn
from prefixlab.session.steps import Pause

S = TypeVar("S", bound=Section)
Renumber = Callable[[int], int | None]


def turns_in(steps: Sequence[Step]) -> int:
    return sum(step.repeat for step in steps if isinstance(step, Turn))


def split_before(session: Session, turn: int) -> tuple[Session, int]:
    """The same session with a step that starts at `turn`, and that step's index."""
    index, repeats = session.locate(turn)
    step = session.steps[index] if repeats else None
    if not isinstance(step, Turn):
        return session, index
    halves = (replace(step, repeat=repeats), replace(step, repeat=step.repeat - repeats))
    return replace(session, steps=(*session.steps[:index], *halves, *session.steps[index + 1 :])), index + 1


def first_steps(session: Session, count: int) -> Session:
    return replace(session, steps=session.steps[:count])


def first_turns(session: Session, count: int) -> Session:
    """The session up to the moment before turn `count` + 1 is sent."""
    return first_steps(*split_before(session, count + 1))


def isolate(session: Session, turn: int) -> tuple[Session, int]:
    """The same session with `turn` as a step of its own, and that step's index."""
    return split_before(split_before(session, turn + 1)[0], turn)


def insert(session: Session, turn: int, *steps: Step) -> Session:
    """Put steps right before a turn; past the last turn, at the end."""
    session, index = split_before(session, turn)
    return splice(session, index, index, *steps)


def append_turn(session: Session, turn: int, step: Turn) -> Session:
    """Add turns numbered from `turn`, ahead of any edit that stands before that turn now."""
    index = len(session.steps)
    if turn <= session.turns:
        session, index = isolate(session, turn - 1)
        index += 1
    session = splice(session, index, index, step)
    for boundary in (index + 1, index, index - 1):
        session = _merged(session, boundary)
    return session


def splice(session: Session, start: int, stop: int, *steps: Step) -> Session:
    """Put `steps` in place of those from `start` up to `stop`."""
    old = session.steps
    removed, added = turns_in(old[start:stop]), turns_in(steps)
    if removed != added:
        before = turns_in(old[:start])

        def renumber(turn: int) -> int | None:
            if turn > before + removed:
                return turn + added - removed
            return turn if turn <= before + added else None

        session = _renumbered(session, renumber)
    return replace(session, steps=(*session.steps[:start], *steps, *session.steps[stop:]))


def delete(session: Session, index: int) -> Session:
    return _merged(splice(session, index, index + 1), index)


def move(session: Session, index: int, direction: int) -> tuple[Session, int]:
    """Move a step past one turn or edit, up (-1) or down (1). Also returns its new index."""
    step = session.steps[index]
    before = turns_in(session.steps[:index])
    other = index + direction
    if not 0 <= other < len(session.steps):
        raise InputError(f"it is the {'first' if direction < 0 else 'last'} step already")
    passed = min(1, turns_in(session.steps[other : other + 1]))
    own = turns_in((step,))
    if passed:
        session, other = isolate(session, before if direction < 0 else before + own + 1)
    first = other if direction < 0 else other - 1
    if passed and own:
        low = before - (direction < 0)
        head = 1 if direction < 0 else own
        tail = own + 1 - head
        session = _renumbered(
            session,
            lambda t: t if not low < t <= low + head + tail else t + tail if t <= low + head else t - head,
        )
    steps = session.steps
    session = replace(session, steps=(*steps[:first], steps[first + 1], steps[first], *steps[first + 2 :]))
    if direction < 0:
        return _merged(session, first + 2), first
    merged = _merged(session, first)
    return merged, first + 1 - (len(session.steps) - len(merged.steps))


def without_edits(session: Session) -> Session:
    steps: list[Step] = []
    for step in session.steps:
        last = steps[-1] if steps else None
        if not step.is_edit:
            steps += _joined(steps.pop(), step) if last else (step,)
        elif isinstance(step, Pause) and isinstance(last, Turn) and last.parallel:
            # This pause is what parts two waves of parallel requests.
            steps.append(Pause(duration=session.gap))
    return replace(session, steps=tuple(steps))


def _joined(first: Step, second: Step) -> tuple[Step, ...]:
    if (
        isinstance(first, Turn)
        and isinstance(second, Turn)
        and replace(first, repeat=second.repeat) == second
    ):
        return (replace(first, repeat=first.repeat + second.repeat),)
    return first, second


def _merged(session: Session, index: int) -> Session:
    """Join the steps on both sides of `index` if they are the same turn."""
    steps = session.steps
    if not 0 < index < len(steps):
        return session
    return replace(
        session, steps=(*steps[: index - 1], *_joined(steps[index - 1], steps[index]), *steps[index + 1 :])
    )


def _renumbered(session: Session, renumber: Renumber) -> Session:
    steps = [step if isinstance(step, Turn) else _follow(step, renumber) for step in session.steps]
    return replace(session, cache=_follow(session.cache, renumber), steps=tuple(steps))


def _follow(section: S, renumber: Renumber) -> S:
    changes: dict[str, Any] = {}
    for name in section.__struct_fields__:
        value = getattr(section, name)
        if name in ("turn", "with_turn") and value:
            changes[name] = renumber(value)
            if changes[name] is None:
                user = f"the step “{section.describe()}”" if isinstance(section, Step) else "a breakpoint"
                raise InputError(f"{user} needs turn {value}; change or delete that first")
        elif isinstance(value, tuple):
            changes[name] = tuple(
                _follow(item, renumber) if isinstance(item, Section) else item for item in value
            )
    return replace(section, **changes)
