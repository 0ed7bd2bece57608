"""One session on several models."""

from collections.abc import Iterable
from typing import NamedTuple

from prefixlab.core.errors import InputError
from prefixlab.core.models import Model
from prefixlab.session.document import Session
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.whatif.comparison import Comparison
from prefixlab.whatif.jobs import Job, playing

TOKENISERS = (
    "Token counts are held equal, but tokenisers differ, by 30% between some models; "
    "this compares billing, not what a task would cost."
)


def models_to_compare(session: Session, catalogue: Catalogue, names: Iterable[str] = ()) -> list[Model]:
    """The session's own model first; then those named, or else the ones that vendors feature."""
    others = [catalogue.model(name) for name in names] or [m for m in catalogue.models.values() if m.featured]
    return list(dict.fromkeys([catalogue.model(session.model), *others]))


class Failed(NamedTuple):
    model: Model
    error: str


Attempt = Comparison | Failed


def attempt(session: Session, catalogue: Catalogue, model: Model) -> Job[Attempt]:
    """A session that cannot be played on another model does not stop the comparison."""
    try:
        return (yield from playing(Comparison(session, catalogue, model=model.id)))
    except InputError as error:
        if model is catalogue.model(session.model):
            raise
        return Failed(model, str(error))
