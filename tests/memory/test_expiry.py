"""Nothing that somebody stored goes by age or disuse, unless they asked for that."""

import json
import shutil
import time
from pathlib import Path

import pytest

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.upkeep.schedule import run_what_is_due
from m1nd_runtime.memory.vocabulary import Kind
from tests.serving import Owner, wait_until

LONG_AGO = "2020-01-01"
RULE = "Never run migrations against the production database by hand"
on_either_store = pytest.mark.usefixtures("either_store")


@pytest.fixture
def days_pass(monkeypatch):
    def move(days):
        before = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: before() + days * 86_400 * 10**9)

    return move


@pytest.fixture
def upkeep_after(shop, days_pass):
    def run(days):
        shop.run(lambda call: run_what_is_due(call, 3_600))
        days_pass(days)
        return shop.run(lambda call: run_what_is_due(call, 3_600))

    return run


def texts(memory, state):
    return {row["text"] for row in memory("list", "--state", state).json["results"]}


@on_either_store
def test_a_running_owner_archives_only_records_and_what_was_given_an_expiry(agent, shop, memory):
    for kind in Kind.__args__:
        agent.learn(f"An old {kind}", category=kind, created_at=LONG_AGO, importance=1)
    agent.learn("The freeze lasts until March", expires_at="2020-03-01")
    agent.learn("The freeze comes back", expires_at="30d")
    with Owner(shop.root, env={"M1ND_UPKEEP_SECONDS": 0.05}) as owner:
        wait_until(lambda: [each for each in agent.jspace(view="live")["events"] if each["kind"] == "upkeep"])
        assert owner.log == []
    assert texts(memory, "archived") == {"An old session", "An old event", "The freeze lasts until March"}
    assert "last_run" in agent.dream_status()


@pytest.mark.parametrize(
    ("setting", "gone"), [("", set()), ("ttl", {"A fact"}), ("all", {"A fact", "A trifle"})]
)
def test_a_setting_lets_upkeep_collect_by_age(agent, memory, monkeypatch, upkeep_after, setting, gone):
    agent.learn("A fact", category="fact")
    agent.learn("A trifle")
    monkeypatch.setenv("M1ND_MEMORY_GC", setting)
    upkeep_after(400)
    assert texts(memory, "archived") == gone


def test_a_mistyped_setting_archives_nothing_and_is_named(agent, memory, monkeypatch, upkeep_after):
    agent.learn("A fact", category="fact")
    monkeypatch.setenv("M1ND_MEMORY_GC", "yes")
    assert ("M1ND_MEMORY_GC is 'yes'" in upkeep_after(400)[0], texts(memory, "archived")) == (True, set())


@on_either_store
def test_an_expiry_holds_against_use_and_can_be_taken_away(agent, memory, upkeep_after):
    # Ninety days is also a fact's time to live.
    freeze, spared = (
        memory("remember", text, "--kind", "fact", "--imp", "5", "--expires", "90d", "-e", "vat").json["id"]
        for text in ("No deploys during the freeze", "Ask before a release")
    )
    event = agent.learn("The shop opened", category="event")
    for each in (spared, event):
        memory("edit", each, "--expires", "never")
    agent.update_node(node_id=freeze, content="No deploys at all during the freeze")
    for _ in range(3):
        agent.recall(query="freeze")
    assert ["expires_at" in agent.show(each) for each in (freeze, spared)] == [True, False]
    upkeep_after(91)
    assert texts(memory, "archived") == {"No deploys at all during the freeze"}
    agent.restore(id=freeze)
    assert agent.memory_gc(rule="expired")["total"] == 0
    with pytest.raises(InvalidInput, match="not an expiry"):
        agent.learn("Soon", expires_at="soonish")


def test_age_does_not_lower_the_grade(agent):
    old = agent.learn(RULE, category="advice", created_at=LONG_AGO)
    assert (agent.memory_quality()["expired"], "expires_at" in agent.show(old)) == (0, False)


def test_what_was_meant_to_last_is_not_folded_into_something_that_expires(agent, memory, upkeep_after):
    agent.learn("We moved to Postgres", category="event")
    agent.learn("We moved to Postgres", category="decision")
    agent.learn("Backups run nightly", expires_at="2d")
    agent.learn("Backups run nightly")
    agent.learn("The queue is Redis")
    assert "gives no expiry" in agent.remember(text="The queue is Redis", expires_at="2d")["notices"][0]
    agent.learn("The cache is shared", category="fact", created_at=LONG_AGO)
    agent.learn("A cache is shared", category="event")
    assert agent.memory_repair(repairs=["merge-duplicates"], dry_run=False)["total"] == 1
    upkeep_after(400)
    assert texts(memory, "archived") == {"A cache is shared"}


@pytest.fixture
def upgraded(agent):
    """The first release wrote this store. Its owner's upkeep ran after a person's gc, merge and forget."""
    agent.runtime.folders.data.mkdir(parents=True, exist_ok=True)
    shutil.copy(
        Path(__file__).with_name("memory-v1-after-upkeep.db"), agent.runtime.folders.data / "memory.db"
    )


@pytest.mark.parametrize("on_a_team", [False, True])
def test_one_command_brings_back_what_upkeep_archived(
    upgraded, agent, memory, request, upkeep_after, on_a_team
):
    if on_a_team:
        request.getfixturevalue("team")
        assert memory("migrate", "--to", "postgres").code == 0
    before = texts(memory, "active")
    dry = memory("restore", "--upkeep", "--dry-run").json
    assert (dry["total"], texts(memory, "active")) == (5, before)
    done = memory("restore", "--upkeep").json
    back = {RULE, "Glaze dries overnight", "A kiln runs at 900", "Stoneware needs 1260 degrees."}
    assert texts(memory, "active") - before == back | {"The till was moved"}
    assert {each["text"]: each["reason"][:19] for each in done["left"]} == {
        "Nothing is deployed during the audit": "it was given that e",
        "Invoices are numbered per year": "it was stored again",
    }
    assert {"The van is blue", "The kiln runs at 900!"} < texts(memory, "archived")
    assert memory("restore", "--upkeep").json["total"] == 0
    assert len(list(agent.runtime.folders.data.rglob("firing.light.md"))) == 1
    upkeep_after(100_000)
    assert back < texts(memory, "active")


def test_the_default_expiries_in_an_old_store_or_export_do_not_count(
    upgraded, memory, m1nd, repo, tmp_path, days_pass
):
    (tmp_path / "all.jsonl").write_text(memory("export").out)
    assert "expires_at" in json.loads(memory("export").out.splitlines()[1])
    assert m1nd("memory", "import", tmp_path / "all.jsonl", "--repo", repo.root).code == 0
    days_pass(100_000)
    for ran in (
        memory("gc", "--rule", "expired"),
        m1nd("memory", "gc", "--rule", "expired", "--repo", repo.root),
    ):
        assert [each["text"] for each in ran.json["archived"]] == ["Paired on the kiln door"]
    assert memory("gc").json["total"] == 4


@pytest.mark.parametrize("arguments", [(), ("m12345", "--upkeep"), ("m12345", "--dry-run")])
def test_restore_takes_an_id_or_upkeep(memory, arguments):
    ran = memory("restore", *arguments)
    assert (ran.code != 0, "either an id or --upkeep" in ran.out + ran.err) == (True, True)
