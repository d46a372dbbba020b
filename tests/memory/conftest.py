import json

import pytest

from m1nd_runtime.memory.storage.sqlite_store import SqliteStore
from m1nd_runtime.wire import to_json
from tests.postgres import postgres_server
from tests.support import call_tool


@pytest.fixture(scope="session")
def server():
    with postgres_server() as started:
        yield started


@pytest.fixture
def team(server, monkeypatch):
    """Memory goes to the server's database, where each project without a remote has a namespace to itself."""
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url())


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request):
    if request.param == "postgres":
        request.getfixturevalue("team")


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "sqlite":
        opened = SqliteStore(tmp_path / "memory.db")
    else:
        opened = request.getfixturevalue("server").store(str(tmp_path))
    yield opened
    opened.close()


class Agent:
    """Tools as methods, on one runtime as in a server: `agent.recall(query="kiln")`."""

    def __init__(self, repo):
        self.repo = repo
        self.runtime = repo.runtime()

    def __getattr__(self, tool):
        return lambda **arguments: json.loads(to_json(call_tool(self.runtime, tool, arguments)))

    def learn(self, text, **arguments):
        return self.remember(text=text, **arguments)["id"]

    def found(self, query, **arguments):
        return [row["id"] for row in self.recall(query=query, **arguments)["results"]]

    def show(self, memory_id):
        return self.get_node(node_id=memory_id)

    def texts(self, memory_id):
        return [each["text"] for each in self.history(node_id=memory_id)["versions"]]

    def note(self, label, text, /, **claim):
        return self.memorize(node_label=label, claims=[{"label": "claim", "text": text, **claim}])


@pytest.fixture
def agent_in():
    agents = []
    yield lambda repo: agents.append(Agent(repo)) or agents[-1]
    for each in agents:
        each.runtime.release()


@pytest.fixture
def agent(agent_in, shop):
    return agent_in(shop)


@pytest.fixture
def memory(m1nd, shop):
    """`m1nd memory` in the shop."""
    return lambda *arguments: m1nd("memory", *arguments, "--repo", shop.root)
