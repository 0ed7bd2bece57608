"""Plays turns as a client would: it keeps the clock, sends the requests, and copes with a 400."""

from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from prefixlab.core.chain import Chain
from prefixlab.core.copying import shallow_copy
from prefixlab.core.errors import InputError
from prefixlab.core.request import Head, Request
from prefixlab.core.times import DAY
from prefixlab.engine.outcome import Outcome, RowKind, Voided
from prefixlab.engine.server import Server, rejection, storage_charge
from prefixlab.session.conversation import ESTIMATED, Conversation
from prefixlab.session.document import Turn
from prefixlab.session.history import Absent
from prefixlab.session.reasoning import Reasoning

MAX_KEEP_ALIVES = 100_000
MAX_CLOCK = 36_500 * DAY


@lru_cache(maxsize=64)
def script_of(turn: Turn) -> "Script":
    return Script(turn)


class Script:
    """A turn step's content, worked out once for all its repeats."""

    def __init__(self, turn: Turn) -> None:
        self.inputs, self.answer = turn.inputs(), turn.answer()
        self.output = self.thinking = 0
        for piece in self.answer:
            self.output += piece.tokens
            self.thinking += piece.tokens if piece.kind == "thinking" else 0
        self.estimated = any(piece.estimated for piece in self.inputs + self.answer)
        self.parallel, self.branch, self.after = turn.parallel, turn.branch or turn.parallel, turn.after
        # A side question does not wait for the others' answers, so its entry takes a moment at least.
        self.first_token = max(turn.first_token, self.branch)
        self.takes = max(turn.takes, self.first_token)


