"""What `check` and `diff` print."""

from collections.abc import Iterator

from prefixlab.core.errors import count, first_few
from prefixlab.render.audit import change_lines
from prefixlab.render.text import Line, say, table
from prefixlab.traffic.gate import Gate, Violation
from prefixlab.traffic.pair import Pair

_PATHS_SHOWN = 6


def gate_lines(gate: Gate) -> list[Line]:
    groups: dict[object, list[Violation]] = {}
    for one in gate.violations:
        groups.setdefault(
            (one.rule, one.cause, one.file, one.change.where.partition("[")[0], one.change.fix), []
        ).append(one)
    lines: list[Line] = []
    for first, *others in groups.values():
        place = f"{first.file}:{first.line}: " * bool(first.file)
        more = f" (and {len(others):,} more)" * bool(others)
        title = [*say(place, "bold text"), *say(f"{first.rule}: {first.cause}", "bold bad")]
        lines.append([*title, *say(f" {first.change.where}".rstrip(), "accent"), (more, "muted")])
        lines += [[("  ", "text"), *line] for line in change_lines(first.change)]
    lines += [say(note, "muted") for note in gate.notes]
    checked = count(gate.checked, "request")
    if gate.violations:
        return [*lines, say(f"Failed: {count(len(gate.violations), 'fault')} in {checked}.", "bold bad")]
    return [*lines, say(f"Passed: {checked} checked.", "bold good")]


def pair_lines(pair: Pair) -> list[Line]:
    lines = [say("The second request only adds to the first.", "bold good")]
    if change := pair.change:
        cause = str(pair.cause).replace("_", " ")
        lines = [[*say(cause, "bold warning"), *say(f"  {change.where}", "accent")], *change_lines(change)]
    facts = table([[(name, "muted"), (text, role)] for name, text, role in _facts(pair)], "<<")
    estimates = "Sizes are estimates, at four bytes a token. " * pair.estimated
    return [
        *lines,
        [],
        *facts,
        [],
        say(f"{estimates}The first request's entries are taken to be live.", "muted"),
    ]


def _facts(pair: Pair) -> Iterator[tuple[str, str, str]]:
    about, request, cause = "≈" * pair.estimated, pair.outcome.request, pair.outcome.cause
    yield "shared", f"{about}{pair.shared:,} of {about}{request.tokens:,} tokens", "text"
    reason = f": {cause.replace('_', ' ')}" if cause and not cause.endswith("_changed") else ""
    yield "still read", f"{about * bool(pair.read)}{pair.read:,} tokens{reason}", "text"
    if failing := pair.sent.failing:
        paths = first_few(failing, _PATHS_SHOWN)
        yield "thinking", f"{count(len(failing), 'block')} voided: {paths}", "bad"
    else:
        unbound = f"{request.model.name} does not bind it to the prefix"
        yield "thinking", "none fails" if request.model.thinking.bound else unbound, "text"
    rejected = pair.sent.failed or pair.outcome.error
    silence = "none, as the request is rejected" if rejected else "the API would give no reason"
    yield "diagnostics", pair.diagnosis or silence, "text"
    if pair.refused:
        yield "rejected", pair.refused.change.words, "bad"
