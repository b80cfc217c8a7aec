"""System One's request and reply bodies, as of typesafe-sdk 0.7.6."""

from typing import Any

import msgspec

from beacon_core.errors import EvaluatorError
from beacon_core.evaluation.projection import state
from beacon_core.model.evaluation import Answer, Request, Usage, Verdict
from beacon_core.reading.jsonl import parse_json

_ECHO = 12
"""This many characters in common with the request count as an echo of it."""


def request_body(request: Request) -> bytes:
    rubric = {"rubric_version": request.rubric_version, "rubric_hash": request.rubric_hash}
    questions = {
        each.id: {"type": "noul", "instructions": each.prompt, "criteria": {"true": each.yes, "false": each.no}}
        for each in request.questions
    }
    trace = state(request.projection)
    return msgspec.json.encode(
        {"model": request.settings["model"], "state": {"trace": trace, **rubric}, "questions": questions}
    )


def estimated_tokens(body: bytes) -> float:
    """The vendor publishes no tokenizer: assume 3.5 bytes a token for ASCII, and 2 for the rest."""
    ascii_bytes = len(body.decode().encode("ascii", "ignore"))
    return ascii_bytes / 3.5 + (len(body) - ascii_bytes) / 2


def verdict(body: bytes) -> Verdict:
    """Probabilities are passed on as they came; the core checks that each is there and in range."""
    try:
        reply = parse_json(body)
        if reply.get("answers"):
            answers = [_answer(name, each, "") for name, each in reply["answers"].items() if isinstance(each, dict)]
        else:
            legacy = reply.get("questions") or reply["results"]
            answers = [_answer(each["id"], each, each.get("reason")) for each in legacy]
        usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    except (ValueError, TypeError, KeyError, AttributeError):
        raise EvaluatorError("the reply is not a System One answer; check that the endpoint is the whole URL") from None
    costs = (_amount(each) for each in (reply.get("cost_estimate_usd"), usage.get("cost_usd"), usage.get("cost")))
    tokens = [_amount(usage.get(name)) for name in ("input_tokens", "output_tokens")]
    return Verdict(
        answers=tuple(answers),
        model=reply["model"] if isinstance(reply.get("model"), str) else "",
        usage=Usage(
            input_tokens=None if tokens[0] is None else int(tokens[0]),
            output_tokens=None if tokens[1] is None else int(tokens[1]),
            cost_usd=next((each for each in costs if each is not None), None),
        ),
    )


def error_detail(body: bytes, request: Request) -> str:
    """What a server said was wrong, unless that repeats the key or any of the trace."""
    try:
        reply = parse_json(body)
        detail = reply.get("error") or reply.get("detail") or reply
        if isinstance(detail, list):
            # Each entry's `input` is what we sent.
            said = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in detail[:2]]
        else:
            said = [detail] if isinstance(detail, str) else [detail.get("error_type"), detail.get("message")]
    except (ValueError, TypeError, KeyError, AttributeError):
        return ""
    key = request.settings["api-key"]
    sent = msgspec.json.encode(state(request.projection)).decode()
    texts = (each for each in said if isinstance(each, str) and len(each) <= 200 and each.isascii())
    return ": ".join(each for each in texts if not _shares(each, sent, _ECHO) and not _shares(each, key, 4))


def _shares(text: str, other: str, length: int) -> bool:
    length = min(length, len(other))
    return bool(other) and any(text[start : start + length] in other for start in range(len(text) - length + 1))


def _answer(name: Any, fields: dict[str, Any], reason: object) -> Answer:
    names = ("noul", "probability") if fields.get("type") == "score" else ("noul", "probability", "score")
    probability: Any = next((fields[each] for each in names if fields.get(each) is not None), None)
    confidence = _amount(fields.get("confidence"))
    return Answer(
        id=str(name),
        probability=probability,
        confidence=confidence if confidence is not None and confidence <= 1 else None,
        # Early releases of the original Beacon stored the question's type as its reason.
        reason=reason if isinstance(reason, str) and reason != "noul" else "",
    )


def _amount(value: object) -> float | None:
    return (
        float(value) if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e15 else None
    )
