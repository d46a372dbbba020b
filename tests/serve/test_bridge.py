"""What a bridge makes of an owner that misbehaves. Above all, it never sends a write twice."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from mcp_types import CLIENT_INFO_META_KEY

from m1nd_runtime.serve.backend import Peer
from m1nd_runtime.serve.bridge import Bridge
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.discovery import WorkspaceChoice

READ, WRITE = ("glob", {"pattern": "*"}), ("remember", {"text": "Totals are rounded once. \ud83d"})
HANG_UP = b""
CUT_STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: ping\n\n"
CUT_BODY = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"


def http(status, body, kind="application/json"):
    return f"HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nConnection: close\r\n\r\n{body}".encode()


@pytest.fixture
def exchange(repo):
    """Gives the bridge's answer and the requests that arrived. Only the first of them is answered badly."""

    def run(call, first_reply):
        received = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                result = {"resultType": "complete", "content": [{"type": "text", "text": '{"ok":true}'}]}
                good = http(200, json.dumps({"jsonrpc": "2.0", "id": received[-1]["id"], "result": result}))
                self.wfile.write(good if received[1:] else first_reply)

        async def ask(port):
            settings = Settings(WorkspaceChoice(Workspace.at(repo.root), "argument"))
            bridge = Bridge(settings, lambda: f"127.0.0.1:{port}")
            try:
                return await bridge.call(Peer("test", "stdio"), *call)
            finally:
                await bridge.close()

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                return json.loads(asyncio.run(ask(server.server_port)).text), received
            finally:
                server.shutdown()

    return run


@pytest.mark.parametrize("reply", [HANG_UP, CUT_STREAM, CUT_BODY])
def test_when_the_owner_goes_away_a_read_is_repeated_and_a_write_is_not(exchange, reply):
    answer, received = exchange(READ, reply)
    assert (answer, len(received)) == ({"ok": True}, 2)
    answer, received = exchange(WRITE, reply)
    assert ("may or may not have been carried out" in answer["error"], len(received)) == (True, 1)


def test_a_write_that_a_stopping_owner_turned_away_is_sent_again(exchange):
    answer, received = exchange(WRITE, http(503, '{"error":"stopping"}'))
    assert (answer, len(received)) == ({"ok": True}, 2)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (http(401, '{"error":"No key."}'), "status 401: No key. Give this bridge the owner's key"),
        (http(404, "Nothing here.", "text/html"), "status 404: Nothing here. Check that it is the address"),
        (http(200, "<html>", "text/html"), "status 200"),
    ],
)
def test_a_refusal_is_passed_on_with_its_way_out(exchange, reply, told):
    answer, received = exchange(READ, reply)
    assert (told in answer["error"], len(received)) == (True, 1)


def test_a_bridge_gives_no_name_so_that_the_owner_tells_bridges_apart_by_session(exchange):
    _, (_, request) = exchange(READ, HANG_UP)
    assert request["params"]["_meta"][CLIENT_INFO_META_KEY]["name"] == ""
