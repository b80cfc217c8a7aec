import pytest

TIMED_OUT = "Command timed out after 2m 0s"


def outcome(event):
    return event.status, event.exit_code, event.output


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Exit code 2\nboom", ("failed", 2, "boom")),
        ("Exit code 1", ("failed", 1, "")),
        ("boom", ("failed", None, "boom")),
        (f"Exit code 143\n{TIMED_OUT}", ("failed", 143, TIMED_OUT)),
        (TIMED_OUT, ("failed", None, TIMED_OUT)),
        ("Exit code 137\n[Request interrupted by user for tool use]\nhalf", ("interrupted", None, "half")),
        ("[Request interrupted by user for tool use]", ("interrupted", None, "")),
        ("This command requires approval", ("denied", None, "This command requires approval")),
        ("Exit code 1\nThis command requires approval", ("failed", 1, "This command requires approval")),
        ("<tool_use_error>Blocked: sleep</tool_use_error>", ("denied", None, "Blocked: sleep")),
        (
            "<tool_use_error>Sibling tool call errored</tool_use_error>",
            ("interrupted", None, "Sibling tool call errored"),
        ),
    ],
)
def test_an_error_result_is_told_apart_by_its_text(log, text, expected):
    log.run("make", text, True)
    assert outcome(*log.events()) == expected


@pytest.mark.parametrize(
    ("text", "details", "expected"),
    [
        ("Exit code 1\nfrom a log", {}, ("ok", 0, "Exit code 1\nfrom a log")),
        ("", {"returnCodeInterpretation": "Files differ"}, ("failed", 1, "")),
        ("half", {"interrupted": True}, ("interrupted", None, "half")),
        ("<persisted-output>\nToo large\n</persisted-output>", {"stdout": "all"}, ("ok", 0, "all")),
        ("a\n\n<system-reminder>Use the list</system-reminder>", None, ("ok", 0, "a")),
    ],
)
def test_a_result_with_no_error_mark_is_told_apart_by_its_details(log, text, details, expected):
    log.run("make", text, toolUseResult=details)
    assert outcome(*log.events()) == expected


def test_a_command_has_a_cwd_only_away_from_where_the_session_began(log):
    log.call("Bash", {"command": "cd web"})
    log.call("Bash", {"command": "ls"}, cwd="/home/dev/shop/web")
    assert [event.cwd for event in log.events()] == ["", "/home/dev/shop/web"]


def test_the_persons_own_command_has_output_and_no_exit_code(log):
    log.user("<bash-input> git pull</bash-input>")
    log.user("<bash-stdout>Updated</bash-stdout><bash-stderr>From origin</bash-stderr>")
    [event] = log.events()
    assert (event.command, event.by_user) == ("git pull", True)
    assert outcome(event) == ("unknown", None, "Updated\nFrom origin")


def test_edits_are_file_events_and_reads_are_not(log):
    log.call("Read", {"file_path": "/a"})
    log.call("Write", {"file_path": "/a", "content": "x"})
    log.call("Write", {"file_path": "/b", "content": "y"})
    log.call("MultiEdit", {"file_path": "/b", "edits": [{"old_string": "y", "new_string": "z"}]})
    log.call("NotebookEdit", {"notebook_path": "/c", "new_source": "1"})
    assert [event.path for event in log.events("tool_call")] == ["/a"]
    assert [(event.path, event.operation, event.diff) for event in log.events("file")] == [
        ("/a", "modify", "+x"),
        ("/b", "create", "+y"),
        ("/b", "modify", "-y\n+z"),
        ("/c", "modify", "+1"),
    ]


def test_an_edit_with_arguments_of_the_wrong_type_is_still_a_failed_edit(log):
    call = log.call("MultiEdit", {"file_path": "/a", "edits": "[]"})
    log.result(call, "<tool_use_error>InputValidationError</tool_use_error>", True)
    assert outcome(*log.events("file")) == ("failed", None, "InputValidationError")


@pytest.fixture
def job(log):
    log.run("make", "Command running in background with ID: b1")
    return lambda: outcome(log.events("command")[0])


def notification(status, summary):
    body = f"<task-id>b1</task-id><status>{status}</status><summary>{summary}</summary>"
    return f"<task-notification>{body}</task-notification>"


def test_a_background_command_is_unknown_while_it_runs(log, job):
    assert job() == ("unknown", None, "")
    log.result(log.call("BashOutput", {"bash_id": "b1"}), "<status>running</status><stdout>\n1/2\n</stdout>")
    assert job() == ("unknown", None, "1/2")


@pytest.mark.parametrize(
    ("status", "summary", "expected"),
    [
        ("failed", 'Background command "expect exit code 0" failed with exit code 3', ("failed", 3, "")),
        ("completed", 'Background command "x" completed (exit code 0)', ("ok", 0, "")),
        ("killed", 'Background command "x" was stopped', ("interrupted", None, "")),
    ],
)
def test_a_notification_ends_a_background_command(log, job, status, summary, expected):
    log.user(notification(status, summary))
    assert job() == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "answer"),
    [
        ("BashOutput", {"bash_id": "b1"}, "<exit_code>2</exit_code><stderr>boom</stderr>"),
        ("TaskOutput", {"task_id": "b1"}, "<exit_code>2</exit_code><output>\nboom\n</output>"),
        ("Read", {"file_path": "/tasks/b1.output"}, "1\tboom\n2\t[exited with code 2]\n3\t"),
        ("Bash", {"command": "tail /tasks/b1.output"}, "boom\n[exited with code 2]"),
    ],
)
def test_a_poll_ends_a_background_command(log, job, tool, arguments, answer):
    log.result(log.call(tool, arguments), answer)
    assert job() == ("failed", 2, "boom")


def test_output_read_after_the_notification_keeps_the_exit_code(log, job):
    log.queued(notification("failed", "failed with exit code 3"), "task-notification")
    log.result(log.call("Read", {"file_path": "/tasks/b1.output"}), "     1→boom")
    log.result(log.call("Read", {"file_path": "/tasks/b1.output"}), "<system-reminder>Empty</system-reminder>")
    assert job() == ("failed", 3, "boom")


def test_a_background_command_that_the_agent_stopped_did_not_fail(log, job):
    log.result(log.call("KillShell", {"shell_id": "b1"}), "Killed")
    log.user(notification("failed", "failed with exit code 137"))
    assert job() == ("interrupted", None, "")


def test_a_command_keeps_its_shell_and_whether_it_left_the_sandbox(log):
    log.call("Bash", {"command": "make"})
    log.call("Bash", {"command": "make", "dangerouslyDisableSandbox": True})
    log.call("PowerShell", {"command": "make"})
    found = [(each.shell, each.escalated) for each in log.events("command")]
    assert found == [("", False), ("", True), ("powershell", False)]
