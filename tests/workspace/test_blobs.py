"""Blobs are read singly when they are few and through GitPython otherwise, with the same result."""

import os
import subprocess
import sys

import psutil
import pytest

from m1nd_runtime.errors import NotFound
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.blobs import BlobReader
from m1nd_runtime.workspace.git import GitFailed
from tests.support import Repo

few_and_many = pytest.mark.parametrize("count", [2, 30])


def modules(count, body="return 1"):
    return {f"app/m{each}.py": f"def f{each}():\r\n    {body}\r\n".encode() for each in range(count)}


def stored(repo, files):
    """Commits the files, and gives their contents by object id."""
    repo.write(files).commit()
    ids = repo.git("rev-parse", *(f"HEAD:{path}" for path in files)).split()
    return dict(zip(ids, files.values(), strict=True))


@few_and_many
@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_blobs_come_back_whole_and_no_process_stays(repo, count, hashing):
    repo.git("init", "-q", f"--object-format={hashing}")
    blobs = stored(
        repo, modules(count) | {"empty": b"", "odd": b"\0\xff\n\n", "big": b"x" * (MAX_FILE_BYTES + 1)}
    )
    *_, big = blobs
    assert len(big) == {"sha1": 40, "sha256": 64}[hashing]
    children = psutil.Process().children()
    assert BlobReader(repo.root / "app").read([*blobs, "1" * len(big)]) == blobs | {big: None}
    assert psutil.Process().children() == children


@few_and_many
def test_a_damaged_blob_is_an_error_and_never_half_a_file(repo, count):
    blobs = stored(repo, modules(count) | {"long": os.urandom(200_000)})
    *_, last = blobs
    file = repo.root / ".git/objects" / last[:2] / last[2:]
    file.chmod(0o600)
    file.write_bytes(file.read_bytes()[:100_000])
    children = psutil.Process().children()
    with pytest.raises(GitFailed):
        BlobReader(repo.root).read(blobs)
    assert psutil.Process().children() == children


@few_and_many
def test_a_git_hook_s_environment_does_not_lead_to_another_repository(repo, tmp_path, monkeypatch, count):
    blobs, other = stored(repo, modules(count)), Repo(tmp_path / "other").commit().root / ".git"
    monkeypatch.setenv("GIT_DIR", str(other))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(other / "objects"))
    assert BlobReader(repo.root).read(blobs) == blobs


@few_and_many
def test_a_partial_clone_neither_fetches_nor_runs_its_fetch_command(repo, tmp_path, count):
    stored(repo, modules(count))
    stored(repo, modules(count, "return 2"))
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), tmp_path / "copy")
    copy = Repo(tmp_path / "copy")
    copy.git("config", "remote.origin.uploadpack", f"touch '{tmp_path}/ran'; git-upload-pack")
    with pytest.raises(NotFound, match="never fetches"):
        copy.call("review_changes", since="HEAD^")
    assert not (tmp_path / "ran").exists()
    copy.git("diff", "HEAD^")
    assert (tmp_path / "ran").exists(), "the trap must work"


def test_history_and_review_work_in_a_sha256_repository(repo):
    repo.git("init", "-q", "--object-format=sha256")
    stored(repo, modules(12))
    stored(repo, modules(12, "return 2"))
    assert repo.call("timeline", node="f3")["commit_count"] == 2
    repo.write(modules(12, "return 2") | {"app/m3.py": "def renamed(): ...\n"})
    assert "app/m3.py::fn::f3" in str(repo.call("review_changes", since="HEAD^"))


def test_a_usual_review_does_not_import_gitpython(shop):
    shop.commit().write({"shop/tax.py": "def vat(amount, rate): ...\n"}).call("review_changes")
    program = "import sys; from m1nd_cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    line = [sys.executable, "-c", program, "call", "review_changes", "{}", "--repo", shop.root]
    reply, imported = subprocess.run(line, capture_output=True, text=True).stdout.splitlines()
    assert ("shop/tax.py" in reply, "git" in imported.split()) == (True, False)
