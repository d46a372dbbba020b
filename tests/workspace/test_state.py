import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the XDG variables are Linux's")
def test_pruning_spares_the_data_when_cache_and_data_are_given_one_folder(shop, repo, tmp_path, monkeypatch):
    monkeypatch.delenv("M1ND_HOME")
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "volume"))
    shop.export()
    folders = shop.runtime().folders
    folders.data.mkdir(parents=True, exist_ok=True)
    (folders.data / "kept").write_text("the user's")
    shop.root.rename(tmp_path / "moved")
    repo.write({"a.py": ""}).export()
    assert (folders.data / "kept").read_text() == "the user's"
    assert not folders.cache.exists()
