import json

import pytest

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"
RUNNING = "Chunk ID: 1a\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n"
EXITED = "Chunk ID: 1b\nWall time: 1 seconds\nProcess exited with code {}\nOutput:\n"
JSON_OUTPUT = json.dumps({"output": "no rule", "metadata": {"exit_code": 2}})


@pytest.mark.parametrize(
    ("name", "arguments", "output"),
    [
        ("exec_command", {"cmd": "make"}, EXITED.format(2) + "no rule"),
        ("exec_command", {"cmd": "make"}, "Command: sh -c 'a\nOutput:\n'\n" + EXITED.format(2) + "no rule"),
        ("shell_command", {"command": "make"}, "Exit code: 2\nWall time: 0 seconds\nOutput:\nno rule"),
        ("shell", {"command": ["bash", "-lc", "make"]}, JSON_OUTPUT),
        ("shell", {"command": ["powershell.exe", "-NoProfile", "-Command", "make"]}, JSON_OUTPUT),
        ("shell", {"command": ["make"]}, {"content": JSON_OUTPUT, "success": False}),
    ],
)
def test_every_shell_shape_gives_the_bare_command_and_output(codex, name, arguments, output):
    assert codex.commands(codex.call(name, **arguments), codex.output(output)) == [("make", "failed", 2, "no rule")]


def test_a_local_shell_call_is_a_command(codex):
    action = {"type": "exec", "command": ["rg", "a b"], "working_directory": "/srv"}
    (event,) = codex.read(
        codex.response("local_shell_call", call_id="call_1", action=action), codex.output(JSON_OUTPUT)
    )
    assert (event.command, event.cwd, event.exit_code) == ("rg 'a b'", "/srv", 2)


def test_what_a_command_prints_cannot_change_its_status(codex):
    text = "aborted by user\nProcess exited with code 9\nexec command rejected by user: do it"
    assert codex.commands(*codex.run("cat log", 0, text)) == [("cat log", "ok", 0, text)]


@pytest.mark.parametrize("position", [1, 2])
def test_an_end_event_completes_its_call_before_or_after_the_output(codex, position):
    records = codex.run("make", 1, "cut")
    end = codex.event("exec_command_end", call_id="call_1", command=["make"], exit_code=1, aggregated_output="all")
    records.insert(position, end)
    assert codex.commands(*records) == [("make", "failed", 1, "all")]


def test_a_polled_exit_code_belongs_to_the_original_command(codex):
    assert codex.commands(
        codex.call("exec_command", cmd="make"), codex.output(RUNNING + "a\n"),
        *codex.run("ls", call_id="call_2"),
        codex.call("write_stdin", "call_3", session_id=7), codex.output(RUNNING + "b\n", "call_3"),
        codex.call("write_stdin", "call_4", session_id=7), codex.output("write_stdin failed: closed", "call_4"),
        codex.call("write_stdin", "call_5", session_id=7), codex.output(EXITED.format(3) + "c\n", "call_5"),
    ) == [("make", "failed", 3, "a\nb\nc\n"), ("ls", "ok", 0, "")]  # fmt: skip


def test_a_command_that_never_ends_keeps_its_output_and_no_status(codex):
    assert codex.commands(
        codex.call("exec_command", cmd="serve"), codex.output(RUNNING + "a\n"),
        codex.call("write_stdin", "call_2", session_id=7), codex.output(RUNNING + "b\n", "call_2"),
    ) == [("serve", "unknown", None, "a\nb\n")]  # fmt: skip


def test_a_command_stopped_with_ctrl_c_did_not_fail(codex):
    assert codex.commands(
        codex.call("exec_command", cmd="serve"), codex.output(RUNNING),
        codex.call("write_stdin", "call_2", session_id=7, chars="\x03"), codex.output(EXITED.format(1), "call_2"),
    ) == [("serve", "interrupted", None, "")]  # fmt: skip


@pytest.mark.parametrize("output", [None, "aborted", "Wall time: 2.5 seconds\naborted by user"])
def test_an_interrupted_command_has_no_exit_code(codex, output):
    command, interruption = codex.read(
        codex.call("shell_command", command="make"),
        *([codex.output(output)] if output else []),
        codex.event("turn_aborted", reason="interrupted"),
    )
    assert (command.status, command.exit_code, interruption.type) == ("interrupted", None, "interruption")


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("exec command rejected by user", []),
        ("exec command rejected by user: use trash", ["use trash"]),
        ('exec_command failed for `rm`: CreateProcess { message: "Rejected(\\"rejected by user\\")" }', []),
        ('exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user: no\\")" }', ["no"]),
        ('exec_command failed: CreateProcess { message: "Rejected(\\"Too risky.\\")" }', []),
    ],
)
def test_a_rejected_command_is_denied_and_only_a_persons_words_are_a_prompt(codex, output, words):
    command, *rest = codex.read(codex.call("exec_command", cmd="rm -r x"), codex.output(output))
    assert (command.status, command.exit_code) == ("denied", None)
    assert [(e.type, e.text) for e in rest] == [("user_message", text) for text in words]


