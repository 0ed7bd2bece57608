"""Made-up logs of any size, with their bill worked out by arithmetic."""

import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

MODEL = "claude-opus-4-6"
# Dollars a million tokens: read, write, uncached, output.
PRICES = (Decimal("0.5"), Decimal("6.25"), Decimal(5), Decimal(25))
START = datetime(2026, 9, 1, tzinfo=UTC)

_WORDS = (
    "def",
    "return",
    "self",
    "the",
    "cache",
    "import",
    '"quoted"',
    "\n   ",
    "naïve",
    "prefix",
    "=",
    "(x)",
)


class Writer:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self._prose = " ".join(self.chance.choices(_WORDS, k=60_000))
        self.usd = Decimal(0)

    def text(self, typical):
        """Lengths have a long tail, as tool results do."""
        length = min(60_000, int(typical * self.chance.lognormvariate(0, 1)) + 1)
        start = self.chance.randrange(len(self._prose) - length)
        return self._prose[start : start + length]

    def name(self):
        return str(UUID(int=self.chance.getrandbits(128)))

    def usage(self, read, write):
        counts = (read, write, 3, self.chance.randint(20, 900))
        self.usd += sum(count * price for count, price in zip(counts, PRICES, strict=True)) / 10**6
        return {
            "input_tokens": counts[2],
            "cache_creation_input_tokens": write,
            "cache_read_input_tokens": read,
            "cache_creation": {"ephemeral_5m_input_tokens": write, "ephemeral_1h_input_tokens": 0},
            "output_tokens": counts[3],
            "service_tier": "standard",
        }


def _line(record):
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def _transcript(writer, session):
    chance, clock, parent, cached = (
        writer.chance,
        START + timedelta(minutes=writer.chance.randrange(40_000)),
        None,
        0,
    )

    def line(kind, message, seconds, **more):
        nonlocal parent, clock
        clock += timedelta(seconds=seconds)
        common = {"isSidechain": False, "userType": "external", "cwd": "/project", "sessionId": session}
        stamp = clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = {"parentUuid": parent, **common, "version": "2.1.63", "gitBranch": "main", "type": kind}
        parent = writer.name()
        return _line({**record, "message": message, **more, "uuid": parent, "timestamp": stamp})

    for _ in range(chance.randint(10, 250)):
        result, pause, growth = writer.text(1100), chance.random() < 0.03, chance.randint(100, 1300)
        content = [{"type": "tool_result", "tool_use_id": "toolu_1", "content": result}]
        yield line(
            "user",
            {"role": "user", "content": content},
            900 if pause else 4,
            toolUseResult={"stdout": result},
        )
        size = (cached or 15_000) + growth
        read, cached = 0 if pause else cached, size
        usage, key = writer.usage(read, size - read), writer.name()[:23]
        blocks = [
            {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": writer.text(200)}}
        ]
        blocks += [{"type": "text", "text": writer.text(150)} for _ in range(chance.randint(0, 2))]
        for block in reversed(blocks):
            message = {
                "id": f"msg_{key}",
                "role": "assistant",
                "model": MODEL,
                "content": [block],
                "usage": usage,
            }
            yield line("assistant", message, 2, requestId=f"req_{key}")


def write_transcripts(folder, megabytes, seed):
    """Claude Code's layout. Returns the bill."""
    writer, written = Writer(seed), 0
    while written < megabytes * 10**6:
        session = writer.name()
        path = folder / "projects" / f"project-{session[0]}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        written += path.write_bytes(b"".join(_transcript(writer, session)))
    return writer.usd


def write_exchanges(path, megabytes, seed, turns=150):
    """Every request holds its whole history. Returns the bytes of the distinct messages."""
    writer, distinct, clock = Writer(seed), 0, START
    tools = [{"name": f"tool{n}", "description": writer.text(600), "input_schema": {}} for n in range(20)]
    with path.open("wb") as file:
        while file.tell() < megabytes * 10**6:
            messages, cached = [], 0
            for _ in range(turns):
                messages.append({"role": "user", "content": writer.name() + writer.text(2000)})
                answer = [{"type": "thinking", "thinking": "", "signature": writer.name()}]
                answer.append({"type": "text", "text": writer.name() + writer.text(300)})
                request = {"model": "claude-opus-5-5", "cache_control": {"type": "ephemeral"}, "tools": tools}
                response = {"content": answer, "usage": writer.usage(cached, 5000 if not cached else 1000)}
                cached, clock = (cached or 4000) + 1000, clock + timedelta(seconds=20)
                file.write(
                    _line(
                        {
                            "time": clock.isoformat(),
                            "request": request | {"messages": messages},
                            "response": response,
                        }
                    )
                )
                messages.append({"role": "assistant", "content": answer})
                distinct += len(_line(messages[-2:]))
    return distinct
