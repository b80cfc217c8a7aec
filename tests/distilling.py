"""Reading digests and answering them, as an agent does."""

import json

from support import ask


def digest(*flags):
    return ask("memory", "digest", *flags)


def answer(part, *drafts, code=0):
    batch = json.dumps({"part": part, "lessons": list(drafts)})
    return ask("memory", "candidates", "create", "--from", "-", input=batch, code=code)


def read_everything(*flags):
    """Answer each part with no lesson, and return their texts."""
    texts = []
    while (part := digest(*flags))["part"]:
        texts.append(part["text"])
        answer(part["part"])
        assert len(texts) < 100
    return texts


def draft(session, number, quote, title="Keep amounts in whole cents", **fields):
    evidence = [{"event": f"{getattr(session, 'id', session)}#{number}", "quote": quote}]
    return {"kind": "convention", "title": title, "body": "Floats lose money.", "evidence": evidence} | fields
