"""Plays logged requests through the engine, in order of time, and lets their usage correct it afterwards."""

from collections.abc import Mapping, Sequence
from datetime import date

from msgspec.structs import replace

from prefixlab.core.chain import SLOTS, Chain
from prefixlab.core.request import Marker, Request
from prefixlab.engine.cache import Entry
from prefixlab.engine.outcome import Outcome
from prefixlab.engine.server import Server
from prefixlab.traffic.calls import EPOCH
from prefixlab.traffic.lineage import Lineage
from prefixlab.traffic.pricing import Prices
from prefixlab.traffic.requests import Builder, request_of
from prefixlab.traffic.sent import Layout, Link, Links, Sent
from prefixlab.traffic.signatures import ThinkingCheck


def is_exact(request: Request) -> bool:
    """Whether usage says just what was cached. Other caches are best effort, and report no writes."""
    return request.model.cache.kind == "breakpoints"


class Predictor:
    """For requests that share their caches."""

    def __init__(self, prices: Prices, links: Links, stored: Mapping[str, int]) -> None:
        self._prices, self._links, self._stored = prices, links, dict(stored)
        self._server = self._new_server()
        self._builder, self._lineage, self._thinking = Builder(), Lineage(), ThinkingCheck()
        self._measured: dict[object, int] = {}
        """What usage has shown of entries whose size the engine could only estimate."""
        self._by_response: dict[str, Link] = {}
        self._played = 0

    def _new_server(self) -> Server:
        return Server(self._prices.catalogue.vendor, date.today(), EPOCH)

    def play(self, sent: Sent, at: int, after: Sent | None = None) -> None:
        """`after` names the request that this one continues, where the log need not be asked."""
        prompt, sent.order = sent.prompt, self._played
        self._played += 1
        if history := self._by_response.get(prompt.continues):
            sent.tip = self._links.extended(history, [link.message for link in sent.tip.links()])
        layout = Layout(sent)
        shows_its_prefix = not prompt.stored and (history or not prompt.continues)
        if shows_its_prefix:
            sent.before, sent.continues = (
                (after, True) if after else self._lineage.place(sent, layout.messages)
            )
        request = self._request(sent, layout, at)
        if not request.blocks:
            sent.outcome = Outcome("turn", request)
        elif sent.failed or not shows_its_prefix:
            # It leaves nothing in the cache that can be followed, yet its breakpoints can be judged.
            sent.outcome = self._new_server().send("turn", request, None)
        else:
            sent.outcome = self._server.send("turn", request, sent.before.outcome if sent.before else None)
            self._lineage.record(sent, layout.messages)
            self._learn(sent, sent.outcome)
            self._take_answer(sent)
        if prompt.stored:
            sent.predicted = self._stored.get(prompt.stored)
            self._stored.update({prompt.stored: sent.call.read} if sent.billed else {})

    def _request(self, sent: Sent, layout: Layout, at: int) -> Request:
        self._adopt_answer(sent, layout.links)
        # A request that failed has no usage, and its estimates must not stand in for the next one's.
        builder = self._builder.scratch() if sent.failed else self._builder
        setup = self._prices.setup(sent.call.terms.model, sent.prompt.settings.items())
        builder.sizes.fit_request(sent, layout, setup.model)
        head = builder.head(setup, sent.prompt)
        sent.chain = builder.chain(sent.tip, head, sent.prompt)
        return request_of(sent, head, self._thinking.seen(sent, head, layout.user_slot), layout.marked, at)

    def _adopt_answer(self, sent: Sent, links: Sequence[Link]) -> None:
        """Where the log lacks a response, the next request shows the answer."""
        before = sent.before
        if before and sent.continues and not before.reply.answer:
            end = next((n + 1 for n in range(len(links))[::-1] if links[n].message.is_answer), 0)
            start = next((n + 1 for n in range(end)[::-1] if not links[n].message.is_answer), 0)
            answer = [link.message for link in links[start:end]]
            if answer and answer[0].digest not in {link.message.digest for link in before.tip.links()}:
                before.reply.answer = answer
                self._answered(before)

    def _learn(self, sent: Sent, outcome: Outcome) -> None:
        """The prediction is made first. Only then is the request's own usage looked at."""
        request, hit, kept, call = outcome.request, outcome.served.hit, outcome.served.kept, sent.call.opening
        expected = self._measured.get(_key(hit, outcome.read), outcome.read) if hit else 0
        if request.model.vendor and not outcome.error:
            sent.predicted = expected
        sent.kept, sent.cached = kept, kept.tokens if kept else 0
        if call.long_write is None and call.write:
            call.long_write = _long_write(outcome, call.write)
        if not sent.billed or call.summed:
            return
        exact, near = is_exact(request), hit is not None and expected / 2 < call.read < 2 * max(expected, 1)
        if hit and near and not exact:
            self._measured[_key(hit, outcome.read)] = call.read
        elif hit and near and call.write:
            self._measured.setdefault(hit.key, call.read)
        if exact or call.write:
            sent.cached = call.read + call.write
            if kept and exact and (kept is not hit or sent.cached):
                self._measured[kept.key] = sent.cached
        elif kept and not hit and call.read > kept.tokens / 2:
            self._measured[_key(kept, kept.tokens)] = call.read

    def _answered(self, sent: Sent) -> Chain:
        """Size the answer, and bind its thinking to the request."""
        tip = self._links.extended(sent.tip, sent.reply.answer)
        self._by_response.update({sent.call.id: tip} if sent.call.id else {})
        self._builder.sizes.fit_answer(sent)
        return self._builder.chain(tip, sent.request.head, sent.prompt, answered=len(sent.reply.answer))

    def _take_answer(self, sent: Sent) -> None:
        chain, request = self._answered(sent), sent.request
        if not sent.answer or chain.slots != sent.chain.slots + len(sent.answer):
            return
        seen = request.messages
        for _, block in chain.blocks(sent.chain.slots):
            seen = seen.append(block)
        if sent.outcome and not sent.outcome.error:
            self._server.answered(request, seen)
        if request.model.cache.kind == "intervals":
            self._server.send("turn", _longer(request, seen), None)
        elif is_exact(request) and sent.kept and sent.server_breakpoints:
            self._replay_server_tools(sent, sent.kept, seen)

    def _replay_server_tools(self, sent: Sent, kept: Entry, seen: Chain) -> None:
        """The server runs the model again after each result, and adds up the counts."""
        request, call, first, ends = sent.request, sent.call, sent.predicted or 0, sent.server_breakpoints
        again = _longer(request, seen.through(SLOTS, sent.chain.slots + ends[-1]))
        marker = Marker(again.blocks, request.model.cache.default_lifetime("auto"))
        last = self._server.send("turn", replace(again, automatic=False, markers=(marker,)), None).served.kept
        # Each run read what the run before it left, so the writes add up to the last entry's growth.
        size = call.closing.read + call.closing.write if call.passes else first + call.write
        if not call.passes and len(ends) == 1 and first <= call.read - first <= size:
            sent.cached = self._measured[kept.key] = call.read - first
        if last and size * len(ends) >= call.read - first:
            self._measured[last.key] = size


def _key(entry: Entry, read: int) -> object:
    return entry.key if is_exact(entry.request) else (entry.request.head.salt, read)


def _long_write(outcome: Outcome, write: int) -> int:
    """Where usage does not split a write by lifetime, the breakpoints do."""
    request, lifetimes = outcome.request, outcome.request.model.cache.lifetimes
    longest = max(lifetimes) if len(lifetimes) > 1 else None
    last = request.markers[-1].ttl if request.markers and not request.automatic else request.ttl
    return write if last == longest else min(write, dict(outcome.served.writes).get(longest or 0, 0))


def _longer(request: Request, messages: Chain) -> Request:
    head = request.head
    tokens, blocks = head.tokens + messages.tokens, len(head.blocks) + messages.visible
    return replace(request, messages=messages, tokens=tokens, blocks=blocks)
