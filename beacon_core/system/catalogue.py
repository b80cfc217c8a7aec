"""What comes with Beacon: its skills, and the names of its plugins, so that the core alone can say what is missing."""

import shlex
import sys
from pathlib import Path

HARNESSES = {
    "claude_code": "harness_claude",
    "codex_cli": "harness_codex",
    "cursor": "harness_cursor",
    "opencode": "harness_opencode",
    "gemini_cli": "harness_gemini",
    "copilot_cli": "harness_copilot",
    "pi_cli": "harness_pi",
    "vscode_copilot": "harness_vscode",
    "kimi_code": "harness_kimi",
    "cline": "harness_cline",
    "runtime_log": "harness_runtime_log",
    "atif": "harness_atif",
}
EVALUATORS = {"jev": "evaluator_jev", "subq": "evaluator_subq", "local": "evaluator_local"}
WRITERS = {"openai": "writer_openai"}
OTHER_INSTALLERS = "docs/plugins.md has the commands for uv and pipx"


def skills_folder() -> Path:
    """Return where Beacon's skills are: in the wheel, or in the repository for an editable install."""
    package = Path(__file__).parent.parent
    return next(each for each in (package / "bundled_skills", package.parent / "agent-skills/skills") if each.is_dir())


def install_hint(plugin: str) -> str:
    """Return the next step when one of Beacon's own plugins is wanted and is not in use."""
    from importlib.metadata import entry_points

    name = "beacon-" + plugin.replace("_", "-")
    if plugin in entry_points(group="beacon.plugins").names:
        return f"{name} is installed but disabled or broken, and `beacon plugins` says which"
    pip = shlex.join([sys.executable, "-m", "pip", "install", f"./plugins/{plugin}"])
    return f"install {name} with `{pip}` in a clone of Beacon ({OTHER_INSTALLERS})"


def harness_hint(name: str = "") -> str:
    """Return what to install for a harness that no plugin provides."""
    for harness, plugin in HARNESSES.items():
        if name in (harness, plugin.removeprefix("harness_")):
            return install_hint(plugin)
    return "run `beacon doctor` to see which plugin to install"
