"""One call to `/chat/completions`, with retries."""

import ipaddress
import json
import re
from typing import Any

import httpx
import tenacity

from beacon_core import Prompt, Reply, Usage, WriterError

_ATTEMPTS = 3
_LONGEST_WAIT = 60
_RETRIED = frozenset((408, 429, *range(500, 600)))
_WRAPPED = re.compile(r"\s*(?:<think>.*?</think>)?\s*(?:```(?:json)?)?(.*?)(?:```)?\s*", re.DOTALL)
"""A server that ignores the schema passes on a model's reasoning and its code fence."""


class _BusyError(WriterError):
    def __init__(self, message: str, retry_after: str = "", *, fatal: bool = False) -> None:
        super().__init__(message, fatal=fatal)
        self.seconds = min(int(retry_after), _LONGEST_WAIT) if retry_after.isdecimal() else None


def request_body(prompt: Prompt) -> str:
    body = {
        "model": prompt.settings["model"],
        "messages": [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.text}],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "drafts", "strict": True, "schema": prompt.schema},
        },
        "max_tokens": prompt.max_output_tokens,
    }
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def complete(url: str, prompt: Prompt) -> Reply:
    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_BusyError),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=_wait,
        reraise=True,
    )
    response = attempts(_post, url, prompt)
    try:
        return _reply(response.json())
    except (ValueError, LookupError, TypeError, AttributeError):
        raise WriterError("the reply is not a chat completion; check that --openai-endpoint ends in /v1") from None


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.seconds if isinstance(error, _BusyError) else None
    return tenacity.wait_exponential(multiplier=0.5)(state) if asked is None else asked


def _post(url: str, prompt: Prompt) -> httpx.Response:
    headers = {"Content-Type": "application/json"}
    if key := prompt.settings["api-key"]:
        headers["Authorization"] = f"Bearer {key}"
    # Naming a transport turns proxies off, so that text meant for a local model stays on this machine.
    transport = httpx.HTTPTransport() if _is_local(httpx.URL(url).host) else None
    try:
        with httpx.Client(transport=transport, timeout=prompt.timeout) as client:
            response = client.post(url, content=request_body(prompt).encode(), headers=headers)
    except httpx.ConnectError as error:
        raise _BusyError(f"cannot reach {url} ({error}); check that the server is running", fatal=True) from None
    except httpx.TimeoutException:
        raise _BusyError(f"no answer came in {prompt.timeout:g} s; raise --timeout, or run again") from None
    except httpx.HTTPError as error:
        raise _BusyError(f"the connection failed ({type(error).__name__}); run again") from None
    if not response.is_success:
        raise _refusal(response)
    return response


def _is_local(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _refusal(response: httpx.Response) -> WriterError:
    """A server's own message may quote the prompt or the key, so it is never shown."""
    status = response.status_code
    if status in _RETRIED:
        message = f"the server is busy or failing (HTTP {status}); run again later"
        return _BusyError(message, response.headers.get("retry-after", ""))
    if status in (401, 403):
        return WriterError(f"the key was refused (HTTP {status}); set BEACON_OPENAI_API_KEY", fatal=True)
    if status == 402:
        return WriterError("the account has no credit (HTTP 402); add some and run again", fatal=True)
    if status in (404, 405) or response.is_redirect:
        return WriterError(f"no such endpoint or model (HTTP {status}); check both, and give the final URL", fatal=True)
    if status == 413 or re.search(r"context[ _](?:size|length|window)", response.text):
        return WriterError(f"the part is too long for the model (HTTP {status}); lower --openai-context")
    return WriterError(f"the request was refused (HTTP {status}); check that the model takes a JSON Schema")


def _reply(completion: Any) -> Reply:
    choice, counted = completion["choices"][0], completion.get("usage") or {}
    message, finish = choice["message"], choice.get("finish_reason")
    content = message.get("content") or ""
    problem = ""
    if message.get("refusal") or finish == "content_filter":
        problem = "the model refused this part; try another model"
    elif finish == "length":
        problem = "the reply was cut off; raise --openai-context, or try another model"
    unwrapped = _WRAPPED.fullmatch(content)
    return Reply(
        json=unwrapped[1] if unwrapped else content,
        problem=problem,
        model=str(completion.get("model") or ""),
        usage=Usage(
            input_tokens=int(counted.get("prompt_tokens") or 0),
            output_tokens=int(counted.get("completion_tokens") or 0),
        ),
    )
