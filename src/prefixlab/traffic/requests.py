"""From a logged prompt to the engine's request."""

from collections import ChainMap
from collections.abc import Mapping, MutableMapping

from msgspec.structs import replace

from prefixlab.core.blocks import Binding, Block
from prefixlab.core.chain import EMPTY, POWERS, SLOTS, Chain
from prefixlab.core.copying import shallow_copy
from prefixlab.core.request import Head, Marker, Request, Setup
from prefixlab.traffic.sent import ROOT, Link, Sent
from prefixlab.traffic.sizing import Sizes
from prefixlab.traffic.wire import ANSWER_KINDS, Part, Prompt


class Builder:
    """Heads and chains are built once, with the sizes that their blocks then have."""

    def __init__(self) -> None:
        self.sizes = Sizes({})
        self._heads: MutableMapping[object, Head] = {}
        self._head_blocks: MutableMapping[int, Block] = {}
        self._chains: MutableMapping[Link, Chain] = {ROOT: EMPTY}
        self._origins: dict[tuple[str, int], tuple[int, Binding] | None] = {}
        """By signature and the summary that came before: a thinking block's content, and its binding."""

    def scratch(self) -> "Builder":
        """One that knows what this one does, and whose own sizes are forgotten."""
        twin = shallow_copy(self)
        twin.sizes = Sizes(ChainMap({}, self.sizes.tokens))
        twin._heads, twin._head_blocks = ChainMap({}, self._heads), ChainMap({}, self._head_blocks)
        twin._chains = ChainMap({}, self._chains)
        return twin

    def head(self, setup: Setup, prompt: Prompt) -> Head:
        key = (setup, prompt.tools.digest, prompt.system.digest)
        if key not in self._heads:
            tools, system = (list(map(self._head_block, one.parts)) for one in (prompt.tools, prompt.system))
            self._heads[key] = Head.of(setup, tools, system)
        return self._heads[key]

    def _head_block(self, part: Part) -> Block:
        if part.digest not in self._head_blocks:
            size = self.sizes.tokens[part.digest]
            block = Block(part.kind, size, part.digest, part.content, text=part.text, name=part.name)
            self._head_blocks[part.digest] = block
        return self._head_blocks[part.digest]

    def chain(self, tip: Link, head: Head, prompt: Prompt, *, answered: int = 0) -> Chain:
        """The last `answered` messages have just been made. Older thinking is bound where first seen."""
        new, link = [], tip
        while link not in self._chains and link.parent:
            new.append(link)
            link = link.parent
        chain = self._chains[link]
        for link in reversed(new):
            path = f"{prompt.listed}[{prompt.first + link.depth - 1}]"
            made = tip.depth - link.depth < answered
            for place, part in enumerate(link.message.parts):
                chain = EMPTY if part.kind == "summary" else chain
                chain = chain.append(self._block(part, path, not place, chain, head, made))
            self._chains[link] = chain
        return chain

    def _block(self, part: Part, path: str, opens: bool, chain: Chain, head: Head, made: bool) -> Block:
        last = chain.last
        turn = last.turn + (not chain.slots or (last.kind in ANSWER_KINDS and part.kind not in ANSWER_KINDS))
        # Thinking can be taken out, so only the other blocks count as places.
        weight = part.content * POWERS[chain.slots - chain.thoughts]
        size, thinks = self.sizes.tokens[part.digest], part.kind == "thinking"
        return Block(
            part.kind,
            size,
            part.digest,
            part.content,
            turn,
            meaning=0 if thinks else weight,
            thoughts=thinks,
            thought_sum=weight if thinks else 0,
            messages=opens,
            text=part.text,
            name=path + part.path,
            binding=self._binding(part, chain, head, made) if thinks and part.signature else None,
            fleeting=part.fleeting,
        )

    def _binding(self, part: Part, chain: Chain, head: Head, made: bool) -> Binding | None:
        first = chain.block(0)
        key = (part.signature, first.digest if first.kind == "summary" else 0)
        if made and key in self._origins:
            # No real signature is made twice: the recorder has blanked them.
            self._origins[key] = None
        origin = self._origins.setdefault(key, (part.content, Binding(head, chain)))
        if origin is None:
            return None
        return origin[1] if origin[0] == part.content else replace(origin[1], intact=False)


def request_of(sent: Sent, head: Head, seen: Chain, slots: Mapping[int, int], at: int) -> Request:
    rules, prompt, fixed = head.setup.model.cache, sent.prompt, len(head.blocks)
    ttl = prompt.ttl or rules.default_lifetime("auto")
    # A top-level marker's lifetime is its own. One in a request's options is every breakpoint's default.
    default = rules.default_lifetime("auto") if rules.opt_in else ttl
    markers = {
        count if count <= fixed else fixed + seen.through(SLOTS, count - fixed).visible: lifetime or default
        for count, lifetime in sorted(slots.items())
        if "auto" in rules.breakpoint_modes
    }
    return Request(
        head,
        seen,
        head.tokens + seen.tokens,
        fixed + seen.visible,
        sent.order + 1,
        at,
        at + sent.waited,
        prompt.is_automatic(rules),
        ttl,
        tuple(Marker(blocks, lifetime) for blocks, lifetime in markers.items() if blocks),
    )
