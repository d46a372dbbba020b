"""Leases of the global workspace, with real owners and the real clock. A lease lasts two seconds."""

import signal
import time

import pytest

from tests.postgres import postgres_server
from tests.serving import Owner, stdio, wait_until


@pytest.fixture(autouse=True)
def short_beat(home, monkeypatch):
    monkeypatch.setenv("M1ND_UPKEEP_SECONDS", "1")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, home, monkeypatch):
    if request.param == "sqlite":
        yield None
        return
    with postgres_server() as server:
        monkeypatch.setenv("M1ND_DATABASE_URL", server.url())
        yield server


def leases(agent):
    seats = agent.call("jspace")["workspace"]
    return {seat["id"]: seat["lease_until_ms"] for seat in seats if "lease_until_ms" in seat}


def story(agent, memory):
    """How it entered and left, oldest first."""
    events = reversed(agent.call("jspace", view="live")["events"])
    return [
        each["detail"] if each["kind"] == "left" else "entered"
        for each in events
        if each.get("memory_id") == memory and each["kind"] in ("entered", "left")
    ]


def renewed(agent, memory):
    """Waits for a lease that was given after this call began."""
    later = time.time() * 1000 + 2000
    wait_until(lambda: leases(agent).get(memory, 0) > later)


def test_a_lease_is_renewed_lapses_with_its_owner_and_returns_with_the_next(shop, database):
    with stdio(shop.root) as agent:
        memory = agent.call("remember", text="Receipts are kept for ten years.")["id"]
        with Owner(shop.root) as owner:
            assert agent.call("jspace_feedback", enabled=True)["enabled"]
            for _ in range(3):
                renewed(agent, memory)
            assert owner.log == []
        wait_until(lambda: not leases(agent))
        assert story(agent, memory)[-1] == "its lease lapsed"
        assert agent.call("recall", query="receipts")["results"][0]["id"] == memory
        with Owner(shop.root) as owner:
            renewed(agent, memory)
            assert story(agent, memory)[-2:] == ["its lease lapsed", "entered"]
            # A laptop that sleeps stops its owner without ending it.
            owner.process.send_signal(signal.SIGSTOP)
            wait_until(lambda: not leases(agent))
            owner.process.send_signal(signal.SIGCONT)
            renewed(agent, memory)
            assert agent.call("jspace_feedback", enabled=False)["leased"] == 0
            assert (leases(agent), owner.log) == ({}, [])


def test_renewal_follows_the_code_and_the_store(shop, database):
    with Owner(shop.root), Owner(shop.root) as second, stdio(shop.root) as agent:
        agent.call("jspace_feedback", enabled=True)
        kept = agent.call("remember", text="Receipts are kept for ten years.")["id"]
        stale = agent.call("remember", text="The rate is a fifth.", evidence=["shop/tax.py"])["id"]
        retired = agent.call("remember", text="The till is by the door.")["id"]
        wait_until(lambda: leases(agent).keys() == {kept, stale, retired})
        second.process.kill()
        shop.write({"shop/tax.py": "RATE = 1\n"})
        agent.call("delete_node", node_id=retired)
        renewed(agent, kept)
        wait_until(lambda: leases(agent).keys() == {kept} and agent.call("jspace_feedback")["leased"] == 1)
        assert "entered" not in (story(agent, stale)[-1], story(agent, retired)[-1])


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_renewal_goes_on_after_the_database_was_away(shop, database):
    with Owner(shop.root) as owner, stdio(shop.root) as agent:
        memory = agent.call("remember", text="Receipts are kept for ten years.")["id"]
        agent.call("jspace_feedback", enabled=True)
        renewed(agent, memory)
        database.stop()
        wait_until(lambda: any("Upkeep will be tried again" in line for line in owner.log))
        wait_until(lambda: agent.call("jspace_feedback")["leased"] == 0)
        database.start()
        renewed(agent, memory)
