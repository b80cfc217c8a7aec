"""Noticing a file that holds messages although its normalizer found none, as when a format has changed."""

import re

from beacon_core.interfaces import Normalizer
from beacon_core.model.trace import Source
from beacon_core.reading.files import open_source

_LOOKED_AT = 4 << 20
_WHO = rb"role|type|kind|source|author|speaker|sender|from"
_AGENT = rb"assistant[\w.-]{0,40}|agent|agent.?message\w{0,20}|model"


def holds_a_reply(source: Source, normalizer: Normalizer) -> bool:
    """Whether some JSON in the file says that the agent is speaking, as in `"role": "assistant"`.

    A message in the user's role proves nothing: harnesses put their own there before anyone has typed.
    """
    if source.part:
        return False
    own_names = (re.escape(name.encode()) for name in (normalizer.name, *normalizer.aliases))
    speaking = rb'(?:%b)\w{0,20}" ?: ?"(?:%b)"' % (_WHO, b"|".join((_AGENT, *own_names)))
    try:
        with open_source(source.path) as stream:
            return bool(re.search(speaking, stream.read(_LOOKED_AT), re.IGNORECASE))
    except (OSError, EOFError):
        return False
