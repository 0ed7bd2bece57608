"""One session on several models."""

from collections.abc import Iterable

from prefixlab.core.models import Model
from prefixlab.session.document import Session
from prefixlab.vendors.catalogue import Catalogue

TOKENISERS = (
    "Token counts are held equal, but tokenisers differ, by 30% between some models; "
    "this compares billing, not what a task would cost."
)


def models_to_compare(session: Session, catalogue: Catalogue, names: Iterable[str] = ()) -> list[Model]:
    """The session's own model first; then those named, or else the ones that vendors feature."""
    others = [catalogue.model(name) for name in names] or [m for m in catalogue.models.values() if m.featured]
    return list(dict.fromkeys([catalogue.model(session.model), *others]))
