"""Flags, printing and asking, and records in the words that Beacon's own commands use."""

from beacon_core.cli.batches import project_history
from beacon_core.cli.command import PATH, options, yes_option
from beacon_core.cli.effects import effect_lines, effects_json, origin_lines, retirement_lines
from beacon_core.cli.lesson_options import lesson_lines
from beacon_core.cli.suggest import all_projects_option, nothing_found
from beacon_core.cli.time_options import period_options
from beacon_core.memory.views import candidate_json, changed_lines, changes_json, problem_json
from beacon_core.system.output import confirm, indented, note, print_json, print_lines, row, stdout, warn

__all__ = [
    "PATH",
    "all_projects_option",
    "candidate_json",
    "changed_lines",
    "changes_json",
    "confirm",
    "effect_lines",
    "effects_json",
    "indented",
    "lesson_lines",
    "note",
    "nothing_found",
    "options",
    "origin_lines",
    "period_options",
    "print_json",
    "print_lines",
    "problem_json",
    "project_history",
    "retirement_lines",
    "row",
    "stdout",
    "warn",
    "yes_option",
]
