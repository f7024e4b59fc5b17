"""The names of the types."""

from typing import Literal, TypeAlias

ValueType: TypeAlias = Literal["text", "integer", "decimal", "money", "date", "timestamp", "url"]
