"""The index, patterns and the digest."""

from beacon_core.learning.digest.conversation import OPENING
from beacon_core.learning.patterns import History
from beacon_core.memory import drafts
from beacon_core.memory.distilling.digest import Digest, describe_waiting, instructions
from beacon_core.memory.distilling.drafted import best_first
from beacon_core.memory.distilling.unread import Choice, Waiting
from beacon_core.memory.patterns import overview, pin_advice, recurring
from beacon_core.memory.patterns.pin_advice import machine_sign
from beacon_core.memory.patterns.recurring import ProjectPatterns
from beacon_core.model.pattern import Finding
from beacon_core.traces.index import Index

__all__ = [
    "OPENING",
    "Choice",
    "Digest",
    "Finding",
    "History",
    "Index",
    "ProjectPatterns",
    "Waiting",
    "best_first",
    "describe_waiting",
    "drafts",
    "instructions",
    "machine_sign",
    "overview",
    "pin_advice",
    "recurring",
]
