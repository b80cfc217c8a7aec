"""Lessons as shared files and skills."""

from beacon_core.memory import skills
from beacon_core.memory.sharing import shareable
from beacon_core.memory.skills import promotable
from beacon_core.memory.storage import team_notes
from beacon_core.memory.storage.team_folder import FOLDER
from beacon_core.memory.team import exporting, importing, reading, standing
from beacon_core.memory.team.exporting import Consent, Exported
from beacon_core.memory.team.importing import Offer
from beacon_core.memory.team.standing import Sharing

__all__ = [
    "FOLDER",
    "Consent",
    "Exported",
    "Offer",
    "Sharing",
    "exporting",
    "importing",
    "promotable",
    "reading",
    "shareable",
    "skills",
    "standing",
    "team_notes",
]
