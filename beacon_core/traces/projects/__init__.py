"""Which project a folder or a session belongs to. docs/projects.md has the rules.

folders, remotes    one spelling for a folder, and for a remote's URL
git_config, ssh     a checkout's remote, as git and ssh resolve it
identity            ids, and whether two records are of one clone
disk                what a folder, or one session alone, says of its project
worktrees, known    the shapes of worktrees' paths; the repositories that are known, by folder and by name
links               what a person decided
scopes              which ids are one project
work, renames       where a session's tools went; remotes that turn out to be one repository's
placing             each session's project, from all of these
"""

from beacon_core.traces.projects.identity import Scope, named, redacted
from beacon_core.traces.projects.remotes import remote_key

__all__ = ["Scope", "named", "redacted", "remote_key"]
