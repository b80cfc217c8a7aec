"""Drafts lessons with a model behind any OpenAI-compatible endpoint."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from beacon_core import BeaconError, Preview, Prompt, Reply, Setting, Writer, hookimpl

_EXAMPLE = "such as http://localhost:11434/v1"


class OpenAIWriter(Writer):
    name = "openai"
    settings = (
        Setting(name="endpoint", help="The base URL, ending /v1. There is no default."),
        Setting(name="model", help="The model to ask for."),
        Setting(name="context", help="The tokens that the server gives the model.", default="8192"),
        Setting(name="api-key", help="Prefer the variable: other users can see command lines.", secret=True),
    )

    def destination(self, settings: Mapping[str, str]) -> str:
        if not (endpoint := settings["endpoint"]):
            raise BeaconError(f"the openai writer has no default endpoint; give --openai-endpoint, {_EXAMPLE}")
        try:
            url = urlsplit(endpoint)
            is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or re.search(r"[^!-~]|[@?#\\]", endpoint):
            raise BeaconError(f"--openai-endpoint is not an http(s) URL without credentials; give one {_EXAMPLE}")
        return endpoint.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"

    def check(self, settings: Mapping[str, str]) -> None:
        if not settings["model"]:
            raise BeaconError("nothing was sent: name the model with --openai-model")
        if not re.fullmatch(r"[!-~]*", settings["api-key"]):
            raise BeaconError("the key has a space or a character outside ASCII; correct BEACON_OPENAI_API_KEY")

    def context_tokens(self, settings: Mapping[str, str]) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", settings["context"]):
            raise BeaconError("--openai-context is not a number of tokens; give one such as 32768")
        return int(settings["context"])

    def preview(self, prompt: Prompt) -> Preview:
        from beacon_writer_openai.chat import request_body

        return Preview(payload=request_body(prompt))

    def write(self, prompt: Prompt) -> Reply:
        from beacon_writer_openai.chat import complete

        return complete(self.destination(prompt.settings), prompt)


@hookimpl
def beacon_writers() -> Iterator[Writer]:
    yield OpenAIWriter()
