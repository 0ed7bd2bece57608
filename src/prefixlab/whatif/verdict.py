"""What a change does to the cache, to thinking and to the bill, found by playing the session both ways."""

from decimal import Decimal
from math import ceil
from typing import Literal

from msgspec import Struct

from prefixlab.core.models import Meter
from prefixlab.core.money import ZERO, difference
from prefixlab.engine.outcome import Outcome
from prefixlab.session.simulation import Simulation
from prefixlab.whatif.comparison import Priced

CacheVerdict = Literal["kept", "partial", "restarted"]
Pairs = list[tuple[Outcome, Outcome]]


class Verdict(Struct, frozen=True):
    cache: CacheVerdict
    read: int
    """What the worst-hit request still reads."""
    cold: bool
    """Whether the turn would have read nothing anyway."""
    voided: int
    """Tokens of thinking."""
    voided_blocks: int
    delta_usd: Decimal | None
    """Added to the input bill, with voided thinking still sent."""
    input_usd: Decimal | None
    """The input bill under the session's own thinking check."""
    own_delta_usd: Decimal | None
    output_delta_usd: Decimal | None
    delta_unread: int
    """The change in the tokens that are not read, for a model with a meter and no price."""
    meter: Meter | None
    error: str | None
    """The first 400 that the change brings."""
    unanswered: int
    less_thinking: bool
    """Whether the change itself takes thinking out of the prompt."""
    pays_back: int | None
    """The turn from which a shorter prompt has made up for the miss, if turns go on like the last."""
    notes: tuple[str, ...]
    fell_back: bool
    """Whether the change asks for something that the model lacks."""

    @property
    def thinking(self) -> Literal["kept", "voided"]:
        return "voided" if self.voided else "kept"

    @property
    def group(self) -> str:
        if self.unanswered:
            return "rejected"
        if self.voided:
            return "loses thinking" if self.cache == "kept" else "loses both"
        if self.cache != "kept":
            return "loses the cache"
        return "rejected" if self.error else "loses neither"


def judge(base: Priced, changed: Priced, turn: int) -> Verdict:
    """The verdict on a change made before `turn`."""
    were, are = _answered(base.kept, turn), _answered(changed.kept, turn)
    # Added turns are compared with the request whose place they took.
    pairs = list(zip(were[:1] * (len(are) - len(were)) + were, are, strict=False))
    lost = [now.served.reused for number, (was, now) in enumerate(pairs) if _loses(was, now, number)]
    own, before = changed.actual, base.actual
    delta = changed.added_usd(base)
    tokens, blocks = _voided(before, own, turn)
    return Verdict(
        cache="kept" if not lost else "partial" if min(lost) else "restarted",
        read=min(lost, default=0),
        cold=any(not was.served.reused for was in were[:1]),
        voided=tokens,
        voided_blocks=blocks,
        delta_usd=delta,
        input_usd=own.totals.input_usd,
        own_delta_usd=difference(own.totals.input_usd, before.totals.input_usd),
        output_delta_usd=difference(own.totals.output_usd, before.totals.output_usd),
        delta_unread=changed.kept.totals.unread - base.kept.totals.unread,
        meter=own.model.meter,
        error=_new_error(before, own, turn),
        unanswered=max(0, own.totals.unanswered - before.totals.unanswered),
        less_thinking=changed.has_less_thinking_than(base),
        pays_back=_pays_back(pairs, delta) if len(are) == len(were) else None,
        notes=tuple(note for note in own.notes if note not in before.conversation.notes),
        fell_back=own.conversation.fallbacks > before.conversation.fallbacks,
    )


def _from(simulation: Simulation, turn: int) -> list[Outcome]:
    return [
        row for row in simulation.rows[turn - 1 :] if isinstance(row, Outcome) and row.request.turn >= turn
    ]


def _answered(simulation: Simulation, turn: int) -> list[Outcome]:
    return [row for row in _from(simulation, turn) if row.answers_turn]


def _loses(was: Outcome, now: Outcome, number: int) -> bool:
    reused = now.served.reused
    if now.cause:
        return reused < was.served.reused or (not was.cause and now.missed)
    # A block that is cleared after one turn was never cached, yet the request is not read whole.
    before = now.predecessor
    if number > 1 or not before or not before.automatic or reused >= before.tokens:
        return False
    return before.messages.last.fleeting and not was.difference


def _voided(before: Simulation, after: Simulation, turn: int) -> tuple[int, int]:
    """The tokens and blocks of thinking that fail on turns where none did before, or on this one as well."""
    if not after.totals.thinking_voided:
        return 0, 0
    added = after.turns - before.turns
    were = {row.turn + added: row.voided for row in _answered(before, turn) if row.voided}
    tokens = blocks = 0
    for row in _answered(after, turn):
        was, now = were.get(row.turn), row.voided
        if now and (not was or row.turn == turn):
            tokens += max(0, now.tokens - (was.tokens if was else 0))
            blocks += max(0, now.blocks - (was.blocks if was else 0))
    return tokens, blocks


def _new_error(before: Simulation, after: Simulation, turn: int) -> str | None:
    if after.totals.rejected <= before.totals.rejected:
        return None
    return next((row.error for row in _from(after, max(1, turn - 1)) if row.error), None)


def _pays_back(pairs: Pairs, delta: Decimal | None) -> int | None:
    if not pairs or delta is None:
        return None
    was, now = pairs[-1]
    if now.tokens >= was.tokens or not now.rates or now.request.model is not was.request.model:
        return None
    if delta > 0:
        saving = (was.tokens - now.tokens) * (now.rates.read if was.served.read else now.rates.input)
        return now.turn + ceil(delta / saving) if saving else None
    turn, owed = now.turn, delta
    for was, now in reversed(pairs):
        if owed > 0:
            break
        turn = now.turn
        owed -= (now.input_usd or ZERO) - (was.input_usd or ZERO)
    return turn
