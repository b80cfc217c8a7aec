"""Secrets that source code keeps a step away from their label: a setting's fallback, and what a test types."""

from beacon_core.builtin.redactor.labels import is_harmless_name, is_secret, read_label
from beacon_core.builtin.redactor.lookalikes import is_chosen
from beacon_core.builtin.redactor.randomness import is_plain
from beacon_core.builtin.redactor.rule import QUOTE, WORD_START, Rule, Span
from beacon_core.builtin.redactor.values import is_option, read_value
from beacon_core.builtin.redactor.vocabulary import STRONG
from beacon_core.toolkit.text import lazy

_SPACE = r"(?:\s|\\+[nt])*"
_OR = r"(?:\|\|=?|\?\?=?|\?:|or )"
_OR_ELSE = r"\.(?:unwrap_or(?:_else)?|orElse|getOrElse|or_else|default)\((?:\|_?\| ?)?(?:String::from\()?"
_DEFAULT = r"(?:default(?:_?value)?|fallback) ?[=:] ?"
_FALLBACK = (
    rf"(?:{QUOTE}[\])]{{1,2}}|!)?{_SPACE}{_OR}{_SPACE}"  # env.NAME || "x", getenv("NAME") or "x"
    rf"|{QUOTE}\)(?:\.ok\(\))?{_SPACE}{_OR_ELSE}"  # var("NAME").unwrap_or("x")
    rf"|{QUOTE}\) ?\{{ ?"  # ENV.fetch("NAME") { "x" }
    rf"|{QUOTE},{_SPACE}{_DEFAULT}"  # config("NAME", default="x")
    rf"| ?[:=] ?[\w.]+{_SPACE}(?:\|\||\?\?){_SPACE}"  # name = env.OTHER || "x"
    rf"|(?:: ?\w+)? ?= ?\w*Field\((?:{_DEFAULT})?"  # name: str = Field(default="x")
    rf"|: ?\w+\.string\(\)(?:\.\w+\(\d*\))*{_OR_ELSE}"  # NAME: z.string().default("x")
)
_FALLBACK_GATE = (
    rf"(?:\|\|=?|\?\?=?|\?:){_SPACE}{QUOTE}|(?:[A-Z)\]]|key|token|secret|password) or {QUOTE}"
    rf"|(?:\) ?\{{ ?|(?:default|[vV]alue|fallback) ?[=:] ?|Field\(){QUOTE}"
    r"|\.(?:unwrap_or|orElse|getOrElse|or_else|default\()"
)
# Playwright, Puppeteer, Cypress, Selenium, WebdriverIO, Capybara and Testing Library.
_TYPING = "fill|fill_in|type|pressSequentially|press_sequentially|sendKeys|send_keys|setValue|typeText"
_FIELD = r"(?:pass(?:word|wd|phrase|code)|pwd|secret|api[_ -]?key|token)"
_METHOD = rf"\.(?:{_TYPING})\("
_IN_A_CALL = r"[^\n,;()]*"
_TYPES_INTO = rf"{WORD_START}(?:{_TYPING})[( ](?:[\w.]+\()?{_IN_A_CALL}{_FIELD}{_IN_A_CALL}\)?,{_SPACE}(?:with: ?)?"
_IS_TYPED_INTO = rf"{_FIELD}[^\n;()]*(?:\)+{_SPACE})?(?:\.\w+\(\){_SPACE})*{_METHOD}{_SPACE}"
# The arguments of a browser tool's call, such as Playwright MCP's `browser_type` and `browser_fill_form`.
_STRING = rf"""{QUOTE}[^\n"'`\\]*{QUOTE}"""
_TOOL_TYPES_INTO = (
    rf"""(?:element|name|selector){QUOTE}: ?{QUOTE}[^\n"\\]*{_FIELD}[^\n"\\]*{QUOTE},{_SPACE}"""
    rf"(?:{QUOTE}(?:ref|type|target){QUOTE}: ?{_STRING},{_SPACE})*{QUOTE}(?:text|value){QUOTE}: ?"
)
_FIELD_NAME = lazy(f"(?i){_FIELD}")


def _read_fallback(text: str, start: int, end: int) -> list[Span]:
    name, before, stop = read_label(text, start, end)
    # In prose, `or` and a quoted word may follow anything.
    if text[stop:end].split() == ["or"] and "." not in name and not before.endswith(("= ", "=", "(")):
        return []
    if is_harmless_name(name) or (not is_chosen(name) and is_plain(read_value(text, end).sample)):
        return []
    return _string_at(text, end, name)


def _read_typed(text: str, start: int, end: int) -> list[Span]:
    field = _FIELD_NAME.search(text, start, end)
    return _string_at(text, end, field[0]) if field else []


def _string_at(text: str, end: int, name: str) -> list[Span]:
    value = read_value(text, end)
    is_string = value.closing and not is_option(value.sample)
    return [value.extent(text)] if is_string and is_secret(name, value) else []


RULES = (
    Rule(pattern=f"(?i){STRONG}(?:{_FALLBACK})", gate=_FALLBACK_GATE, read=_read_fallback, labelled=True),
    Rule(
        pattern=f"(?i){_TYPES_INTO}",
        gate=rf"{_METHOD}|(?:fill|fill_in|type)[( ]{QUOTE}",
        read=_read_typed,
        labelled=True,
    ),
    Rule(pattern=f"(?i){_IS_TYPED_INTO}", gate=_METHOD, read=_read_typed, labelled=True),
    Rule(
        pattern=f"(?i){_TOOL_TYPES_INTO}",
        gate=r'"(?:element|ref|selector|textbox)\\*"',
        read=_read_typed,
        labelled=True,
    ),
)
