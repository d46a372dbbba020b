"""No other user can read what m1nd keeps."""

import os
import stat

import pytest

from tests.serving import stdio
from tests.support import run_m1nd


@pytest.fixture(autouse=True)
def open_mask():
    before = os.umask(0)
    yield
    os.umask(before)


def readable_by_others(folder):
    """The files that a user who has come as far as `folder` can read."""
    found = []
    for path in folder.iterdir():
        if path.is_dir():
            found += readable_by_others(path) if path.stat().st_mode & 0o011 else []
        elif path.stat().st_mode & 0o044:
            found.append(path)
    return found


def loosen(folder):
    """As the last release left it in folders that were there before it."""
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)


@pytest.mark.parametrize("variable", ["M1ND_HOME", "M1ND_RUNTIME_DIR", "XDG"])
@pytest.mark.parametrize("is_there_already", [False, True])
def test_state_is_private_and_what_was_not_becomes_so(
    shop, tmp_path, monkeypatch, variable, is_there_already
):
    (top := tmp_path / "top").mkdir()
    if variable == "XDG":
        monkeypatch.delenv("M1ND_HOME")
        monkeypatch.setenv("XDG_CACHE_HOME", str(top / "cache"))
        monkeypatch.setenv("XDG_DATA_HOME", str(top / "data"))
    else:
        monkeypatch.setenv(variable, str(top))
    for name in ("cache", "data") if is_there_already else ():
        (top / name / ("m1nd" if variable == "XDG" else "")).mkdir(parents=True)
    with stdio(shop.commit().root, "--event-log", top / "events") as agent:
        agent.call("memorize", node_label="Tax", claims=[{"label": "Rate", "text": "The rate is a fifth."}])
        agent.call("mission_start", task="vat")
        agent.call("north", task="vat")
        assert {"memory.db", "index.db", "events"} <= {each.name for each in top.rglob("*")}
        assert readable_by_others(top) == []
    (top / "events").unlink()
    loosen(top)
    assert "a fifth" in run_m1nd("call", "recall", '{"query": "rate"}', cwd=shop.root).stdout
    assert readable_by_others(top) == []


def test_a_folder_with_the_user_s_own_files_keeps_its_mode(shop, tmp_path):
    theirs = {tmp_path / "top" / name / "prices.csv" for name in ("cache", "data")}
    for file in theirs:
        file.parent.mkdir(parents=True)
        file.touch()
    for _ in range(2):
        loosen(tmp_path / "top")
        note = '{"text": "The rate is a fifth.", "evidence": ["shop/tax.py"]}'
        assert (
            run_m1nd("call", "remember", note, "--runtime-dir", tmp_path / "top", cwd=shop.root).returncode
            == 0
        )
        assert set(readable_by_others(tmp_path / "top")) == theirs
    assert {stat.S_IMODE(file.parent.stat().st_mode) for file in theirs} == {0o755}
