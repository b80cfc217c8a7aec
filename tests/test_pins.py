"""`beacon memory pin`, `unpin` and `pins`, and what `check` says of pins."""

import json
import shutil

import pytest
from support import Session, ask, fake_token, git, remember, repository, run

from beacon_core import BeaconError, Environment, Memory
from beacon_core.builtin.pins import pinning, plans
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.instructions.texts import read_instructions
from beacon_core.memory.patterns.stated import layout

FOLDERS = {
    "claude": ".claude",
    "codex": ".codex",
    "copilot": ".copilot",
    "cursor": ".cursor",
    "gemini": ".gemini",
    "opencode": ".config/opencode",
    "pi": ".pi/agent",
}
ALL = " ".join(FOLDERS)
RULE = ".claude/rules/beacon-pins.md"


@pytest.fixture
def lesson(session):
    return remember(session)["id"]


def use(home, harnesses):
    shutil.rmtree(home / ".claude", ignore_errors=True)
    for name in harnesses.split():
        (home / FOLDERS[name]).mkdir(parents=True, exist_ok=True)


def lay(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def snapshot(folder):
    paths = (each for each in folder.rglob("*") if not {".git", ".beacon", ".agents"} & set(each.parts))
    return {each: each.readlink() if each.is_symlink() else each.is_dir() or each.read_bytes() for each in paths}


def pin(*arguments, **options):
    return ask("memory", "pin", *arguments, "--yes", **options)


def changed(reply, root):
    """Apart from the lesson's shared file."""
    changes = (each for each in reply["changes"] if ".agents/memory/" not in each["path"])
    return {each["path"].removeprefix(f"{root}/"): each["action"] for each in changes}


def problems():
    return [each["problem"] for each in ask("memory", "check", code=1)["problems"]]


@pytest.mark.parametrize(
    ("harnesses", "files", "expected"),
    [
        (ALL, "", {"AGENTS.md": "create", "GEMINI.md": "create"}),
        (ALL, "AGENTS.md", {"AGENTS.md": "update", "GEMINI.md": "create"}),
        ("claude codex", "CLAUDE.md", {"CLAUDE.md": "update", "AGENTS.md": "create"}),
        (ALL, "AGENTS.md CLAUDE.md", {"AGENTS.md": "update", "CLAUDE.md": "update", "GEMINI.md": "create"}),
        ("claude", "", {"AGENTS.md": "create"}),
        ("claude", "AGENTS.md", {"AGENTS.md": "update"}),
        ("claude opencode pi copilot cursor", "CLAUDE.md", {"CLAUDE.md": "update"}),
        ("claude codex", "AGENTS.md CLAUDE.local.md", {"AGENTS.md": "update", RULE: "create"}),
        ("claude codex", "AGENTS.md ../CLAUDE.md", {"AGENTS.md": "update", RULE: "create"}),
        ("codex opencode", "AGENTS.md AGENTS.override.md", {"AGENTS.md": "update", "AGENTS.override.md": "update"}),
        ("copilot", ".github/copilot-instructions.md", {".github/copilot-instructions.md": "update"}),
        ("", "CLAUDE.md", {"CLAUDE.md": "update"}),
    ],
)
def test_pins_go_to_the_fewest_files_and_unpin_restores_the_tree(lesson, shop, home, harnesses, files, expected):
    use(home, harnesses)
    lay(shop, dict.fromkeys(files.split(), "# Ours\n"))
    before = snapshot(shop)
    reply = pin(lesson)
    assert changed(reply, shop) == expected
    assert len(reply["harnesses"]) >= len(harnesses.split())
    for name in expected:
        assert (
            f"({lesson[:15]}) Run make generate before pytest: The tests import generated code."
            in (shop / name).read_text()
        )
    assert pin(lesson)["changes"] == []
    run("memory", "check")
    run("memory", "unpin", lesson[7:15], "--yes")
    assert snapshot(shop) == before


@pytest.mark.parametrize(
    ("files", "also"),
    [
        ({"CLAUDE.md": "See @docs/a.md\n", "docs/a.md": "@../AGENTS.md\n", "GEMINI.md": "@./AGENTS.md\n"}, []),
        ({"CLAUDE.md": "```\n@AGENTS.md\n```\n`@AGENTS.md`\n", "GEMINI.md": "@AGENTS.md"}, ["CLAUDE.md"]),
        ({".gemini/settings.json": '{// ours\n"$schema": "http://x", "context": {"fileName": "AGENTS.md"}}'}, []),
    ],
)
def test_imports_and_settings_save_a_copy(lesson, shop, home, files, also):
    use(home, ALL)
    lay(shop, {"AGENTS.md": "Ours\n", **files})
    assert sorted(changed(pin(lesson), shop)) == ["AGENTS.md", *also]


def test_codex_needs_no_link_when_it_is_set_to_fall_back(lesson, shop, home):
    use(home, "claude codex")
    lay(home, {".codex/config.toml": 'project_doc_fallback_filenames = ["CLAUDE.md"]', "shop/CLAUDE.md": "Ours\n"})
    assert changed(pin(lesson), shop) == {"CLAUDE.md": "update"}


def test_an_empty_claude_md_is_not_filled_since_it_would_then_hide_agents_md(lesson, shop):
    lay(shop, {"AGENTS.md": "Ours\n", "CLAUDE.md": ""})
    assert changed(pin(lesson), shop) == {RULE: "create"}


def test_a_new_agents_md_refers_to_claude_md_unless_it_would_hide_that_from_a_harness_in_use(lesson, shop, home):
    use(home, "claude codex opencode")
    lay(shop, {"CLAUDE.md": "Ours\n"})
    reply = pin(lesson)
    assert changed(reply, shop) == {"CLAUDE.md": "update"}
    assert "will not reach codex_cli: writing AGENTS.md would hide" in reply["warnings"][0]
    shutil.rmtree(home / FOLDERS["opencode"])
    pin()
    assert not (shop / "AGENTS.md").is_symlink()
    assert (shop / "AGENTS.md").read_text().startswith("Read `CLAUDE.md` first")


def test_a_generated_file_is_passed_over_and_named(lesson, shop, home):
    use(home, "claude codex")
    lay(shop, dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "<!-- Generated by Ruler -->\n\nOurs\n"))
    reply = pin(lesson)
    assert changed(reply, shop) == {RULE: "create"}
    assert "will not reach codex_cli: AGENTS.md is generated" in reply["warnings"][0]


