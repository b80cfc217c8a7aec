"""An evaluator for any System One endpoint. A vendor's plugin subclasses it and fills in the facts."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from beacon_core.errors import BeaconError
from beacon_core.interfaces import Evaluator
from beacon_core.model.evaluation import Preview, Request, Setting, Verdict

__all__ = ["SystemOneEvaluator"]

# Known here, and not in the plugins, so that either plugin alone keeps its key from the other vendor.
_VENDOR_DOMAINS = ("typesafe.ai", "subq.ai")


class SystemOneEvaluator(Evaluator):
    endpoint: str
    """The hosted endpoint's whole URL."""
    model: str
    key_variables: tuple[str, ...]
    usd_per_million_tokens: float
    retried_statuses: frozenset[int] = frozenset((408, 429, *range(500, 600)))
    hosted_retention: str = ""
    """What the vendor says that it does with requests to `endpoint`."""

    def __init__(self) -> None:
        self.settings = (
            Setting(name="endpoint", help="The whole URL to post to.", default=self.endpoint),
            Setting(name="model", help="The model to ask for.", default=self.model),
            Setting(
                name="api-key",
                help="Prefer the variable: other users can see command lines.",
                variables=self.key_variables,
                secret=True,
            ),
        )

    def destination(self, settings: Mapping[str, str]) -> str:
        try:
            url = urlsplit(settings["endpoint"])
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0 and url.netloc.isascii()
        except ValueError:
            valid = False
        if not valid or "@" in url.netloc or re.search(r"[\s\\]", settings["endpoint"]):
            raise BeaconError(
                f"the endpoint is not an http(s) URL without credentials; give --{self.name}-endpoint "
                f"one like {self.endpoint}"
            )
        return f"{url.scheme}://{url.netloc}{url.path}"

    def retention(self, settings: Mapping[str, str]) -> str:
        hosted = urlsplit(settings["endpoint"]).hostname == urlsplit(self.endpoint).hostname
        return self.hosted_retention if hosted else ""

    def check(self, settings: Mapping[str, str]) -> None:
        endpoint, key = settings["endpoint"], settings["api-key"]
        own = urlsplit(self.endpoint).hostname
        vendor = _vendor(endpoint)
        if vendor and vendor != _vendor(self.endpoint):
            raise BeaconError(
                f"nothing was sent: {self.name}'s endpoint is at {vendor}, and one vendor's key must not go to "
                "another; choose that vendor with --evaluator instead"
            )
        if vendor or urlsplit(endpoint).hostname == own:
            if not key:
                raise BeaconError(
                    f"nothing was sent: the hosted {self.name} evaluator needs a key; "
                    f"set {' or '.join(self.key_variables)}, or score offline with --evaluator local"
                )
            if urlsplit(endpoint).scheme != urlsplit(self.endpoint).scheme:
                raise BeaconError(f"nothing was sent: the key would travel unencrypted; use {self.endpoint}")
        if not re.fullmatch(r"[!-~]*", key):
            raise BeaconError(f"the key has a space or a character outside ASCII; correct {self.key_variables[0]}")

    def preview(self, request: Request) -> Preview:
        from beacon_core.systemone import wire

        body = wire.request_body(request)
        return Preview(payload=body.decode(), cost_usd=self._cost(wire.estimated_tokens(body)))

    def evaluate(self, request: Request) -> Verdict:
        from attrs import evolve

        from beacon_core.systemone import client, wire

        verdict = wire.verdict(client.post(request, wire.request_body(request), self.retried_statuses))
        usage = verdict.usage
        if usage.cost_usd is None and usage.input_tokens is not None:
            usage = evolve(usage, cost_usd=self._cost(usage.input_tokens))
        return evolve(verdict, usage=usage, model=verdict.model or request.settings["model"])

    def _cost(self, tokens: float) -> float:
        return round(tokens * self.usd_per_million_tokens / 1e6, 9)


def _vendor(endpoint: str) -> str:
    host = "." + (urlsplit(endpoint).hostname or "").rstrip(".")
    return next((domain for domain in _VENDOR_DOMAINS if host.endswith(f".{domain}")), "")
