import sqlite3
from contextlib import closing

import pytest

from m1nd_runtime.diagnostics.install_checks import check_runtime
from m1nd_runtime.errors import StateError
from m1nd_runtime.index.index import IndexRebuilt
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.workspace.state.durable import DurableFile


def names(call):
    return {node.name for node in call.snapshot.all_nodes()}


def spoil_unnoticed(shop, table="nodes"):
    """Damage that the seal does not show, so that only a query meets it."""
    shop.export()
    file = shop.runtime().index.file
    with closing(sqlite3.connect(file.path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (size,) = db.execute("PRAGMA page_size").fetchone()
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    with file.path.open("r+b") as raw:
        raw.seek((page - 1) * size)
        raw.write(b"\xff" * size)
    with closing(file.connect()) as db:
        file.seal(db)


def test_a_call_sees_one_state_of_the_files_and_the_next_sees_the_edit(shop):
    def edit_meanwhile(call):
        before = names(call)
        shop.write({"late.py": "def late(): ...\n"})
        return before, names(call)

    before, after = shop.run(edit_meanwhile)
    assert before == after
    assert "late" in shop.run(names) - after


def test_calls_on_one_runtime_keep_their_own_notices_and_snapshots(shop):
    runtime = shop.runtime()

    def outer(call):
        call.notify("mine")
        old = names(call)
        shop.write({"late.py": "def late(): ...\n"})
        new, theirs = Call(runtime).run(lambda other: (names(other), other.take_notices()))
        return new - old, theirs, call.take_notices()

    assert Call(runtime).run(outer) == ({"late", "late.py"}, [], ["mine"])


def test_a_notice_that_no_reply_carried_waits_for_the_next_once(shop):
    runtime = shop.runtime()
    for _ in range(3):
        Call(runtime).run(lambda call: call.notify("unheard"))
    assert [Call(runtime).run(Call.take_notices) for _ in range(2)] == [["unheard"], []]


@pytest.mark.parametrize("within_a_store", [False, True])
def test_a_question_starts_over_when_the_index_fails_under_it(shop, tmp_path, within_a_store):
    spoil_unnoticed(shop)
    store = DurableFile(tmp_path / "own.db", "The store", ["CREATE TABLE t (x)"])

    def ask(call):
        if not within_a_store:
            return names(call), call.take_notices()
        with store.read():
            return names(call), call.take_notices()

    found, notices = shop.run(ask)
    assert "vat" in found
    assert "The index was damaged" in notices[0]


def test_a_damaged_store_is_not_blamed_on_the_index(shop, tmp_path):
    (tmp_path / "own.db").write_bytes(b"not a database" * 500)

    def ask(call):
        names(call)
        DurableFile(tmp_path / "own.db", "The store", ["CREATE TABLE t (x)"]).check()

    with pytest.raises(StateError, match=r"The store .* is damaged"):
        shop.run(ask)
    assert not shop.runtime().index.file.path.with_suffix(".damaged").exists()


def test_a_write_is_never_repeated(shop):
    spoil_unnoticed(shop)
    writes = []

    def write(call):
        call.check_writable("A test")
        writes.append("done")
        return names(call)

    with pytest.raises(IndexRebuilt, match="Call again"):
        shop.run(write)
    assert writes == ["done"]
    assert "vat" in shop.run(names)


def test_a_released_snapshot_gives_way_to_a_current_one_also_on_a_server(shop):
    def edit_meanwhile(call):
        before = names(call)
        shop.write({"late.py": "def late(): ...\n"})
        call.release_snapshot()
        return names(call) - before

    shop.export()
    runtime = Runtime(shop.root, stays_warm=True)
    try:
        assert Call(runtime).run(edit_meanwhile) == {"late", "late.py"}
    finally:
        runtime.release()


def test_doctor_rebuilds_an_index_that_fails_under_one_of_its_checks(shop):
    rules = '{"ratified": true, "forbid": [["shop/tax", "gone"]]}'
    spoil_unnoticed(shop.write({"xray.manifest.json": rules}), "contents")
    checks = {each.id: each for each in shop.run(check_runtime)}
    assert ("gone" in checks["manifest"].detail, checks["index"].status) == (True, "warn")
    assert "was damaged" in checks["index"].detail
