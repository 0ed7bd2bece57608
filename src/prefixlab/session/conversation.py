"""What a client would send next. Steps, a plugin's included, change this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from prefixlab.core.blocks import Block
from prefixlab.core.chain import Chain
from prefixlab.core.copying import shallow_copy
from prefixlab.core.errors import InputError, located, unknown
from prefixlab.core.models import Model, Value
from prefixlab.core.request import Head, Setup
from prefixlab.core.times import Duration
from prefixlab.session.content import Piece, pieces
from prefixlab.session.document import CachePlan, Session
from prefixlab.session.history import History
from prefixlab.session.markers import PLACES, Markers
from prefixlab.session.settings import fit_settings

if TYPE_CHECKING:
    from prefixlab.vendors.catalogue import Catalogue

Hook = Callable[["Conversation"], None]
Versions = tuple[Block, "Versions | None"]

MAX_PREFIX_BLOCKS = 2000
ESTIMATED = "Sizes of real text are estimates, at four bytes a token; real counts often differ by a quarter."


class Summarise(NamedTuple):
    """A compaction's own request, sent before the turn's."""

    messages: Chain
    output: int


class Conversation:
    def __init__(self, session: Session, catalogue: Catalogue, model: Model) -> None:
        self.catalogue = catalogue
        self.history = History()
        self.notes: dict[str, None] = {}
        """What the report must say, once each and in order."""
        self.fallbacks = 0
        self.appended: tuple[Piece, ...] = ()
        """Messages that follow the next turn's input."""
        self.hooks: dict[object, Hook] = {}
        self.detours: tuple[Summarise | str, ...] = ()
        """What comes before the next turn's request: a compaction, or the message of a 400."""
        self.pause: Duration | None = None
        self.rewound_to: int | None = None
        self.versions: dict[object, tuple[int, Versions]] = {}
        """For each block that was edited: how many versions it has had, and those, newest first."""
        self.model = model
        self.own_model = catalogue.model(session.model)
        self._chosen = dict(session.settings)
        self._setups: dict[object, Setup] = {}
        self._images = False
        self._head: Head | None = None
        with located("[prefix]"):
            tools = pieces("tools", session.prefix.tools)
            self.deferred = tuple(self.place(tool) for tool in tools if tool.deferred)
            self._tools = tuple(self.place(tool) for tool in tools if not tool.deferred)
            self._system = tuple(map(self.place, pieces("system", session.prefix.system)))
            if self.deferred and not self.supports(
                "deferred-tools", "deferred tools", "they are sent like others"
            ):
                self._tools, self.deferred = self._tools + self.deferred, ()
        with located("[settings]"):
            self._refit()
        with located("[cache]"):
            self.set_plan(session.cache)

    def copy(self) -> Conversation:
        twin = shallow_copy(self)
        twin.history, twin.notes = self.history.copy(), self.notes.copy()
        twin.hooks, twin.versions = self.hooks.copy(), self.versions.copy()
        return twin

    @property
    def tools(self) -> tuple[Block, ...]:
        return self._tools

    @tools.setter
    def tools(self, blocks: tuple[Block, ...]) -> None:
        self._tools, self._head = blocks, None

    @property
    def system(self) -> tuple[Block, ...]:
        return self._system

    @system.setter
    def system(self, blocks: tuple[Block, ...]) -> None:
        self._system, self._head = blocks, None

    @property
    def tokens(self) -> int:
        """The size of the prompt so far."""
        return self.head().tokens + self.history.chain.tokens

    def head(self) -> Head:
        if self.history.has_images != self._images:
            self._images = not self._images
            self._refit()
        if self._head is None:
            if len(self._tools) + len(self._system) > MAX_PREFIX_BLOCKS:
                raise InputError(
                    f"the tools and the system prompt are over the limit of {MAX_PREFIX_BLOCKS:,} blocks"
                )
            self._head = Head.of(self.setup, self._tools, self._system)
            self.history.edited = True
        return self._head

    def place(self, piece: Piece) -> Block:
        """A block with the piece's content."""
        if piece.estimated:
            self.note(ESTIMATED)
        digest = piece.digest or self.history.fresh_digest()
        return Block(
            piece.kind, piece.tokens, digest, piece.content or digest, text=piece.text, name=piece.name
        )

    def append(self, piece: Piece) -> None:
        """Add a message that follows the next turn's input."""
        if piece.estimated:
            self.note(ESTIMATED)
        self.appended += (piece,)

    def each_turn(self, key: object, hook: Hook) -> None:
        """Call `hook` once each turn's input is in the history. It replaces an earlier hook with that key."""
        self.hooks[key] = hook

    def stop(self, key: object) -> None:
        del self.hooks[key]

    def reject_once(self, message: str) -> None:
        """The next request is answered with a 400, then put right and sent again."""
        self.detours += (message,)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def lacks(self, what: str, instead: str) -> None:
        """An error on the file's own model. On another, the report says what was done instead."""
        if self.model is self.own_model:
            raise InputError(what)
        self.fallbacks += f"{what}, so {instead}." not in self.notes
        self.note(f"{what}, so {instead}.")

    def supports(self, feature: str, what: str, instead: str = "the step is left out") -> bool:
        """Whether the model has a feature. If it has not, see `lacks`."""
        found = self.model.features.get(feature)
        if found is None:
            self.lacks(f"{self.model.name} does not support {what}", instead)
        elif found.header:
            self.note(f"Needs the beta header {found.header} for {what}.")
        return found is not None

    def set(self, settings: Mapping[str, Value]) -> None:
        self._chosen = {**self._chosen, **settings}
        self._refit()

    def switch_model(self, model: Model) -> None:
        self.model = model
        self._refit()
        self.markers = Markers(self.plan, model, self.lacks)

    def set_plan(self, plan: CachePlan) -> None:
        self.plan = plan
        self.markers = Markers(plan, self.model, self.lacks)
        names = [block.name for block in (*self._tools, *self._system) if block.name]
        for point in self.markers.breakpoints:
            if point.at and point.at not in (*PLACES, *names):
                raise unknown("breakpoint", point.at, (*PLACES, *names))

    def _refit(self) -> None:
        model = self.model
        key = (model.id, self._images, *self._chosen.items())
        fitted = fit_settings(self._chosen, model, self.catalogue.models.values(), self.lacks)
        if key not in self._setups:
            images = {"images": self._images} if "images" in model.settings else {}
            self._setups[key] = Setup.of(model, fitted | images)
        self.setup, self._head = self._setups[key], None
        self.notes.update(dict.fromkeys(model.caveats.values()))
