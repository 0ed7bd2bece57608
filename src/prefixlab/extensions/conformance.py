"""Checks that any vendor's plugin should pass. Each is a mistake that would give users a wrong figure."""

import json
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from prefixlab.core.errors import InputError, spell, unknown
from prefixlab.core.models import Model
from prefixlab.core.times import Duration
from prefixlab.engine.difference import shared_tokens
from prefixlab.engine.outcome import Outcome
from prefixlab.lessons.lesson import read_lesson
from prefixlab.session.document import CachePlan, Prefix, Session, Step, Turn, step_table
from prefixlab.session.editing import insert
from prefixlab.session.reading import read_step
from prefixlab.session.simulation import Simulation
from prefixlab.session.steps import EditMessage, EditSystem, EditTools, Pause
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.vendors.plugins import PluginError, describe_exception
from prefixlab.whatif.comparison import Priced
from prefixlab.whatif.jobs import complete
from prefixlab.whatif.menu import open_menu

# In dollars a million tokens. A price outside this was most likely given for one token, or a thousand.
_PLAUSIBLE_INPUT = (Decimal("0.005"), Decimal(1000))
_EDIT_TURN = 4

T = TypeVar("T")


class Result(NamedTuple):
    subject: str
    check: str
    failure: str = ""


def check_plugin(name: str, catalogue: Catalogue) -> list[Result]:
    names = {plugin.name.lower(): plugin for plugin in catalogue.plugins}
    plugin = names.get(name.lower()) or names.get(name.lower().removeprefix("prefixlab-"))
    if plugin is None:
        raise InputError(f"{unknown('plugin', name, names)}; a plugin must be installed to be checked")
    results = [Result(plugin.name, "loads", plugin.fault)]
    for path in plugin.lessons:
        results.append(Result(path.name, "the lesson plays", _failure(partial(_lesson, path), catalogue)))
    for model_id in plugin.models:
        trial = _Trial(catalogue.models[model_id], catalogue)
        results += [Result(model_id, what, _failure(check, trial)) for what, check in _CHECKS.items()]
    return results


def _lesson(path: Path, catalogue: Catalogue) -> Iterator[str]:
    read_lesson(path, catalogue)
    yield from ()


def _failure(check: Callable[[T], Iterator[str]], subject: T) -> str:
    try:
        return next(check(subject), "")
    except Exception as error:
        return describe_exception(error)


