"""The web page at which reviewers decide, and the owner deals with what went wrong."""

from starlette.routing import Route

from ..worker import Worker
from . import acts, entrance, pages
from .web import Handler, endpoint


def routes(worker: Worker) -> list[Route]:
    """To be mounted at `/inbox`. Each checks for itself who is asking."""
    public = (
        ("GET", "/style.css", pages.stylesheet),
        ("GET", "/sign-in", entrance.ask),
        ("POST", "/sign-in", entrance.admit),
        ("POST", "/send-code", entrance.mail_code),
    )
    private = (
        ("GET", "/", pages.tray("waiting")),
        ("GET", "/attention", pages.tray("attention")),
        ("GET", "/history", pages.tray("history")),
        ("GET", "/requests/{id}", pages.request),
        ("POST", "/requests/{id}", acts.decide),
        ("GET", "/runs/{id}", pages.run),
        ("POST", "/runs/{id}", acts.resolve),
        ("POST", "/sign-out", entrance.leave),
        *_of_company(worker),
        ("GET", "/{unknown:path}", pages.missing),
    )
    return [
        Route(path, endpoint(worker, path, handler, is_public=table is public), methods=[method])
        for table in (public, private)
        for method, path, handler in table
    ]


def _of_company(worker: Worker) -> list[tuple[str, str, Handler]]:
    if worker.contract.build.target != "company":
        return []
    from ..company.pages import ROUTES

    return ROUTES
