"""Posting one request, with the retries of typesafe-sdk 0.7.6."""

import math
import random
import threading
import time
from collections.abc import Container, Mapping
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import httpx
import tenacity

from beacon_core.errors import EvaluatorError
from beacon_core.model.evaluation import Request
from beacon_core.system.loopback import is_loopback
from beacon_core.systemone.wire import error_detail
from beacon_core.version import __version__

MAX_REPLY = 2 << 20
_ATTEMPTS = 3
_BUDGET_SECONDS = 30
_clients: dict[bool, httpx.Client] = {}
_clients_lock = threading.Lock()


class _RetryableError(EvaluatorError):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def post(request: Request, body: bytes, retried: Container[int]) -> bytes:
    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_RetryableError),
        stop=tenacity.stop_after_attempt(_ATTEMPTS) | tenacity.stop_before_delay(_BUDGET_SECONDS),
        wait=_wait,
        reraise=True,
    )
    return attempts(lambda: _attempt(request, body, retried, attempts.statistics["attempt_number"] - 1))


def wait_hint(headers: Mapping[str, str]) -> float | None:
    """Seconds that the server asks us to wait."""
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (value := headers.get(name)) is None:
            continue
        try:
            seconds = float(value or 0) * scale
        except ValueError:
            try:
                seconds = max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    return None


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, _RetryableError) and error.wait is not None:
        return error.wait
    return min(0.5 * 2.0 ** (state.attempt_number - 1), 5) * (1 - random.random() / 4)


def _client(endpoint: str) -> httpx.Client:
    """Return the shared client, since building one loads every certificate. Loopback bypasses any proxy."""
    direct = is_loopback(urlsplit(endpoint).hostname or "")
    with _clients_lock:
        if direct not in _clients:
            transport = httpx.HTTPTransport() if direct else None
            _clients[direct] = httpx.Client(follow_redirects=False, transport=transport)
        return _clients[direct]


def _attempt(request: Request, body: bytes, retried: Container[int], retries: int) -> bytes:
    endpoint, key = request.settings["endpoint"], request.settings["api-key"]
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json",
        # Uncompressed, so that the limit on a reply's size holds.
        "Accept-Encoding": "identity",
        "User-Agent": f"beacon/{__version__}",
    }
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    headers |= {"X-TypeSafe-Retry-Count": str(retries)} if retries else {}
    deadline = time.monotonic() + 2 * request.timeout
    reply = bytearray()
    try:
        with _client(endpoint).stream(
            "POST", endpoint, content=body, headers=headers, timeout=request.timeout
        ) as response:
            for piece in response.iter_raw():
                reply += piece
                if len(reply) > MAX_REPLY:
                    break
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply trickles in")
    except httpx.TimeoutException:
        raise _RetryableError(
            f"the request timed out after {request.timeout:g} s; raise --timeout, or run again"
        ) from None
    except httpx.TransportError as error:
        # A protocol error's text can quote what the server sent.
        cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
        raise _RetryableError(f"cannot reach the evaluator ({cause}); check the endpoint and the network") from None
    if not response.is_success:
        raise _refusal(response, bytes(reply), request, retried)
    if len(reply) > MAX_REPLY:
        raise EvaluatorError(f"the reply is over the limit of {MAX_REPLY >> 20} MB; check the endpoint")
    return bytes(reply)


def _refusal(response: httpx.Response, body: bytes, request: Request, retried: Container[int]) -> EvaluatorError:
    status = response.status_code
    said = f"HTTP {status}" + (f", {detail}" if (detail := error_detail(body, request)) else "")
    if status in retried:
        message = f"the evaluator is busy or failing ({said}); run again later"
        return _RetryableError(message, wait_hint(response.headers))
    if status == 403 and (body.lstrip().startswith(b"<") or "html" in response.headers.get("content-type", "")):
        return EvaluatorError(f"a firewall refused this trace's content, not the key ({said}); skip this trace")
    if status in (401, 403):
        return EvaluatorError(
            f"the API key was refused ({said}); check the key, and that it may use the model", fatal=True
        )
    if status == 400 and b"max_tokens_exceeded" in body:
        return EvaluatorError(
            f"the request was too long for the model ({said}); skip this trace, or choose another model"
        )
    if status == 402:
        return EvaluatorError(f"the account has no credit ({said}); add some and run again", fatal=True)
    if 300 <= status < 400:
        return EvaluatorError(f"the endpoint redirects ({said}), which is never followed; give the final URL")
    return EvaluatorError(f"the request was refused ({said}); check the endpoint and the model")
