import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from m1nd_runtime.errors import NotFound
from tests.support import run_m1nd

MODEL = "Xenova/all-MiniLM-L6-v2"
TOPICS = (("kiln", "oven"), ("van", "lorry"))


class Endpoint(BaseHTTPRequestHandler):
    """Speaks both protocols, and knows two topics."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], asked["input"]))
        vectors = [
            [float(any(word in text for word in topic)) for topic in TOPICS] + [0.0] * self.server.padding
            for text in asked["input"]
        ]
        listed = {"data": [{"index": n, "embedding": each} for n, each in enumerate(vectors)][::-1]}
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(
            self.server.body
            or json.dumps({"embeddings": vectors} if self.path == "/api/embed" else listed).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.seen, server.padding, server.status, server.body = [], 0, 200, b""
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("M1ND_EMBED_MODEL", "topics")
        monkeypatch.setenv("M1ND_EMBED_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


@pytest.mark.parametrize(("base", "path"), [("", "/api/embed"), ("/v1/", "/v1/embeddings")])
def test_an_endpoint_finds_by_meaning_and_never_sees_a_secret(agent, endpoint, monkeypatch, base, path):
    monkeypatch.setenv("M1ND_EMBED_URL", os.environ["M1ND_EMBED_URL"] + base)
    monkeypatch.setenv("M1ND_EMBED_API_KEY", "k")
    if base:
        monkeypatch.setattr("m1nd_runtime.memory.storage.vectors.find_spec", lambda name: None)
    kiln, _ = agent.create_nodes(
        nodes=[{"label": each, "type": "fact"} for each in ("kiln password=sesame42", "the van")]
    )["results"]
    assert (agent.found("oven password=sesame42"), agent.found("oven"), agent.found("weather")) == (
        [kiln["id"]],
        [kiln["id"]],
        [],
    )
    assert ({each[:2] for each in endpoint.seen}, "sesame" in str(endpoint.seen)) == (
        {(path, "Bearer k")},
        False,
    )


def test_the_vector_of_a_write_that_failed_is_not_taken_for_the_next_one_s(agent, endpoint):
    with pytest.raises(NotFound):
        agent.remember(text="the kiln is hot", supersedes=["m000000"])
    van = agent.learn("the van is late")
    assert (agent.found("oven"), agent.found("lorry")) == ([], [van])


def test_each_namespace_feeds_a_mind(agent, endpoint):
    for number in range(6):
        agent.learn(f"kiln fact {number}", namespace="works")
    agent.learn("the van", namespace="roads")
    known, strange = agent.recall(query="oven")["mind"], agent.recall(query="oven", namespace="roads")["mind"]
    assert known == {
        "namespace": "works",
        "familiarity": pytest.approx((1 - 0.995**5) * 6 / 7, rel=0.01),
        "maturity": pytest.approx(6 * (1 - 0.995**5), rel=0.01),
    }
    assert strange == {"namespace": "roads", "familiarity": 0, "maturity": 0}


def test_a_change_of_width_or_model_is_said_and_mended(agent, endpoint, monkeypatch):
    kiln = agent.learn("the kiln")
    endpoint.padding = 3
    replies = [agent.recall(query="oven")]
    monkeypatch.setenv("M1ND_EMBED_MODEL", "another")
    replies.append(agent.recall(query="oven"))
    for reply in replies:
        assert (reply["results"][0]["id"], "no vector by this model" in reply["notices"][0]) == (kiln, True)
    assert "notices" not in agent.recall(query="oven")


@pytest.mark.parametrize(
    ("status", "body"),
    [(500, b""), (200, b"<html>"), (200, b'{"embeddings": [[NaN]]}'), (200, b'{"data": []}')],
)
def test_a_failing_endpoint_loses_no_text(agent, endpoint, memory, status, body):
    endpoint.status, endpoint.body = status, body
    reply = agent.remember(text="the kiln")
    assert ("unavailable" in reply["notices"][0], agent.found("kiln"), memory("embed").code) == (
        True,
        [reply["id"]],
        1,
    )
    endpoint.status, endpoint.body = 200, b""
    assert (memory("embed").json["embedded"], agent.found("oven")) == (1, [reply["id"]])


def test_a_key_that_cannot_be_sent_is_named_and_not_shown(agent, endpoint, monkeypatch):
    monkeypatch.setenv("M1ND_EMBED_API_KEY", "“sesame”")
    (notice,) = agent.remember(text="the kiln")["notices"]
    assert ("M1ND_EMBED_API_KEY" in notice, "sesame" in notice, endpoint.seen) == (True, False, [])


def test_a_missing_model_is_said_and_words_still_work(agent, monkeypatch, tmp_path):
    monkeypatch.setenv("M1ND_EMBED_MODEL", str(tmp_path / "none"))
    kiln = agent.learn("the kiln")
    reply = agent.recall(query="kiln")
    assert (reply["results"][0]["id"], "no model.onnx" in reply["notices"][0]) == (kiln, True)


def hub_cache():
    """The user's own, so that the model is fetched only once."""
    return Path(os.environ.get("HF_HOME") or Path(os.environ["REAL_HOME"], ".cache/huggingface"))


def run_with_the_hub(*arguments, **variables):
    """The hub's library reads its variables once, so it gets a process."""
    ran = run_m1nd(*arguments, env=os.environ | variables | {"HF_HOME": str(hub_cache())}, timeout=600)
    if ran.returncode and not list(hub_cache().glob("hub/*Xenova*MiniLM-L6*/snapshots/*/onnx/model.onnx")):
        pytest.skip(f"{MODEL} cannot be fetched: {ran.stderr}")
    return ran


def test_a_real_model_from_the_hub_and_from_a_folder(shop, agent, monkeypatch):
    for text in ("The furnace is too hot for porcelain", "Invoices are due in thirty days"):
        agent.learn(text)
    ran = run_with_the_hub("memory", "embed", "--repo", shop.root, M1ND_EMBED_MODEL=MODEL)
    assert json.loads(ran.stdout)["embedded"] == 2
    monkeypatch.setenv("M1ND_EMBED_MODEL", str(next(hub_cache().glob("hub/*Xenova*MiniLM-L6*/snapshots/*"))))
    reply = agent.recall(query="oven temperature when firing ceramics")
    assert ([row["text"][:11] for row in reply["results"]], "notices" in reply) == (["The furnace"], False)
    assert agent.found("kubernetes ingress") == []
