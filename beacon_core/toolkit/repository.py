"""Today's repository, its instruction files, and what a text cites of it."""

from beacon_core.memory.instructions.layout import Additions, Layout, pin_path
from beacon_core.memory.instructions.texts import Instructions, marker_lines, read_instructions
from beacon_core.memory.patterns import stated
from beacon_core.memory.repository import references
from beacon_core.memory.repository.absence import Lookup, lacking
from beacon_core.memory.repository.citations import Citation, CitedCommand, CitedPath, citations
from beacon_core.memory.repository.contents import Repository, is_inside, joined
from beacon_core.memory.repository.passages import Passage, passages
from beacon_core.memory.repository.statements import Statement, statements, stating

__all__ = [
    "Additions",
    "Citation",
    "CitedCommand",
    "CitedPath",
    "Instructions",
    "Layout",
    "Lookup",
    "Passage",
    "Repository",
    "Statement",
    "citations",
    "is_inside",
    "joined",
    "lacking",
    "marker_lines",
    "passages",
    "pin_path",
    "read_instructions",
    "references",
    "stated",
    "statements",
    "stating",
]
