"""The one check of a text against today's repository."""

import pytest

from beacon_core.memory.repository import Repository
from beacon_core.memory.repository_check import absent

FILES = {
    "Makefile": "build:\n",
    "docs/old.md": "`applyDiscount()` rounds down.",
    "src/cart.ts": "export class Cart {\n  addItem(item) {}\n}\nexport function cartTotal() {}\n",
}


@pytest.fixture
def repository(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_text(text)
    return Repository(tmp_path / "tree")


def test_each_absent_path_task_and_identifier_is_given_once_as_it_is_spelt(repository):
    text = "Run `make seed`.\nSee `./src/tax.ts:4`.\n`src/cart.ts` has `applyDiscount()`, `cartTotal()`.\n`make seed`"
    assert [(each.kind, each.name, each.problem) for each in absent(text, repository)] == [
        ("task", "seed", "the make target `seed` does not exist"),
        ("path", "./src/tax.ts", "`./src/tax.ts` does not exist"),
        ("identifier", "applyDiscount", "`applyDiscount` is nowhere in the code"),
    ]
