"""The database itself: its schema, many writers, outages and its password."""

import os
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.storage.postgres import database, schema
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE
from tests.postgres import PASSWORD
from tests.serving import Owner, ToolError, connected
from tests.support import SHOP, Repo


@pytest.fixture
def fresh(server, monkeypatch):
    name = server.new_database()
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(name))
    return name


def test_many_can_meet_an_empty_database_at_once(server, fresh):
    together = threading.Barrier(8)

    def write(number):
        with closing(server.store("shop", database=fresh)) as store:
            together.wait()
            store.put(Memory("kiln", f"m{number}"))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, range(8)))
    assert server.sql("SELECT name, memories FROM m1nd.spaces", fresh) == [("shop", 8)]


def test_the_schema_changes_only_on_command(server, fresh, memory, agent, monkeypatch):
    claim = agent.learn("Tax is a fifth")
    with monkeypatch.context() as newer:
        newer.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later (id text)"))
        assert "migrate --schema" in memory("remember", "Rent is due").err
    assert agent.found("tax") == [claim]
    with monkeypatch.context() as newer:
        newer.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later (id text)"))
        assert memory("migrate", "--schema").json["format"] == len(schema.MIGRATIONS)
        assert agent.found("tax") == [claim]
    with pytest.raises(StateError, match="newer m1nd"):
        agent.learn("Rent is due")
    assert "newer m1nd" in memory("migrate", "--schema").err
    assert server.sql("SELECT count(*) FROM m1nd.memories", fresh) == [(1,)]


def test_a_database_of_the_first_format_opens(server, fresh, agent, memory, monkeypatch):
    server.sql(Path(__file__).with_name("postgres-v1.sql").read_text(), fresh)
    monkeypatch.setenv("M1ND_TEAM_NAMESPACE", "shop")
    assert memory("migrate", "--schema").json["format_before"] == 1
    new, old = agent.recall(query="rounding of totals")["results"]
    assert (new["text"], old["superseded_by"]) == ("Totals are rounded once, after tax", new["id"])
    assert [each["status"] for each in new["evidence"]] == ["unchanged"] * 3
    assert agent.texts(agent.found("降温")[0]) == ["窑炉用fan降温", "窑炉用水降温"]
    assert agent.remember(text=new["text"])["action"] == "skipped"


def test_a_role_needs_only_the_rights_that_the_manual_names(server, fresh, memory, monkeypatch):
    server.sql(f"CREATE ROLE {fresh} LOGIN PASSWORD '{PASSWORD}'")
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(fresh, user=fresh))
    assert "CREATE EXTENSION vector" in memory("list").err
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(fresh))
    server.sql("CREATE SCHEMA added; CREATE EXTENSION vector SCHEMA added", fresh)
    assert memory("migrate", "--schema").json["format_before"] == 0
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(fresh, user=fresh))
    assert "grant this role" in memory("list").err
    grants = "USAGE ON SCHEMA m1nd, added", "SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA m1nd"
    server.sql("; ".join(f"GRANT {each} TO {fresh}" for each in grants), fresh)
    assert memory("remember", "Tax is a fifth").json["action"] == "added"


