"""Noticing that the config file has changed."""

import hashlib

from beacon_core.environment import Environment


def config_digest(environment: Environment) -> str:
    """Return a hash of the config file, or "" if there is none."""
    try:
        return hashlib.sha256(environment.config_path.read_bytes()).hexdigest()[:16]
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError:
        return "unreadable"
