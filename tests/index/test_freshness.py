import os
import shutil

import pytest

from m1nd_runtime.workspace import listing
from tests.support import many_modules

SCALE = "def weigh():\n    return 1\n"
CART = "from scale import weigh\n\ndef total():\n    return weigh()\n"
CALL = ("cart.py::total", "scale.py::weigh")


@pytest.fixture
def pair(repo):
    repo.write({"scale.py": SCALE, "cart.py": CART})
    assert repo.edges() == {CALL}
    yield repo
    assert repo.export() == repo.cold_export()


def test_a_rename_and_a_cut_leave_nothing_behind(pair):
    (pair.root / "cart.py").rename(pair.root / "basket.py")
    pair.write({"scale.py": "x = 1\n"})
    assert not [line for line in pair.export() if "cart.py" in line or "weigh" in line]
    assert pair.best_files("cart") == []


def test_a_change_that_git_reverts_goes_too(pair):
    pair.commit().write({"scale.py": SCALE + "def ripple(): ...\n"})
    assert "file::scale.py::fn::ripple" in pair.nodes()
    pair.git("checkout", "scale.py")
    assert "file::scale.py::fn::ripple" not in pair.nodes()


def test_a_comment_keeps_the_callers_and_resolves_no_other_file(pair):
    pair.write({"scale.py": "# in grams\n" + SCALE})
    assert pair.read(lambda snapshot: snapshot.changes.resolved) == 1
    assert pair.edges() == {CALL}


def test_an_edge_appears_and_follows_a_move_though_the_caller_is_unchanged(pair):
    (pair.root / "scale.py").unlink()
    assert pair.edges() == set()
    pair.write({"scale/__init__.py": "from .spring import weigh\n", "scale/spring.py": SCALE})
    assert pair.edges() == {("cart.py::total", "scale/spring.py::weigh")}


def test_a_checkout_of_other_code_is_seen(pair):
    pair.commit().git("checkout", "-q", "-b", "other")
    pair.write({"scale.py": "def measure(): ...\n"}).commit()
    assert pair.edges() == set()
    pair.git("checkout", "-q", "main")
    assert pair.edges() == {CALL}


def test_an_editor_s_rename_over_the_file_is_an_edit(pair):
    pair.write({"scale.tmp": SCALE + "def tare(): ...\n"})
    (pair.root / "scale.tmp").replace(pair.root / "scale.py")
    assert pair.call("ingest")["changes"] == {"added": 0, "modified": 1, "removed": 0}


def test_a_file_may_become_binary_or_a_folder_and_return(pair):
    pair.write({"scale.py": b"\0\1\2"})
    assert pair.edges() == set()
    (pair.root / "scale.py").unlink()
    assert pair.write({"scale.py/inner.py": ""}).paths() == {"cart.py", "scale.py/inner.py"}
    shutil.rmtree(pair.root / "scale.py")
    assert pair.write({"scale.py": SCALE}).edges() == {CALL}


def test_a_same_size_edit_within_one_clock_tick_is_seen(repo, monkeypatch):
    """On a filesystem whose clock has not moved, nothing in the file's status differs."""
    repo.write({"a.py": "def aaa(): ...\n"})
    frozen = (repo.root / "a.py").stat()
    real_add = listing._Sweep._add_file

    class FrozenEntry:
        name = "a.py"

        def stat(self, follow_symlinks):
            return frozen

    monkeypatch.setattr(listing.time, "time_ns", lambda: frozen.st_mtime_ns + 1_000)
    monkeypatch.setattr(
        listing._Sweep,
        "_add_file",
        lambda self, folder, path, _, forced: real_add(self, folder, path, FrozenEntry(), forced),
    )
    for name in ("aaa", "bbb", "ccc"):
        assert f"file::a.py::fn::{name}" in repo.write({"a.py": f"def {name}(): ...\n"}).nodes()


def test_an_edit_that_restores_size_and_time_is_seen(repo, monkeypatch):
    file = repo.write({"a.py": "def aaa(): ...\n"}).root / "a.py"
    later = listing.time.time_ns() + 10 * listing.CLOCK_TICK_NS
    monkeypatch.setattr(listing.time, "time_ns", lambda: later)
    before = file.stat()
    repo.nodes()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("def bbb(): ...\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "file::a.py::fn::bbb" in repo.nodes()


def test_an_unchanged_tree_is_neither_read_nor_written(shop, settled, monkeypatch):
    before = shop.export()
    written = shop.runtime().index.file.path.stat().st_mtime_ns
    monkeypatch.delattr("m1nd_runtime.index.update.Update")
    assert shop.export() == before
    assert shop.runtime().index.file.path.stat().st_mtime_ns == written


def test_workers_build_what_one_process_builds(repo, monkeypatch):
    with_workers = repo.write(many_modules(650)).export()
    monkeypatch.setattr("m1nd_runtime.index.pool.usable_cores", lambda: 0)
    assert with_workers == repo.cold_export()
    assert len(repo.edges()) == 649


def test_a_script_that_uses_its_own_file_name_follows_that_name(repo):
    repo.write({"deploy": "#!/usr/bin/python3\nfrom lib import *\ndeploy()\n", "lib.py": ""}).export()
    assert repo.write({"lib.py": "def deploy(): ...\n"}).edges() == {("deploy", "lib.py::deploy")}
    assert repo.write({"lib.py": "def wipe(): ...\n"}).edges() == set()
