"""Random interleaved conversations, whose usage comes from a few lines of cache on plain tuples."""

import random

import pytest

from helpers import OPUS
from logs import MARKER, audit, exchange, usage

LIFETIME, LOOKBACK = 300, 20


class Agent:
    def __init__(self, chance, name):
        self.chance, self.name, self.made = chance, name, 0
        self.system, self.blocks, self.sent = ("system", "You are careful. " * 200), [], None

    def block(self, role):
        self.made += 1
        return role, f"{self.name} {self.made} " + "x" * self.chance.randrange(40, 2000)

    def edit(self):
        """Returns the cause that it should be reported as."""
        if self.chance.random() < 0.4:
            self.system = ("system", f"{self.system[1]}{self.name}{self.made}")
            return "system_changed"
        index = self.chance.randrange(len(self.sent) - 2)
        self.blocks[index] = self.block(self.blocks[index][0])
        return "messages_changed"

    def request(self):
        self.blocks.append(self.block("user"))
        self.sent = (self.system, *self.blocks)
        messages = [{"role": role, "content": text} for role, text in self.blocks]
        return {"model": OPUS, "cache_control": MARKER, "system": self.system[1], "messages": messages}


def tokens(blocks):
    """Unlike the estimate of four bytes a token."""
    return sum(len(text) // 3 + 5 for _, text in blocks)


def served(cache, prompt, now):
    live = [prompt[:n] for n in range(1, len(prompt) + 1) if cache.get(prompt[:n], now) > now]
    hit = live[-1] if live and len(prompt) - len(live[-1]) < LOOKBACK else ()
    cache.update(
        {entry: now + LIFETIME for entry in live if len(entry) <= len(hit)} | {prompt: now + LIFETIME}
    )
    return tokens(hit), tokens(prompt) - tokens(hit)


@pytest.mark.parametrize("seed", range(40))
def test_every_read_is_predicted_and_every_miss_has_its_own_cause(seed):
    chance, cache, now, log, expected = random.Random(seed), {}, 0, [], []
    agents = [Agent(chance, name) for name in "abc"]
    for _ in range(40):
        agent, now = chance.choice(agents), now + chance.choice((5, 20, 40, 90))
        cause, before = "first_request", agent.sent
        if before:
            cause = agent.edit() if len(before) > 3 and chance.random() < 0.2 else None
            cause = "expired" if cache[before] <= now else cause
        request = agent.request()
        read, write = served(cache, agent.sent, now)
        agent.blocks.append(said := agent.block("assistant"))
        counts = usage(read, write, output=tokens([said]), output_tokens_details=None)
        log.append(exchange(request, counts, [{"type": "text", "text": said[1]}], now))
        expected.append((read, cause))
    report = audit(log)
    assert [(row["predicted_read"], row["cause"]) for row in report["requests"]] == expected
    assert report["totals"]["conversations"] == 3
    assert report["totals"]["misses"] == sum(cause not in (None, "first_request") for _, cause in expected)
