"""Bytes as text, the same way for every file that a person or a harness may have saved."""

_MARKS = {b"\xef\xbb\xbf": "utf-8-sig", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}


def encoding_of(start: bytes) -> str:
    """The codec that a byte-order mark names, else UTF-8. Windows PowerShell's `>` writes UTF-16."""
    return _MARKS.get(start[:3]) or _MARKS.get(start[:2], "utf-8")


def decode_text(data: bytes, errors: str = "replace") -> str:
    return data.decode(encoding_of(data), errors)
