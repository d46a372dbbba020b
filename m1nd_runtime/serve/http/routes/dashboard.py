"""The dashboard's page, and what it reads. /api/dashboard is its own, and may change with any release."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.serve.backend import Peer
from m1nd_runtime.serve.http.bodies import object_in, respond
from m1nd_runtime.serve.service import Service
from m1nd_runtime.version import __version__

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

# Not left to `mimetypes`, which on Windows takes whatever the registry says of .js.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_INDEX_WAIT_SECONDS = 1.0
"""After this, the page shows the index's progress and asks again."""


def identity_of(service: Service) -> dict[str, object]:
    """What a page was drawn for. Another owner may take the port while it is open."""
    settings = service.settings
    root = settings.binding.workspace.root
    return {
        "name": root.name or str(root),
        "project": sha256(bytes(root)).hexdigest()[:16],
        "is_read_only": settings.read_only,
        "version": __version__,
    }


def routes(service: Service) -> list[BaseRoute]:
    if not service.settings.has_dashboard:
        return []
    peer = Peer("dashboard", "http", is_dashboard=True)
    # Read at once, so that an upgrade under a running owner cannot mix two releases in one page.
    assets = {
        each.name: (each.read_bytes(), _TYPES[ending])
        for each in (files("m1nd_runtime.serve") / "dashboard").iterdir()
        if (ending := each.name.rpartition(".")[2]) in _TYPES
    }

    async def asset(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in assets:
            raise NotFound("The dashboard has no such file.", "Open / instead.")
        return Response(assets[name][0], media_type=assets[name][1])

    def check_project(request: Request) -> None:
        own = identity_of(service)["project"]
        if request.headers.get("m1nd-project", own) != own:
            raise InvalidInput(
                "Another project is served at this address now.", "The page is about to follow."
            )

    async def run_tool(request: Request) -> Response:
        check_project(request)
        return respond(await service.call(peer, request.path_params["name"], await object_in(request)))

    async def read(request: Request) -> Response:
        check_project(request)
        work = _query_named(request.path_params["name"], request.query_params)
        return respond(await service.view(work, _INDEX_WAIT_SECONDS))

    async def still_holds(request: Request) -> Response:
        from m1nd_runtime.serve.dashboard_data import memories

        check_project(request)
        memory_id = request.path_params["id"]
        moved = {cited: str(now) for cited, now in (await object_in(request)).items()}
        answer = await service.view(
            lambda call: memories.still_holds(call, memory_id, moved), _INDEX_WAIT_SECONDS
        )
        return respond(answer)

    return [
        Route("/", asset),
        Route("/static/{name}", asset),
        Route("/api/dashboard/tools/{name}", run_tool, methods=["POST"]),
        Route("/api/dashboard/still-holds/{id}", still_holds, methods=["POST"]),
        Route("/api/dashboard/{name}", read),
    ]


def _query_named(name: str, given: Mapping[str, str]) -> Callable[["Call"], object]:
    from m1nd_runtime.serve.dashboard_data import memories, tree
    from m1nd_runtime.serve.dashboard_data.missions import latest_missions

    node, query, offset = (given.get(each, "") for each in ("id", "query", "offset"))
    start = int(offset[:9]) if offset.isdecimal() else 0
    queries: dict[str, Callable[[Call], object]] = {
        "files": lambda call: tree.files(call.snapshot),
        "pins": tree.pins,
        "symbols": lambda call: {"symbols": tree.symbols(call.snapshot, node)},
        "node": lambda call: tree.neighbourhood(call.snapshot, node),
        "find": lambda call: tree.find_symbols(call.snapshot, query),
        "memory": lambda call: memories.record(call, node),
        "forgotten": lambda call: memories.search_inactive(call, name, query, start),
        "archived": lambda call: memories.search_inactive(call, name, query, start),
        "missions": latest_missions,
    }
    if name not in queries:
        raise NotFound("The dashboard reads no such thing.", "Reload the page.")
    return queries[name]
