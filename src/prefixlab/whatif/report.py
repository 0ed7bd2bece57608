"""A session's bill, as Python values and as JSON."""

from decimal import Decimal
from typing import Any

from msgspec.structs import asdict

from prefixlab.core.money import exact
from prefixlab.engine.difference import Difference
from prefixlab.engine.outcome import Outcome, Totals
from prefixlab.whatif.comparison import Comparison


class Report:
    """A session's bill."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        simulation = comparison.simulation
        self.requests: list[Outcome] = simulation.requests
        self.totals: Totals = simulation.totals
        self.notes: list[str] = simulation.notes

    @property
    def edits_usd(self) -> Decimal | None:
        """What the edits add to the input bill, with the thinking that they void still sent."""
        return self.comparison.finish().edits_usd

    def turn(self, number: int) -> Outcome:
        """A turn's last request: the one that was answered, if any was."""
        for outcome in reversed(self.requests):
            if outcome.kind == "turn" and outcome.turn == number:
                return outcome
        raise IndexError(f"there is no turn {number}")

    def usage(self, outcome: Outcome) -> dict[str, Any]:
        """The usage object that the vendor's API would return."""
        return self.comparison.simulation.catalogue.usage(outcome)

    def to_json(self) -> dict[str, Any]:
        return {**self.summary(), "requests": [self._row(outcome) for outcome in self.requests]}

    def summary(self) -> dict[str, Any]:
        simulation, totals = self.comparison.simulation, self.totals
        return {
            "model": simulation.model.id,
            "prices_on": simulation.prices_on.isoformat(),
            "estimated": simulation.estimated,
            "totals": {
                "input_usd": exact(totals.input_usd),
                "output_usd": exact(totals.output_usd),
                "hit_rate": round(totals.hit_rate, 3),
                "edits_usd": exact(self.edits_usd),
                "uncached_input_usd": exact(totals.uncached_input_usd),
                "thinking_voided": totals.thinking_voided,
                "rejected": totals.rejected,
            },
            "notes": self.notes,
        }

    def _row(self, outcome: Outcome) -> dict[str, Any]:
        meter = outcome.request.model.meter
        return {
            "turn": outcome.turn,
            "kind": outcome.kind,
            "status": outcome.status,
            "read": outcome.read,
            "write": outcome.write,
            "uncached": outcome.uncached,
            "output": outcome.output,
            "input_usd": exact(outcome.input_usd),
            "output_usd": exact(outcome.output_usd),
            "cause": outcome.cause,
            "first_difference": _place(outcome.difference),
            "thinking_voided": outcome.thinking_voided,
            "usage": self.usage(outcome),
            "error": outcome.error,
            **({"meter": {**asdict(meter), "amount": meter.per_token * outcome.tokens}} if meter else {}),
        }


def _place(difference: Difference | None) -> dict[str, Any] | None:
    if difference is None:
        return None
    block = difference.old or difference.new
    return {
        "after_tokens": difference.offset,
        "what": block.label if block else ", ".join(difference.settings) or "model",
    }
