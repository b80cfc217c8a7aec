"""Outside text: cleaning, anonymising, search terms, redaction and shell commands."""
