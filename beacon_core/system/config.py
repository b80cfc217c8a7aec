"""Noticing that the config file has changed."""

import hashlib

from beacon_core.environment import Environment


def config_digest(environment: Environment) -> str:
    """Empty when there is no config file. One that cannot be read is reported by whatever needs it."""
    try:
        return hashlib.sha256(environment.config_path.read_bytes()).hexdigest()[:16]
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError:
        return "unreadable"