def test_a_pin_in_an_ignored_file_is_warned_of_and_its_loss_is_mended(lesson, shop):
    lay(shop, {"AGENTS.md": "Ours\n", ".gitignore": "AGENTS.md\n"})
    assert "git ignores AGENTS.md" in pin(lesson)["warnings"][0]
    lay(shop, {"AGENTS.md": "Ours\n"})
    assert f"lacks the pin of {lesson[:15]}" in problems()[0]
    run("memory", "check", "--fix", "--yes")
    assert lesson[:15] in (shop / "AGENTS.md").read_text()


@pytest.mark.parametrize("named", [False, True])
def test_the_home_folder_takes_no_pins(home, monkeypatch, named):
    monkeypatch.chdir(home)
    lesson = remember(Session(home))["id"]
    assert (
        "every project; use --user"
        in run("memory", "pin", lesson, "--yes", *["--project", home] * named, code=1).stderr
    )
    assert not (home / "AGENTS.md").exists()


def test_a_stray_backtick_that_would_make_code_an_import_stops_the_pin(session, shop):
    lay(shop, {"AGENTS.md": "A stray `.\n"})
    lesson = remember(session, "Post", "Run `curl -d @body.md x`.")["id"]
    assert "would make @body.md an import" in run("memory", "pin", lesson, "--yes", code=1).stderr


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_links_modes_line_ends_and_stray_bytes_are_kept(lesson, shop, home, link):
    use(home, "claude codex")
    lay(shop, {"AGENTS.md": (text := b"\xef\xbb\xbf# Caf\xe9\r\nNo line end")})
    (shop / "AGENTS.md").chmod(0o664)
    getattr(shop / "CLAUDE.md", link)(shop / "AGENTS.md")
    assert list(changed(pin(lesson), shop)) == ["AGENTS.md"]
    after = (shop / "CLAUDE.md").read_bytes()
    assert after.startswith(text)
    assert after.count(b"\n") == after.count(b"\r\n") > 3
    assert (shop / "CLAUDE.md").samefile(shop / "AGENTS.md")
    assert (shop / "AGENTS.md").stat().st_mode & 0o777 == 0o664
    run("memory", "unpin", lesson, "--yes")
    assert (shop / "CLAUDE.md").read_bytes() == text


