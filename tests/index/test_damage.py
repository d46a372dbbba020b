import os
import random
from contextlib import closing

import pytest

from tests.support import many_modules


def overwritten(data, share):
    start = int(len(data) * share) // 4096 * 4096
    return data[:start] + random.Random(share).randbytes(4096) + data[start + 4096 :]


DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "last page lost": lambda data: data[:-4096],
    "not a database": lambda data: b"hello" * 1000,
    "zeroed in the middle": lambda data: data[: len(data) // 2] + bytes(8192) + data[len(data) // 2 + 8192 :],
    **{
        f"garbage at {share}": lambda data, share=share: overwritten(data, share) for share in (0.1, 0.5, 0.9)
    },
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_index_is_set_aside_and_rebuilt_with_a_word(shop, settled, kind):
    expected = shop.write(many_modules(30)).export()
    runtime = shop.runtime()
    project_id, file = runtime.project_id, runtime.index.file.path
    file.write_bytes(DAMAGE[kind](file.read_bytes()))
    reply = shop.call("seek", query="Cart.total")
    assert reply["results"][0]["label"] == "Cart.total"
    assert "damaged" in reply["notices"][0]
    assert file.with_suffix(".damaged").exists()
    assert (shop.export(), shop.runtime().project_id) == (expected, project_id)
    assert "notices" not in shop.call("seek", query="Cart.total")


def test_damage_that_shows_only_while_answering_is_mended_too(shop, settled):
    shop.export()
    index = shop.runtime().index.file
    db = index.connect()
    db.execute("UPDATE contents SET passages = x'00'")
    index.seal(db)
    db.close()
    reply = shop.call("seek", query="Cart.total")
    assert (reply["results"][0]["label"], len(reply["notices"])) == ("Cart.total", 1)


def test_an_index_that_was_only_touched_is_kept(shop, settled):
    shop.export()
    shop.runtime().index.file.path.touch()
    reply = shop.call("ingest")
    assert (reply["files_parsed"], "notices" in reply) == (0, False)


def test_an_index_of_another_version_or_a_deleted_one_is_rebuilt_quietly(shop, settled, monkeypatch):
    expected = shop.export()
    shop.runtime().index.file.path.unlink()
    assert "notices" not in shop.call("ingest")
    for module in ("index", "storage.database", "storage.extraction_cache"):
        monkeypatch.setattr(f"m1nd_runtime.index.{module}.code_fingerprint", lambda: "another")
    reply = shop.call("ingest")
    assert (reply["files_parsed"], "notices" in reply) == (reply["files_indexed"], False)
    assert shop.export() == expected


@pytest.mark.parametrize("kind", ["not a database", "garbage at 0.5"])
def test_a_damaged_extraction_cache_costs_only_time(shop, kind):
    expected = shop.export()
    index = shop.runtime().index
    cache = index.project_cache / "extractions.db"
    cache.write_bytes(DAMAGE[kind](cache.read_bytes()))
    index.file.discard(keep_as_damaged=False)
    assert shop.export() == expected


def test_a_log_that_is_cut_short_under_an_open_index_is_damage(shop):
    shop.export()
    file = shop.runtime().index.file
    with closing(file.connect()) as reader:
        # A reader keeps the next update in the log.
        reader.execute("BEGIN").execute("SELECT * FROM meta").fetchall()
        expected = shop.write({"late.py": "def late(): ...\n"}).export()
        reader.rollback()
        os.truncate(f"{file.path}-wal", 100)
        assert shop.export() == expected
