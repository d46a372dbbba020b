import copy
import errno
import os
import random
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from m1nd_runtime.workspace import inotify
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.listing import list_workspace
from m1nd_runtime.workspace.watcher import Watcher
from tests.support import Repo

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
pytestmark = pytest.mark.usefixtures("settled")

FOLDERS = ["", "a/", "a/b/", "logs/", "logs/old/", "build/", "node_modules/", "env/", "vendor/", "庭/"]
NAMES = ["x.py", "y.py", "z.log", "app.min.js", "pyvenv.cfg", "package.json"]
RULES = ["*.log\n", "a/\n", "logs/*\n!logs/old/\n", "build/\n", "", "*\n", "!vendor/\n"]


def at_rest(repo):
    watcher = Watcher(Workspace.at(repo.root))
    watcher.poll(), watcher.poll()
    return closing(watcher)


def assert_current(watcher, repo, story=None):
    version, before = watcher.version, copy.deepcopy(watcher.listing())
    assert watcher.poll() != version or watcher.listing().files == before.files, story
    kept, swept = watcher.listing(), list_workspace(Workspace.at(repo.root))
    assert (kept.files, kept.skipped) == (swept.files, swept.skipped), story


def disturb(repo, dice, has_git):
    def place():
        return repo.root / dice.choice(FOLDERS) / dice.choice(NAMES)

    def write(path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def save_by_rename():
        write(draft := path.with_name("draft~"), "y" * dice.randrange(99))
        draft.replace(path)

    path, folder = place(), repo.root / dice.choice(FOLDERS[1:])
    moves = {
        "write": lambda: write(path, "x" * dice.randrange(99)),
        "write again": lambda: write(path, "x" * dice.randrange(99)),
        "save by rename": save_by_rename,
        "delete": path.unlink,
        "rename": lambda: path.replace(place()),
        "link": lambda: path.symlink_to(place()),
        "grow": lambda: os.truncate(path, 5 * 2**20),
        "make a folder": lambda: folder.mkdir(parents=True),
        "move a folder": lambda: folder.rename(repo.root / dice.choice(FOLDERS[1:])),
        "remove a folder": lambda: shutil.rmtree(folder),
        "ignore": lambda: write(
            path.with_name(dice.choice([".gitignore", ".m1ndignore"])), dice.choice(RULES)
        ),
    }
    if has_git:
        moves["track"] = lambda: repo.git("add", "-Af")
        moves["untrack"] = lambda: repo.git("read-tree", "--empty")
        moves["exclude"] = lambda: write(repo.root / ".git/info/exclude", dice.choice(RULES))
    name = dice.choice(list(moves))
    try:
        moves[name]()
    except OSError:
        return None
    return name, str(path), str(folder)


@pytest.mark.parametrize("has_git", [False, True])
@pytest.mark.parametrize("seed", range(int(os.environ.get("WATCHER_SEEDS", 2))))
def test_after_any_changes_the_listing_is_that_of_a_sweep(repo, seed, has_git):
    dice, story = random.Random(seed), []
    repo.write({"a/x.py": "", "logs/z.log": "", ".gitignore": "*.log\n"})
    if has_git:
        repo.commit()
    with at_rest(repo) as watcher:
        for _ in range(70):
            story += [disturb(repo, dice, has_git) for _ in range(dice.choice([1, 1, 3]))]
            assert_current(watcher, repo, story[-6:])
            watcher.poll()


@on_linux
def test_edits_and_noise_cost_no_sweep(shop):
    shop.write({".gitignore": "out/\n*.log\n", "out/a.py": "", "run.log": ""}).commit()
    with at_rest(shop) as watcher:
        sweeps, version = watcher.sweeps, watcher.version
        shop.write({"out/b.py": "", "run.log": "more", "shop/__pycache__/cart.pyc": ""})
        assert watcher.poll() == version
        shop.write({"shop/tax.py": "RATE = 1\n", "shop/.cart.swp": "x = 1\n"})
        (shop.root / "shop/.cart.swp").replace(shop.root / "shop/cart.py")
        assert_current(watcher, shop)
        assert (watcher.sweeps, watcher.version > version) == (sweeps, True)
        shop.write({"shop/[new].py": "", "shop/new.log": "", "shop/new.min.js": ""})
        (shop.root / "shop/tax.py").unlink()
        assert_current(watcher, shop)
        assert "shop/[new].py" in watcher.listing().files
        assert watcher.sweeps == sweeps
        version = watcher.version
        shop.git("add", "-A")
        assert (watcher.poll(), watcher.sweeps) == (version, sweeps + 1)


def test_changes_that_no_watched_folder_reports_are_seen(shop, tmp_path, home):
    shop.commit().write({"notes.txt": "untracked"})
    os.link(shop.root / "shop/tax.py", tmp_path / "other name")
    with at_rest(shop) as watcher:
        (tmp_path / "other name").write_text("RATE = 1\n")
        assert_current(watcher, shop)
        (home / ".config/git").mkdir(parents=True)
        (home / ".config/git/ignore").write_text("notes.txt\n")
        assert_current(watcher, shop)
        assert "notes.txt" not in watcher.listing().files


@pytest.mark.parametrize("below", ["", "part"])
def test_a_folder_that_becomes_a_checkout_is_listed_as_one(repo, below):
    inner = Repo(repo.root / below).write({"a.py": "", "forced.py": "", ".gitignore": "forced.py\n"})
    workspace = Workspace.at(inner.root)
    with closing(Watcher(workspace)) as watcher:
        watcher.poll(), watcher.poll()
        repo.commit()
        assert_current(watcher, inner)
        inner.git("add", "-f", "forced.py")
        assert_current(watcher, inner)
        assert "forced.py" in watcher.listing().files
    assert workspace.checkout.top == repo.root


@on_linux
def test_an_overflowing_queue_loses_nothing(repo):
    repo.write({"a.py": "", "b.py": "", "late.py": ""})
    with at_rest(repo) as watcher:
        for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 1):
            os.utime(repo.root / "a.py"), os.utime(repo.root / "b.py")
        repo.write({"late.py": "x = 1\n"})
        assert_current(watcher, repo)


@on_linux
def test_without_watches_to_spare_every_call_sweeps(shop, monkeypatch):
    def exhausted(self, folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    with at_rest(shop) as watcher:
        monkeypatch.setattr(inotify.Inotify, "add", exhausted)
        for text in ("x = 1\n", "x = 22\n"):
            shop.write({"new/late.py": text})
            assert_current(watcher, shop)
        assert "max_user_watches" in watcher.problem


def test_a_mount_that_hides_changes_is_recognised():
    table = "\n".join(
        f"1 0 8:1 / {place} rw - {kind} source rw"
        for place, kind in [("/", "ext4"), (r"/mnt/my\040share", "nfs4"), ("/srv/app/data", "fuse.sshfs")]
    )
    roots = ("/home/me/app", "/mnt/my share/app", "/srv/app", "/srv/app/src")
    assert [inotify.unwatchable_mount(Path(root), table) for root in roots] == [
        None,
        "nfs4",
        "fuse.sshfs",
        None,
    ]
