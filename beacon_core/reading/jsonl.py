"""Tolerant JSON reading, for normalizers."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import msgspec
import webencodings
from attrs import define, evolve

from beacon_core.errors import BeaconError
from beacon_core.model.trace import Item, Skipped
from beacon_core.reading.files import open_source
from beacon_core.reading.salvage import LENIENT, salvage
from beacon_core.reading.shapes import WRONG_SHAPE, misshapen

Record: TypeAlias = dict[str, Any]
Lines: TypeAlias = Callable[[Callable[[Record], Iterable[Item]]], Iterator[Item]]
"""`read_jsonl` for some stretch of a file: it takes only `convert`."""
MAX_LINE = 32 << 20
MAX_BAD_LINES = 100_000


def read_jsonl(path: Path, convert: Callable[[Record], Iterable[Item]]) -> Iterator[Item]:
    """Stream `convert(record)` for each JSON object in a file.

    A line that cannot be parsed, or on which `convert` raises, becomes a `Skipped` and the rest go on,
    so `convert` may index into a record without checking its shape. A `Skipped` that `convert` yields
    gets the number of the line.
    """
    return Position().read(path, convert)


@define
class Position:
    """How far a JSON Lines file has been read."""

    offset: int = 0
    line: int = 0
    last_good: int = 0
    """The last line that was JSON."""
    keys: tuple[str, ...] = ()
    """Of the last record."""
    gave_up: bool = False

    def read(self, path: Path, convert: Callable[[Record], Iterable[Item]], stop: int | None = None) -> Iterator[Item]:
        """Go on as `read_jsonl` does. With `stop`, which needs a plain file, take only whole lines that end by it."""
        previous: Record = dict.fromkeys(self.keys)
        try:
            for line in () if self.gave_up else self._lines(path, stop):
                number = self.line
                if len(line) > MAX_LINE:
                    yield Skipped(line=number, reason=f"the line is over the limit of {MAX_LINE >> 20} MB")
                    continue
                try:
                    values: Iterable[Any] = (msgspec.json.decode(line),)
                    self.last_good = number
                except (ValueError, RecursionError):
                    if number - self.last_good > MAX_BAD_LINES:
                        raise EOFError(f"{MAX_BAD_LINES:,} lines in a row are not JSON; check the file") from None
                    values = salvage(line, number, previous)
                for value in values:
                    if isinstance(value, dict):
                        previous = value
                        try:
                            for item in convert(value):
                                yield _on_line(item, number) if type(item) is Skipped else item
                        except WRONG_SHAPE as error:
                            yield misshapen("record", error, number)
                    elif isinstance(value, Skipped):
                        yield value
                    else:
                        yield Skipped(line=number, reason="not a JSON object")
        except EOFError as error:
            self.gave_up = True
            yield Skipped(line=self.line + 1, reason=f"unreadable from here on: {error}")
        self.keys = tuple(previous)

    def _lines(self, path: Path, stop: int | None) -> Iterator[bytes]:
        """Yield each line, or the start of one that is over the limit."""
        with open_source(path) as stream:
            if self.offset:
                stream.seek(self.offset)
            while line := stream.readline(MAX_LINE + 1):
                end, last = self.offset + len(line), line
                while len(line) > MAX_LINE and last and not last.endswith(b"\n"):
                    last = stream.readline(1 << 20)
                    end += len(last)
                if stop is not None and (end > stop or not last.endswith(b"\n")):
                    return
                self.offset = end
                self.line += 1
                yield line


def guarded(
    convert: Callable[[Any], Iterable[Item]], record: object, *, line: int | None = None, what: str = "record"
) -> Iterator[Item]:
    """`convert(record)`, or a `Skipped` that names `what` if the record has an unexpected shape."""
    try:
        yield from convert(record)
    except WRONG_SHAPE as error:
        yield misshapen(what, error, line)


def _on_line(skipped: Skipped, number: int) -> Skipped:
    return skipped if skipped.line or skipped.path else evolve(skipped, line=number)


def parse_json(data: str | bytes) -> Any:
    """Parse JSON, accepting invalid UTF-8, lone surrogates and a byte-order mark. Raises `ValueError`."""
    try:
        return msgspec.json.decode(data)
    except TypeError:  # As for a NULL in a harness's database.
        raise ValueError("JSON is text or bytes") from None
    except (ValueError, RecursionError):
        text = data if isinstance(data, str) else webencodings.decode(data, "utf-8")[0]
        try:
            return LENIENT.decode(text.lstrip("\ufeff"))
        except RecursionError:
            raise ValueError("JSON is nested too deeply") from None


def read_json(path: Path) -> Any:
    """Parse a file that is one JSON document. Raises `BeaconError` with the reason."""
    limit = 4 * MAX_LINE
    try:
        with open_source(path) as stream:
            data = b"".join(_blocks(stream, limit))
        return parse_json(data)
    except EOFError as error:
        raise BeaconError(str(error)) from None
    except ValueError as error:
        raise BeaconError(f"not valid JSON ({error}); it is read again when it changes") from None


def json_text(value: object) -> str:
    """Tool arguments or results as text: a string as it is, None as "", anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        return json.dumps(value, ensure_ascii=False)


def content_text(content: object) -> str:
    """The text of message content that is a string, or a list of strings and `{"text": ...}` blocks."""
    if isinstance(content, list):
        texts = []
        for part in content:
            if (text := part.get("text") if isinstance(part, dict) else part) and isinstance(text, str):
                texts.append(text)
        return "\n".join(texts)
    if content is None or isinstance(content, str):
        return content or ""
    raise TypeError("content is neither text nor a list")


def _blocks(stream: BinaryIO, limit: int) -> Iterator[bytes]:
    size = 0
    while block := stream.read(1 << 20):
        if (size := size + len(block)) > limit:
            raise BeaconError(f"the document is over the limit of {limit >> 20} MB; split it")
        yield block


def parse_if_json(value: Any) -> Any:
    """The object or list that text spells. Anything else, such as garbled arguments, comes back as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return parse_json(value)
    return value


def read_sidecar(path: Path) -> Generator[Skipped, None, Record]:
    """Return the small JSON file that describes a transcript: `facts = yield from read_sidecar(path)`.

    The result is empty if the file is missing. It is also empty, and reported, if the file cannot be read.
    """
    try:
        facts = read_json(path)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        reason = f"cannot read it ({error.strerror}); check the file"
    except BeaconError as error:
        reason = str(error)
    else:
        if isinstance(facts, dict):
            return facts
        reason = "not a JSON object"
    yield Skipped(path=str(path), reason=reason)
    return {}
