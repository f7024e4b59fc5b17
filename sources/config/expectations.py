"""The entries of `expect:`, which say what must hold of a table or view."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from sources.config.document import Document
from sources.config.model import Section, Texts
from sources.config.validation import validate
from sources.problems import ConfigError


def _keys(value: object) -> object:
    """`[a, b]` is one key of two columns, and `[[a, b], c]` is two keys."""
    return value if isinstance(value, list) and any(isinstance(each, list) for each in value) else [value]


_Some = Annotated[Texts, Field(min_length=1)]


class ExpectConfig(Section):
    unique: Annotated[list[_Some], BeforeValidator(_keys)] = Field(default_factory=list)
    not_null: _Some = Field(default_factory=list)
    min_rows: Annotated[int, Field(ge=0)] = 0
    check: _Some = Field(default_factory=list)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("is empty. Add `unique`, `not_null`, `min_rows` or `check`")
        return self


class _Entries(Section):
    expect: dict[str, ExpectConfig]


@dataclass(frozen=True, eq=False)
class Expectation:
    table: str
    rules: ExpectConfig
    document: Document

    def where(self, *place: str | int) -> str:
        """The file and line of one of its rules."""
        return self.document.where("expect", self.table, *place)


def expectations_of(entries: dict[str, Any], document: Document) -> dict[str, Expectation]:
    """By the table's name in lower case. Whether there is such a table shows only once it is opened."""
    found: dict[str, Expectation] = {}
    checked = validate(_Entries, replace(document, data={"expect": entries})).expect if entries else {}
    for table, rules in checked.items():
        expectation = Expectation(table, rules, document)
        if found.setdefault(table.lower(), expectation) is not expectation:
            raise ConfigError(
                f"{expectation.where()}: {table} is under `expect` twice. Merge the two entries."
            )
    return found
