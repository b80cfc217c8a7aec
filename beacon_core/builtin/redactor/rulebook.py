"""Which rules each redactor applies."""

from beacon_core.builtin.redactor import code, commands, entropy, labels, personal, positions, shapes, translations, web

RULES = {
    "secrets": tuple(
        rule for kind in (labels, translations, code, web, commands, positions, shapes, entropy) for rule in kind.RULES
    ),
    "personal": personal.RULES,
}
