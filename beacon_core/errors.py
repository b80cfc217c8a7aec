"""Errors that a person or an agent is meant to read."""


class BeaconError(Exception):
    """A failure whose message is one line with the cause and the next step."""


class NotFoundError(BeaconError):
    """No record has the id that was asked for."""


class EvaluatorError(BeaconError):
    """One trace could not be scored. With `fatal`, neither can any other (a bad key, no credit)."""

    def __init__(self, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


class WriterError(BeaconError):
    """One part got no usable answer. With `fatal`, neither would any other (a bad key, no such model)."""

    def __init__(self, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


def describe(error: BaseException) -> str:
    """One line for an exception, whoever raised it."""
    if isinstance(error, BeaconError):
        text = str(error)
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(text.split())
