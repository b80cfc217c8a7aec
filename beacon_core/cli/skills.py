"""`beacon memory skills preview|install`."""

from pathlib import Path

import click

from beacon_core.cli.run import Run, command, options
from beacon_core.errors import BeaconError
from beacon_core.interfaces import SkillRenderer
from beacon_core.memory import sharing, skills
from beacon_core.memory.skills import Skill
from beacon_core.model.codec import present
from beacon_core.model.memory import Memory

_arguments = options(
    click.argument("candidate_id", metavar="CANDIDATE_OR_MEMORY_ID"),
    click.option("--renderer", default="markdown", show_default=True, help="Which renderer plugin writes it."),
)


@command("preview", project=True)
@_arguments
def preview(run: Run, candidate_id: str, renderer: str) -> None:
    """Print the skill that `install` would write."""
    _, skill, _ = _render(run, candidate_id, renderer)
    content = skill.files["SKILL.md"]
    data = {"path": "", "slug": skill.slug, "written": False, "content": content, "files": dict(skill.files)}
    others = (f"\n--- {name} ---\n{text}" for name, text in skill.files.items() if name != "SKILL.md")
    run.emit(data, [content.removesuffix("\n"), *others])


@command("install", project=True)
@_arguments
@click.option("--force", is_flag=True, help="Replace the skill if it exists.")
@click.option("--redact", is_flag=True, help="Accept that addresses and home folders are taken out of its words.")
def install(run: Run, candidate_id: str, renderer: str, force: bool, redact: bool) -> None:
    """Write a lesson into its repository as .agents/skills/<slug>/SKILL.md."""
    memory, skill, root = _render(run, candidate_id, renderer)
    if root is None:
        raise BeaconError(f"there is no folder at {run.project or memory.project.path}; name one with --project PATH")
    if not redact:
        registry = run.beacon.registry
        shared = sharing.shareable(memory, registry.redaction(outbound=True), run.beacon.environment.home)
        sharing.refuse_if_altered(memory, shared, registry.redaction())
    earlier, wirings = skills.earlier_folders(memory.id, skill, root), run.beacon.wirings().values()
    if earlier and not force:
        raise BeaconError(f"this lesson is already installed as {earlier[0]}; use --force to replace it")
    path = skills.install(skill, root, force=force)
    links = skills.link(skill, root, wirings, run.beacon.warn)
    removed = [str(each) for folder in earlier for each in skills.retire(folder, skill, root, wirings)]
    data = {"path": str(path), "slug": skill.slug, "written": True, "links": [str(each) for each in links]}
    lines = [
        f"Installed {path}",
        *(f"Copied to {each}" for each in links),
        *(f"Removed {each}, from this lesson's earlier title" for each in removed),
    ]
    run.emit(data | present(removed=removed), lines)


def _render(run: Run, wanted: str, name: str) -> tuple[Memory, Skill, Path | None]:
    renderers = run.beacon.registry.all(SkillRenderer)
    if name not in renderers:
        raise BeaconError(f"no plugin provides the renderer {name}; see `beacon plugins`")
    with run.beacon.store() as store:
        memory = skills.promotable(store, wanted)
        root = run.beacon.tree_at(run.project) if run.project else run.beacon.tree_of(memory.project, store)
    outbound = run.beacon.registry.redaction(outbound=True)
    return memory, skills.render(memory, renderers[name], outbound, run.beacon.environment.home, root), root
