"""Records to and from the JSON that the databases hold. Field names are therefore a stored format."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")


@cache
def converter() -> "Converter":
    """Return the cattrs converter. It is imported here because a sync that finds no change needs none."""
    from cattrs import Converter

    return Converter(omit_if_default=True, detailed_validation=False)


def encode(record: object, **derived: object) -> str:
    """Return a record as JSON. `derived` are further keys to keep beside its fields; `decode` passes over them."""
    data = converter().unstructure(record)
    return msgspec.json.encode(data | derived if derived else data).decode()


def decode(text: str | bytes, kind: type[T]) -> T:
    """Return the record of this kind that `text` holds."""
    return converter().structure(msgspec.json.decode(text), kind)


def json_array(values: Iterable[str | int]) -> str:
    """Return the values as one parameter of a query, for SQLite's `json_each`."""
    return msgspec.json.encode(list(values)).decode()


def present(**fields: Any) -> dict[str, Any]:
    """Return those of a public JSON object's optional keys that are not empty. Zero is kept."""
    return {key: value for key, value in fields.items() if value or type(value) in (int, float)}
