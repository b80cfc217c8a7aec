"""Which project a folder or a session belongs to. docs/projects.md has the rules.

folders, remotes    one spelling for a folder, and for a remote's URL
git_config, ssh     a checkout's remote, as git and ssh resolve it
worktrees           what a removed worktree's path says of its repository
identity, disk      a project's id, and the project that a folder or one session shows
links               what a person decided
scopes              which ids are one project
sessions, renames   where a session's tools went, and remotes that turn out to be one repository's
placing             each session's project, from all of these
"""

from beacon_core.traces.projects.identity import Scope, named, redacted
from beacon_core.traces.projects.remotes import remote_key

__all__ = ["Scope", "named", "redacted", "remote_key"]
