"""Records to and from the JSON that the databases hold. Field names are therefore a stored format."""

from collections.abc import Hashable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

import attrs
import msgspec

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    return Converter(omit_if_default=True, detailed_validation=False)


def encode(record: object, **derived: object) -> str:
    """`derived` are further keys to keep beside the record's fields. `decode` passes over them."""
    data = _converter().unstructure(record)
    return msgspec.json.encode(data | derived if derived else data).decode()


def decode(text: str | bytes, kind: type[T]) -> T:
    data = msgspec.json.decode(text)
    if names := _fields_if_all_text(cast(Hashable, kind)):
        return kind(**{name: str(data[name]) for name in names if name in data})
    return _converter().structure(data, kind)


@cache
def _fields_if_all_text(kind: Any) -> tuple[str, ...]:
    """Such a record, as a project is, needs no conversion, which spares a recall the import and set-up of cattrs."""
    fields = attrs.fields(kind) if isinstance(kind, type) and attrs.has(kind) else ()
    return tuple(each.name for each in fields) if all(each.type is str for each in fields) else ()


def present(**fields: Any) -> dict[str, Any]:
    """The optional keys of a public JSON object: those that are not empty. Zero is kept."""
    return {key: value for key, value in fields.items() if value or type(value) in (int, float)}
