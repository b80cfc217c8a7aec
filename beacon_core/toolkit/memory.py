"""The store, review and recall."""

from beacon_core.memory import effects, lessons
from beacon_core.memory.effects import Effects
from beacon_core.memory.lessons import Wording
from beacon_core.memory.recall import serving
from beacon_core.memory.review import Reviewer
from beacon_core.memory.storage.store import Store
from beacon_core.model.memory import Candidate

__all__ = ["Candidate", "Effects", "Reviewer", "Store", "Wording", "effects", "lessons", "serving"]
