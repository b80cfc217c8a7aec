"""Reading and changing files without losing any."""

from beacon_core.memory import frontmatter
from beacon_core.model.codec import decode, encode, present
from beacon_core.reading import jsonc
from beacon_core.system import atomic, database, files
from beacon_core.system.database import only_match
from beacon_core.system.files import Edit, real, write_through

__all__ = [
    "Edit",
    "atomic",
    "database",
    "decode",
    "encode",
    "files",
    "frontmatter",
    "jsonc",
    "only_match",
    "present",
    "real",
    "write_through",
]
