"""The `[redaction]` table of config.toml."""

from typing import Any

from attrs import fields_dict, frozen

from beacon_core import BeaconError, Environment


@frozen(kw_only=True)
class Config:
    patterns: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()

    def digest(self) -> str:
        import hashlib

        return hashlib.sha256(ascii((sorted(self.patterns), sorted(self.allow))).encode()).hexdigest()[:12]


def read_config(environment: Environment) -> Config:
    lists: dict[str, tuple[str, ...]] = {}
    for key, value in environment.config("redaction").items():
        where = f"{environment.config_path}: {key!r} in [redaction]"
        if key not in fields_dict(Config):
            raise BeaconError(f"{where} is not a known key; use `patterns` or `allow`")
        if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
            raise BeaconError(f"{where} must be a list of strings; write it as {key} = ['expression']")
        for number, expression in enumerate(value, 1):
            # The expression is not quoted: it may spell out the very thing to hide.
            if fault := _fault(expression):
                raise BeaconError(f"{where}: expression {number} {fault}; correct or remove it")
        lists[key] = tuple(value)
    return Config(**lists)


def compile_expression(expression: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    return re2.compile(expression, options)


def _fault(expression: str) -> str:
    import re2

    try:
        compiled = compile_expression(expression)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        return f"is not valid RE2, which has no look-around or back-references ({cause})"
    return "matches the empty string" if compiled.search("") else ""
