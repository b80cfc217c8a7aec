"""Which rules each redactor applies."""

from beacon_core.builtin.redactor import commands, entropy, labels, personal, shapes, web

RULES = {
    "secrets": (*labels.RULES, *web.RULES, *commands.RULES, *shapes.RULES, *entropy.RULES),
    "personal": personal.RULES,
}