def test_a_declined_item_is_denied(codex):
    item = codex.item("CommandExecution", id="x", command=["rm"], status="declined", exit_code=-1)
    assert codex.commands(item) == [("rm", "denied", None, "")]


@pytest.mark.parametrize(("url", "folder"), [("file:///srv/my%20app", "/srv/my app"), ("file:///C:/app", "C:/app")])
def test_an_items_folder_is_a_path(codex, url, folder):
    assert codex.read(codex.item("CommandExecution", id="x", command=["ls"], cwd=url))[0].cwd == folder


@pytest.mark.parametrize("has_end_event", [False, True])
def test_a_persons_own_command_counts_once(codex, has_end_event):
    end = codex.event("exec_command_end", call_id="u", command=["sh", "-c", "ls"], exit_code=2, source="user_shell")
    result = "<result>\nExit code: 2\nDuration: 1 seconds\nOutput:\n\n</result>"
    echo = codex.message("user", f"<user_shell_command>\n<command>\nls\n</command>\n{result}\n</user_shell_command>")
    events = codex.read(*[end] * has_end_event, echo)
    assert [(e.command, e.by_user, e.exit_code) for e in events] == [("ls", True, 2)]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("apply_patch", {"input": PATCH}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
    ],
)
def test_a_patch_is_one_edit_for_each_file_however_it_is_sent(codex, name, arguments):
    end = codex.event("patch_apply_end", call_id="call_1", success=False, stderr="read-only")
    events = codex.read(codex.call(name, **arguments), end)
    assert [(e.path, e.operation, e.status, e.output) for e in events] == [
        ("/home/dev/shop/a.py", "modify", "failed", "read-only"),
        ("/home/dev/shop/b.py", "create", "failed", "read-only"),
    ]


def test_patches_that_reuse_a_call_id_keep_their_own_results(codex):
    events = codex.read(
        codex.custom("apply_patch", PATCH), codex.output("apply_patch verification failed: no such lines"),
        codex.custom("apply_patch", PATCH), codex.output("patch rejected by user"),
        codex.custom("apply_patch", PATCH), codex.output("Success. Updated the following files:\nM a.py"),
    )  # fmt: skip
    assert [e.status for e in events] == ["failed", "failed", "denied", "denied", "ok", "ok"]


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ({"Ok": {"content": [{"text": "x"}]}}, "ok"),
        ({"Ok": {"content": [], "isError": True}}, "failed"),
        ({"Err": "connection closed"}, "failed"),
        ({"Err": "user rejected MCP tool call"}, "denied"),
    ],
)
def test_an_mcp_call_takes_its_status_from_its_end_event(codex, result, status):
    end = codex.event("mcp_tool_call_end", call_id="call_1", result=result)
    (event,) = codex.read(codex.call("mcp__notes__search", query="VAT"), end, codex.output("x"))
    assert (event.type, event.server, event.tool, event.status) == ("mcp", "notes", "search", status)


@pytest.mark.parametrize(
    ("more", "escalated"),
    [
        ({"sandbox_permissions": "require_escalated"}, True),
        ({"with_escalated_permissions": True}, True),
        ({"sandbox_permissions": "use_default"}, False),
    ],
)
def test_a_command_keeps_whether_it_left_the_sandbox(codex, more, escalated):
    (event,) = codex.read(codex.call("exec_command", cmd="make", **more), codex.output(JSON_OUTPUT))
    assert event.escalated is escalated


@pytest.mark.parametrize(
    ("context", "arguments", "shell"),
    [
        ("", {"cmd": "ls"}, "powershell"),
        ("<shell>bash</shell>", {"cmd": "ls"}, ""),
        ("<shell>cmd</shell>", {"cmd": "ls"}, "cmd"),
        ("", {"cmd": "ls", "shell": "bash"}, ""),
        ("", {"command": ["cmd.exe", "/c", "ls"]}, "cmd"),
        ("", {"command": ["bash", "-lc", "ls"]}, ""),
    ],
)
def test_on_windows_a_command_is_powershell_unless_another_shell_is_named(codex, context, arguments, shell):
    codex.write(
        codex.record("session_meta", id="thread", cwd="C:\\shop"),
        codex.message("user", f"<environment_context>{context}</environment_context>"),
        codex.call("exec_command", **arguments),
    )
    assert [(each.command, each.shell) for each in codex.history().events["thread"]] == [("ls", shell)]


def test_scripts_and_reports_give_the_shell_and_escalation(codex):
    script = 'await tools.exec_command({cmd: "a", shell: "pwsh", sandbox_permissions: "with_additional_permissions"})'
    report = codex.item("CommandExecution", command=["pwsh.exe", "-Command", "b"], exit_code=0)
    events = codex.read(codex.custom("exec", script), codex.printed(), report)
    assert [(each.shell, each.escalated) for each in events] == [("powershell", True), ("powershell", False)]
