"""How many tokens each block has. Bytes give only proportions; the recorded usage gives the sums."""

from collections.abc import Container, Mapping, MutableMapping, Sequence

from prefixlab.core.models import Model
from prefixlab.traffic.sent import Layout, Sent
from prefixlab.traffic.wire import Part

Anchors = Mapping[int, int]
"""The tokens that the first so many parts are known to have."""


class Sizes:
    def __init__(self, tokens: MutableMapping[int, int]) -> None:
        self.tokens = tokens
        """By digest. A block keeps the size that it first gets."""

    def fit_request(self, sent: Sent, layout: Layout, model: Model) -> None:
        before, parts = sent.before, layout.parts
        if before and sent.continues and sent.tip.depth > before.tip.depth:
            self._carry_over(before.prompt.tools.parts, sent.prompt.tools.parts)
            self._carry_over(before.prompt.system.parts, sent.prompt.system.parts)
            if layout.links[before.tip.depth - 1] is not before.tip:
                self._carry_over(before.tip.parts(), layout.messages)
        thoughts = [n for n, part in enumerate(parts) if part.kind == "thinking"]
        user_slot = len(sent.head_parts) + layout.user_slot
        unseen = {n for n in thoughts if n < user_slot and model.thinking.strips}
        if sent.reply.dropped and sent.reply.failed:
            unseen.update(thoughts[: len(sent.reply.failed)])
        self._fit(parts, _anchors(sent, layout, model) if sent.billed else {}, unseen)

    def fit_answer(self, sent: Sent) -> None:
        """An answer goes back with as many tokens as it came out with, unless the server added to it."""
        call, parts = sent.call, sent.answer
        if call.summed or call.passes or not call.output:
            self._fit(parts, {})
            return
        thoughts = [part for part in parts if part.kind == "thinking"]
        if call.thinking:
            self._fit(thoughts, {len(thoughts): call.thinking})
        self._fit(parts, {len(parts): call.output if thoughts else call.output - call.thinking})

    def _fit(self, parts: Sequence[Part], anchors: Anchors, unseen: Container[int] = ()) -> None:
        """Size the parts that have no size yet. The model is not given those at the indices in `unseen`."""
        known, start, reached = self.tokens, 0, 0
        for end in sorted(anchors):
            stretch = [parts[n] for n in range(start, end) if n not in unseen] if unseen else parts[start:end]
            new = [part for part in stretch if part.digest not in known]
            if new:
                self._share(
                    new, anchors[end] - reached - sum([known.get(part.digest, 0) for part in stretch])
                )
            start, reached = end, reached + sum([known[part.digest] for part in stretch])
        for part in parts if unseen else parts[start:]:
            known.setdefault(part.digest, part.tokens)

    def _share(self, parts: Sequence[Part], tokens: int) -> None:
        weight, given, weighed = sum(part.tokens for part in parts), 0, 0
        for part in parts:
            weighed += part.tokens
            size = max(0, tokens) * weighed // weight - given
            self.tokens.setdefault(part.digest, size)
            given += size

    def _carry_over(self, old: Sequence[Part], new: Sequence[Part]) -> None:
        """An edited block keeps its tokens for each byte, so that what is appended gets the rest."""
        for was, now in zip(old, new, strict=False):
            if now.digest not in self.tokens and was.kind == now.kind:
                self.tokens[now.digest] = round(self.tokens[was.digest] * now.tokens / was.tokens)


def _anchors(sent: Sent, layout: Layout, model: Model) -> dict[int, int]:
    call, parts, lifetimes = sent.call.opening, layout.parts, layout.marked
    anchors = {1: call.read} if sent.prompt.stored and call.read else {}
    if call.summed:
        runs = len(sent.server_breakpoints)
        return anchors | ({len(parts): call.tokens // (runs + 1)} if runs else {})
    anchors[len(parts)] = call.tokens
    marked = sorted({*lifetimes, *[len(parts)] * sent.prompt.is_automatic(model.cache)})
    if model.cache.kind != "breakpoints" or not marked or not call.read + call.write:
        return anchors
    *inner, last = marked
    if inner and call.read and call.write and sent.before is None:
        # What a first request reads ends at the breakpoint that is nearest by estimate.
        scale = call.tokens / sum(part.tokens for part in parts)
        nearest = min(inner, key=lambda n: abs(sum(part.tokens for part in parts[:n]) * scale - call.read))
        anchors[nearest] = call.read
    if inner and call.long_write and call.long_write < call.write:
        anchors[max(inner, key=lambda count: (lifetimes[count], count))] = call.read + call.long_write
    return anchors | {last: call.read + call.write}
