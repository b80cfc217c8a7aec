"""`beacon memory skills preview|install`."""

import click

from beacon_core.cli.run import Run, command, options
from beacon_core.errors import BeaconError
from beacon_core.interfaces import SkillRenderer
from beacon_core.memory import skills
from beacon_core.memory.skills import Skill
from beacon_core.model.memory import Memory

_arguments = options(
    click.argument("candidate_id", metavar="CANDIDATE_OR_MEMORY_ID"),
    click.option("--renderer", default="markdown", show_default=True, help="Which renderer plugin writes it."),
)


@command("preview", project=True)
@_arguments
def preview(run: Run, candidate_id: str, renderer: str) -> None:
    """Print the skill that `install` would write."""
    _, skill = _render(run, candidate_id, renderer)
    content = skill.files["SKILL.md"]
    data = {"path": "", "slug": skill.slug, "written": False, "content": content, "files": dict(skill.files)}
    others = (f"\n--- {name} ---\n{text}" for name, text in skill.files.items() if name != "SKILL.md")
    run.emit(data, [content.removesuffix("\n"), *others])


@command("install", project=True)
@_arguments
@click.option("--force", is_flag=True, help="Replace the skill if it exists.")
def install(run: Run, candidate_id: str, renderer: str, force: bool) -> None:
    """Write a lesson into its repository as .agents/skills/<slug>/SKILL.md."""
    memory, skill = _render(run, candidate_id, renderer)
    with run.beacon.store() as store:
        root = run.beacon.tree_at(run.project) if run.project else run.beacon.tree_of(memory.project, store)
    if root is None:
        raise BeaconError(f"there is no folder at {run.project or memory.project.path}; name one with --project PATH")
    path = skills.install(skill, root, force=force)
    links = skills.link(skill, root, run.beacon.wirings().values(), run.beacon.warn)
    data = {"path": str(path), "slug": skill.slug, "written": True, "links": [str(each) for each in links]}
    run.emit(data, [f"Installed {path}", *(f"Linked {each}" for each in links)])


def _render(run: Run, wanted: str, name: str) -> tuple[Memory, Skill]:
    renderers = run.beacon.registry.all(SkillRenderer)
    if name not in renderers:
        raise BeaconError(f"no plugin provides the renderer {name}; see `beacon plugins`")
    with run.beacon.store() as store:
        memory = skills.promotable(store, wanted)
    return memory, skills.render(
        memory, renderers[name], run.beacon.registry.redaction(outbound=True), run.beacon.environment.home
    )
