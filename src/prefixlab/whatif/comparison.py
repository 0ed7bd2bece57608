"""A session beside the same session without its edits. Lost work never shows as a saving."""

from decimal import Decimal

from prefixlab.core.money import difference
from prefixlab.session.document import MAX_TURNS, Session
from prefixlab.session.editing import delete, without_edits
from prefixlab.session.simulation import Simulation
from prefixlab.vendors.catalogue import Catalogue


class Priced:
    """A session as it runs and, where that loses thinking, as it would run with the thinking still sent."""

    def __init__(
        self,
        session: Session,
        catalogue: Catalogue,
        *,
        model: str | None = None,
        like: "Priced | None" = None,
    ) -> None:
        self.session = session
        self.actual: Simulation = Simulation(
            session, catalogue, model=model, like=like.actual if like else None
        )
        self._kept: Simulation | None = None
        self._like = like._kept if like else None

    @property
    def kept(self) -> Simulation:
        return self._kept or self.actual

    @property
    def done(self) -> bool:
        return self.actual.done and self.kept.done and (self._kept is not None or not self._loses_thinking)

    @property
    def _loses_thinking(self) -> bool:
        return self.actual.totals.thinking_lost > 0

    def advance(self, turns: int) -> None:
        actual = self.actual
        if not actual.done:
            actual.advance(turns)
        elif self._loses_thinking:
            if self._kept is None:
                like, self._like = self._like, None
                self._kept = actual.keeping_thinking(like)
            self._kept.advance(turns)

    def finish(self) -> "Priced":
        while not self.done:
            self.advance(MAX_TURNS + 1)
        return self

    def has_less_thinking_than(self, base: "Priced") -> bool:
        """Whether steps took more thinking out of the prompt, which is not the same as voiding it."""
        ours, theirs = (one.kept.conversation.history.thinking_taken_out for one in (self, base))
        return ours > theirs

    def added_usd(self, base: "Priced") -> Decimal | None:
        """What this session's input costs above `base`'s; None if either has no price or no answer."""
        if self.kept.totals.unanswered != base.kept.totals.unanswered:
            return None
        return difference(self.kept.totals.input_usd, base.kept.totals.input_usd)


class Comparison:
    def __init__(
        self,
        session: Session,
        catalogue: Catalogue,
        *,
        model: str | None = None,
        like: "Comparison | None" = None,
    ) -> None:
        self.edited: Priced = Priced(session, catalogue, model=model, like=like.edited if like else None)
        self.has_edits = any(step.is_edit for step in session.steps)
        self.unedited: Priced = self.edited
        if self.has_edits:
            plain = without_edits(session)
            if (
                like
                and like.unedited.session == plain
                and like.unedited.actual.model is self.simulation.model
            ):
                self.unedited = like.unedited
            else:
                self.unedited = Priced(plain, catalogue, model=model, like=like.unedited if like else None)

    @property
    def simulation(self) -> Simulation:
        return self.edited.actual

    @property
    def done(self) -> bool:
        return self.edited.done and self.unedited.done

    def advance(self, turns: int) -> None:
        (self.unedited if self.edited.done else self.edited).advance(turns)

    def finish(self) -> "Comparison":
        self.edited.finish()
        self.unedited.finish()
        return self

    def without_step(self, index: int) -> Priced:
        """The session as it would be without one of its edits."""
        session = self.edited.session
        if sum(step.is_edit for step in session.steps) == 1 and session.steps[index].is_edit:
            return self.unedited
        return Priced(delete(session, index), self.simulation.catalogue, like=self.edited)

    @property
    def edits_usd(self) -> Decimal | None:
        """What the edits add to the input bill, with the thinking that they void still sent."""
        return self.edited.added_usd(self.unedited)

    @property
    def loses_thinking(self) -> bool:
        return self.simulation.totals.thinking_voided > 0 or self.edited.has_less_thinking_than(self.unedited)

    @property
    def caching_usd(self) -> Decimal | None:
        """What caching adds to the input bill, with voided thinking still sent; negative where it saves."""
        totals = self.edited.kept.totals
        return difference(totals.input_usd, totals.uncached_input_usd)
