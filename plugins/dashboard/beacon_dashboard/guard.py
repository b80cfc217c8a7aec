"""What every request passes first: the Host, the method and the token. Every reply gets the security headers."""

import secrets
from collections.abc import Callable, Collection
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """`public` paths hold no data and need no token, so that a refusal can be styled."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        token: str,
        port: int,
        hosts: Collection[str],
        public: Collection[str],
        refuse: Callable[[int, str], Response],
    ) -> None:
        self._app = app
        self._token = token
        # Browsers do not keep cookies apart by port, and two dashboards may run at once.
        self._cookie = f"beacon_dashboard_{port}"
        self._hosts = hosts
        self._public = public
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._intercept(Request(scope)) or self._app
        await answer(scope, receive, send_secured)

    def _intercept(self, request: Request) -> Response | None:
        if request.headers.get("host", "").lower() not in self._hosts:
            return PlainTextResponse("This host name is not served. Use the address that Beacon printed.\n", 403)
        if request.method not in ("GET", "HEAD"):
            response = self._refuse(405, "The dashboard is read-only. Make changes with the `beacon` command.")
            response.headers["Allow"] = "GET, HEAD"
            return response
        if self._is_token(request.query_params.get("token", "")):
            return self._exchange(request)
        if request.scope["path"] in self._public or self._is_token(request.cookies.get(self._cookie, "")):
            return None
        return self._refuse(
            403, "Open the whole address that `beacon endpoint dashboard` printed. Its token changes at each launch."
        )

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self._token.encode())

    def _exchange(self, request: Request) -> Response:
        """Swap the token for a cookie, and take it out of the address bar."""
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        # A path that starts with two slashes would name another host.
        path = "/" + quote(request.scope["path"].lstrip("/"), safe="/:")
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        return response
