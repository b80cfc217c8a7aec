"""Lessons as files in `.agents/memory/`. Recall depends on their state, so no plugin can turn this off."""
