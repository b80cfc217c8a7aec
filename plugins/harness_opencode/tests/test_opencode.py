import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from beacon_harness_opencode import OpenCodeNormalizer
from recordings import assert_matches, lay
from support import run

from beacon_core import Environment, testing

FIXTURES = Path(__file__).parent / "fixtures"
VERSIONS = ["v1.1.65", "v1.19.5", "v2.2.5"]
OPENCODE = OpenCodeNormalizer()


def install(home, version):
    return lay(FIXTURES / version / "local", home / ".local") / "share" / "opencode"


def expected(version):
    return json.loads((FIXTURES / version / "expected.json").read_text())["sessions"]


def history(home):
    return testing.read_history(OPENCODE, *OPENCODE.locations(Environment(home=home)))


def execute(folder, script):
    with closing(sqlite3.connect(folder / "opencode.db")) as database:
        database.executescript(script)


@pytest.fixture
def sync(monkeypatch):
    """Sync, and give the sources that were read."""
    seen, read = [], OpenCodeNormalizer.read
    monkeypatch.setattr(OpenCodeNormalizer, "read", lambda self, source: seen.append(source) or read(self, source))

    def once():
        seen.clear()
        run("endpoint", "sync", "--harness", "opencode")
        return [each.part.partition("/")[2] or each.path.stem for each in seen]

    return once


@pytest.mark.parametrize("version", VERSIONS)
def test_recordings_match(home, version):
    install(home, version)
    found = history(home)
    assert not found.skipped
    assert found.traces.keys() == {each["id"] for each in expected(version)}
    for session in expected(version):
        assert_matches(found, session)
        info, events = found.traces[session["id"]].info, found.events[session["id"]]
        assert (info.root, info.harness_version, info.model) == (session["repo_root"], version[1:], "mock-model")
        assert sum(each.type == "user_message" for each in events) == session["user_prompt_count"]
        assert [each.text for each in events if each.type == "agent_message"][-1] == session["final_assistant_text"]
        failed = [each.path for each in events if each.type == "file" and each.status == "failed"]
        assert failed == session["failed_edits"]
        assert not any("Exited with code" in each.output or "(no output)" in each.output for each in events)


@pytest.mark.parametrize("version", VERSIONS)
def test_conformance(home, version):
    testing.check_normalizer(OPENCODE, install(home, version))


def test_the_old_tree_and_the_database_are_both_read(home):
    install(home, "v1.1.65")
    install(home, "v1.19.5")
    assert history(home).traces.keys() == {each["id"] for each in expected("v1.1.65") + expected("v1.19.5")}


def test_an_imported_session_comes_from_the_database_even_when_it_is_shorter(home, sync):
    install(home, "v1.1.65")
    old, new = expected("v1.1.65")[0]["id"], expected("v1.19.5")[0]["id"]
    execute(
        install(home, "v1.19.5"),
        f"""UPDATE session SET id = '{old}' WHERE id = '{new}';
        UPDATE message SET session_id = '{old}' WHERE session_id = '{new}';
        UPDATE part SET session_id = '{old}' WHERE session_id = '{new}';
        DELETE FROM part WHERE data LIKE '%"type":"tool"%';""",
    )
    found = history(home)
    assert len(found.traces) == 3
    assert found.traces[old].info.harness_version == "1.19.5"
    assert sync().count(old) == 2
    assert "unittest" not in run("endpoint", "traces", "show", f"session:opencode:{old}").stdout


def test_an_old_tree_does_not_hide_a_database_that_cannot_be_read(home):
    execute(install(home, "v1.1.65"), "CREATE TABLE session_v9 (id)")
    found = history(home)
    assert len(found.traces) == 1
    assert [Path(each.path).name for each in found.skipped] == ["opencode.db"]


def test_an_upgraded_database_is_merged_and_prefers_the_new_layout(home, tmp_path):
    earlier = install(tmp_path, "v1.19.5") / "opencode.db"
    old, new = expected("v1.19.5")[0]["id"], expected("v2.2.5")[0]["id"]
    copies = "".join(f"CREATE TABLE {name} AS SELECT * FROM old.{name};" for name in ("session", "message", "part"))
    execute(
        install(home, "v2.2.5"),
        f"""ATTACH '{earlier}' AS old; {copies}
        UPDATE session_v2 SET id = '{old}' WHERE id = '{new}';
        UPDATE session_message SET session_id = '{old}' WHERE session_id = '{new}';
        DELETE FROM session_message WHERE seq > 10;""",
    )
    found = history(home)
    assert len(found.traces) == 5
    assert found.traces[old].info.harness_version == "2.2.5"


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize(("version", "table"), [("v1.19.5", "part"), ("v2.2.5", "session_message")])
def test_a_change_rereads_only_its_conversation(home, sync, version, table, journal):
    path = install(home, version) / "opencode.db"
    changed = expected(version)[1]["id"]
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute(f"PRAGMA journal_mode = {journal}")
        assert len(sync()) == 3
        assert sync() == []
        before, listing = path.read_bytes(), OPENCODE.listing_stamp(path)
        writer.execute(
            f"UPDATE {table} SET data = replace(data, 'trailing dash', 'dangling dash'),"
            " time_updated = time_updated + 1 WHERE session_id = ? AND data LIKE '%trailing dash%'",
            (changed,),
        )
        assert (path.read_bytes() == before) == (journal == "WAL")
        assert OPENCODE.listing_stamp(path) != listing
        assert sync() == [changed]
        assert "dangling dash" in run("endpoint", "traces", "show", f"session:opencode:{changed}").stdout
    assert sync() == []


