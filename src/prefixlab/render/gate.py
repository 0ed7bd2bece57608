"""What `check` and `diff` print."""

from prefixlab.core.errors import count
from prefixlab.render.audit import change_lines
from prefixlab.render.text import Line, say, table
from prefixlab.traffic.gate import Gate, Violation
from prefixlab.traffic.pair import Pair

_PATHS_SHOWN = 6


def gate_lines(gate: Gate) -> list[Line]:
    groups: dict[object, list[Violation]] = {}
    for one in gate.violations:
        groups.setdefault((one.rule, one.cause, one.file, one.change.fix), []).append(one)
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
    facts, outcome = pair.to_json(), pair.outcome
    about, model = "≈" * facts["estimated"], outcome.request.model
    if pair.change:
        title = [
            *say(str(pair.cause).replace("_", " "), "bold warning"),
            *say(f"  {pair.change.where}", "accent"),
        ]
        lines = [title, *change_lines(pair.change)]
    else:
        lines = [say("The second request only adds to the first.", "bold good")]
    reason = f": {outcome.cause.replace('_', ' ')}" if outcome.cause and outcome.cause != pair.cause else ""
    reason = reason or f": {str(pair.cause).replace('_', ' ')}" * bool(pair.cause and not pair.change)
    failing = pair.sent.failing
    paths = ", ".join(failing[:_PATHS_SHOWN]) + ", …" * (len(failing) > _PATHS_SHOWN)
    thinking = "none fails" if model.thinking.bound else f"{model.name} does not bind it to the prefix"
    rows = [
        ("shared", f"{about}{facts['shared']:,} of {about}{facts['tokens']:,} tokens", "text"),
        ("still read", f"{about * bool(facts['read'])}{facts['read']:,} tokens{reason}", "text"),
        (
            "thinking",
            f"{count(len(failing), 'block')} voided: {paths}" if failing else thinking,
            "bad" if failing else "text",
        ),
        ("diagnostics", pair.diagnosis or "the API would give no reason", "text"),
        *([("rejected", pair.refused.change.words, "bad")] if pair.refused else []),
    ]
    note = (
        "Sizes are estimates, at four bytes a token. " * facts["estimated"]
        + "The first request's entries are taken to be live."
    )
    return [
        *lines,
        [],
        *table([[(name, "muted"), (text, role)] for name, text, role in rows], "<<"),
        [],
        say(note, "muted"),
    ]
