"""Fitting the settings that a session chooses to a model."""

from collections.abc import Iterable, Mapping

from prefixlab.core.errors import InputError, spell, unknown
from prefixlab.core.models import Model, Setting, Value
from prefixlab.core.tables import key_name
from prefixlab.session.markers import Lacks


def fit_settings(
    chosen: Mapping[str, Value], model: Model, others: Iterable[Model], lacks: Lacks
) -> dict[str, Value]:
    """Those that the model has, as it spells them. What no model has is a mistake."""
    fitted = {}
    for name, value in chosen.items():
        setting = _settable(model).get(name)
        if setting and (known := _value_of(setting, value)) is not None:
            fitted[name] = known
            continue
        elsewhere = [other.settings[name] for other in others if name in _settable(other)]
        if not elsewhere:
            raise unknown("setting", name, _settable(model))
        if all(_value_of(other, value) is None for other in elsewhere):
            like = setting or elsewhere[0]
            if like.values:
                raise unknown(name, value, like.values)
            raise InputError(f"{name} = {spell(value)} should be like its default, {spell(like.default)}")
        if setting:
            reason = (
                setting.refused.get(spell(value).lower())
                or f"it takes only {', '.join(map(spell, setting.values))}"
            )
            lacks(
                f"{model.name} does not take {name} = {spell(value)}: {reason}",
                f"it is {spell(setting.default)}",
            )
        else:
            lacks(f"{model.name} has no setting {name}", "it is left out")
    return fitted


def _settable(model: Model) -> dict[str, Setting]:
    return {name: setting for name, setting in model.settings.items() if not setting.derived}


def _value_of(setting: Setting, value: Value) -> Value | None:
    choices = setting.choices
    if choices:
        return next((choice for choice in choices if key_name(spell(choice)) == key_name(spell(value))), None)
    if isinstance(setting.default, int):
        return int(value) if spell(value).isdecimal() else None
    return spell(value)
