import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.jspace.leases import CAPACITY
from m1nd_runtime.memory.jspace.store import JspaceStore, leased_ids
from m1nd_runtime.memory.upkeep.schedule import run_what_is_due
from tests.postgres import postgres_server
from tests.serving import Owner, stdio, wait_until

HOUR = 3_600


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on by so many seconds."""

    def move(seconds):
        before = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: before() + seconds * 10**9)

    return move


def remember(repo, text, **arguments):
    return repo.call("remember", text=text, **arguments)["id"]


def events(repo):
    found = repo.call("jspace", view="live", limit=100)["events"]
    return [(each["kind"], each.get("memory_id")) for each in found]


def test_the_best_sound_memories_get_leases(shop):
    plain = [
        remember(shop, f"Shelf {number} holds item{number}.", importance=2) for number in range(CAPACITY)
    ]
    best = remember(shop, "Receipts are kept for ten years.", importance=5)
    stale = remember(shop, "The rate is a fifth.", importance=5, evidence=["shop/tax.py"])
    event = remember(shop, "The till was moved.", importance=5, category="event")
    shop.write({"shop/tax.py": "RATE = 1\n"})
    assert shop.call("jspace")["workspace"][0]["id"] == best
    assert not leased_ids(shop.runtime())

    assert shop.call("jspace_feedback", enabled=True)["leased"] == CAPACITY
    leased = leased_ids(shop.runtime())
    assert best in leased
    assert not leased & {stale, event}
    (outsider,) = set(plain) - leased
    shop.call("update_node", node_id=outsider, importance=1)
    shop.call("jspace_feedback", enabled=True)
    (displaced,) = leased - leased_ids(shop.runtime())
    shop.call("recall", query="receipts")
    assert {("entered", outsider), ("left", displaced), ("consumed", best), ("created", event)} <= {
        *events(shop)
    }

    assert shop.call("jspace_feedback", enabled=False)["leased"] == 0
    assert not leased_ids(shop.runtime())


def test_a_lease_raises_a_memory_in_recall_and_spares_it(repo):
    lesser = remember(repo, "The kiln is red.", importance=2)
    repo.call("jspace_feedback", enabled=True)
    other = remember(repo, "The kiln is hot.", importance=2)
    assert [each["id"] for each in repo.call("memory_gc", threshold=1)["archived"]] == [other]

    def scores():
        return {row["id"]: row["score"] for row in repo.call("recall", query="kiln")["results"]}

    favoured = scores()
    repo.call("jspace_feedback", enabled=False)
    plain = scores()
    assert favoured[lesser] / favoured[other] == pytest.approx(1.08 * plain[lesser] / plain[other], rel=0.01)


def test_a_lease_lapses_unless_an_owner_renews_it(repo, later):
    memory = remember(repo, "Receipts are kept for ten years.")
    repo.call("jspace_feedback", enabled=True)
    later(HOUR)
    repo.run(lambda call: run_what_is_due(call, HOUR))
    later(2 * HOUR - 60)
    assert leased_ids(repo.runtime()) == {memory}
    later(120)
    assert not leased_ids(repo.runtime())
    assert "lease_until_ms" not in repo.call("jspace")["workspace"][0]
    assert events(repo)[0] == ("left", memory)
    later(31 * 24 * HOUR)
    assert events(repo) == []


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request, monkeypatch):
    with ExitStack() as stack:
        if request.param == "postgres":
            monkeypatch.setenv("M1ND_DATABASE_URL", stack.enter_context(postgres_server()).url())
        yield


def test_of_several_owners_one_does_the_chores(repo, later, either_store):
    assert repo.run(lambda call: run_what_is_due(call, HOUR)) == []
    assert not (repo.runtime().folders.data / "memory.db").exists()
    old = remember(repo, "The till was moved.", category="event", created_at="2020-01-01")
    assert repo.run(lambda call: run_what_is_due(call, HOUR)) == []
    later(24 * HOUR)
    with ThreadPoolExecutor(4) as threads:
        reports = list(threads.map(lambda _: repo.run(lambda call: run_what_is_due(call, HOUR)), range(4)))
    assert [each[0] for each in reports if each] == ["expiry: 1 archived"]
    assert ("expired", old) in events(repo)
    assert repo.call("restore", id=old)["version"] == 3


def test_an_owner_keeps_the_schedule_and_other_servers_feed_it(shop):
    old = remember(shop, "The till was moved.", category="event", created_at="2020-01-01")
    with Owner(shop.root, env={"M1ND_UPKEEP_SECONDS": 0.05}) as owner:
        wait_until(lambda: ("expired", old) in events(shop))
        assert owner.log == []
    with stdio(shop.root) as agent:
        agent.call("seek", query="rounding " * 12 + "sk-" + "a1" * 20, agent_id="ada")
        agent.call("remember", text="Totals are rounded once.", agent_id="bob")
    activity = shop.call("jspace", view="raw")
    assert [(each["agent"], each["tool"]) for each in activity["calls"]] == [
        ("bob", "remember"),
        ("ada", "seek"),
    ]
    assert "a1a1" not in activity["calls"][1]["subject"]
    assert [each["name"] for each in activity["agents"]] == ["bob", "ada"]
    funnel = shop.call("jspace")["funnel"]
    assert (funnel["calls"], funnel["calls_that_stored"], funnel["memories"]) == (2, 1, 1)


def test_an_interval_must_be_a_number(repo, monkeypatch):
    monkeypatch.setenv("M1ND_UPKEEP_SECONDS", "1h")
    with pytest.raises(InvalidInput, match="M1ND_UPKEEP_SECONDS"):
        repo.call("jspace_feedback")


def test_the_first_format_still_opens(repo):
    store = JspaceStore(repo.runtime())
    store.file.path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store.file.path)) as db:
        db.executescript((Path(__file__).parent / "jspace-v1.sql").read_text())
    assert (store.loop().is_on, store.leases(1_500)) == (True, {"m3f9c2a71b4d0": 2_000})
    assert [each.kind for each in store.events(1_500, 10)] == ["entered", "feedback"]
    assert store.calls(0, 10)[0].subject == "rounding"
