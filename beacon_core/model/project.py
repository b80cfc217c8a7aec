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
    """Tells one clone from another, and survives a move or a new remote. Empty unless seen on disk."""

    @property
    def name(self) -> str:
        return self.path.replace("\\", "/").rstrip("/").rpartition("/")[2]
