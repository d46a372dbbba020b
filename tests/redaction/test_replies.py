import json

from m1nd_runtime.redaction import MASK
from m1nd_runtime.serve.events import Events
from tests.benchmarks.masking import made_up
from tests.redaction.scanning import holders

VALUES = ["tulipbulb", "quincejam", "mulberry"]


def shown(*replies):
    return [each for each in VALUES if each in json.dumps(replies)]


def test_an_ignored_file_is_viewed_masked_also_through_a_link(repo):
    repo.write({".gitignore": ".env\n", ".env": "# Shop\nURL=tulipbulb\n".encode("utf-16")}).commit()
    (repo.root / "settings").symlink_to(".env")
    for path in (".env", "settings"):
        assert f"2\\tURL={MASK}" in json.dumps(repo.call("view", file_path=path))
    assert shown(repo.call("batch_view", files=[".env"])) == []


def test_a_review_names_a_file_whose_value_changed_and_shows_neither_value(shop, m1nd, monkeypatch):
    shop.write({".env": "vat=tulipbulb\n", "old.env": "vat=mulberry\n"}).commit()
    shop.write({".env": "vat=quincejam\n"})
    (shop.root / "old.env").unlink()
    monkeypatch.chdir(shop.root)
    review = m1nd("review", "--json").json
    assert '".env"' in json.dumps(review)
    assert shown(review, shop.call("timeline", node=".env"), shop.call("document_drift")) == []


def test_evidence_goes_stale_with_a_value_and_never_shows_one(shop, tmp_path):
    shop.write({".env": "URL=tulipbulb\nMODE=mulberry\n"}).commit()
    for evidence in (".env", ".env:1"):
        shop.call("remember", text=f"The shop's address is in {evidence}", evidence=[evidence])
    shop.write({".env": "URL=quincejam\nMODE=mulberry\n"})
    recalled = shop.call("recall", query="shop address")
    assert json.dumps(recalled).count('"stale": true') == 2
    assert shown(recalled, shop.call("cross_verify")) == []
    assert holders(tmp_path / "state", VALUES) == []


def test_the_event_log_masks(tmp_path):
    token, values = made_up("ghp_«a36»")
    Events(tmp_path / "events.jsonl").publish("error", message=f"{token} was refused")
    assert f"{MASK} was refused" in (tmp_path / "events.jsonl").read_text()
    assert holders(tmp_path, values) == []
