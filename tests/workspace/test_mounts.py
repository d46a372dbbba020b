"""State on a network mount, for which a FUSE mount that calls itself sshfs stands."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from m1nd_runtime.errors import Busy
from m1nd_runtime.workspace.state.mounts import file_system_of, is_on_network
from tests.faults.sessions import Server, Writes
from tests.support import need, run_m1nd


@pytest.fixture
def share(tmp_path):
    exported, mounted = tmp_path / "exported", tmp_path / "the share"
    exported.mkdir()
    mounted.mkdir()
    subprocess.run([need("bindfs"), "--no-allow-other", "-o", "subtype=sshfs", exported, mounted], check=True)
    yield mounted
    subprocess.run([need("fusermount"), "-uz", mounted], check=True)


def with_a_log(folder):
    """The names of the databases whose header asks for a write-ahead log, and of such logs."""
    databases = [each.name for each in folder.rglob("*.db") if each.read_bytes()[18] == 2]
    return {*databases, *(each.name for each in folder.rglob("*.db-wal"))}


def test_no_store_or_cache_on_a_share_has_a_write_ahead_log(shop, share, tmp_path, monkeypatch):
    assert (is_on_network(share), is_on_network(tmp_path)) == (True, False)
    monkeypatch.setenv("M1ND_HOME", str(share))
    writes = Writes()
    with Server(shop.commit()) as server:
        for kind in Writes.KINDS:
            writes.make(server, kind)
        shop.write({"new.py": "def fresh(): ...\n"})
        assert "fresh" in str(server.call("north", task="fresh"))
        assert {each.name for each in share.rglob("*.db")} >= {"memory.db", "index.db", "extractions.db"}
        assert with_a_log(share) == set()
    assert (writes.lost(shop), shop.export()) == ([], shop.cold_export())


def test_stores_that_have_a_log_leave_it_and_lose_nothing(shop, share, tmp_path, monkeypatch):
    writes = Writes()
    with Server(shop.commit()) as server:
        for kind in Writes.KINDS:
            writes.make(server, kind)
    shutil.copytree(tmp_path / "state", share / "state")
    assert with_a_log(share) >= {"memory.db", "memory.db-wal", "index.db", "extractions.db"}
    monkeypatch.setenv("M1ND_HOME", str(share / "state"))

    def remember(number):
        return run_m1nd("memory", "remember", f"Oven {number} is hot", "--repo", shop.root).stderr

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(remember, range(4))) == [""] * 4
    assert (writes.lost(shop), len(shop.call("recall", query="oven")["results"])) == ([], 4)
    shop.write({"new.py": "x = 1\n"}).export()
    assert with_a_log(share) == set()


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        (b"/srv", b"ext4"),
        (b"/home/ana/.local", b"nfs4"),
        (b"/homework", b"ext4"),
        (b"/home/scratch/a", b"tmpfs"),
        (b"/mnt/my share", b"cifs"),
    ],
)
def test_the_mount_that_covers_a_folder_decides(folder, kind):
    table = rb"""auto.home /home autofs rw 0 0
        filer:/home /home nfs4 rw 0 0
        /dev/vda / ext4 rw 0 0
        tmpfs /home/scratch tmpfs rw 0 0
        //filer/my\040share /mnt/my\040share cifs rw 0 0"""
    assert file_system_of(folder, b"\n".join(map(bytes.strip, table.splitlines()))) == kind


def test_a_reader_that_holds_up_an_update_on_a_share_is_not_taken_for_damage(shop, share, monkeypatch):
    monkeypatch.setenv("M1ND_HOME", str(share))
    monkeypatch.setattr("m1nd_runtime.index.storage.database._BUSY_SECONDS", 0.05)
    shop.export()
    with closing(shop.runtime().index.file.connect()) as reader:
        reader.executescript("BEGIN; SELECT * FROM files")
        with pytest.raises(Busy, match="Nothing is damaged"):
            shop.write({"new.py": "x = 1\n"}).export()
    assert (shop.call("ingest").get("notices"), shop.export()) == (None, shop.cold_export())