@pytest.mark.parametrize("kind", ["outside", "utf-16", "checked out without links"])
def test_a_file_that_must_not_be_written_is_named_and_the_rest_go_on(lesson, shop, home, kind):
    use(home, "claude codex")
    lay(home, {"notes.md": "Mine\n", "shop/CLAUDE.md": "Ours\n"})
    if kind == "outside":
        (shop / "AGENTS.md").symlink_to(home / "notes.md")
    else:
        lay(shop, {"AGENTS.md": "Ours".encode("utf-16") if kind == "utf-16" else "CLAUDE.md"})
    before = (shop / "AGENTS.md").read_bytes()
    reply = pin(lesson)
    assert changed(reply, shop) == {"CLAUDE.md": "update"}
    assert "will not reach codex_cli: AGENTS.md " in reply["warnings"][0]
    assert (shop / "AGENTS.md").read_bytes() == before


def test_it_shows_the_diff_and_writes_only_when_told(lesson, shop):
    before = snapshot(shop)
    assert f"+({lesson[:15]}) Run make" in run("memory", "pin", lesson, "--dry-run").stdout
    assert f"+({lesson[:15]}) Run make" in run("memory", "pin", lesson, code=2).stderr
    assert (snapshot(shop), (shop / ".agents").exists()) == (before, False)
    pin(lesson)
    assert f"-({lesson[:15]}) Run make" in run("memory", "unpin", lesson, code=2).stderr
    run("memory", "unpin", lesson, "--dry-run")
    assert [each["memory_id"] for each in ask("memory", "pins")["pins"]] == [lesson]


def test_a_file_that_changed_while_the_person_decided_is_not_overwritten(lesson, shop):
    beacon = Beacon(Environment.current(), print)
    with beacon.store() as store:
        plan = pinning.plan_pin(beacon, [store.get(Memory, lesson)])
    lay(shop, {"AGENTS.md": "Meanwhile\n"})
    with pytest.raises(BeaconError, match="changed meanwhile"):
        plans.apply(beacon, plan)
    assert (shop / "AGENTS.md").read_text() == "Meanwhile\n"


def test_a_made_file_stays_once_people_have_written_in_it(lesson, shop):
    pin(lesson)
    lay(shop, {"AGENTS.md": (shop / "AGENTS.md").read_text() + "Ours\n"})
    run("memory", "unpin", lesson, "--yes")
    assert (shop / "AGENTS.md").read_text() == "Ours\n"


def test_pins_stay_within_what_codex_reads(lesson, shop):
    lay(shop, {"AGENTS.md": "Short\n"})
    pin(lesson)
    long = "A rule of ours.\n" * 2500
    lay(shop, {"AGENTS.md": long + (shop / "AGENTS.md").read_text()})
    assert "codex_cli reads only its first 32,768 bytes" in problems()[0]
    assert "but not its end" in pin()["warnings"][0]
    text = (shop / "AGENTS.md").read_text()
    assert text.index(lesson[:15]) < 500
    assert text.endswith(f"-->\n\n{long}Short\n")
    run("memory", "check")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Approved lessons", "Notes", "line 3: the block was edited by hand"),
        ("(memory_", "- Mine\n(memory_", "line 5: the block was edited by hand"),
        ("<!-- beacon:pins:end -->", "", "one end marker"),
        ("<!-- beacon:pins:begin", "", "one whole begin marker"),
        ("<!-- beacon:pins:end -->", "<!-- beacon:pins:end -->\n<!-- beacon:pins:end -->", "one end marker"),
        ("(memory_", "<<<<<<< HEAD\n(memory_", "merge conflict"),
    ],
)
def test_a_damaged_or_edited_block_is_reported_and_not_overwritten(session, lesson, shop, old, new, said):
    pin(lesson)
    lay(shop, {"AGENTS.md": (text := (shop / "AGENTS.md").read_text().replace(old, new))})
    assert said in problems()[0]
    for command in (("pin", remember(session, "Other")["id"]), ("unpin", lesson)):
        assert "nothing was changed, as at AGENTS.md:" in run("memory", *command, "--yes", code=1).stderr
    assert (shop / "AGENTS.md").read_text() == text


def test_teammates_pins_survive_and_reach_my_harnesses(session, lesson, shop, home):
    pin(lesson)
    theirs = next(line for line in (shop / "AGENTS.md").read_text().split("\n") if lesson[:15] in line)
    shutil.rmtree(home / ".beacon")
    run("memory", "check")
    mine = remember(session, "Mine")["id"]
    (home / ".gemini").mkdir()
    assert "do not reach gemini_cli" in run("memory", "check").stderr
    pin(mine)
    run("memory", "unpin", mine, "--yes")
    assert [theirs in (shop / name).read_text() for name in ("AGENTS.md", "GEMINI.md")] == [True, True]
    (home / ".gemini").rmdir()
    assert sorted(changed(pin(mine), shop)) == ["AGENTS.md", "GEMINI.md"]


