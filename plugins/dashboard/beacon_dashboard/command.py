"""`beacon endpoint dashboard`."""

import json
import secrets
import sys
import threading
import webbrowser
from contextlib import suppress
from functools import cache
from pathlib import Path

import click
import uvicorn

from beacon_core import Environment
from beacon_core.browse import Browser, allowed_hosts, authority, listen
from beacon_dashboard import HELP
from beacon_dashboard.app import create_app


@click.command(help=HELP)
@click.option("--addr", default="127.0.0.1:8765", show_default=True, help="Loopback HOST:PORT. Port 0 picks one.")
@click.option("--open", "open_browser", is_flag=True, help="Open it in your browser.")
@click.option("--no-sync", is_flag=True, help="Do not refresh the trace index first.")
@click.option("--json", "as_json", is_flag=True, help="Print the URL as JSON.")
@click.option("--log-path", type=click.Path(path_type=Path), hidden=True)
@click.option("--system", is_flag=True, hidden=True)
@click.option("--user", is_flag=True, expose_value=False, hidden=True)
def dashboard(addr: str, open_browser: bool, no_sync: bool, as_json: bool, log_path: Path | None, system: bool) -> None:
    @cache  # Each warning is given once, however many pages meet it.
    def warn(message: str) -> None:
        click.echo("warning: " + "".join(each if each.isprintable() else " " for each in message), err=True)

    stdout, sys.stdout = sys.stdout, sys.stderr  # What other plugins print must not mix with the address.
    environment = Environment.current(log_path, system=system)
    flags = ["--log-path", str(environment.log_path)] if log_path else ["--system"] if system else []
    browser = Browser(environment, warn)
    with listen(addr) as listener:
        if not no_sync:
            browser.refresh()
        token = secrets.token_urlsafe(32)
        port = listener.getsockname()[1]
        app = create_app(browser, token=token, port=port, hosts=allowed_hosts(listener), flags=flags, warn=warn)
        # No access log: the first request's line holds the token.
        config = uvicorn.Config(
            app, log_level="error", access_log=False, lifespan="off", ws="none", proxy_headers=False,
            server_header=False, timeout_graceful_shutdown=2,
        )  # fmt: skip
        url = f"http://{authority(listener)}/?token={token}"
        with suppress(KeyboardInterrupt):
            click.echo(json.dumps({"url": url}) if as_json else url, stdout)
            if not as_json:
                click.echo("The dashboard is at that address until you press Ctrl-C.", err=True)
            if open_browser:

                def show() -> None:
                    if not webbrowser.open(url):
                        warn("no browser could be started; open the address yourself")

                # Some browsers do not return until they are closed.
                threading.Thread(target=show, daemon=True).start()
            uvicorn.Server(config).run([listener])
