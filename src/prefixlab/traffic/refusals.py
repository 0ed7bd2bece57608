"""What the API refuses in a logged request: its thinking, its breakpoints, or a call with no signature."""

from msgspec.structs import replace

from prefixlab.core.blocks import Binding
from prefixlab.core.money import ZERO
from prefixlab.core.request import Head
from prefixlab.engine.difference import first_difference, head_difference
from prefixlab.traffic.changes import Change, as_sent, describe
from prefixlab.traffic.incidents import Incident
from prefixlab.traffic.pricing import Prices
from prefixlab.traffic.sent import Sent

_FATES = {"rejected": "a 400", "unchecked": "not enforced on this account"}
_UNKNOWN = Change("", "the log does not show why")


def voided_thinking(sent: Sent, prices: Prices) -> Incident | None:
    voided, binding = sent.voided, sent.first_voided.last.binding
    if voided is None:
        return None
    if voided.fate == "unreadable":
        why = Change("", f"{sent.request.model.name} cannot read it", "Keep to one model for a conversation.")
    else:
        why = _since_it_was_made(sent, binding) if binding else _UNKNOWN
    blocks = f"{voided.blocks:,} thinking {'blocks fail' if voided.blocks > 1 else 'block fails'}"
    words = (
        f"{blocks} ({_FATES.get(voided.fate, 'dropped')}): {why.words}{f', at {why.where}' * bool(why.where)}"
    )
    rates = prices.rates(sent.call, sent.call.at)
    usd = rates.output * voided.lost if rates else None
    change = why._replace(where=voided.path, words=words)
    return Incident("thinking", "thinking_voided", sent.call, voided.tokens, usd, change)


def _since_it_was_made(sent: Sent, binding: Binding) -> Change:
    if not binding.intact:
        return Change("", "the block itself was altered", "Send thinking back just as it came.")
    new = replace(as_sent(sent), messages=sent.first_voided.before_last())
    # The check ignores settings and the order of the tools, so neither may count as the difference.
    head = Head.of(new.head.setup, binding.head.tools, binding.head.system)
    old = replace(new, head=head if head.meaning != new.head.meaning else new.head, messages=binding.before)
    difference = head_difference(old.head, new.head) or first_difference(old, new)
    if difference:
        return describe(difference, old, new, None, sent)
    if added := first_difference(new, old):
        return describe(replace(added, old=None, new=added.old), old, new, None, sent)
    return _UNKNOWN


def illegal_breakpoints(sent: Sent) -> Change | None:
    assert sent.outcome
    request, rules = sent.request, sent.request.model.cache
    if sent.outcome.error:
        fix = f"Use at most {rules.max_breakpoints} breakpoints, the longer lifetimes first."
        return Change("", sent.outcome.error, fix)
    for marker in request.markers if rules.strict else ():
        block = request.prefix(marker.blocks)[2]
        if block.kind not in rules.markable or block.fleeting or block.text == "":
            fix = "Move it off thinking, empty text and turn-scoped messages."
            return Change(block.name, "a breakpoint is on a block that cannot take one", fix)
    return None


def rejection(sent: Sent) -> Incident | None:
    """A 400 that the rules predict, unless the log shows that the request went through."""
    if sent.billed or sent.status not in (None, 400):
        return None
    if change := illegal_breakpoints(sent):
        return Incident("rejected", "illegal_breakpoints", sent.call, 0, ZERO, change)
    if sent.prompt.unsigned and "signatures" in sent.request.model.features:
        words = "a 400: a call of the current turn goes back without its thought signature"
        change = Change(
            sent.prompt.unsigned, words, "Send each part back with the signature that it came with."
        )
        return Incident("rejected", "missing_signature", sent.call, 0, ZERO, change)
    return None