def test_a_part_rewritten_in_the_tree_rereads_only_its_conversation(home, sync):
    install(home, "v1.19.5")
    part = min(install(home, "v1.1.65").glob("storage/part/*/*.json"))
    assert len(sync()) == 4
    part.write_text(part.read_text().replace("are red", "are broken"))
    assert sync() == [expected("v1.1.65")[0]["id"]]


@pytest.mark.parametrize(("version", "table"), [("v1.19.5", "part"), ("v2.2.5", "session_message")])
def test_a_damaged_row_is_reported_and_the_rest_read(home, version, table):
    execute(install(home, version), f"UPDATE {table} SET data = '{{' WHERE data LIKE '%tests are red%'")
    found = history(home)
    assert len(found.skipped) == 1
    assert sum(each.type == "command" for each in found.events[expected(version)[0]["id"]]) == 4


def test_a_damaged_file_in_the_tree_is_named(home):
    part = min(install(home, "v1.1.65").glob("storage/part/*/*.json"))
    part.write_text("{")
    found = history(home)
    assert [each.path for each in found.skipped] == [str(part)]
    assert len(found.traces) == 1


def test_a_path_may_hold_renamed_stores_and_credentials_are_not_opened(home, tmp_path):
    shutil.copy(install(home, "v2.2.5") / "opencode.db", tmp_path / "backup.sqlite")
    shutil.copytree(install(home, "v1.1.65") / "storage", tmp_path / "old")
    (tmp_path / "auth.json").write_text("{")
    found = testing.read_history(OPENCODE, tmp_path)
    assert (len(found.traces), found.skipped) == (4, [])


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_locations(home, platform):
    def locations(**variables):
        return OPENCODE.locations(Environment(home=home, platform=platform, variables=variables))

    folder = home / ".local/share/opencode"
    assert locations() == [folder / "opencode.db", folder / "storage"]
    assert home / "data/opencode/opencode.db" in locations(XDG_DATA_HOME=str(home / "data"))
    assert folder / "other.db" in locations(OPENCODE_DB="other.db")
    assert home / "other.db" in locations(OPENCODE_DB=str(home / "other.db"))
    assert not OPENCODE.wiring(Environment(home=home)).present
    folder.mkdir(parents=True)
    (folder / "opencode-beta.db").touch()
    assert folder / "opencode-beta.db" in locations()
    assert OPENCODE.wiring(Environment(home=home)).present


def message(role, *parts, **info):
    return {"info": {"role": role, **info}, "parts": list(parts)}


def text(words, **flags):
    return {"type": "text", "text": words, **flags}


def call(tool="bash", **state):
    return {"type": "tool", "tool": tool, "state": {"status": "completed", "input": {"command": "make"}, **state}}


def exported(home, *messages, **info):
    path = home / "export.json"
    path.write_text(json.dumps({"info": {"id": "s", **info}, "messages": messages}))
    found = testing.read_history(OPENCODE, path)
    assert not found.skipped
    return found.events["s"]


@pytest.mark.parametrize(
    ("state", "status"),
    [
        ({"status": "running"}, "unknown"),
        ({"output": "x", "metadata": {"exit": None}}, "unknown"),
        ({"output": "x\n\n<shell_metadata>\nterminated after exceeding timeout\n</shell_metadata>"}, "failed"),
        ({"output": "x\n\n<bash_metadata>\nUser aborted the command\n</bash_metadata>"}, "interrupted"),
        ({"status": "error", "error": "Tool execution aborted"}, "interrupted"),
        ({"status": "error", "error": "The user rejected permission to use this specific tool call."}, "denied"),
    ],
)
def test_a_command_without_an_exit_code_never_passes(home, state, status):
    (event,) = exported(home, message("assistant", call(**state)))
    assert (event.status, event.exit_code) == (status, None)
    assert "_metadata" not in event.output


def test_only_typed_text_is_a_prompt(home):
    refusal = "The user rejected permission to use this specific tool call with the following feedback: use just"
    events = exported(
        home,
        message("user", text('"a" or "b"'), text("Called the Read tool", synthetic=True), {"type": "novel"}),
        message("user", text("The following tool was executed by the user", synthetic=True)),
        message("assistant", call(output="")),
        message("user", {"type": "compaction"}),
        message("assistant", text("So far"), summary=True),
        message("user", text("Deploy.\nBase directory for this skill: /s\nRelative paths in this skill are")),
        message("assistant", call(status="error", error=refusal), error={"name": "MessageAbortedError"}),
    )
    assert [each.text for each in events if each.type == "user_message"] == ['"a" or "b"', "use just"]
    assert [each.by_user for each in events if each.type == "command"] == [True, False]
    assert [each.type for each in events if each.type in ("agent_message", "interruption")] == ["interruption"]


