"""The names of Beacon's own plugins, so that the core alone can say what is missing."""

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


def install_hint(plugin: str) -> str:
    from beacon_core.services import installation

    return installation.install_hint(plugin)


def harness_hint(name: str = "") -> str:
    """What to install for a harness that no plugin provides."""
    for harness, plugin in HARNESSES.items():
        if name in (harness, plugin.removeprefix("harness_")):
            return install_hint(plugin)
    return "run `beacon doctor` to see which plugin to install"
