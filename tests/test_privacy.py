import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from support import BEACON, Session, ask, fake_token, install_plugin, remember, repository, run, spawn, stored_bytes

from beacon_core import Environment
from beacon_core.cli import tree
from beacon_core.memory.beacon import Beacon
from beacon_core.memory.recall import serving

RUN = ("memory", "evaluations", "run")
# Refuses, before they happen, the calls that would reach a network, in this process and its children.
GUARD = """
import os, sys
def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname"):
        with open(os.path.expanduser("~/sockets"), "a") as log:
            print(event, sys.argv, file=log)
        raise OSError("no network in this test")
sys.addaudithook(guard)
"""
# One new process for many commands, since starting one takes far longer than running it.
RUN_ALL = """
import json, sys
from support import run
for words in json.loads(sys.argv[1]):
    run(*words, code=int(words[-1] in ("review", "distill")))  # They need a terminal.
"""


def test_planted_secrets_reach_no_database_request_reply_or_skill(evaluator, home):
    title, prompt, command, output, remote, lesson = secrets = [fake_token(seed) for seed in range(6)]
    password = "pw" + fake_token(9)[4:14]
    folder = repository("shop", f"https://{remote}@git.example.com/acme/shop.git")
    session = Session(folder, f"{title} is the key").prompt(f"ask ana@corp.example at 10.1.2.3 with {prompt}")
    session.command(f"deploy --with {command}", f"{output}\nDB=postgres://app:{password}@db/x\nin {home}/shop", 1)
    printed = run(*RUN, "--project", folder, "--json").stdout
    [candidate] = json.loads(printed)["candidates"]
    body = f"Use {lesson}; ana@corp.example runs 10.1.2.3 from /home/ana/bin"
    memory = ask("memory", "candidates", "approve", candidate["id"], "--title", "Deploy", "--body", body)["memory"]
    beacon = Beacon(Environment.current(), print)
    replies = [
        serving.whole(beacon, memory["id"]),
        serving.context(beacon, serving.Query(text="deploy", project=folder)),
    ]
    assert replies[1]["returned"] == 1
    outbound = evaluator.requests[0].body.decode() + ask("memory", "skills", "preview", memory["id"])["content"]
    everywhere = (stored_bytes().decode("latin-1") + printed + json.dumps(replies) + outbound).lower()
    assert [each for each in (*secrets, password) if each[4:].lower() in everywhere] == []
    assert [each for each in ("ana@corp", "10.1.2.3", "/home/ana", str(home)) if each in outbound] == []


def test_a_password_labelled_once_is_hidden_throughout_its_session():
    password = "pw7" + fake_token(9)[4:12]
    session = Session(repository("shop"), f"Log in with {password}, on postgres")
    for number in range(600):  # The first prompt is then packed away before the label comes.
        session.reply(f"Step {number}")
    run("endpoint", "sync")
    session.prompt(f"username=test\npassword={password}\nDB_PASSWORD=postgres")
    session.reply(f"Your password has a typo: `{password}`, says postgres.").command(f"login {password}", password, 1)
    shown = run("endpoint", "traces", "show", session.id, "--limit", 1000).stdout
    assert "Log in with [REDACTED], on postgres" in shown and "typo: `[REDACTED]`, says postgres." in shown
    assert password not in shown + run("endpoint", "traces", "list", "--json").stdout
    assert len(ask("endpoint", "traces", "show", session.id, "--limit", 1000)["events"]) == 604
    assert password.lower().encode() not in stored_bytes().lower()


def test_nothing_is_sent_while_a_plugin_cannot_be_loaded(monkeypatch, evaluator, session):
    install_plugin(monkeypatch, "company_redactor", "import missing_dependency")
    assert "nothing was sent" in spawn(*RUN, code=1).stderr
    assert evaluator.requests == []
    monkeypatch.setenv("BEACON_DISABLE_PLUGINS", "company_redactor")
    spawn(*RUN)
    assert len(evaluator.requests) == 1


def leaves(group, words=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, tree.Group):
            yield from leaves(command, (*words, name))
        else:
            yield " ".join((*words, name))


def test_no_other_command_opens_an_outbound_socket(monkeypatch, evaluator, session, home):
    evaluation = ask(*RUN)["evaluations"][0]["id"]
    old, new = remember(session, "Old", "old"), remember(session, "New", "new")
    first, second = (ask(*RUN, "--trace", Session(Path.cwd()).id)["candidates"][0]["id"] for _ in range(2))
    retired = remember(session, "Retired", "retired")
    arguments = {
        "endpoint traces search": "pytest",
        "endpoint traces show": session.id,
        "memory candidates create": f"--trace {session.id} --kind gotcha --title T --body B",
        "memory candidates show": first,
        "memory candidates approve": f"{first} --body B",
        "memory candidates reject": second,
        "memory candidates reopen": second,
        "memory candidates supersede": f"{old['candidate_id']} --replacement {new['id']}",
        "memory evaluations run": "--force --dry-run --show-payload",
        "memory evaluations show": evaluation,
        "memory edit": f"{new['id']} --body B",
        "memory forget": f"{second} --yes",
        "memory pin": f"{new['id']} --yes",
        "memory unpin": f"{new['id']} --yes",
        "memory recall": "new",
        "memory retire": f"{retired['id']} --yes",
        "memory show": new["id"],
        "memory skills install": new["id"],
        "memory skills preview": new["id"],
        "endpoint traces forget": f"{Session(home).id} --yes",
        "endpoint traces reset": "--yes",
        "backup": str(home / "backup"),
        "restore": f"{home / 'backup'} --yes",
        "version": "--check",
        "plugins new": "miner acme",
        "plugins try": f"claude {session.path}",
        "setup": "--yes",
    }
    (home / "guard").mkdir()
    (home / "guard/sitecustomize.py").write_text(GUARD)
    monkeypatch.setenv("PYTHONPATH", f"{home / 'guard'}{os.pathsep}{Path(__file__).parent}")
    spawn(*RUN, "--evaluator", "local")
    # The model download is the one other command that may connect. The dashboard runs until it is stopped.
    with subprocess.Popen(
        [*BEACON, "endpoint", "dashboard", "--addr", "127.0.0.1:0"], stdout=subprocess.PIPE
    ) as server:
        assert server.stdout.readline()
        server.terminate()
    spawn("mcp", "serve", stdin=subprocess.DEVNULL)
    apart = ("memory semantic download", "endpoint dashboard", "mcp serve")
    rest = [f"{name} {arguments.get(name, '')}".split() for name in leaves(tree.root) if name not in apart]
    subprocess.run([sys.executable, "-c", RUN_ALL, json.dumps(rest)], stdin=subprocess.DEVNULL, check=True)
    assert not (home / "sockets").exists()

    monkeypatch.delenv("BEACON_JEV_ENDPOINT")
    assert "TYPESAFE_API_KEY" in spawn(*RUN, code=1).stderr
    assert not (home / "sockets").exists()
    # The guard does notice the one command that connects.
    spawn(*RUN, "--force", "--trace", session.id, "--jev-endpoint", evaluator.url, code=1)
    assert "socket." in (home / "sockets").read_text()


