"""Sending what plugins print to stderr, since on stdout it would corrupt JSON output and the MCP stream.

`contextlib.redirect_stdout` will not do. Calls from several threads would restore each other's stream, and an
evaluator that never answers would keep Beacon's own output redirected.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from threading import get_ident, main_thread
from typing import Any, TextIO, TypeVar, cast

T = TypeVar("T")
_END: Any = object()
_threads_in_plugins: list[int] = []
"""One entry for each call that is under way."""


def call_quietly(function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    if type(sys.stdout) is not _Stdout and sys.stdout is not None:
        sys.stdout = _Stdout(sys.stdout)
    _threads_in_plugins.append(thread := get_ident())
    try:
        return function(*arguments, **options)
    finally:
        _threads_in_plugins.remove(thread)


def quiet(provided: T) -> T:
    """A stand-in for a plugin's object. Its methods, and the generators that they return, print to stderr."""
    return cast(T, _Quiet(provided))


def class_of(provided: object) -> type:
    """Of the plugin's own object, if this is its stand-in."""
    return type(provided._provided if isinstance(provided, _Quiet) else provided)


class _Stdout:
    """Stays in `sys.stdout`, and is the stream that was there unless a plugin is the one using it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if _is_a_plugin_running() else self._stream, name)


def _is_a_plugin_running() -> bool:
    """Beacon prints from the main thread, so during a call any other may be one that the plugin started."""
    thread = get_ident()
    return thread in _threads_in_plugins if thread == main_thread().ident else bool(_threads_in_plugins)


class _Quiet:
    def __init__(self, provided: object) -> None:
        self._provided = provided

    def __getattr__(self, name: str) -> Any:
        member = call_quietly(getattr, self._provided, name)
        if callable(member):
            # Kept, because a sync calls a redactor for every text.
            member = vars(self)[name] = partial(_call_method, member)
        return member


def _call_method(method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    result = call_quietly(method, *arguments, **options)
    is_lazy = not isinstance(result, Collection) and isinstance(result, Iterable)
    return _iterate_quietly(result) if is_lazy else result


def _iterate_quietly(items: Iterable[T]) -> Iterator[T]:
    iterator = call_quietly(iter, items)
    while (item := call_quietly(next, iterator, _END)) is not _END:
        yield item
