"""The repository that a trace or a memory belongs to."""

from attrs import frozen


@frozen(kw_only=True)
class Project:
    """A repository as seen at one time. An empty `id` means that it could not be worked out."""

    id: str = ""
    path: str = ""
    remote_url: str = ""
    branch: str = ""
    checkout: str = ""
    """Empty unless seen on disk. It comes from a file's time, so it usually tells clones apart, but proves nothing."""
    git_folder: str = ""
    """Stands for this very `.git` folder, through a move or a new remote. A copy has another. Empty in 0.1.0."""
    history: str = ""
    """Stands for the first commit or the cloning, so a copy has the same. Empty once git has forgotten that."""

    @property
    def name(self) -> str:
        return self.path.replace("\\", "/").rstrip("/").rpartition("/")[2]
