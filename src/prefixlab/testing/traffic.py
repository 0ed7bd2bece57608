"""The check behind `assert_prefix_stable`."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from prefixlab.extensions.loading import installed
from prefixlab.render.gate import gate_lines
from prefixlab.render.text import plain
from prefixlab.traffic.audit import Recorded, audit_of
from prefixlab.traffic.gate import Gate


def faults_in(
    traffic: Sequence[Recorded], budget: float | str | None, waive: Mapping[str, str] | None
) -> str:
    gate = Gate(audit_of(traffic, installed()), None if budget is None else Decimal(str(budget)), waive)
    return "\n".join(map(plain, gate_lines(gate))) if gate.violations else ""
