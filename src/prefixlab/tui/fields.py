"""Form fields, made from a table's own types, and the way between their text and TOML values."""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from msgspec import NODEFAULT, inspect

from prefixlab.core.errors import InputError, spell
from prefixlab.core.models import Model, Value
from prefixlab.core.tables import Table, convert, parse_toml, type_info
from prefixlab.session.content import Blocks, BlockSpec
from prefixlab.session.document import Section
from prefixlab.session.writing import inline

_SIZE = re.compile(r"(-?\d{1,3}(?:,\d{3})+|-?\d{1,15}(?:\.\d+)?)\s*(k?)", re.IGNORECASE)


class Field(NamedTuple):
    name: str
    help: str
    value: Any = None
    """As in the file; None where it is left out."""
    kind: Literal["word", "content", "list", "number-or-name"] = "word"
    choices: tuple[str, ...] = ()
    default: str = ""
    before: str | None = None
    """The text that a content field is compared with."""

    @property
    def text(self) -> str:
        value = self.value
        if value is None:
            return ""
        if self.kind == "list":
            return ", ".join(item if isinstance(item, str) else inline(item) for item in value) or "none"
        return inline(value) if isinstance(value, list | tuple | dict) else spell(value)

    def parse(self, text: str) -> Any:
        if text == self.text:
            return self.value
        word = text.strip()
        if not word:
            return None
        if self.kind == "content":
            return _content(text)
        if self.kind == "list":
            items = re.findall(r"\{[^}]*\}?|[^,\s]+", word.strip("[]")) if word.lower() != "none" else []
            return [_toml(item) if item.startswith("{") else item.strip("\"'") for item in items]
        return int(word) if self.kind == "number-or-name" and word.isdecimal() else word


def _toml(text: str) -> Any:
    return parse_toml(f"v = {text}")["v"]


def _content(text: str) -> Any:
    """A size such as 3,000 or 3k; blocks written as TOML; or else real text."""
    word = text.strip()
    if size := _SIZE.fullmatch(word):
        return Decimal(size[1].replace(",", "")) * (1000 if size[2] else 1)
    if word[0] in "[{":
        with suppress(InputError):
            blocks = _toml(word)
            convert(blocks, Blocks)  # type: ignore[arg-type]  # a union is no class
            return blocks
    return text


def fields_of(kind: type[Section], table: Table) -> list[Field]:
    info = type_info(kind)
    assert isinstance(info, inspect.StructType)
    return [_field(field, table.get(field.name)) for field in info.fields]


def _field(field: inspect.Field, value: Any) -> Field:
    words, members, pending = "", [], [field.type]
    while pending:
        member = pending.pop()
        if isinstance(member, inspect.Metadata):
            words = words or (member.extra_json_schema or {}).get("description", "")
            pending.append(member.type)
        elif isinstance(member, inspect.UnionType):
            pending += member.types
        else:
            members.append(member)
    default = "" if field.required or field.default in (None, (), NODEFAULT) else spell(field.default)
    made = Field(field.name, words, value, default=default)
    kinds = {type(member): member for member in members}
    if isinstance(struct := kinds.get(inspect.StructType), inspect.StructType) and struct.cls is BlockSpec:
        return made._replace(kind="content")
    if isinstance(literal := kinds.get(inspect.LiteralType), inspect.LiteralType):
        return made._replace(
            choices=("",) * (not default and not field.required) + tuple(map(spell, literal.values))
        )
    if inspect.BoolType in kinds:
        return made._replace(choices=("false", "true"))
    if inspect.VarTupleType in kinds:
        return made._replace(kind="list")
    return (
        made._replace(kind="number-or-name") if {inspect.IntType, inspect.StrType} <= kinds.keys() else made
    )


def setting_fields(model: Model, chosen: Mapping[str, Value], current: Mapping[str, Value]) -> list[Field]:
    """`current` is what each setting is unless it is chosen."""
    fields = []
    for name, setting in model.settings.items():
        values = setting.choices
        if not setting.derived and (len(values) != 1 or name in chosen):
            choices = tuple(map(spell, values))
            fields.append(
                Field(name, setting.help, chosen.get(name), choices=choices, default=spell(current[name]))
            )
    others = [
        Field(name, "this model lacks it", value)
        for name, value in chosen.items()
        if name not in model.settings
    ]
    return fields + others


def setting_values(table: Table) -> dict[str, Value]:
    return {name: _setting_value(value) for name, value in table.items()}


def _setting_value(value: Value) -> Value:
    if value in ("true", "false"):
        return value == "true"
    return int(value) if isinstance(value, str) and value.isdecimal() else value
