"""One spelling for the many URLs that a hosted repository has."""

import re
from functools import lru_cache
from urllib.parse import unquote

from beacon_core.text.redaction import MARKER
from beacon_core.text.regex import lazy
from beacon_core.traces.projects.folders import path_key

_URL = lazy(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]*@)?([^/:]{2,}):(?!//))(.*)", re.I)
_CREDENTIALS = lazy(r"^(https?://)[^/]*@", re.I)
_PUBLIC_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
# The same hosts, as they are reached over SSH on port 443 or from a browser.
_OTHER_DOORS = ("ssh.", "altssh.", "www.")
_AZURE_SSH = lazy(r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+)/([^/]+)/([^/]+)")
_AZURE_WEB = lazy(
    r"(?:dev\.azure\.com/([^/]+)|([^/.]+)\.visualstudio\.com(?:/defaultcollection)?)(?:/([^/]+))?/_git/([^/]+)"
)
_BITBUCKET_SERVER = lazy(r"([^/]+)(?:/[^/]+)?/scm/([^/]+/[^/]+)")


@lru_cache(16384)
def remote_key(url: str) -> str:
    """Return host and path, equal for the SSH and HTTPS spellings of a remote; "" if it was redacted."""
    if MARKER in without_credentials(url := url.strip()).rpartition("@")[2]:
        return ""
    if not (found := _URL.fullmatch(url)):
        return path_key(url.removeprefix("file://")).removesuffix(".git").rstrip("/")
    key = f"{_usual_host((found[1] or found[2]).lower())}/{found[3].strip('/')}".lower().removesuffix(".git")
    if "azure" in key or "visualstudio" in key:
        return _azure_key(unquote(key))
    served = _BITBUCKET_SERVER.fullmatch(key) if "/scm/" in key and url.lower().startswith("http") else None
    if served and served[1] not in _PUBLIC_HOSTS.values():
        return f"{served[1]}/{served[2]}"
    return key.rstrip("/")


def repository_name(url: str) -> str:
    return remote_key(url).rpartition("/")[2]


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub(r"\1", url) if "@" in url and url[:4].lower() == "http" else url


def ssh_host(url: str) -> str:
    """Return the host of a URL that git would reach over SSH, and "" for any other."""
    found = _URL.fullmatch(url)
    return (found[2] or (found[1] if "ssh" in url.partition(":")[0] else "")) if found else ""


def with_host(url: str, host: str) -> str:
    found = _URL.fullmatch(url)
    start, end = found.span(1 if found[1] else 2) if found else (0, 0)
    return f"{url[:start]}{host}{url[end:]}" if found else url


def _usual_host(host: str) -> str:
    """Return `github.com` and the like for their other names, such as the common ssh alias `github-work`."""
    for name, public in _PUBLIC_HOSTS.items():
        is_door = any(host == f"{door}{public}" for door in _OTHER_DOORS)
        is_alias = "." not in host and name in host.replace("_", "-").split("-")
        if is_door or is_alias or host.startswith((f"{public}-", f"{public}_")):
            return public
    return host


def _azure_key(key: str) -> str:
    if found := _AZURE_SSH.fullmatch(key):
        return f"dev.azure.com/{found[1]}/{found[2]}/_git/{found[3]}"
    if found := _AZURE_WEB.fullmatch(key):
        # The project may be left out when the repository has its name.
        return f"dev.azure.com/{found[1] or found[2]}/{found[3] or found[4]}/_git/{found[4]}"
    return key