def test_a_pin_that_one_file_lacks_is_reported_and_restored(session, lesson, shop):
    pin(lesson, remember(session, "Other")["id"], "--harness", "gemini", "--harness", "codex")
    text = (shop / "GEMINI.md").read_text()
    lay(shop, {"GEMINI.md": "".join(line for line in text.splitlines(True) if lesson[:15] not in line)})
    assert "lacks the pin" in problems()[0]
    pin()
    assert (shop / "GEMINI.md").read_text() == text


def test_pinning_again_follows_an_edit_and_a_replacement(session, lesson, shop):
    pin(lesson)
    run("memory", "edit", lesson, "--body", "New advice.")
    assert "New advice." in pin(lesson)["diff"]
    run("memory", "check")
    better = remember(session, "Better")["id"]
    run("memory", "candidates", "supersede", lesson, "--replacement", better)
    assert pin(better)["pins"] == [better]
    run("memory", "check")


def test_a_stale_pin_is_found_from_the_committed_file_alone(session, shop, home):
    lay(shop, {"scripts/seed.sh": ""})
    pin(remember(session, "Run scripts/seed.sh first")["id"])
    shutil.rmtree(home / ".beacon")
    run("memory", "check")
    (shop / "scripts/seed.sh").unlink()
    [problem] = problems()
    assert "stale: scripts/seed.sh no longer exists" in problem


def test_a_pin_is_checked_against_its_shared_file_without_a_store(shop, home):
    text = "---\nkind: gotcha\ntitle: Keys\n---\nThey are in the vault.\n"
    lay(shop, {".agents/memory/keys.md": text})
    run("memory", "import", "--approve")
    pin(ask("memory", "list")[0]["id"], "--harness", "codex", "--harness", "gemini")
    run("memory", "check")
    shutil.rmtree(home / ".beacon")
    run("memory", "check")
    shared = shop / ".agents/memory/keys.md"
    shared.write_text(shared.read_text().replace("They", "Some"))
    [problem] = problems()
    assert "its memory was edited" in problem


def test_the_budget_refuses_more_and_names_the_pin_that_no_session_needed(shop, home):
    for _ in range(2):
        met = Session(shop).command("pytest", "ModuleNotFoundError: No module named 'shop'", 1).command("make")
    needed = remember(met, "Needed", "Set the path.", "--events", "2")["id"]
    idle, third = (remember(Session(shop).command("make"), title)["id"] for title in ("Idle", "Third"))
    size = pin(needed, idle)["bytes"]
    assert size == pytest.approx(len((shop / "AGENTS.md").read_bytes()), abs=12)
    lay(home, {".beacon/config.toml": f"[pins]\nbudget = {size}"})
    before = snapshot(shop)
    assert f"`beacon memory unpin {idle}`" in run("memory", "pin", third, "--yes", code=1).stderr
    assert snapshot(shop) == before
    lay(home, {".beacon/config.toml": "[pins]\nbudget = 1"})
    assert ask("memory", "unpin", idle, "--yes")["pins"] == [needed]
    lay(home, {".beacon/config.toml": "[pins]\nbudget = '2 KB'"})
    assert "must be a number of bytes" in run("memory", "pin", third, "--yes", code=1).stderr


@pytest.mark.parametrize(
    ("body", "warned"),
    [
        (("Use ~/bin/go.",), True),
        (("The sandbox blocks the network.",), True),
        (("Java is not on this machine.",), True),
        (("Use gsed.", "--tag", "machine"), True),
        (("Error: no ~/shop/a.yml.\nFix: use `a.yaml`.",), False),
        (("Run ./run.sh for the state machine; it takes ~5 s.",), False),
    ],
)
def test_a_lesson_about_this_machine_is_warned_of_only_for_committed_files(session, shop, body, warned):
    lesson = remember(session, "Title", *body)["id"]
    assert ("about this machine" in run("memory", "pin", lesson, "--dry-run").stderr) == warned
    assert pin(lesson, "--user")["warnings"] == []


