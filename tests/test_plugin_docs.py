"""The pages for plugin authors, against the code: their examples run, and their signatures and fields are true."""

import ast
import doctest
import inspect
import re
import textwrap
from importlib import import_module
from typing import NamedTuple

import pytest
from support import ROOT
from surface import PUBLIC_MODULES

from beacon_core import hookspecs

PAGES = sorted(ROOT.glob("docs/plugins*.md"))
PUBLIC = {name: getattr(module, name) for module in map(import_module, PUBLIC_MODULES) for name in module.__all__}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(inspect.unwrap(value))]
# Another page explains some or all of their fields.
SHARED_RECORDS = ("Observation", "Observed", "Occurrence", "Pattern", "Wiring", "App")


class Section(NamedTuple):
    heading: str
    text: str

    def blocks(self, language):
        return re.findall(rf"^```{language}\n(.*?)^```", self.text, re.S | re.M)

    def signature(self):
        """A block that defines just the name in the heading."""
        first = (ast.parse(block).body[0] for block in self.blocks("python"))
        return next((node for node in first if getattr(node, "name", "") == self.heading), None)

    def programs(self):
        return [each for each in self.blocks("python") if not re.match(rf"(def|class) {self.heading}\b", each)]

    def fields(self):
        rows = re.findall(r"^\| `(\w+: .*?)` \|", self.text, re.M)
        return [ast.parse(row.replace(r"\|", "|")).body[0] for row in rows]


SECTIONS = [
    Section(*each)
    for page in PAGES
    for each in re.findall(r"^#+ (.+)\n((?:(?!^##).*\n)*)", page.read_text("utf-8"), re.M)
]
BY_HEADING = {each.heading: each for each in SECTIONS}


def definition(name):
    return ast.parse(textwrap.dedent(inspect.getsource(PUBLIC[name]))).body[0]


def spelt(node):
    """A function's signature or a field's declaration. What `attrs.field` is given is not for readers."""
    if isinstance(node, ast.FunctionDef):
        return f"{node.name}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
    return ast.unparse(node).partition(" = field(")[0]


def members(node):
    return [spelt(each) for each in node.body if isinstance(each, ast.FunctionDef | ast.AnnAssign)]


@pytest.mark.parametrize(
    "section", [each for each in SECTIONS if each.blocks("pycon") or each.programs()], ids=lambda each: each.heading
)
def test_each_example_prints_what_it_says(section):
    names = {"__name__": "example"}
    for program in section.programs():
        exec(program, names)
    session = doctest.DocTestParser().get_doctest("\n".join(section.blocks("pycon")), names, section.heading, None, 0)
    results = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(session)
    assert results.attempted
    assert not results.failed


def test_each_function_has_its_true_signature():
    documented = {name: spelt(BY_HEADING[name].signature()) for name in FUNCTIONS}
    assert documented == {name: spelt(definition(name)) for name in FUNCTIONS}


def test_each_function_is_called_in_an_example():
    examples = "".join(block for each in SECTIONS for block in (*each.programs(), *each.blocks("pycon")))
    assert [name for name in FUNCTIONS if not re.search(rf"\b{name}\(", examples)] == []


@pytest.mark.parametrize(
    "name", [name for name, value in PUBLIC.items() if inspect.isclass(value) and name in BY_HEADING]
)
def test_what_is_said_of_a_class_is_true(name):
    section, actual = BY_HEADING[name], members(definition(name))
    signature = section.signature()
    documented = [*map(spelt, section.fields()), *(members(signature) if signature else ())]
    assert [each for each in documented if each not in actual] == []


def test_no_public_member_of_a_class_is_left_out():
    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    missing = []
    for name, value in PUBLIC.items():
        if inspect.isclass(value) and value.__module__.startswith("beacon_core"):
            text = manual if name in SHARED_RECORDS else BY_HEADING[name].text
            own = {re.match(r"\w+", each)[0] for each in members(definition(name))}
            own -= {member for base in value.__mro__[1:] for member in vars(base)}
            missing += [
                f"{name}.{each}" for each in own if each[0] != "_" and not re.search(rf"(`|def |    ){each}\b", text)
            ]
    assert missing == []


def test_every_hook_and_public_name_is_in_the_pages():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = [*PUBLIC, *(name for name in vars(hookspecs) if name.startswith("beacon_"))]
    assert [name for name in names if name not in BY_HEADING and not re.search(rf"[` ]{name}\b", text)] == []


def test_links_lead_to_a_heading_in_the_manual_and_never_to_source():
    texts = {page: page.read_text("utf-8") for page in (*PAGES, ROOT / "docs/tutorial.md")}
    links = [(page, *link) for page, text in texts.items() for link in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text)]
    assert any(anchor for _, _, anchor in links)
    for page, target, anchor in links:
        assert re.fullmatch(r"([\w-]+\.md)?", target), page
        headings = re.findall(r"^#+ (.+)", (page.parent / (target or page.name)).read_text("utf-8"), re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("module", sorted(each.stem for each in ROOT.glob("beacon_core/toolkit/[a-z]*.py")))
def test_each_name_of_the_toolkit_is_on_its_page(module):
    documented = set(re.findall(r"`(\w+)`", BY_HEADING[f"toolkit.{module}"].text))
    assert set(import_module(f"beacon_core.toolkit.{module}").__all__) - documented == set()