def test_nothing_lasting_is_written_while_a_redactor_cannot_be_imported(monkeypatch, session):
    memory = remember(session)
    install_plugin(monkeypatch, "company", "import missing_dependency\ndef beacon_redactors(): ...")
    for arguments in (("skills", "install", memory["id"]), ("edit", memory["id"], "--body", "New")):
        assert "redactor is broken" in spawn("memory", *arguments, code=1).stderr
    assert memory["id"] in spawn("memory", "recall", "pytest").stdout


def test_half_an_address_and_an_account_in_an_odd_path_stay_home(evaluator):
    prompt = "The nightly invoice export job keeps failing, please mail jane.doe@customerbank.example.com about it"
    session = Session("/home/alice/shop", prompt).command("make", "/nfs/home/alice ~alice/x /tmp/pytest-of-alice/1", 1)
    assert "jane" not in run("memory", "skills", "preview", remember(session)["id"]).stdout
    run(*RUN, "--all-projects")
    assert b"alice" not in evaluator.requests[0].body


def test_the_accounts_name_reaches_no_request_skill_or_export(monkeypatch, evaluator, home):
    (own := home / "marguerite").mkdir()
    monkeypatch.setenv("HOME", str(own))
    monkeypatch.chdir(folder := repository())
    listing = "drwx------ 2 marguerite marguerite 4096 Mar 1 10:00 /tmp/pytest-of-marguerite"
    session = Session(folder, "Why can marguerite not write?").command("ls -ld /tmp/pytest-*", listing, 1)
    memory = remember(session, "Clear pytest-of-marguerite first", f"It shows as `{listing}`.")
    run(*RUN)
    run("memory", "skills", "install", memory["id"], "--redact")
    run("memory", "export", "--redact")
    files = [f"{path.name} {path.parent.name} {path.read_text()}" for path in (folder / ".agents").rglob("*.md")]
    shared = [evaluator.requests[0].body.decode(), *files]
    assert len(shared) == 3
    assert all("2 user user 4096" in each and "marguerite" not in each for each in shared)


@pytest.mark.parametrize(("header", "named"), [("[Redaction]", "[Redaction]"), ("", "'patterns' is outside")])
def test_nothing_is_sent_while_patterns_have_missed_their_section(evaluator, shop, home, header, named):
    Session(shop, "Deploy to orion7")
    (config := home / ".beacon/config.toml").parent.mkdir()
    config.write_text(f"{header}\npatterns = ['orion7']")
    assert named in run(*RUN, code=1).stderr
    assert evaluator.requests == []
    config.write_text("[redaction]\npatterns = ['orion7']")
    run(*RUN)
    assert b"Deploy to [REDACTED]" in evaluator.requests[0].body


def test_better_redaction_cleans_the_store_too_and_says_so(evaluator, shop, home):
    session = Session(shop, "Deploy to orion7").command("ping orion7", "orion7 is down", 1)
    run(*RUN)
    memory = remember(session, "Wake orion7", "Ping orion7.")
    run("memory", "edit", memory["id"], "--title", "Wake the host", "--reason", "orion7 is private")
    run("backup", home / "safe")
    (home / ".beacon/config.toml").write_text("[redaction]\npatterns = ['orion7']")
    said = run("endpoint", "sync").stderr
    assert memory["id"] in said and f"{home}/safe/memory.db" in said
    assert b"orion7" not in stored_bytes()
    assert run("endpoint", "sync").stderr == ""
    assert [step["action"] for step in ask("memory", "show", memory["id"])["history"]] == [
        "created",
        "approved",
        "edited",
    ]
    run("restore", home / "safe", "--yes")
    assert b"orion7" not in stored_bytes()


@pytest.mark.parametrize("pattern", [".", "e", r"\w+", r"\d+|generate"])
def test_a_mistyped_pattern_costs_no_lesson(session, home, pattern):
    memory = remember(session)
    (config := home / ".beacon/config.toml").write_text(f"[redaction]\npatterns = ['{pattern}']")
    assert "matches ordinary words" in run("endpoint", "sync").stderr
    config.unlink()
    assert ask("memory", "list") == [memory]
