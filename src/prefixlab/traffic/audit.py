"""The bill of recorded traffic, and what it lost to misses."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from prefixlab.core.money import total
from prefixlab.traffic.calls import Call
from prefixlab.traffic.files import Progress
from prefixlab.traffic.incidents import Conversation, Incident, Loss, findings_of, known_total
from prefixlab.traffic.likely import likely_incidents
from prefixlab.traffic.logs.exchanges import exchange_of
from prefixlab.traffic.misses import incidents_of
from prefixlab.traffic.prediction import Predictor
from prefixlab.traffic.pricing import Prices
from prefixlab.traffic.reading import Traffic
from prefixlab.traffic.sent import Sent
from prefixlab.traffic.source import Source
from prefixlab.vendors.catalogue import Catalogue


def _quietly(doing: str, share: float) -> None:
    pass


Recorded = str | PathLike[str] | Mapping[str, Any]
"""A log, a folder of logs, a request's body, or a line of the exchange log."""


def audit_of(recorded: Sequence[Recorded], catalogue: Catalogue, progress: Progress = _quietly) -> "Audit":
    prices = Prices(catalogue)
    with catalogue.blaming():
        traffic = Traffic(prices)
        traffic.read([Path(one) for one in recorded if isinstance(one, str | PathLike)], progress)
        bodies = [one for one in recorded if not isinstance(one, str | PathLike)]
        traffic.add(Source(Path("request")), (exchange_of(one, n) for n, one in enumerate(bodies, 1)))
        return Audit(traffic, prices, progress)


class Audit:
    def __init__(self, traffic: Traffic, prices: Prices, progress: Progress = _quietly) -> None:
        self.traffic, self.prices = traffic, prices
        self.calls = traffic.calls
        requests, whole = [], sum(map(len, traffic.sent))
        for sent in self._played():
            requests.append(sent)
            progress("predicting", len(requests) / whole)
        self.bill = prices.bill(self.calls)
        self.sent = {sent.call: sent for sent in requests}
        grouped = _conversations(requests)
        self.conversations = [*dict.fromkeys(grouped.values()), *traffic.threads]
        self.incidents = list(incidents_of(requests, grouped, prices))
        for thread in traffic.threads:
            self.incidents += likely_incidents(thread.calls, traffic.by_id, prices)
        self.findings = findings_of(self.incidents)

    def _played(self) -> Iterator[Sent]:
        """Files with times share their caches. One without may have been recorded at any time."""
        reader, timed = self.traffic.reader, []
        groups = []
        for requests in self.traffic.sent:
            clock = next((sent.call.at for sent in requests if sent.call.at), None)
            if clock is None:
                groups.append([(0, sent) for sent in requests])
                continue
            for sent in requests:
                clock = sent.call.at or clock
                timed.append((clock, sent))
        stored = {cache.name: cache.tokens for cache in reader.stored}
        for group in filter(None, (sorted(timed, key=lambda pair: pair[0]), *groups)):
            predictor = Predictor(self.prices, reader.links, stored)
            for at, sent in group:
                predictor.play(sent, at)
                yield sent

    def losses(self, loss: Loss) -> list[Incident]:
        return [incident for incident in self.incidents if incident.loss == loss]

    def usd_of(self, loss: Loss) -> Decimal | None:
        return known_total(self.losses(loss))

    @property
    def thinking_lost(self) -> int:
        return sum(sent.voided.lost for sent in self.sent.values() if sent.voided)

    @property
    def storage_usd(self) -> Decimal | None:
        return total(map(self.prices.storage_usd, self.traffic.reader.stored))

    @property
    def agreement(self) -> tuple[int, int]:
        """How many reads were predicted exactly, and of how many. A first request has nothing to go by."""
        tried = [
            sent.predicted == call.read
            for call, sent in self.sent.items()
            if sent.billed and sent.predicted is not None and (sent.before or sent.predicted)
        ]
        return sum(tried), len(tried)

    @cached_property
    def by_call(self) -> dict[Call, list[Incident]]:
        """Each call's incidents, in the order of their findings."""
        found: dict[Call, list[Incident]] = {}
        for incident in (incident for finding in self.findings for incident in finding.incidents):
            found.setdefault(incident.call, []).append(incident)
        return found

    @cached_property
    def conversation_of(self) -> dict[Call, Conversation]:
        """For the calls that have incidents."""
        return {call: one for one in self.conversations for call in one.calls if call in self.by_call}

    def ranked(self) -> list[tuple[Conversation, Decimal | None, Decimal | None]]:
        """Each conversation with its losses and its bill: those that lost most first, then the dearest."""
        losses: dict[Conversation, list[Incident]] = {}
        for incident in self.incidents:
            losses.setdefault(self.conversation_of[incident.call], []).append(incident)
        rows = [
            (one, known_total(losses.get(one, ())), self.prices.bill(one.calls).usd)
            for one in self.conversations
        ]
        return sorted(rows, key=lambda row: (-(row[1] or 0), -(row[2] or 0)))

    def cause(self, call: Call) -> str | None:
        """None where nothing was lost."""
        for incident in self.by_call.get(call, ()):
            if incident.loss in ("miss", "uncached"):
                return incident.cause
        sent = self.sent.get(call)
        if call.read:
            return None
        if not (sent.continues if sent else call.previous in self.traffic.by_id):
            return "first_request"
        cause = sent.outcome.cause if sent and sent.outcome else None
        return cause if cause in ("below_minimum", "no_breakpoint") else None


def _conversations(requests: Sequence[Sent]) -> dict[Call, Conversation]:
    """A request joins the one that it continues. A lone side request in between is set apart."""
    found: dict[Call, Conversation] = {}
    tips: dict[Conversation, Sent] = {}
    for sent in requests:
        before = sent.before if sent.continues else None
        conversation = found[before.call] if before else None
        # A keep-alive only repeats the request before it.
        if before and conversation and (tip := tips[conversation]).tip is not before.tip:
            if tip.before is before and conversation.calls[-1] is tip.call and not sent.failed:
                found[tip.call] = Conversation(tip.file, [conversation.calls.pop()])
                tips[found[tip.call]] = tip
            else:
                conversation = None
        conversation = found[sent.call] = conversation or Conversation(sent.file, [])
        conversation.calls.append(sent.call)
        if not sent.failed or conversation not in tips:
            tips[conversation] = sent
    return found
