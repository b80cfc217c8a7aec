"""The routes, and the page that each failure becomes."""

from collections.abc import Callable, Collection, Sequence
from importlib.resources import files

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from beacon_core import BeaconError, NotFoundError
from beacon_core.browse import AmbiguousError, Browser
from beacon_dashboard import pages, query
from beacon_dashboard.guard import Guard
from beacon_dashboard.query import Json, QueryError, UnknownProjectError
from beacon_dashboard.rendering import Renderer
from beacon_dashboard.traces import trace_page, traces_page

_ASSETS = {
    "/static/style.css": "text/css",
    "/static/script.js": "text/javascript",
    "/static/icon.svg": "image/svg+xml",
}
_OF_A_LIST = {"state", "kind", "q", "limit", "page"}
_SEE_TERMINAL = "The cause is in the terminal that runs the dashboard. Try `beacon doctor`."


def create_app(
    browser: Browser,
    *,
    token: str,
    port: int,
    hosts: Collection[str],
    flags: Sequence[str],
    warn: Callable[[str], None],
) -> ASGIApp:
    """`flags` are added to each command shown, so that it acts on the store that the page shows."""
    renderer = Renderer(flags)

    def page(path: str, template: str, build: Callable[[Browser, Request], Json]) -> Route:
        def answer(request: Request) -> Response:
            links = query.links(request)
            try:
                return renderer.page(template, {"links": links} | build(browser, request))
            except AmbiguousError as error:
                return renderer.error(300, str(error), links, error.matches)
            except UnknownProjectError as error:
                return renderer.error(404, str(error))
            except NotFoundError as error:
                return renderer.error(404, str(error), links)
            except QueryError as error:
                return renderer.error(400, str(error), links)
            except BeaconError as error:
                return renderer.error(500, str(error), links)
            except Exception as error:
                warn(f"the page {path} failed ({type(error).__name__}: {error}); please report this as a bug")
                return renderer.error(500, _SEE_TERMINAL, links)

        return Route(path, answer)

    status = page("/", "status.html", pages.status_page)
    memory = page("/memory.html", "memory.html", pages.memory_page)

    def first_page(request: Request) -> Response:
        """An address that filters or pages lessons gets the Memory page."""
        answer: Response = (memory if request.query_params.keys() & _OF_A_LIST else status).endpoint(request)
        return answer

    def missing(request: Request, error: Exception) -> Response:
        return renderer.error(404, "There is no page at this address.", query.links(request))

    routes = [
        Route("/", first_page),
        memory,
        page("/memory/{id}", "lesson.html", pages.lesson_page),
        page("/patterns", "patterns.html", pages.patterns_page),
        page("/patterns/{id}", "pattern.html", pages.pattern_page),
        page("/suggestions/{id}", "pattern.html", pages.suggestion_page),
        page("/evaluations", "evaluations.html", pages.evaluations_page),
        page("/traces", "traces.html", traces_page),
        page("/traces/{id:path}", "trace.html", trace_page),
        *(_asset(path, media_type) for path, media_type in _ASSETS.items()),
    ]
    app = Starlette(routes=routes, exception_handlers={404: missing})
    return Guard(app, token=token, port=port, hosts=hosts, public=_ASSETS, refuse=renderer.error)


def _asset(path: str, media_type: str) -> Route:
    content = files("beacon_dashboard").joinpath(path.lstrip("/")).read_bytes()
    return Route(path, lambda request: Response(content, media_type=media_type))
