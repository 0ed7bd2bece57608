"""A slow simulator that follows the rules word for word, on plain lists, to check the engine against."""

from dataclasses import dataclass, field
from itertools import count


@dataclass(frozen=True)
class Block:
    id: int
    kind: str
    tokens: int
    turn: int = 0


@dataclass
class Naive:
    """`style` is claude, request-ends or intervals. Times are seconds."""

    style: str
    minimum: int
    ttl: int
    gap: int
    check: str = "off"
    automatic: bool = True
    breakpoints: dict = field(default_factory=dict)
    keep_alive: int = 0

    def run(self, tools, system, steps):
        self.ids = count()
        self.head = {"tools": self.block("tools", tools), "system": self.block("system", system)}
        self.versions = {level: [block] for level, block in self.head.items()}
        self.effort, self.messages, self.appended = "medium", [], []
        self.entries, self.made_under, self.counted, self.rows = {}, {}, set(), []
        self.now, self.pause, self.turn, self.last = None, None, 0, None
        for step in steps:
            keys = dict(step)
            getattr(self, "do_" + keys.pop("do").replace("-", "_"))(**keys)
        return self.rows

    def block(self, kind, tokens, turn=0):
        return Block(next(self.ids), kind, tokens, turn)

    def do_edit_tools(self, **keys):
        self.edit_head("tools", **keys)

    def do_edit_system(self, **keys):
        self.edit_head("system", **keys)

    def edit_head(self, level, tokens=None, version=None):
        if not version:
            self.versions[level].append(self.block(level, tokens or self.head[level].tokens))
        self.head[level] = self.versions[level][(version or 0) - 1]

    def do_edit_message(self, turn, part, tokens):
        self.messages = [
            self.block(part, tokens, turn) if (block.turn, block.kind) == (turn, part) else block
            for block in self.messages
        ]

    def do_remove_thinking(self, which, count):
        thinking = [block for block in self.messages if block.kind == "thinking"]
        gone = thinking[:count] if which == "oldest" else thinking[-count:]
        self.messages = [block for block in self.messages if block not in gone]

    def do_delete_message(self, turn, part):
        self.messages = [block for block in self.messages if (block.turn, block.kind) != (turn, part)]

    def do_rewind(self, turn):
        self.messages = [block for block in self.messages if block.turn <= turn]

    def do_set(self, effort):
        self.effort = effort

    def do_append_system(self, tokens):
        self.appended.append(tokens)

    def do_pause(self, duration):
        self.pause = (self.pause or 0) + int(duration.removesuffix("s"))

    def do_turn(self, tool_result, thinking, reply):
        self.wait()
        self.turn += 1
        self.messages.append(self.block("tool_result", tool_result, self.turn))
        self.messages += [self.block("system_message", tokens, self.turn) for tokens in self.appended]
        self.appended = []
        voided = self.check_thinking() if self.style == "claude" else 0
        self.last = [self.head["tools"], self.head["system"], *self.messages], self.effort
        self.rows.append(("turn", *self.send(self.now), voided))
        if thinking:
            block = self.block("thinking", thinking, self.turn)
            self.made_under[block] = self.context(len(self.messages))
            self.messages.append(block)
        self.messages.append(self.block("reply", reply, self.turn))

    def wait(self):
        start, pause, self.pause = self.now, self.pause, None
        self.now = (pause or 0) if start is None else start + (self.gap if pause is None else pause)
        if self.keep_alive and start is not None:
            for moment in range(start + self.keep_alive, self.now, self.keep_alive):
                self.rows.append(("keep-alive", *self.send(moment), 0))

    def context(self, index):
        before = self.messages[:index]
        others = [*self.head.values(), *[block for block in before if block.kind != "thinking"]]
        return others, [block for block in before if block.kind == "thinking"]

    def check_thinking(self):
        failed = []
        for index, block in enumerate(self.messages):
            if block.kind == "thinking":
                (others, thoughts), (others_then, thoughts_then) = self.context(index), self.made_under[block]
                if others != others_then or thoughts != thoughts_then[len(thoughts_then) - len(thoughts) :]:
                    failed.append(block)
        if failed and self.check == "error":
            self.rows.append(("turn", 0, 0, 0, 0))
        if self.check != "off":
            self.messages = [block for block in self.messages if block not in failed]
        fresh = set(failed) - self.counted
        self.counted |= fresh
        return sum(block.tokens for block in fresh)

    def send(self, now):
        blocks, effort = self.last
        total = sum(block.tokens for block in blocks)
        if self.style == "intervals":
            units = [(block.id, token) for block in blocks for token in range(block.tokens)]
            sizes = {end: end for end in range(self.minimum, total + 1, 128)}
            keys = {end: (effort, *units[:end]) for end in sizes}
            marks, reach = dict.fromkeys(sizes, self.ttl), total
        else:
            sizes = {end: sum(block.tokens for block in blocks[:end]) for end in range(1, len(blocks) + 1)}
            items = [*blocks[:2], effort, *blocks[2:]]
            keys = {end: tuple(items[: end + (end > 2)]) for end in sizes}
            marks = {{"tools": 1, "system": 2}[at]: ttl for at, ttl in self.breakpoints.items()}
            marks |= {len(blocks): self.ttl} if self.automatic else {}
            reach = 20 if self.style == "claude" else len(blocks)
        live = {key: ttl for key, (until, ttl) in self.entries.items() if now < until}
        hit = max(
            (end for end in keys if keys[end] in live and any(0 <= m - end < reach for m in marks)), default=0
        )
        for end in keys:
            if end <= hit and keys[end] in live:
                self.entries[keys[end]] = now + live[keys[end]], live[keys[end]]
        written = [end for end in marks if end > hit and sizes[end] >= self.minimum]
        for end in written:
            self.entries[keys[end]] = now + marks[end], marks[end]
        read = sizes.get(hit, 0)
        write = sizes[max(written)] - read if written and self.style == "claude" else 0
        return read, write, total - read - write
