import json

import pytest
from beacon_harness_codex.javascript import scan
from hypothesis import given
from hypothesis import strategies as st

MAKE = 'const r = await tools.exec_command({cmd: "make"});'
PATCH = json.dumps("*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch")


def result(output="", **fields):
    return json.dumps({"chunk_id": "1a", "wall_time_seconds": 0.1, **fields, "output": output})


def item(codex, command, code):
    return codex.item("CommandExecution", id="exec-1", command=["bash", "-lc", command], exit_code=code)


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        (r"""await tools.exec_command({workdir: "/a", cmd: 'echo \'a\'\x21'})""", ["echo 'a'!"]),
        ("await tools.exec_command({cmd: `a\nb \\${HOME}`})", ["a\nb ${HOME}"]),
        (r"await tools.exec_command({cmd: String.raw`rg '\n'`})", [r"rg '\n'"]),
        ('const cmd = "ls"; await tools.exec_command({cmd})', ["ls"]),
        ('const hit = /["]/.test(x); await tools.exec_command({cmd: "ls"})', ["ls"]),
        ('if (a) { text(1) } await tools.exec_command({cmd: "ls"})', ["ls"]),
        ('text(`${`}`}`); await tools.exec_command({cmd: "ls"})', ["ls"]),
        ('if (a) text(1)\nawait tools.exec_command({cmd: "ls"})', ["ls"]),
        ('const o = {run() { tools.exec_command({cmd: "rm"}) }}', []),
        ('a ? await tools.exec_command({cmd: "rm"}) : 0', []),
        ('await tools.exec_command({cmd: "rm " + name})', []),
        ("await tools.exec_command({cmd: `rm ${name}`})", []),
        ('await tools.exec_command({cmd: "ls", ...other})', []),
        ('const cmd = "ls"; await tools.exec_command({cmd: "rm " + name, env: {cmd}})', []),
        ('if (a) { text(1); await tools.exec_command({cmd: "rm"}) }', []),
        ('a && await tools.exec_command({cmd: "rm"})', []),
        ('const later = () => tools.exec_command({cmd: "rm"})', []),
        ('if (a) exit(); await tools.exec_command({cmd: "rm"})', []),
        ('// tools.exec_command({cmd: "rm"})\ntext(\'tools.exec_command({cmd: "rm"})\')', []),
    ],
)
def test_only_literal_unguarded_commands_are_recovered(codex, script, commands):
    assert [each[0] for each in codex.commands(codex.custom("exec", script), codex.printed())] == commands


@given(st.lists(st.sampled_from([*"\"'`\\/*{}()[],:;=\n", "tools.x(", "const ", "cmd", "${", "String.raw"])))
def test_any_text_can_be_scanned(pieces):
    assert len(scan("".join(pieces)).uses) <= pieces.count("tools.x(")


def test_a_script_with_computed_commands_is_kept_as_a_tool_call(codex):
    script = "for (const cmd of all) text(await tools.exec_command({cmd}))"
    (event,) = codex.read(codex.custom("exec", script), codex.printed("a"))
    assert (event.type, event.arguments) == ("tool_call", script)


@pytest.mark.parametrize(
    ("printing", "printed", "outcome"),
    [
        ("text(r.output)", ["error: no rule"], ("unknown", None, "error: no rule")),
        ("text(r.output)", ['{"exit_code": 1}'], ("unknown", None, '{"exit_code": 1}')),
        ("text(r.output)", ["exit=1"], ("unknown", None, "exit=1")),
        ("text(r)", [result("no rule", exit_code=2)], ("failed", 2, "no rule")),
        ("text(r.output); text(`exit=${r.exit_code}`)", ["done", "exit=0"], ("ok", 0, "done")),
    ],
)
def test_without_items_a_status_is_unknown_unless_it_was_printed(codex, printing, printed, outcome):
    assert codex.commands(codex.custom("exec", MAKE + printing), codex.printed(*printed)) == [("make", *outcome)]


@pytest.mark.parametrize(
    ("printing", "codes"), [("rs.forEach(r => text(r))", [1, 0]), ("text(rs[1]); text(rs[0])", [None, None])]
)
def test_results_are_shared_out_only_when_printed_in_order(codex, printing, codes):
    script = 'const rs = await Promise.all([tools.exec_command({cmd: "a"}), tools.exec_command({cmd: "b"})]);'
    printed = codex.printed(result(exit_code=1), result(exit_code=0))
    assert [each[2] for each in codex.commands(codex.custom("exec", script + printing), printed)] == codes


def test_a_command_is_followed_through_waits_and_polls(codex):
    assert codex.commands(
        codex.custom("exec", MAKE + "text(r)"), codex.printed(state="running with cell ID 4"),
        codex.call("wait", "call_2", cell_id="4"), codex.printed(result("a", session_id=7), call_id="call_2"),
        codex.custom("exec", "text(await tools.write_stdin({session_id: 7}))", "call_3"),
        codex.printed(result("b", exit_code=3), call_id="call_3"),
    ) == [("make", "failed", 3, "ab")]  # fmt: skip


def test_a_patch_that_throws_fails_and_what_follows_never_ran(codex):
    events = codex.read(
        codex.custom("exec", f"await tools.apply_patch({PATCH}); {MAKE}"),
        codex.printed("Script error:\napply_patch verification failed: no such lines", state="failed"),
        codex.custom("exec", f"const patch = {PATCH}; await tools.apply_patch(patch)", "call_2"),
        codex.event("patch_apply_end", call_id="exec-1", success=True, changes={"/home/dev/shop/a.py": {}}),
        codex.printed("{}", call_id="call_2"),
    )
    assert [(e.type, e.status) for e in events] == [("file", "failed"), ("file", "ok")]


def test_a_script_with_a_syntax_error_ran_nothing(codex):
    failure = codex.printed("Script error:\nSyntaxError: Unexpected token", state="failed")
    assert codex.commands(codex.custom("exec", MAKE + ")"), failure) == []


def test_a_command_rejected_inside_a_script_is_denied(codex):
    failure = codex.printed('Script error:\nexec_command failed: Rejected("rejected by user")', state="failed")
    assert codex.commands(codex.custom("exec", MAKE), failure)[0][:3] == ("make", "denied", None)


def test_items_supply_the_commands_that_a_script_computes_or_repeats(codex):
    script = MAKE + MAKE.replace("r =", "s =") + "await tools.exec_command({cmd: computed})"
    items = [item(codex, "make", 2), item(codex, "make", 0), item(codex, "ls", 0)]
    commands = codex.commands(codex.custom("exec", script), *items, codex.printed())
    assert [(each[0], each[2]) for each in commands] == [("make", 2), ("make", 0), ("ls", 0)]


def test_a_rerun_is_not_mistaken_for_the_interrupted_run_that_is_still_alive(codex):
    commands = codex.commands(
        codex.custom("exec", MAKE), codex.output("aborted by user after 2.5s"),
        codex.custom("exec", MAKE, "call_2"), item(codex, "make", 0), codex.printed(call_id="call_2"),
        item(codex, "make", -1),
    )  # fmt: skip
    assert [each[1:3] for each in commands] == [("interrupted", None), ("ok", 0)]
