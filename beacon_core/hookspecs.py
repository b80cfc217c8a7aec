"""The hooks. An implementation may leave out `environment`, and should import heavy modules on use."""

from collections.abc import Iterable

import pluggy

from beacon_core.environment import Environment
from beacon_core.interfaces import (
    Check,
    Command,
    Evaluator,
    Miner,
    Normalizer,
    Ranker,
    Redactor,
    ReviewAction,
    SkillRenderer,
    Writer,
)

hookspec = pluggy.HookspecMarker("beacon")
hookimpl = pluggy.HookimplMarker("beacon")


@hookspec
def beacon_normalizers(environment: Environment) -> Iterable[Normalizer]:
    """Yield readers of harness history."""
    return ()


@hookspec
def beacon_miners(environment: Environment) -> Iterable[Miner]:
    """Yield finders of what recurs in a project's history."""
    return ()


@hookspec
def beacon_evaluators(environment: Environment) -> Iterable[Evaluator]:
    """Yield scorers of traces."""
    return ()


@hookspec
def beacon_writers(environment: Environment) -> Iterable[Writer]:
    """Yield models that draft lessons from a digest, unattended."""
    return ()


@hookspec
def beacon_redactors(environment: Environment) -> Iterable[Redactor]:
    """Yield finders of text to hide. All of them run."""
    return ()


@hookspec
def beacon_skill_renderers(environment: Environment) -> Iterable[SkillRenderer]:
    """Yield ways to turn a memory into an Agent Skill."""
    return ()


@hookspec
def beacon_rankers(environment: Environment) -> Iterable[Ranker]:
    """Yield ways to order a project's memories for a query."""
    return ()


@hookspec
def beacon_commands(environment: Environment) -> Iterable[Command]:
    """Yield extra CLI commands."""
    return ()


@hookspec
def beacon_checks(environment: Environment) -> Iterable[Check]:
    """Yield what `check`, `doctor` and `status` report."""
    return ()


@hookspec
def beacon_review_actions(environment: Environment) -> Iterable[ReviewAction]:
    """Yield extra keys for `review`."""
    return ()