class Player:
    def __init__(self, conversation: Conversation, server: Server, gap: int, *, keep_thinking: bool) -> None:
        self.conversation = conversation
        self.reasoning = Reasoning(keep=keep_thinking)
        self._server = server
        self._gap = gap
        self._at = self._answer_at = 0
        self._script: Script | None = None
        self._main_line_free_at = self._all_free_at = 0
        self._keep_alives = 0
        self._last: Outcome | None = None
        """The last request that the API accepted."""
        self._predecessor: Outcome | None = None
        self._by_turn: list[Outcome | None] = []

    def copy(self) -> "Player":
        twin = shallow_copy(self)
        twin.conversation, twin.reasoning = self.conversation.copy(), self.reasoning.copy()
        twin._server, twin._by_turn = self._server.copy(), self._by_turn.copy()
        return twin

    def play(self, script: Script, rows: list[Outcome]) -> None:
        """Play one turn, and add its rows."""
        conversation = self.conversation
        history = conversation.history
        self._wait(script, rows)
        if conversation.rewound_to is not None:
            self._predecessor = (
                self._by_turn[conversation.rewound_to - 1] if conversation.rewound_to else None
            )
            conversation.rewound_to = None
        start, user_slot = history.chain.slots, history.user_slot
        self._append_input(script)
        head = conversation.head()
        if conversation.detours:
            self._take_detours(head, rows)
        voided = self._check_thinking(head, rows) if history.edited else None
        request = self._request(head, self.reasoning.seen(head.setup.model, history))
        if not request.blocks:
            raise InputError("the request is empty; give the turn a user message or a tool_result")
        outcome = self._send("turn", request, rows, script.output, script.thinking, voided)
        if outcome.error:
            history.cut(start, user_slot)
        else:
            conversation.appended = ()
            history.append(script.answer, head)
            self._server.answered(request, history.chain)
        history.end_turn(start)
        self._by_turn.append(self._predecessor if outcome.error else outcome)
        if script.branch:
            history.cut(start, user_slot)
        elif not outcome.error:
            self._predecessor = outcome

    def _wait(self, script: Script, rows: list[Outcome]) -> None:
        """Move the clock to the turn's start. A turn cannot start before the answer that it follows ends."""
        conversation, last = self.conversation, self._script
        pause, conversation.pause = conversation.pause, None
        at = self._at
        if last is None:
            at += pause or 0
        elif pause is not None or not (script.parallel and last.parallel):
            free_at = self._main_line_free_at if script.branch else self._all_free_at
            gap = self._gap if script.after is None else script.after
            at = max(at + (gap if pause is None else pause), free_at)
            if conversation.markers.keep_alive:
                self._keep_alive(at, rows)
        if at > MAX_CLOCK:
            raise InputError("the session lasts longer than the limit of 100 years")
        self._at, self._answer_at, self._script = at, at + script.first_token, script
        self._all_free_at = max(self._all_free_at, at + script.takes)
        if not script.branch:
            self._main_line_free_at = self._all_free_at

    def _keep_alive(self, until: int, rows: list[Outcome]) -> None:
        every = self.conversation.markers.keep_alive
        times = range(self._at + every, until, every)
        self._keep_alives += len(times)
        if self._keep_alives > MAX_KEEP_ALIVES:
            raise InputError(f"keep_alive would send more than the limit of {MAX_KEEP_ALIVES:,} requests")
        for at in times:
            if last := self._last:
                request = replace(last.request, at=at, answer_at=at, turn=len(self._by_turn))
                self._record(self._server.send("keep-alive", request, last), rows)

    def _append_input(self, script: Script) -> None:
        conversation = self.conversation
        if script.estimated:
            conversation.note(ESTIMATED)
        conversation.history.append(script.inputs)
        waiting = conversation.appended
        if conversation.hooks:
            for hook in list(conversation.hooks.values()):
                # The block that a standing edit changes can be gone by now.
                with suppress(Absent):
                    hook(conversation)
        for piece in conversation.appended:
            conversation.history.append((piece,))
        # They are sent again if this request is rejected, and the hooks will have run again by then.
        conversation.appended = waiting

    def _take_detours(self, head: Head, rows: list[Outcome]) -> None:
        conversation = self.conversation
        for detour in conversation.detours:
            if isinstance(detour, str):
                request = self._request(head, conversation.history.chain)
                rows.append(rejection("turn", request, detour, resent=True))
            else:
                request = replace(self._request(head, detour.messages), answer_at=self._at)
                self._send("compaction", request, rows, detour.output)
        conversation.detours = ()

    def _check_thinking(self, head: Head, rows: list[Outcome]) -> Voided | None:
        history, model = self.conversation.history, head.setup.model
        voided, dropped = self.reasoning.check(head, history)
        if voided and voided.fate == "rejected":
            request = self._request(head, self.reasoning.seen(model, history))
            message = model.thinking.error.replace("{path}", voided.path)
            refused = rejection("turn", request, message, voided=voided, resent=True)
            rows.append(
                replace(refused, predecessor=self._predecessor.request if self._predecessor else None)
            )
        if dropped:
            gone = {slot: block.removed(restorable=False) for slot, block in dropped.items()}
            history.chain = history.chain.replaced(gone)
            if voided and voided.fate == "dropped" and "drop-thinking" in model.features:
                self.conversation.supports("drop-thinking", "dropping voided thinking")
        return voided

    def _request(self, head: Head, messages: Chain) -> Request:
        markers, history = self.conversation.markers, self.conversation.history
        return Request(
            head,
            messages,
            head.tokens + messages.tokens,
            len(head.blocks) + messages.visible,
            len(self._by_turn) + 1,
            self._at,
            self._answer_at,
            markers.automatic,
            markers.ttl,
            markers.place(head, history, messages) if markers.breakpoints else (),
        )

    def _send(
        self,
        kind: RowKind,
        request: Request,
        rows: list[Outcome],
        output: int,
        thinking: int = 0,
        voided: Voided | None = None,
    ) -> Outcome:
        outcome = self._server.send(kind, request, self._predecessor or self._last, output, thinking, voided)
        self._record(outcome, rows)
        return outcome

    def _record(self, outcome: Outcome, rows: list[Outcome]) -> None:
        if outcome.served.rented:
            rows.append(storage_charge(outcome, outcome.served.rented))
        rows.append(outcome)
        if not outcome.error:
            self._last = outcome