class _Trial:
    """A short session that suits the model, with sizes that are multiples of nothing."""

    def __init__(self, model: Model, catalogue: Catalogue) -> None:
        self.model, self.catalogue = model, catalogue
        size = max(model.cache.minimum, model.cache.interval, min(2000, model.max_input // 10))
        turn = Turn(tool_result=size // 4 + 7, thinking=53, reply=31, repeat=6)
        self.session = Session(
            model=model.id,
            gap=Duration(min((1000, *[ttl // 10 for ttl in model.cache.lifetimes]))),
            prefix=Prefix(tools=size + 1, system=size // 2 + 3),
            steps=(turn,),
        )

    def edited(self, step: Step) -> Session:
        return insert(self.session, _EDIT_TURN, step)

    def turns(self, session: Session, like: Simulation | None = None) -> list[Outcome]:
        rows = Simulation(session, self.catalogue, like=like).finish().requests
        for row in rows:
            if row.error and not row.resent:
                raise InputError(f"turn {row.turn} of an ordinary session is rejected: {row.error}")
        return [row for row in rows if row.answers_turn]


def _figures(rows: list[Outcome]) -> list[tuple[object, ...]]:
    return [(row.read, row.write, row.input_usd, row.cause) for row in rows]


def _prices(trial: _Trial) -> Iterator[str]:
    model = trial.model
    if not model.meter and not model.price_on(date.today()):
        yield "it has neither a price for today nor a meter"
    if len({price.since for price in model.prices}) < len(model.prices):
        yield "two prices start on the same day"
    for price in model.prices:
        checked = model.sources[price.source].checked
        if price.input and not _PLAUSIBLE_INPUT[0] <= price.input <= _PLAUSIBLE_INPUT[1]:
            yield f"input = {price.input:f} is not a price for a million tokens"
        if price.read > price.input:
            yield "a read costs more than plain input"
        if any(rate < price.input for rate in price.write.values()):
            yield "a write costs less than plain input; give the whole price, not the surcharge"
        for ttl in price.write.keys() - set(model.cache.lifetimes):
            yield f"there is a write price for {ttl}, which is not among cache.lifetimes"
        if price.write and model.cache.kind in ("request-ends", "intervals"):
            yield f'write prices are never billed under cache.kind = "{model.cache.kind}"'
        if checked is None or checked > date.today():
            yield "a price needs a source with the date that it was checked"


def _settings(trial: _Trial) -> Iterator[str]:
    for name, setting in trial.model.settings.items():
        values = setting.choices
        if values and setting.default not in values:
            yield f"the default of {name} is not among its values"
        if (
            values
            and setting.multiplier
            and len(values) > 1
            and not setting.multiplier.keys() & set(map(spell, values))
        ):
            yield f"no value of {name} has its multiplier"


def _appending(trial: _Trial) -> Iterator[str]:
    rows = trial.turns(trial.session)
    if rows[0].served.reused:
        yield "the first request reads from an empty cache"
    for before, row in pairwise(rows):
        if row.cause or row.read < before.tokens // 2:
            yield f"turn {row.turn} only appends, yet it reads {row.read:,} of {before.tokens:,} tokens"
        if row.read > before.tokens + before.output:
            yield f"turn {row.turn} reads tokens that no earlier request held"
        if trial.model.prices and row.input_usd is None:
            yield f"turn {row.turn} has no price; each lifetime that is written needs a write price"


def _edits(trial: _Trial) -> Iterator[str]:
    for step in (EditTools(), EditSystem(), EditMessage(turn=2, at=3)):
        before, row = trial.turns(trial.edited(step))[_EDIT_TURN - 2 : _EDIT_TURN]
        shared = shared_tokens(before.request, row.request)
        if row.served.reused > shared:
            yield f"after {step.do}, {row.read:,} tokens are read, but only {shared:,} are unchanged"
        if not row.cause:
            yield f"the miss after {step.do} has no cause; Served.kept must be the entry that is left"


def _expiry(trial: _Trial) -> Iterator[str]:
    for ttl in trial.model.cache.lifetimes:
        for pause, cause in ((ttl - 1, None), (ttl, "expired")):
            session = replace(trial.edited(Pause(duration=Duration(pause))), cache=CachePlan(ttl=ttl))
            row = trial.turns(session)[_EDIT_TURN - 1]
            if row.cause != cause or bool(row.served.reused) == bool(cause):
                yield f"{Duration(pause)} into a {ttl} lifetime: read {row.read:,}, cause {row.cause}"


def _uncached(trial: _Trial) -> Iterator[str]:
    if any(row.read or row.write for row in trial.turns(replace(trial.session, cache=CachePlan(mode="off")))):
        yield 'it caches under mode = "off", when request.automatic is false and there are no markers'
    if (size := trial.model.cache.minimum - 1) > 1:
        short = replace(
            trial.session, prefix=Prefix(system=size - 1), steps=(Turn(user="a", branch=True, repeat=2),)
        )
        if any(row.read or row.write for row in trial.turns(short)):
            yield "it caches a request that is under the minimum"


def _independence(trial: _Trial) -> Iterator[str]:
    unseen = replace(
        trial.session, prefix=Prefix(tools="a tool of its own", system=trial.session.prefix.tools)
    )
    if _figures(trial.turns(unseen)) != _figures(trial.turns(unseen)):
        yield "two runs of one session differ; keep a cache's state on the instance"
    base = Simulation(trial.session, trial.catalogue).finish()
    for step in (EditSystem(), EditSystem(), EditSystem(), Pause(duration=Duration(1))):
        session = trial.edited(step)
        if _figures(trial.turns(session, like=base)) != _figures(trial.turns(session)):
            yield "a what-if differs from a fresh run; copy() must share no mutable state"


def _usage(trial: _Trial) -> Iterator[str]:
    row = trial.turns(trial.session)[-1]
    numbers: list[int] = []
    json.loads(json.dumps(trial.catalogue.usage(row)), parse_int=lambda digits: numbers.append(int(digits)))
    if row.read not in numbers:
        yield "the usage object does not hold the tokens that were read"
    if not {row.output, row.output - row.thinking} & set(numbers):
        yield "the usage object does not hold the output"


def _menu(trial: _Trial) -> Iterator[str]:
    menu = complete(open_menu(Priced(trial.session, trial.catalogue).finish(), _EDIT_TURN))
    if len({edit.id for edit in menu.edits}) < len(menu.edits):
        yield "two edits have the same id; give one a variant"
    with trial.catalogue.blaming():
        for edit in menu.edits:
            step = edit.step
            if read_step(step_table(step), trial.catalogue) != step:
                yield f"the step {step.do} does not come back from a file as it was saved"
            list(trial.catalogue.vendor(trial.model).instead(step))
    for edit in menu.spot.own_edits():
        try:
            complete(menu.verdict(edit))
        except PluginError:
            raise
        except InputError:
            continue


_CHECKS: dict[str, Callable[[_Trial], Iterator[str]]] = {
    "prices are plausible and dated": _prices,
    "settings are consistent": _settings,
    "appending hits": _appending,
    "nothing past an edit is read": _edits,
    "entries end at their lifetime": _expiry,
    "nothing is cached that should not be": _uncached,
    "runs and copies are independent": _independence,
    "usage holds the counts": _usage,
    "steps and edits work": _menu,
}
