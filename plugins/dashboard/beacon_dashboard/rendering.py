"""Filling in the templates, with every value escaped."""

import shlex
from collections.abc import Sequence
from http import HTTPStatus

import jinja2
from starlette.responses import HTMLResponse, Response

from beacon_dashboard import chart, wording
from beacon_dashboard.links import Links, event_numbers
from beacon_dashboard.query import Json


class Renderer:
    def __init__(self, flags: Sequence[str]) -> None:
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("beacon_dashboard"),
            autoescape=True,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(
            label=wording.label,
            prose=wording.prose,
            marked=wording.marked,
            with_events=wording.with_events,
            counted=wording.count,
            moment=wording.moment,
            probability=wording.probability,
        )
        self._templates.globals.update(
            beacon=lambda words, *arguments: shlex.join(["beacon", *words.split(), *arguments, *flags]),
            event_numbers=event_numbers,
            spread=chart.spread,
        )

    def page(self, template: str, values: Json, status: int = 200) -> Response:
        # A transcript or a file name can hold half of a surrogate pair.
        return HTMLResponse(self._templates.get_template(template).render(values).encode(errors="replace"), status)

    def error(self, status: int, message: str, links: Links | None = None, choices: Sequence[str] = ()) -> Response:
        """`choices` are the ids that the address may have meant."""
        values = {"status": status, "phrase": HTTPStatus(status).phrase.capitalize(), "message": message}
        return self.page("error.html", values | {"links": links or Links(), "choices": choices}, status)
