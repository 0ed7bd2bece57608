"""The rules that `prefixlab check` holds traffic to."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.core.money import ZERO, dollars
from prefixlab.core.request import Head, Request
from prefixlab.engine.difference import Difference, first_difference, head_difference
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.changes import Change, as_sent, describe, is_on_a_passing_block
from prefixlab.traffic.incidents import Incident
from prefixlab.traffic.refusals import illegal_breakpoints
from prefixlab.traffic.report import excerpts, gaps
from prefixlab.traffic.sent import Sent

Rule = Literal["prefix", "markers", "thinking", "budget", "coverage"]


class Violation(NamedTuple):
    rule: Rule
    cause: str
    change: Change
    file: Path | None = None
    line: int = 0


class Gate:
    def __init__(
        self, audit: Audit, budget: Decimal | None = None, waivers: Mapping[str, str] | None = None
    ) -> None:
        """A waiver's name is a rule, a cause or the start of a path, and its value is the reason."""
        self.audit, self.budget, self.waivers = audit, budget, dict(waivers or {})
        for name, reason in self.waivers.items():
            if not (name.strip() and reason.strip()):
                raise InputError(f"the waiver of {name!r} needs a reason, as in CAUSE='why it is fine'")
        if budget is not None and not (budget.is_finite() and budget >= 0):
            raise InputError(f"the budget is {budget}; it must be 0 dollars or more")
        self.checked = sum(len(conversation.calls) for conversation in audit.conversations)
        self.waived: dict[str, int] = dict.fromkeys(self.waivers, 0)
        self.violations = [one for one in self._found() if not self._waives(one.rule, one.cause, one.change)]
        self.violations += self._over_budget()
        if not self.checked:
            self.violations.append(Violation("coverage", "no_requests", Change("", "no request was checked")))

    def _found(self) -> Iterator[Violation]:
        audit = self.audit
        for sent in audit.sent.values():
            yield from (Violation(*broken, sent.file, sent.call.line) for broken in self._broken(sent))
        for one in audit.losses("miss"):
            # With no bodies to compare, a miss within the lifetime is all that shows of an edit.
            if one.call not in audit.sent and one.cause != "expired":
                file = audit.conversation_of[one.call].file
                yield Violation("prefix", one.cause, one.change, file, one.call.line)

    def _waives(self, rule: str, cause: str, change: Change) -> bool:
        for name in self.waivers:
            wanted, where = name.strip().lower(), change.where.lower()
            if wanted in (rule, cause, where) or where.startswith((f"{wanted}.", f"{wanted}[")):
                self.waived[name] += 1
                return True
        return False

    def _broken(self, sent: Sent) -> Iterator[tuple[Rule, str, Change]]:
        incidents, before = self.audit.by_call.get(sent.call, []), sent.before
        if change := illegal_breakpoints(sent):
            yield "markers", "illegal_breakpoints", change
        for one in incidents:
            if one.cause in ("thinking_voided", "missing_signature"):
                yield "thinking", one.cause, one.change
            elif one.loss == "miss" and one.cause in ("lookback_exceeded", "no_breakpoint"):
                yield "markers", one.cause, one.change
            elif one.cause.endswith("_changed") and not sent.continues:
                yield "prefix", one.cause, one.change
        if before and sent.continues:
            old, new = as_sent(before), as_sent(sent)
            if _heads_differ_harmlessly(old.head, new.head, missed=bool(incidents)):
                new = replace(new, head=old.head)
            difference = first_difference(old, new)
            if difference and not _is_after_every_breakpoint(difference, old):
                change = describe(difference, old, new, before, sent)
                yield "markers" if is_on_a_passing_block(change) else "prefix", difference.cause, change

    def _over_budget(self) -> Iterator[Violation]:
        if self.budget is None:
            return
        losses: list[Incident] = [*self.audit.losses("miss"), *self.audit.losses("uncached")]
        counted = [one for one in losses if not self._waives("budget", one.cause, one.change)]
        spent = sum((one.usd or ZERO for one in counted), ZERO)
        if unpriced := sum(one.usd is None for one in counted):
            words = f"{unpriced:,} of the misses have no price, so the budget cannot be held"
            yield Violation(
                "budget", "unpriced", Change("", words, "Give the model a price in a vendor file.")
            )
        elif spent > self.budget:
            words = f"misses cost {dollars(spent)}, over the budget of {dollars(self.budget)}"
            yield Violation(
                "budget", "over_budget", Change("", words, "`prefixlab audit` ranks their causes.")
            )

    @property
    def notes(self) -> list[str]:
        waived = [
            f"Waived {name} {f'{times:,} times' if times > 1 else 'once'}: {self.waivers[name]}"
            if times
            else f"The waiver of {name} matched nothing."
            for name, times in self.waived.items()
        ]
        blind = "Some logs hold no bodies, so only their misses were checked."
        return [*waived, *gaps(self.audit), *[blind] * bool(self.audit.traffic.threads)]

    def to_json(self) -> dict[str, Any]:
        violations = [
            {
                "rule": one.rule,
                "cause": one.cause,
                "where": one.change.where or None,
                "what": one.change.words,
                "fix": one.change.fix,
                "file": one.file and str(one.file),
                "line": one.line or None,
                **excerpts(one.change),
            }
            for one in self.violations
        ]
        waived = [{"name": name, "reason": self.waivers[name], "count": n} for name, n in self.waived.items()]
        return {
            "ok": not violations,
            "checked": self.checked,
            "violations": violations,
            "waived": waived,
            "notes": self.notes,
        }


def _heads_differ_harmlessly(old: Head, new: Head, *, missed: bool) -> bool:
    """In a block that the server passes over, or in a setting that follows from what was appended."""
    difference = head_difference(old, new)
    if difference and difference.settings:
        return all(new.setup.model.settings[name].derived for name in difference.settings)
    passed_over = difference and difference.old and not difference.old.content
    return bool(passed_over and not missed and (old.meaning, old.setup) == (new.meaning, new.setup))


def _is_after_every_breakpoint(difference: Difference, request: Request) -> bool:
    """A note at the end that lasts one request loses nothing there."""
    old = difference.old
    if not old or difference.cause != "messages_changed" or request.automatic or not request.markers:
        return False
    cached = request.prefix(request.markers[-1].blocks)[1]
    return old.turn == request.messages.last.turn and difference.offset - difference.inside >= cached
