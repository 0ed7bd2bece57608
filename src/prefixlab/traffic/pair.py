"""Two request bodies: what the second one loses, and where."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from prefixlab.core.errors import InputError, located
from prefixlab.core.tables import read_text
from prefixlab.engine.difference import first_difference
from prefixlab.traffic.changes import as_sent, describe
from prefixlab.traffic.logs.exchanges import exchange_of
from prefixlab.traffic.prediction import Predictor
from prefixlab.traffic.pricing import Prices
from prefixlab.traffic.reading import exchange_reader
from prefixlab.traffic.refusals import rejection
from prefixlab.traffic.report import excerpts
from prefixlab.traffic.sent import Sent
from prefixlab.traffic.source import UNREADABLE, Source, decoded
from prefixlab.vendors.catalogue import Catalogue

Given = str | Path | Mapping[str, Any]


def _loaded(given: Given) -> object:
    try:
        return (
            given
            if isinstance(given, Mapping)
            else decoded(msgspec.json.Decoder(), read_text(Path(given)).encode())
        )
    except UNREADABLE as error:
        raise InputError(f"not valid JSON: {error}") from None


class Pair:
    def __init__(self, first: Given, second: Given, catalogue: Catalogue, model: str | None = None) -> None:
        prices = Prices(catalogue)
        reader = exchange_reader(prices)
        predictor = Predictor(prices, reader.links, {})
        both: list[Sent] = []
        for given, name in ((first, "the first body"), (second, "the second body")):
            with located(name if isinstance(given, Mapping) else given), catalogue.blaming():
                sent = reader.read(exchange_of(_loaded(given)), Source(Path(name)))
                if not isinstance(sent, Sent):
                    raise InputError("is not the body of a model request in any known format")
                if not (model or sent.call.terms.model):
                    raise InputError("names no model; give one with --model")
                if sent.prompt.continues or sent.prompt.stored:
                    raise InputError(
                        "refers to content that the server holds, so it does not show its prefix"
                    )
                sent.call.terms = replace(
                    sent.call.terms, model=catalogue.model(model or sent.call.terms.model).id
                )
                predictor.play(sent, 0, both[0] if both else None)
                both.append(sent)
        self.before, self.sent = both
        old, new = as_sent(self.before), as_sent(self.sent)
        self.difference = first_difference(old, new)
        self.change = self.difference and describe(self.difference, old, new, self.before, self.sent)
        assert self.sent.outcome
        self.outcome = self.sent.outcome
        self.shared = self.difference.offset if self.difference else old.tokens
        self.read, self.estimated = self.sent.predicted or 0, not self.before.billed
        self.diagnosis = catalogue.diagnosis(self.outcome)
        self.refused = rejection(self.sent)

    @property
    def cause(self) -> str | None:
        return self.difference.cause if self.difference else self.outcome.cause

    def to_json(self) -> dict[str, Any]:
        change, outcome = self.change, self.outcome
        return {
            "model": outcome.request.model.id,
            "cause": self.cause,
            "where": change.where if change else None,
            "what": change.words if change else None,
            "fix": change.fix if change else None,
            **(excerpts(change) if change else {}),
            "estimated": self.estimated,
            "tokens": outcome.request.tokens,
            "shared": self.shared,
            "read": self.read,
            "thinking_failed": list(self.sent.failing),
            "diagnosis": None if self.diagnosis == "null" else self.diagnosis,
            "error": self.refused.change.words if self.refused else None,
        }