def test_user_pins_go_to_the_persons_own_files_and_are_checked(session, shop, home):
    lesson = remember(session, "Use the proxy", "It is at 10.1.2.3, says /Users/ann/notes.")["id"]
    use(home, ALL)
    lay(home, {".claude/CLAUDE.md": "Mine\n"})
    before = snapshot(home)
    reply = pin(lesson, "--user")
    assert changed(reply, home) == {".claude/CLAUDE.md": "update"} | dict.fromkeys(
        (".codex/AGENTS.md", ".copilot/copilot-instructions.md", ".gemini/GEMINI.md", ".pi/agent/AGENTS.md"), "create"
    )
    assert "opencode" in reply["harnesses"]
    assert "10.1.2.3, says /Users/ann/notes" in (home / ".codex/AGENTS.md").read_text()
    run("memory", "edit", lesson, "--body", "Gone.")
    assert "its memory was edited" in problems()[0]
    run("memory", "check", "--fix", "--yes")
    assert "Use the proxy: Gone." in (home / ".codex/AGENTS.md").read_text()
    assert "add --user" in run("memory", "unpin", lesson, "--yes", code=1).stderr
    run("memory", "unpin", lesson, "--user", "--yes")
    assert snapshot(home) == before


def test_a_pin_that_redaction_would_change_is_shown_and_refused(session, shop):
    lesson = remember(session, "Deploy", f"Use {fake_token()} at 10.1.2.3 from /Users/ann/x, as ann@corp.io.")["id"]
    said = run("memory", "pin", lesson, "--yes", code=1).stderr
    assert "redaction would change the pin" in said
    assert [each for each in (fake_token(), "10.1.2.3", "/ann", "ann@") if each in said] == []
    assert [each.name for each in shop.iterdir()] == [".git"]


def test_a_lesson_is_pinned_in_its_own_repository(lesson, shop, monkeypatch):
    monkeypatch.chdir(other := repository("other"))
    stranger = remember(Session(other))["id"]
    assert "different projects" in run("memory", "pin", lesson, stranger, "--yes", code=1).stderr
    assert changed(pin(lesson), shop) == {"AGENTS.md": "create"}


def test_every_instruction_file_is_listed_without_beacons_block(lesson, shop):
    loaded = ["AGENTS.md", "CLAUDE.local.md", "docs/style.md", ".claude/rules/db/sql.md", ".cursor/rules/a.mdc"]
    loaded += [".github/instructions/py.instructions.md", "web/AGENTS.md", "web/.cursor/rules/b.mdc", "a/b/GEMINI.md"]
    others = ["README.md", "node_modules/x/AGENTS.md", "build/AGENTS.md", "web/out/CLAUDE.md", "fork/AGENTS.md"]
    lay(shop, dict.fromkeys([*loaded, *others], "Ours\n"))
    lay(shop, {".gitignore": "build/\n*.local.md\n", "web/.gitignore": "/out\n", "CLAUDE.local.md": "@docs/style.md"})
    git(shop / "fork", "init")
    (shop / "GEMINI.md").symlink_to("AGENTS.md")
    pin(lesson, "--harness", "codex")
    lay(shop, {"AGENTS.md": (shop / "AGENTS.md").read_text() + "Later\r\n"})
    beacon = Beacon(Environment.current(), print)
    found = {each.name: each for each in read_instructions(layout(beacon, shop))}
    assert sorted(found) == sorted([*loaded, RULE])
    agents = found["AGENTS.md"]
    assert [(n, line) for n, line in enumerate(agents.text.split("\n"), 1) if line] == [(1, "Ours"), (10, "Later")]
    assert "gemini_cli" in agents.harnesses
    assert (found["web/.cursor/rules/b.mdc"].folder, found["docs/style.md"].folder) == (shop / "web", shop)
    assert [each.pin.memory_id for each in pinning.pinned(beacon, shop)] == [lesson]


def test_a_harness_whose_settings_make_no_sense_is_named_and_the_rest_go_on(lesson, shop):
    lay(shop, {".gemini/settings.json": json.dumps({"context": {"fileName": 7}})})
    assert "instruction files of gemini_cli are unknown" in run("memory", "pin", lesson, "--yes").stderr
    assert lesson[:15] in (shop / "AGENTS.md").read_text()


def test_a_worktree_follows_its_repositorys_exclude_file(lesson, shop, home, monkeypatch):
    git(shop, "worktree", "add", topic := home / "topic")
    (shop / ".git/info/exclude").write_text("/AGENTS.md\nscratch/\n")
    lay(topic, {"AGENTS.md": "Ours\n", "scratch/AGENTS.md": "Not ours\n"})
    monkeypatch.chdir(topic)
    assert "git ignores AGENTS.md" in pin(lesson)["warnings"][0]
    files = read_instructions(layout(Beacon(Environment.current(), print), topic))
    assert [each.name for each in files] == ["AGENTS.md"]