def test_subagents_mcp_and_patches(home):
    patch = call("apply_patch", input={"patchText": "*** Begin Patch\n*** Add File: a\n+1\n*** End Patch"})
    task, mcp, edit = exported(
        home, message("user", text("Look")), message("assistant", call("beacon_get_memory"), patch), parentID="p"
    )
    assert task.type == "task"
    assert (mcp.type, mcp.server, mcp.tool) == ("mcp", "beacon", "get_memory")
    assert (edit.path, edit.operation, edit.status) == ("a", "create", "ok")


def test_a_garbled_session_field_is_reported_and_the_messages_kept(home):
    path = home / "export.json"
    path.write_text(json.dumps({"info": {"id": "s", "directory": 7}, "messages": [message("user", text("Hi"))]}))
    found = testing.read_history(OPENCODE, path)
    assert [each.text for each in found.events["s"]] == ["Hi"]
    assert [each.reason for each in found.skipped] == ["the directory of session s is not text"]


def test_other_json_is_no_session(home):
    (home / "other.json").write_text('{"info": {"title": "An API"}, "messages": []}')
    assert not list(OPENCODE.read(*OPENCODE.sources(home / "other.json")))


def test_real_exports_are_titled_by_their_first_prompt(shared):
    folder = shared / "corpus/interactive/opencode"
    found = testing.read_history(OPENCODE, folder)
    exports = [json.loads(gzip.decompress(each.read_bytes())) for each in folder.rglob("*.json.gz")]
    assert exports
    assert not found.skipped
    for export in exports:
        prompt = " ".join(export["messages"][0]["parts"][0]["text"].split())
        trace = found.traces[export["info"]["id"]]
        assert trace.title[:35] == prompt[:35]
        assert trace.info.parent_id == export["info"].get("parentID", "")


def fork(folder, original, name, created):
    """As 1.19.5 does: new ids, the messages' old times, and nothing that names the original. Then one more prompt."""
    execute(
        folder,
        f"""
        INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
        SELECT '{name}', project_id, slug, directory, title, version, {created}, 0 FROM session WHERE id = '{original}';
        INSERT INTO message SELECT id || '{name}', '{name}', time_created, 0, data FROM message
        WHERE session_id = '{original}';
        INSERT INTO part SELECT id || '{name}', message_id || '{name}', '{name}', {created}, 0, data FROM part
        WHERE session_id = '{original}';
        INSERT INTO message VALUES ('{name}', '{name}', {created + 1}, 0, '{{"role": "user"}}');
        INSERT INTO part VALUES ('{name}', '{name}', '{name}', 0, 0, '{{"type": "text", "text": "In {name}"}}');
        """,
    )


def test_a_fork_leaves_out_only_what_an_older_session_still_holds(home):
    folder, original = install(home, "v1.19.5"), expected("v1.19.5")[0]["id"]
    before = history(home).events[original]
    fork(folder, original, "child", 2 * 10**12)
    fork(folder, "child", "grandchild", 3 * 10**12)
    found = history(home)
    assert not found.skipped and found.events[original] == before
    for name, parent in (("child", original), ("grandchild", "child")):
        assert found.traces[name].info.forked_from == parent
        assert [each.text for each in found.events[name]] == [f"In {name}"]

    execute(folder, f"DELETE FROM session WHERE id = '{original}'")
    found = history(home)
    assert found.events["child"][:-1] == before
    assert len(found.events["grandchild"]) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shop/.opencode/commands/explain.md", "---\nagent: plan\n---\nNever push. Explain this: $ARGUMENTS\n"),
        (".config/opencode/command/explain.md", "Never push. Explain this:"),
        ("shop/opencode.jsonc", '{"command": {"explain": {"template": "Never push. Explain this: $1"}}} // Ours'),
    ],
)
def test_a_custom_command_is_what_was_typed_and_not_its_template(home, name, text):
    (home / name).parent.mkdir(parents=True)
    (home / name).write_text(text)
    message = {
        "info": {"id": "m", "role": "user"},
        "parts": [{"type": "text", "text": "Never push. Explain this: tax"}],
    }
    export = {"info": {"id": "s", "directory": str(home / "shop/web")}, "messages": [message]}
    (home / "s.json").write_text(json.dumps(export))
    [event] = testing.read_history(OPENCODE, home / "s.json").events["s"]
    assert (event.type, event.text) == ("user_message", "/explain tax")


def test_under_run_only_a_prompt_of_several_paragraphs_is_a_programs(home):
    rules = [{"permission": "question", "action": "deny", "pattern": "*"}]
    messages = [
        {"info": {"id": f"m{number}", "role": "user"}, "parts": [{"type": "text", "text": text}]}
        for number, text in enumerate(["You review code.\n\nNever push.", "Never push"])
    ]
    export = {"info": {"id": "s", "directory": str(home), "permission": rules}, "messages": messages}
    (home / "s.json").write_text(json.dumps(export))
    events = testing.read_history(OPENCODE, home / "s.json").events["s"]
    assert [each.type for each in events] == ["task", "user_message"]
