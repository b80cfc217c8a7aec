"""What the real Claude Code shows its model of a lesson that holds its own syntax."""

from pathlib import Path

from real_agents import Claude
from scripted_model import Call, text_of
from support import Session, ask, remember, repository

BODY = "Write !`touch ran` for a command, @notes.txt for a file, and $0, $ARGUMENTS or ${CLAUDE_SKILL_DIR} for values."


def test_claude_code_runs_and_replaces_nothing_in_a_lesson(model):
    claude = Claude(model, shop := repository())
    (shop / "notes.txt").write_text("private notes")
    memory = remember(Session(shop), "Write command files", BODY)
    folder = Path(ask("memory", "skills", "install", memory["id"])["path"]).parent

    read = Call("Read", {"file_path": str(folder / "beacon-lesson.md")})
    turn = claude.work("Add a command file", claude.skill(folder.name), read)

    assert "beacon-lesson.md" in text_of(turn.requests[-2])
    assert BODY in turn.results[1]
    assert "private notes" not in text_of(turn.requests) and not (shop / "ran").exists()
