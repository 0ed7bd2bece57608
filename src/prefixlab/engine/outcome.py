"""What became of one request, and of many."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from prefixlab.core.chain import SLOTS
from prefixlab.core.money import ZERO, total
from prefixlab.core.request import Request
from prefixlab.engine.billing import Rates
from prefixlab.engine.cache import Entry, Served
from prefixlab.engine.difference import Difference, first_difference

RowKind = Literal["turn", "keep-alive", "storage", "compaction"]
Fate = Literal["rejected", "dropped", "unchecked", "unreadable"]

NOTHING_SERVED = Served()


class Voided(Struct, frozen=True):
    """Thinking that fails for the first time on a request."""

    blocks: int
    tokens: int
    fate: Fate
    path: str
    lost: int = 0
    """The tokens that the model stops seeing, whenever they first failed."""


class Outcome(Struct, frozen=True, eq=False, gc=False):
    """A row of the bill. Dollars are None where there is no price."""

    kind: RowKind
    request: Request
    served: Served = NOTHING_SERVED
    tokens: int = 0
    """The input that is billed: `read + write + uncached`."""
    output: int = 0
    thinking: int = 0
    """The part of `output` that is thinking."""
    rates: Rates | None = None
    input_usd: Decimal | None = ZERO
    output_usd: Decimal | None = ZERO
    cause: str | None = None
    predecessor: Request | None = None
    expected: Entry | None = None
    """The longest entry that the predecessor left."""
    voided: Voided | None = None
    error: str | None = None
    resent: bool = False
    """Whether a rejected request was put right and sent again."""

    def __repr__(self) -> str:
        counts = f"read={self.read} write={self.write} uncached={self.uncached}"
        return f"<{self.kind} {self.turn}: {self.status} {counts} cause={self.cause}>"

    @property
    def turn(self) -> int:
        return self.request.turn

    @property
    def status(self) -> Literal["ok", "rejected"]:
        return "rejected" if self.error else "ok"

    @property
    def read(self) -> int:
        return self.served.read if self.tokens else 0

    @property
    def write(self) -> int:
        return sum(tokens for _, tokens in self.served.writes)

    @property
    def uncached(self) -> int:
        return self.tokens - self.read - self.write

    @property
    def thinking_voided(self) -> int:
        return self.voided.tokens if self.voided and not self.error else 0

    @property
    def answers_turn(self) -> bool:
        return self.kind == "turn" and not self.error

    @property
    def missed(self) -> bool:
        return self.cause not in (None, "first_request")

    @property
    def times_warm(self) -> Decimal | None:
        """A miss's cost over what the request would cost if all that it resends had been read."""
        rates, expected, usd, request = self.rates, self.expected, self.input_usd, self.request
        if not (self.missed and rates and expected and usd) or self.served.rented:
            return None
        # An edit may have changed the size of what is resent.
        before = expected.request
        resent = request.head.tokens + request.messages.through(SLOTS, before.messages.slots).tokens
        cached = resent - (before.tokens - expected.tokens)
        if not self.read < cached < self.tokens or (self.voided and self.voided.lost):
            return None
        unread_rate = (usd - rates.read * self.read) / (self.tokens - self.read)
        warm = rates.read * cached + unread_rate * (self.tokens - cached)
        return usd / warm if warm else None

    @property
    def difference(self) -> Difference | None:
        """Where the request first differs from its predecessor."""
        return first_difference(self.predecessor, self.request) if self.predecessor else None


class Totals(Struct, frozen=True):
    input_usd: Decimal | None = ZERO
    output_usd: Decimal | None = ZERO
    uncached_input_usd: Decimal | None = ZERO
    """What the same turns would cost with no caching."""
    tokens: int = 0
    read: int = 0
    write: int = 0
    thinking_voided: int = 0
    thinking_lost: int = 0
    """The tokens of voided thinking that the model no longer sees."""
    rejected: int = 0
    unanswered: int = 0
    """Turns that were rejected and could not be sent again."""

    @property
    def unread(self) -> int:
        return self.tokens - self.read

    @property
    def hit_rate(self) -> float:
        return self.read / self.tokens if self.tokens else 0.0

    def plus(self, outcomes: Iterable[Outcome]) -> "Totals":
        inputs, outputs, plain = [self.input_usd], [self.output_usd], [self.uncached_input_usd]
        tokens, read, write = self.tokens, self.read, self.write
        voided, lost, rejected, unanswered = (
            self.thinking_voided,
            self.thinking_lost,
            self.rejected,
            self.unanswered,
        )
        for outcome in outcomes:
            if outcome.error:
                rejected += 1
                unanswered += outcome.kind == "turn" and not outcome.resent
                continue
            inputs.append(outcome.input_usd)
            if outcome.kind == "storage":
                continue
            outputs.append(outcome.output_usd)
            if outcome.kind != "keep-alive":
                plain.append(outcome.rates.input * outcome.tokens if outcome.rates else None)
            tokens += outcome.tokens
            read += outcome.served.read
            for _, written in outcome.served.writes:
                write += written
            if outcome.voided:
                voided += outcome.voided.tokens
                lost += outcome.voided.lost
        dollars = total(inputs), total(outputs), total(plain)
        return Totals(*dollars, tokens, read, write, voided, lost, rejected, unanswered)
