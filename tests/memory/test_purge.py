"""After a purge, no file holds the memory's bytes."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.storage.vectors import pack
from m1nd_runtime.missions.store import MissionStore
from m1nd_runtime.runtime.call import Call
from tests.memory.test_embeddings import endpoint  # noqa: F401
from tests.postgres import PASSWORD
from tests.serving import Owner, connected, wait_until
from tests.support import run_m1nd

# These survive stemming, so they are found in the full-text index too.
FIRST, SECOND = "zqxvorn", "wyjkplub"
TEXT = f"KilnWorks keeps the {FIRST} ledger"


def holding(folder, *words):
    sought = [word if isinstance(word, bytes) else word.encode() for word in words or (FIRST, SECOND)]
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path.name for path in files if any(each in path.read_bytes().lower() for each in sought))


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.mark.usefixtures("either_store")
def test_a_preview_changes_nothing_and_yes_erases_every_version_copy_and_concept(agent, memory, state):
    merged = agent.learn(TEXT.replace("the", "a"))
    doomed = agent.learn(TEXT, tags=[FIRST], evidence=["vat"])
    agent.memory_repair(repairs=["merge-duplicates"], dry_run=False)
    staying = [agent.learn(f"KilnWorks sells {each}") for each in ("brick", "felt", "cones")]
    agent.link(source=staying[0], target=doomed, type="supports", note=FIRST)
    (concept,) = [each["id"] for each in agent.dream(dry_run=False)["changes"] if each["action"] == "concept"]
    agent.update_node(node_id=doomed, content=f"It is called {SECOND} now " + "and more " * 3_000)
    preview = memory("purge", doomed[:6]).json
    assert ({each["id"] for each in preview["memories"]}, preview["dry_run"]) == (
        {doomed, merged, concept},
        True,
    )
    assert agent.found(SECOND)[0] == doomed
    done = memory("purge", doomed, "--yes")
    assert (done.json["versions"], done.json["still_in"], SECOND in done.out) == (
        preview["versions"],
        [],
        False,
    )
    assert holding(state) == []
    assert (agent.found(SECOND), set(agent.found("KilnWorks sells"))) == ([], set(staying))
    assert FIRST not in memory("export").out + memory("log").out
    assert memory("show", doomed).code != 0
    assert memory("purge", doomed[:6], "--yes").json["memories"] == []
    assert agent.found(agent.show(agent.learn("The van is blue"))["text"])


def test_a_server_that_has_the_store_open_keeps_no_bytes_and_goes_on(shop, state):
    with Owner(shop.root) as owner, connected(f"{owner.url}/mcp") as client:
        client.call("memorize", node_label="Kiln", claims=[{"label": "heat", "text": "It runs at 900"}])
        wait_until(lambda: list(state.rglob("jspace.db")))
        reply = client.call("memorize", node_label="Ledger", claims=[{"label": FIRST, "text": TEXT}])
        client.call("recall", query=f"who has {FIRST}")
        client.call("north", task="the ledger of KilnWorks")
        wait_until(lambda: "north" in str(shop.call("jspace", view="raw")))
        # Builds of SQLite differ in whether they overwrite a page that they free.
        with closing(sqlite3.connect(next(state.rglob("memory.db")))) as db:
            db.executescript(
                "PRAGMA secure_delete = OFF; CREATE TABLE t AS SELECT * FROM versions; DROP TABLE t"
            )
        assert {"memory.db-wal", "jspace.db-wal", "ledger.light.md"} <= set(holding(state))
        assert run_m1nd("memory", "purge", reply["ids"][0], "--yes", "--repo", shop.root).returncode == 0
        assert holding(state) == []
        assert client.call("recall", query=f"{TEXT[:9]} ledger")["results"] == []
        assert len(client.call("recall", query="kiln 900")["results"]) == 1


@pytest.mark.usefixtures("either_store")
def test_a_claim_goes_from_its_note_s_file_history_and_edits_and_the_others_stay(agent, memory, state):
    claims = [{"label": "ledger", "text": f"[x] # {TEXT}\n# more"}, {"label": "fuel", "text": "It burns gas"}]
    reply = agent.memorize(node_label="Kiln", claims=claims)
    file = Path(reply["path"])
    file.write_text(file.read_text() + "\n[𝔻 confidence: very]\n")
    agent.memorize(
        node_label="Kiln", claims=[{"label": "ledger", "text": f"KilnWorks keeps the {SECOND} ledger"}]
    )
    file.with_name("copy.light.md").write_text(file.read_text())
    assert len(memory("purge", reply["ids"][0]).json["files"]) == 4
    assert memory("purge", reply["ids"][0], "--yes").code == 0
    assert holding(state) == []
    assert len([each for each in holding(state, "it burns gas") if ".light.md" in each]) == 4
    assert [row["id"] for row in agent.recent()["results"]] == reply["ids"][1:]


def test_the_only_claim_takes_its_note_s_name_with_it(agent, memory, state):
    agent.note(SECOND, "KilnWorks keeps a ledger")
    memory("purge", agent.note(SECOND, TEXT)["ids"][0], "--yes")
    assert (holding(state), list(state.rglob(f"*{SECOND}*"))) == ([], [])


def test_the_vector_and_the_mind_that_it_fed_go(agent, memory, state, endpoint):  # noqa: F811
    doomed = agent.learn(f"The kiln and the van of {FIRST}")
    with open_bank(Call(agent.runtime)) as bank:
        vector = pack(bank.store.stored_vectors([doomed])[doomed][1]).lower()
        assert bank.store.settings("mind:")
        assert holding(state, vector)
        assert memory("purge", doomed, "--yes").json["vectors"] == 1
        assert (holding(state, vector), bank.store.settings("mind:")) == ([], {})
    assert agent.found("oven") == []


def test_the_mission_that_a_claim_came_from_loses_its_text_too(agent, memory, state):
    mission = {
        "mission_id": agent.mission_start(task="cart total", agent_id="bo")["mission_id"],
        "agent_id": "bo",
    }
    agent.mission_verify(**mission, claim=TEXT, evidence_refs=["file_read:shop/tax.py:3"], operation_key="k")
    agent.mission_close(**mission, write_light_memory=True)
    assert memory("purge", agent.found(FIRST)[0], "--yes").json["still_in"] == []
    assert holding(state) == []
    with closing(MissionStore(agent.runtime.folders.data)) as missions:
        assert "[PURGED]" in str(missions.get(mission["mission_id"]).entries)


def test_other_stores_are_purged_and_other_memories_are_named(agent, memory, state, tmp_path):
    doomed = agent.learn(TEXT)
    (tmp_path / "all.jsonl").write_text(memory("export").out)
    memory("store", "create", "spare")
    memory("import", tmp_path / "all.jsonl", "--store", "spare")
    memory("store", "remove", "spare")
    quoting = agent.learn(f"Bo says: {TEXT}, since May")
    done = memory("purge", doomed, "--yes").json
    assert (len(done["stores"]), [each["id"] for each in done["also_in"]]) == (2, [quoting])
    memory("purge", quoting, "--yes")
    assert holding(state) == []


def test_a_file_that_still_holds_the_text_is_named_and_fails_the_command(agent, memory):
    doomed = agent.learn(TEXT)
    (backup := agent.runtime.folders.data / "memory.db.bak").write_text(TEXT)
    ran = memory("purge", doomed, "--yes")
    assert (ran.code, json.loads(ran.out)["still_in"]) == (1, [str(backup)])


def test_a_reader_that_blocks_the_rewrite_fails_it_and_a_second_run_finishes(
    agent, memory, state, monkeypatch
):
    doomed = agent.learn(TEXT)
    monkeypatch.setattr("m1nd_runtime.workspace.state.durable.BUSY_SECONDS", 0.1)
    with closing(sqlite3.connect(next(state.rglob("memory.db")), isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM versions").fetchall()
        ran = memory("purge", doomed, "--yes")
        assert (ran.code != 0, "run this command again" in ran.out + ran.err) == (True, True)
    assert (memory("purge", doomed, "--yes").code, holding(state)) == (0, [])


def test_a_wrong_id_or_a_read_only_run_erases_nothing(agent, memory, monkeypatch):
    assert memory("purge", "m0000000", "--yes").code != 0
    doomed = agent.learn(TEXT)
    assert memory("purge", doomed, "m0000000", "--yes").code != 0
    monkeypatch.setenv("M1ND_READ_ONLY", "1")
    assert (memory("purge", doomed, "--yes").code != 0, agent.found(FIRST)) == (True, [doomed])


def test_postgres_keeps_no_bytes_in_its_tables_and_a_migration_does_not_bring_them_back(
    agent, memory, server, state, monkeypatch, tmp_path
):
    doomed, staying = agent.learn(TEXT), agent.learn("The van is blue")
    with closing(sqlite3.connect(own := next(state.rglob("memory.db")))) as db:
        db.execute("VACUUM INTO ?", (str(tmp_path / "teammate.db"),))
    database = server.new_database()
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(database))
    memory("migrate", "--to", "postgres")
    agent.update_node(node_id=doomed, content=f"KilnWorks keeps the {SECOND} ledger")
    ((number,),) = server.sql(f"SELECT oid FROM pg_database WHERE datname = '{database}'")
    server.sql("CHECKPOINT")
    assert holding(server.folder / f"data/base/{number}")
    assert len(memory("purge", doomed, "--yes").json["stores"]) == 2
    server.sql("CHECKPOINT")
    assert holding(server.folder / f"data/base/{number}") == holding(state) == []
    agent.runtime.release()
    for log in own.parent.glob("memory.db-*"):
        log.unlink()
    (tmp_path / "teammate.db").replace(own)
    assert memory("migrate", "--to", "postgres").json["added"] == 0
    assert [row["id"] for row in agent.recent()["results"]] == agent.found("van") == [staying]


def test_a_member_who_cannot_rewrite_the_tables_is_told_what_is_left(agent, memory, server, monkeypatch):
    database = server.new_database()
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(database))
    doomed = agent.learn(TEXT)
    server.sql(
        f"CREATE ROLE eraser LOGIN PASSWORD '{PASSWORD}'; GRANT USAGE ON SCHEMA m1nd TO eraser;"
        " GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA m1nd TO eraser",
        database,
    )
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(database, "eraser"))
    assert "VACUUM (FULL" in memory("purge", doomed, "--yes").json["notices"][-1]
    assert server.sql(
        "SELECT (SELECT count(*) FROM m1nd.versions), count(*) FROM m1nd.vocabulary", database
    ) == [(0, 0)]


def test_a_teammate_s_note_files_follow_a_purge(team, memory, m1nd, shop, monkeypatch, tmp_path):
    monkeypatch.setenv("M1ND_TEAM_NAMESPACE", str(tmp_path))
    elsewhere = ("--repo", shop.root, "--runtime-dir", tmp_path / "elsewhere")
    for text in (TEXT, f"KilnWorks keeps the {SECOND} ledger"):
        claims = [{"label": "ledger", "text": text}, {"label": "fuel", "text": "It burns gas"}]
        reply = m1nd(
            "call", "memorize", json.dumps({"node_label": "Kiln", "claims": claims}), *elsewhere
        ).json
    assert len(holding(tmp_path / "elsewhere")) == 2
    assert memory("purge", reply["ids"][0], "--yes").code == 0
    assert m1nd("memory", "list", *elsewhere).json["total"] == 1
    assert (holding(tmp_path / "elsewhere"), len(holding(tmp_path / "elsewhere", "it burns gas"))) == ([], 2)
