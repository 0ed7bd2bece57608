"""The API's side of a session: it takes requests in order of time, and says what each reads and costs."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Protocol

from msgspec.structs import replace

from prefixlab.core.chain import Chain
from prefixlab.core.copying import shallow_copy
from prefixlab.core.errors import InputError
from prefixlab.core.models import Model
from prefixlab.core.money import total
from prefixlab.core.request import Request, Setup
from prefixlab.engine.billing import Tariff
from prefixlab.engine.cache import Cache, Entry, Rejected, Served
from prefixlab.engine.difference import head_difference
from prefixlab.engine.outcome import Outcome, RowKind, Voided

_MILLISECOND = timedelta(milliseconds=1)


class _Terms:
    """What follows from a setup, worked out once."""

    def __init__(self, setup: Setup, day: date, vendor: "Rules") -> None:
        self.vendor, self.timed = vendor, vendor.prices_by_time
        self.tariff = Tariff(setup, day)
        conflicts = [c for c in setup.model.conflicts.values() if c.applies(setup.settings)]
        self.refusal = next((c.error for c in conflicts if not c.keep_alive_only), None)
        self.keep_alive_refusal = next((c.error for c in conflicts), None)


class Rules(Protocol):
    """What the engine needs from a vendor."""

    @property
    def prices_by_time(self) -> bool: ...

    def open_cache(self, model: Model) -> Cache: ...

    def price_factor(self, model: Model, moment: datetime) -> tuple[str, Decimal] | None: ...


class Server:
    def __init__(self, vendor_of: Callable[[Model], Rules], prices_on: date, start: datetime) -> None:
        self._vendor_of = vendor_of
        self._prices_on = prices_on
        self._start = start
        self._caches: dict[str, Cache] = {}
        self._terms: dict[Setup, _Terms] = {}

    def copy(self) -> "Server":
        twin = shallow_copy(self)
        twin._caches = {model: cache.copy() for model, cache in self._caches.items()}
        return twin

    def send(
        self,
        kind: RowKind,
        request: Request,
        predecessor: Outcome | None,
        output: int = 0,
        thinking: int = 0,
        voided: Voided | None = None,
    ) -> Outcome:
        """Serve and bill a request. A miss is judged against what its predecessor left."""
        setup = request.head.setup
        model, tokens = setup.model, request.tokens
        terms = self._terms.get(setup)
        if terms is None:
            terms = self._terms[setup] = _Terms(setup, self._prices_on, self._vendor_of(model))
        if refusal := terms.keep_alive_refusal if kind == "keep-alive" else terms.refusal:
            return rejection(kind, request, refusal)
        if tokens > model.max_input:
            return rejection(
                kind, request, f"prompt is too long: {tokens} tokens > {model.max_input} maximum"
            )
        cache = self._caches.get(model.id) or self._caches.setdefault(
            model.id, terms.vendor.open_cache(model)
        )
        before = predecessor.served if predecessor else None
        expected = before.kept if before else None
        gone = self._caches[expected.request.model.id].lost(expected, request.at) if expected else None
        try:
            served = cache.serve(request)
        except Rejected as error:
            return rejection(kind, request, str(error))
        if not (isinstance(served, Served) and served.fits(tokens)):
            raise InputError(
                f"the vendor {model.vendor} served {served!r} for a request of {tokens:,} tokens"
            )
        factor = (
            terms.vendor.price_factor(model, self._start + _MILLISECOND * request.at) if terms.timed else None
        )
        rates = terms.tariff.rates(tokens, factor)
        return Outcome(
            kind,
            request,
            served,
            tokens,
            output,
            thinking,
            rates,
            rates.input_usd(served, tokens) if rates else None,
            rates.output * output if rates else None,
            served.miss or _cause(request, served, before, gone),
            predecessor.request if predecessor else None,
            expected,
            voided,
        )

    def answered(self, request: Request, messages: Chain) -> None:
        cache = self._caches[request.head.setup.model.id]
        if type(cache).answered is not Cache.answered:
            tokens, blocks = (
                request.head.tokens + messages.tokens,
                len(request.head.blocks) + messages.visible,
            )
            cache.answered(replace(request, messages=messages, tokens=tokens, blocks=blocks))


def rejection(
    kind: RowKind, request: Request, message: str, *, voided: Voided | None = None, resent: bool = False
) -> Outcome:
    error = request.model.rejection.replace("{message}", message)
    return Outcome(kind, request, voided=voided, error=error, resent=resent)


def storage_charge(outcome: Outcome, entry: Entry) -> Outcome:
    """The row for an entry that a request had to rent: creation at the input rate, and its whole lifetime."""
    rates = outcome.rates
    usd = total((rates.input * entry.tokens, rates.storage_usd(entry))) if rates else None
    return Outcome("storage", outcome.request, Served(rented=entry), rates=rates, input_usd=usd)


def _cause(request: Request, served: Served, before: Served | None, gone: str | None) -> str | None:
    """Why a request did not read all that its predecessor left; None if it did."""
    reused = 0 if served.rented else served.read
    if before is None:
        return None if reused else "first_request"
    expected, kept = before.kept, served.kept
    if expected is None:
        return None if reused else before.miss
    if reused >= expected.tokens or (kept and reused >= kept.tokens):
        return None
    if gone:
        return gone
    if not request.starts_with(expected.key, expected.blocks):
        difference = head_difference(expected.request.head, request.head)
        return difference.cause if difference else "messages_changed"
    return (
        "no_breakpoint" if served.rented or not kept or kept.tokens < expected.tokens else "lookback_exceeded"
    )