def test_an_unfit_database_is_refused_untouched(server, fresh, memory, monkeypatch):
    server.sql("CREATE SCHEMA m1nd; CREATE TABLE m1nd.orders (id integer)", fresh)
    assert "another program's tables" in memory("list").err
    latin = server.new_database("ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    monkeypatch.setenv("M1ND_DATABASE_URL", server.url(latin))
    assert "encoded as LATIN1" in memory("list").err


def test_two_owners_and_eight_clients_lose_nothing_through_a_crash(server, fresh, tmp_path):
    clones = [Repo(tmp_path / name).write(SHOP).commit() for name in ("ana", "ben")]
    for each in clones:
        each.git("remote", "add", "origin", "git@git.example.invalid:acme/shop")
    added, edits, failures = {}, [], []
    busy, refused = threading.Semaphore(0), threading.Semaphore(0)
    is_back = threading.Event()

    def work(number):
        with connected(f"{owners[number % 2].url}/mcp") as agent:
            shared = agent.call("remember", text="Everyone says this")["id"]

            def write(turn):
                text = f"fact {turn} of client {number}"
                added[agent.call("remember", text=text)["id"]] = text
                edit = f"edit {turn} of client {number}"
                edits.append((agent.call("update_node", node_id=contested, content=edit)["version"], edit))

            try:
                for turn in range(1_000):
                    write(turn)
                    busy.release()
            except ToolError as error:
                failures.append(str(error))
            assert agent.call("seek", query="vat")["results"]
            refused.release()
            assert is_back.wait(120)
            write(-1)
            return shared

    with (
        Owner(clones[0].root, env={"M1ND_HOME": tmp_path / "one"}) as one,
        Owner(clones[1].root, env={"M1ND_HOME": tmp_path / "two"}) as two,
        ThreadPoolExecutor(8) as threads,
    ):
        owners = (one, two)
        contested = clones[0].call("remember", text="Contested")["id"]
        results = threads.map(work, range(8))
        try:
            assert all(busy.acquire(timeout=120) for _ in range(40))
            server.stop()
            assert all(refused.acquire(timeout=120) for _ in range(8))
        finally:
            server.stop()
            server.start()
            is_back.set()
        assert len(set(results)) == 1
    with closing(server.store("git.example.invalid/acme/shop", database=fresh)) as store:
        stored = {each.id: each.text for each in store.select(ONLY_ACTIVE)}
        versions = [(each.version, each.text) for each in store.versions(contested)]
    assert added.items() <= stored.items()
    assert len(set(stored.values())) == len(stored)
    assert set(edits) <= set(versions)
    assert [version for version, _ in versions] == list(range(1, len(versions) + 1))
    assert ["no local store stands in" in each for each in failures] == [True] * 8
    unsure = sum("not known whether" in each for each in failures)
    assert len(stored) - len(added) - 2 + len(versions) - len(edits) - 1 <= unsure
    assert "Zq7" not in "".join([*failures, *one.log, *two.log])
    assert not list(tmp_path.rglob("memory.db"))


def test_a_connection_that_was_cut_while_idle_costs_no_call(server, fresh, agent):
    agent.learn("Tax is a fifth")
    server.sql(f"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '{fresh}'")
    assert agent.remember(text="Rent is due")["action"] == "added"


def test_a_frozen_server_is_given_up_on_and_code_is_still_answered(server, fresh, agent, monkeypatch):
    claim = agent.learn("Tax is a fifth", evidence=["vat"])
    ((backend,),) = server.sql(
        f"SELECT pid FROM pg_stat_activity WHERE datname = '{fresh}' AND application_name = 'm1nd'"
    )
    monkeypatch.setattr(database, "BACKOFF_SECONDS", 1.0)
    os.kill(backend, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(database, "HANDSHAKE_SECONDS", 0.2)
            answer = agent.seek(query="vat")
    finally:
        os.kill(backend, signal.SIGCONT)
    assert answer["results"]
    assert "no answer" in answer["notices"][0]
    time.sleep(1)
    assert agent.found("tax") == [claim]


def test_a_question_does_not_wait_for_a_writer(server, fresh, agent, monkeypatch):
    monkeypatch.setenv("M1ND_TEAM_NAMESPACE", "shop")
    (claim,) = agent.note("Tax", "Tax is a fifth")["ids"]
    with closing(server.store("shop", database=fresh)) as store, store.writing():
        assert agent.found("tax") == [claim]
    assert agent.show(claim)["accesses"] == 0


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://owner:Zq7wrong@{at}/postgres",
        "postgresql://Zq7same:Zq7same@{at}/postgres",
        "postgresql://owner@{at}/postgres?password=Zq7wrong",
        "postgresql://owner@{at}/postgres?password=a&Zq7rest",
        "postgresql://owner:Zq7%zz@{at}/postgres",
        "postgresql://owner:Zq7%ff@{at}/postgres",
        "postgresql://owner:Zq7wrong@{at}/postgres?sslmode=never",
        "postgresql://owner:a@Zq7@{at}/postgres",
        "postgresql://127.0.0.1:{port}/Zq7@{at}/postgres",
        "postgresql://127.0.0.1:Zq7",
        "mysql://owner:Zq7@{at}/postgres",
        "host=127.0.0.1 port={port} password=Zq7 oops",
    ],
)
def test_the_password_is_never_shown(server, url, agent, memory, m1nd, shop, monkeypatch):
    monkeypatch.setenv("M1ND_DATABASE_URL", url.format(at=f"127.0.0.1:{server.port}", port=server.port))
    ran = memory("remember", "Tax is a fifth")
    with pytest.raises(StateError, match="M1ND_DATABASE_URL") as caught:
        agent.found("tax")
    assert (ran.code, "M1ND_DATABASE_URL" in ran.err) == (1, True)
    assert "Zq7" not in "".join([*ran[1:], *traceback.format_exception(caught.value)])


def test_the_password_is_in_no_reply_and_no_file(fresh, memory, m1nd, shop, agent, tmp_path):
    agent.note("Kiln", "It runs at 900")
    shown = [memory("status"), memory("migrate", "--to", "sqlite"), m1nd("doctor", "--repo", shop.root)]
    assert all(fresh in ran.out and "Zq7" not in ran.out + ran.err for ran in shown)
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"Zq7" in file.read_bytes()]


def test_without_the_driver_nothing_falls_back(team, memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "'.[postgres]'" in memory("remember", "Tax is a fifth").err
