"""Reading the dashboard's pages."""

import html
import re
import shlex


def words(reply, status=200):
    assert reply.status_code == status, reply.text
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", reply.text)).split())


def commands(reply):
    found = re.findall(r"<code>(<span>beacon</span>.*?)</code>", reply.text, re.DOTALL)
    return [shlex.split(html.unescape(re.sub(r"</?span>", "", each))) for each in found]


def links(reply, start=""):
    found = map(html.unescape, re.findall(r'<a [^>]*href="(/[^"]*)"', reply.text))
    return [each for each in found if each.startswith(start)]


def events(reply):
    return [int(each) for each in re.findall(r'<li id="event-(\d+)"', reply.text)]


def follow(client, reply, text):
    """The first link with these words."""
    for address, inner in re.findall(r'<a [^>]*href="(/[^"]*)"[^>]*>(.*?)</a>', reply.text, re.DOTALL):
        if text in " ".join(html.unescape(re.sub(r"<[^>]+>", "", inner)).split()):
            return client.get(html.unescape(address))
    raise AssertionError(f"no link says {text}: {words(reply)}")
