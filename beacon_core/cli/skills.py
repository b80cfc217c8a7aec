"""`beacon memory skills preview|install`."""

from pathlib import Path

import click

from beacon_core.app import App
from beacon_core.cli.command import command, options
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
def preview(app: App, candidate_id: str, renderer: str) -> None:
    """Print the skill that `install` would write."""
    _, skill, _ = _render(app, candidate_id, renderer)
    content = skill.files["SKILL.md"]
    data = {"path": "", "slug": skill.slug, "written": False, "content": content, "files": dict(skill.files)}
    others = (f"\n--- {name} ---\n{text}" for name, text in skill.files.items() if name != "SKILL.md")
    app.emit(data, [content.removesuffix("\n"), *others])


@command("install", project=True)
@_arguments
@click.option("--force", is_flag=True, help="Replace the skill if it exists.")
@click.option("--redact", is_flag=True, help="Accept that addresses and home folders are taken out of its words.")
def install(app: App, candidate_id: str, renderer: str, force: bool, redact: bool) -> None:
    """Write a lesson into its repository as .agents/skills/<slug>/SKILL.md."""
    memory, skill, root = _render(app, candidate_id, renderer)
    if root is None:
        raise BeaconError(f"there is no folder at {app.folder or memory.project.path}; name one with --project PATH")
    if not redact:
        registry = app.registry
        shared = sharing.shareable(memory, registry.redaction(outbound=True), app.environment.home)
        sharing.refuse_if_altered(memory, shared, registry.redaction())
    earlier, wirings = skills.earlier_folders(memory.id, skill, root), app.wirings().values()
    if earlier and not force:
        raise BeaconError(f"this lesson is already installed as {earlier[0]}; use --force to replace it")
    path = skills.install(skill, root, force=force)
    links = skills.copy_for_harnesses(skill, root, wirings, app.warn)
    removed = [str(each) for folder in earlier for each in skills.retire(folder, skill, root, wirings)]
    data = {"path": str(path), "slug": skill.slug, "written": True, "links": [str(each) for each in links]}
    lines = [
        f"Installed {path}",
        *(f"Copied to {each}" for each in links),
        *(f"Removed {each}, from this lesson's earlier title" for each in removed),
    ]
    app.emit(data | present(removed=removed), lines)


def _render(app: App, wanted: str, name: str) -> tuple[Memory, Skill, Path | None]:
    renderers = app.registry.all(SkillRenderer)
    if name not in renderers:
        raise BeaconError(f"no plugin provides the renderer {name}; see `beacon plugins`")
    with app.store() as store:
        memory = skills.promotable(store, wanted)
        root = app.root() if app.folder else app.tree_of(memory.project, store)
    outbound = app.registry.redaction(outbound=True)
    return memory, skills.render(memory, renderers[name], outbound, app.environment.home, root), root
