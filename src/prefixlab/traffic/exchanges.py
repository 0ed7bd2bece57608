"""From an exchange to a request and its usage, through whichever wire format it is in."""

import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from prefixlab.core.errors import InputError
from prefixlab.traffic.bodies import MALFORMED, events_of
from prefixlab.traffic.calls import Call, Exchange, Terms
from prefixlab.traffic.pricing import Prices
from prefixlab.traffic.sent import ROOT, Links, Sent
from prefixlab.traffic.source import UNREADABLE, Source, decoded
from prefixlab.traffic.wire import Body, Message, Parser, Prompt, Reply, Stored, WireFormat, must_be_text

_FIELDS = msgspec.json.Decoder(dict[str, Raw])
_CREDENTIALS = re.compile(r"(?<=//)[^/]*@|[?#].*", re.DOTALL)
# Recorders blank ids, and mocks make them up, so only what looks like a real one marks a repeat.
_REAL_ID = re.compile(r"(?!.*redact).{16,}", re.IGNORECASE)


class ExchangeReader:
    def __init__(self, formats: Sequence[WireFormat], prices: Prices) -> None:
        self.links = Links()
        self.stored: list[Stored] = []
        self._formats, self._prices = formats, prices
        self._parsed: dict[Parser, dict[int, Message]] = {}
        self._seen: set[object] = set()

    def read(self, exchange: Exchange, source: Source) -> Sent | Call | None:
        """A call alone where only the usage can be read, and None for what is no model request."""
        try:
            return self._read(exchange, source)
        except (*MALFORMED, InputError):
            source.skip(exchange.line)
            return None

    def _read(self, exchange: Exchange, source: Source) -> Sent | Call | None:
        counts, url = source.damage.others, _CREDENTIALS.sub("", exchange.url)
        body = Body(self._fields(exchange, url), url, self._parsed)
        wire, reply = self._format_of(body, exchange)
        call = reply.call or Call(Terms(""))
        must_be_text(call.id, call.terms.model, *(reply.failed or ()))
        if reply.stored:
            must_be_text(reply.stored.name, reply.stored.model)
            self.stored.append(reply.stored)
        if wire is None or reply.stored:
            counts["passed_over"] += not reply.stored
            return None
        if _REAL_ID.match(call.id):
            key = (call.id, exchange.at, hash(bytes(exchange.request)))
            if key in self._seen:
                source.merged()
                return None
            self._seen.add(key)
        call.at, call.line = exchange.at, exchange.line
        try:
            prompt = wire.prompt(body)
            must_be_text(prompt.model, prompt.continues, prompt.stored)
        except (*MALFORMED, InputError):
            if reply.call is None:
                raise
            counts["unreadable_bodies"] += 1
            call.id = ""
            return call
        call.terms = replace(call.terms, model=self._prices.billed_name(prompt.model, call.terms.model))
        return self._sent(prompt, reply, call, exchange, source)

    def _fields(self, exchange: Exchange, url: str) -> dict[str, Raw]:
        try:
            return decoded(_FIELDS, exchange.request)
        except UNREADABLE:
            if bytes(exchange.request) not in (b"", b"null") and any(
                f.path.search(url) for f in self._formats
            ):
                raise
            return {}

    def _format_of(self, body: Body, exchange: Exchange) -> tuple[WireFormat | None, Reply]:
        """The response decides what the counts mean. Without one the URL does, and without that the body."""
        fitting = [wire for wire in self._formats if any(field in body.fields for field in wire.fields)]
        events = events_of(exchange.response) if fitting else []
        for wire in fitting:
            if reply := wire.reply(events):
                return wire, reply
        for wire in fitting:
            with suppress(*MALFORMED):
                if wire.path.search(body.url) if body.url else wire.resembles(body):
                    return wire, Reply()
        return None, Reply()

    def _sent(self, prompt: Prompt, reply: Reply, call: Call, exchange: Exchange, source: Source) -> Sent:
        messages, prompt.messages = prompt.messages, ()
        marks = {
            (len(messages) - 1 - index, place): part.marker
            for index, message in enumerate(messages)
            if message.is_marked
            for place, part in enumerate(message.parts)
            if part.marker is not None
        }
        return Sent(
            file=source.path,
            prompt=prompt,
            tip=self.links.extended(ROOT, messages),
            marks=marks,
            reply=reply,
            call=call,
            status=exchange.status,
            waited=exchange.waited,
        )
