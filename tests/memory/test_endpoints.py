"""Model servers with the limits, addresses and errors of the real ones."""

import json
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from m1nd_runtime.memory.embeddings import endpoints
from tests.memory.test_mining import CAUSE, RULE, claude

AZURE = "/openai/deployments/tiny"
VERSION = "?api-version=2024-10-21"


class Models(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = asked.get("input") or [asked["messages"][-1]["content"]]
        server.seen.append((self.path, self.headers["Authorization"], self.headers["api-key"]))
        status, headers = server.busy.pop(0) if server.busy else (server.refuses(texts) or 200, {})
        server.statuses.append(status)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        vectors = [[float("kiln" in text or "oven" in text), float("van" in text)] for text in texts]
        picked = [
            {"sentence": int(line.partition(".")[0]), "kind": "fact", "text": each}
            for line in texts[0].splitlines()
            for each in (RULE, CAUSE)
            if each in line and "messages" in asked
        ]
        said = {"message": {"content": json.dumps({"memories": picked})}}
        if self.path.endswith(("/api/embed", "/api/chat")):
            body = said | {"embeddings": vectors}
        else:
            body = {"choices": [said], "data": [{"embedding": each} for each in vectors]}
        self.wfile.write(json.dumps(body if status == 200 else {"error": "refused"}).encode())

    def log_message(self, *_):
        pass


class Clock:
    """Sleeping moves it on at once."""

    def __init__(self):
        self.now = 1_800_000_000.0
        self.waits = []
        self.time = self.monotonic = lambda: self.now

    def sleep(self, seconds):
        self.now += seconds
        self.waits += [seconds] if seconds else []


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(endpoints, "time", clock := Clock())
    return clock


@pytest.fixture
def models(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Models) as server:
        server.seen, server.statuses, server.busy, server.refuses = [], [], [], lambda texts: None

        def use(base="/v1", key="k"):
            for kind in ("EMBED", "MINE"):
                monkeypatch.setenv(f"M1ND_{kind}_MODEL", "tiny")
                monkeypatch.setenv(f"M1ND_{kind}_URL", f"http://127.0.0.1:{server.server_port}{base}")
                monkeypatch.setenv(f"M1ND_{kind}_API_KEY", key)

        server.use = use
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def hundred(memory, tmp_path):
    """Memories without vectors. The fortieth is long."""
    texts = [f"fact number {n}" for n in range(100)]
    texts[39] = "the kiln " + "bricks " * 500
    lines = (json.dumps({"id": f"m-{n}", "text": text}) for n, text in enumerate(texts))
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    assert memory("import", tmp_path / "in.jsonl").json["added"] == 100


@pytest.fixture
def transcript(shop, tmp_path):
    turns = [("user", RULE), *[("user", f"Open drawer {n} for me.") for n in range(40)], ("assistant", CAUSE)]
    (file := tmp_path / "talk.jsonl").write_text("\n".join(map(json.dumps, claude(shop.root, *turns))))
    return file


def proposed(ran):
    return [each["text"] for each in ran.json["proposals"]]


@pytest.mark.usefixtures("hundred")
def test_a_text_that_is_too_long_is_cut_and_the_rest_keep_their_batches(agent, memory, models):
    models.use()
    models.refuses = lambda texts: 500 * any(len(each.split()) > 200 for each in texts)
    result = memory("embed").json
    assert (result["embedded"], result["without_vector"], len(models.seen) < 40) == (100, 0, True)
    again = agent.learn("the van " + "wheels " * 500)
    assert (agent.found("oven"), agent.found("oven " * 900), agent.found("caravan")) == (
        ["m-39"],
        ["m-39"],
        [again],
    )


@pytest.mark.usefixtures("hundred")
@pytest.mark.parametrize("status", [400, 413, 422])
def test_batches_shrink_to_what_the_server_takes_and_stay_so(memory, models, status):
    models.use()
    models.refuses = lambda texts: status * (len(texts) > 10)
    assert (memory("embed").json["embedded"], models.statuses.count(status)) == (100, 2)


@pytest.mark.usefixtures("hundred")
def test_a_text_that_is_refused_at_any_length_is_named_and_costs_no_other_its_vector(agent, memory, models):
    models.use()
    models.refuses = lambda texts: 400 * any("kiln" in each for each in texts)
    ran = memory("embed")
    assert (ran.code, "99 memories were embedded" in ran.err, "m-39" in ran.err) == (1, True, True)
    van, kiln = (
        each["id"]
        for each in agent.create_nodes(
            nodes=[{"label": each, "type": "fact"} for each in ("the van", "a small kiln")]
        )["results"]
    )
    assert (agent.found("caravan"), agent.found("small kiln")[0]) == ([van], kiln)


@pytest.mark.usefixtures("hundred")
def test_a_broken_server_is_not_asked_about_each_text(memory, models, transcript):
    models.use()
    models.refuses = lambda texts: 500
    assert (memory("embed").code, memory("mine", transcript).code, len(models.seen)) == (1, 1, 4)


@pytest.mark.usefixtures("hundred")
def test_the_wait_that_a_server_asks_for_is_kept(memory, models, clock, transcript):
    models.use()
    models.busy = [
        (429, {"Retry-After": formatdate(clock.now + 60, usegmt=True)}),
        (503, {"Retry-After": "7"}),
        (429, {"Retry-After": "soon"}),
    ]
    assert (memory("embed").json["embedded"], clock.waits) == (100, [60, 7, 4])
    models.busy = [(429, {"Retry-After": "30"})]
    assert (proposed(memory("mine", transcript)), clock.waits[3:]) == ([RULE, CAUSE], [30])


def test_a_question_does_not_sit_out_a_long_wait_and_the_server_is_left_alone(agent, models, clock):
    models.use()
    models.busy = [(429, {"Retry-After": "60"})]
    reply = agent.remember(text="the kiln")
    assert ("wait of 60 s" in reply["notices"][0], agent.found("kiln")) == (True, [reply["id"]])
    assert (len(models.seen), clock.waits) == (1, [])
    clock.now += 55
    assert (agent.found("oven"), clock.waits) == ([reply["id"]], [5])


def test_a_server_that_stays_busy_is_given_up(memory, models, clock):
    models.use()
    models.busy = [(429, {"Retry-After": "0"})] * 100
    ran = memory("embed")
    assert (ran.code, "answered 429" in ran.err) == (1, True)


def test_mining_sends_less_to_a_model_with_a_small_context(memory, models, transcript):
    models.use()
    models.refuses = lambda texts: 400 * (len(texts[0]) > 300 or "drawer 7 " in texts[0])
    ran = memory("mine", transcript)
    assert (proposed(ran), ran.json["unusable_answers"]) == ([RULE, CAUSE], 1)
    models.refuses = lambda texts: 400 * ("user:" in texts[0])
    assert "answered 400" in memory("mine", transcript).err


@pytest.mark.parametrize(
    ("base", "embed", "chat"),
    [
        ("/api", "/api/embed", "/api/chat"),
        ("/ollama/api/", "/ollama/api/embed", "/ollama/api/chat"),
        ("/api/v1?team=a", "/api/v1/embeddings?team=a", "/api/v1/chat/completions?team=a"),
        *(
            (start + VERSION, f"{AZURE}/embeddings{VERSION}", f"{AZURE}/chat/completions{VERSION}")
            for start in (AZURE, f"{AZURE}/", "", "/openai")
        ),
    ],
)
def test_a_documented_base_address_works(agent, memory, models, transcript, base, embed, chat):
    models.use(base)
    kiln = agent.learn("the kiln")
    assert (agent.found("oven"), proposed(memory("mine", transcript))) == ([kiln], [RULE, CAUSE])
    key = (None, "k") if VERSION in base else ("Bearer k", None)
    assert set(models.seen) == {(embed, *key), (chat, *key)}


def test_azure_s_whole_address_is_kept_and_an_entra_token_is_a_bearer(agent, models):
    models.use(whole := f"{AZURE}/embeddings{VERSION}", key="eyJ0.e30.c2ln")
    assert "notices" not in agent.remember(text="the kiln")
    assert set(models.seen) == {(whole, "Bearer eyJ0.e30.c2ln", None)}
