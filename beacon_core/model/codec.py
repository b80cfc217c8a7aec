"""Records to and from the JSON that the databases hold. Field names are therefore a stored format."""

from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    return Converter(omit_if_default=True, detailed_validation=False)


def encode(record: object) -> str:
    return orjson.dumps(_converter().unstructure(record)).decode()


def decode(text: str | bytes, kind: type[T]) -> T:
    return _converter().structure(orjson.loads(text), kind)


def present(**fields: Any) -> dict[str, Any]:
    """The optional keys of a public JSON object: those that are not empty. Zero is kept."""
    return {key: value for key, value in fields.items() if value or type(value) in (int, float)}
