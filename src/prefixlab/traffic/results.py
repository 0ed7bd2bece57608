"""An audit as Python values."""

from decimal import Decimal
from typing import Any

from prefixlab.session.document import Session
from prefixlab.traffic.audit import Audit
from prefixlab.traffic.report import audit_json
from prefixlab.traffic.sampling import sessions_of
from prefixlab.whatif.jobs import complete


class AuditReport:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self.usd: Decimal | None = audit.bill.usd
        self.miss_usd: Decimal | None = audit.usd_of("miss")

    def sessions(self) -> list[Session]:
        """The dearest conversations, to edit or to advise on. They hold sizes and no text."""
        return complete(sessions_of(self._audit))[0]

    def to_json(self, *, requests: bool = False) -> dict[str, Any]:
        return audit_json(self._audit, requests=requests)
