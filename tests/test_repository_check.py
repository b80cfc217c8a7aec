"""The one check of a text against today's repository."""

import json

import pytest
from support import ask, run

from beacon_core.memory.repository.absence import absent
from beacon_core.memory.repository.contents import Repository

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


def test_approval_and_check_say_what_a_lesson_names_that_was_never_noted(shop, session):
    (shop / "package.json").write_text('{"scripts": {"test": "x"}}')
    lesson = ("--kind", "workflow", "--title", "Seed first", "--body", "Run `npm run seed`. See `db/rows.js`.")
    candidate = ask("memory", "candidates", "create", *lesson)
    problems = ["`db/rows.js` does not exist", "the package script `seed` does not exist"]
    approved = run("memory", "candidates", "approve", candidate["id"], "--json")
    assert json.loads(approved.stdout)["absent"] == problems
    assert all(each in approved.stderr for each in problems)
    [found] = ask("memory", "check", code=1)["problems"]
    assert all(each in found["problem"] for each in problems)
    run("memory", "edit", found["memory_id"], "--body", "Run `npm test`, since `npm run seed` was removed.")
    run("memory", "check")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Round with `applyDiscount(price)`.", ["applyDiscount"]),
        ("`Cart.addItem` calls `Cart.dropItem`.", ["Cart.dropItem"]),
        ("## `cart.ts`\n\n- `CartLine`: one row", ["CartLine"]),
        ("Ask with `AskUserQuestion`, and copy with `lodash.cloneDeep()`.", []),
        ("`src/cart.ts` throws `RangeError` without `CART_LIMIT`.", []),
        ("`applyDiscount()` was removed from `src/cart.ts`.", []),
        ("Name a getter like `getPrice()`.", []),
        ("Rows are kept in an `ArrayList(Row)`.", []),
        ("Use `.length` to compare.", []),
    ],
)
def test_an_identifier_is_absent_only_if_it_is_meant_as_the_repositorys_own(repository, text, names):
    assert [each.name for each in absent(text, repository)] == names
