from dataclasses import replace

import pytest

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.runtime.call import Call
from tests.support import Repo

CLAIM = "Tax is a fifth of the amount"
VAT = (
    'def vat(amount):\n    """Value added tax on an amount."""\n    log("taxing")\n    return amount * RATE\n'
)
SETTINGS = "[kiln]\nenabled = true\nheat = 900\n\n[glaze]\nenabled = true\ncolour = 'ash'\n"


def edit(repo, path, old, new):
    text = (repo.root / path).read_text()
    assert old in text
    repo.write({path: text.replace(old, new, 1)})


def evidence(agent, memory_id):
    row = agent.show(memory_id)
    assert row["stale"] == (row["evidence"][0]["status"] in ("changed", "removed", "file_missing"))
    return row["evidence"][0]


@pytest.mark.parametrize(
    "cited",
    [
        "shop/tax.py:8",
        "vat",
        "shop.tax.vat",
        "shop/tax.py::vat",
        "file::shop/tax.py::fn::vat",
        "./shop/tax.py#L6-L8",
        "shop\\tax.py:5",
    ],
)
def test_a_claim_goes_stale_with_its_symbol_only_and_a_revert_mends_it(agent, shop, cited):
    claim = agent.learn(CLAIM, evidence=[cited])
    edit(shop, "shop/tax.py", "RATE = 0.2", "# Raised.\n\nRATE = 0.25")
    assert evidence(agent, claim) == {
        "cited": cited,
        "status": "unchanged",
        "path": "shop/tax.py",
        "symbol": "vat",
        "line": 7,
    }
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    (row,) = agent.recall(query="tax")["results"]
    assert (row["stale"], row["stale_reason"]) == (True, "vat has changed in shop/tax.py.")
    assert row["evidence"][0]["diff"] == "-    return amount * RATE\n+    return 0"
    edit(shop, "shop/tax.py", "return 0", "return amount * RATE")
    assert evidence(agent, claim)["status"] == "unchanged"


def test_a_decorator_is_part_of_its_symbol(agent, shop):
    edit(shop, "shop/tax.py", "def vat", "@cached(60)\ndef vat")
    claim = agent.learn(CLAIM, evidence=["vat"])
    edit(shop, "shop/tax.py", "cached(60)", "cached(1)")
    assert evidence(agent, claim)["status"] == "changed"


def test_a_moved_symbol_is_followed_and_can_go_stale_there(agent, shop):
    claim = agent.learn(CLAIM, evidence=["vat"])
    edit(shop, "shop/tax.py", VAT, "")
    assert evidence(agent, claim)["status"] == "removed"
    shop.write({"shop/levies.py": VAT})
    assert [evidence(agent, claim)[name] for name in ("status", "path")] == ["moved", "shop/levies.py"]
    edit(shop, "shop/levies.py", "RATE", "2")
    assert "where it moved from shop/tax.py" in evidence(agent, claim)["reason"]


def test_a_method_is_followed_into_a_renamed_class(agent, shop):
    claim = agent.learn(CLAIM, evidence=["Cart.total"])
    edit(shop, "shop/cart.py", "class Cart", "class Basket")
    assert evidence(agent, claim)["symbol"] == "Basket.total"


@pytest.mark.parametrize("cited", ["shop/tax.py::vat", "shop/tax.py", "shop/tax.py:1"])
def test_a_twin_that_was_there_all_along_is_no_move(agent, shop, cited):
    shop.write({"old/tax.py": (shop.root / "shop/tax.py").read_text()})
    claim = agent.learn(CLAIM, evidence=[cited])
    (shop.root / "shop/tax.py").unlink()
    assert evidence(agent, claim)["status"] == "file_missing"


def test_a_renamed_file_is_followed(agent, shop):
    shop.write({"kiln.toml": SETTINGS})
    whole, line = (agent.learn(f"{CLAIM} {each}", evidence=[each]) for each in ("kiln.toml", "kiln.toml:3"))
    (shop.root / "kiln.toml").rename(shop.root / "shop/oven.toml")
    assert [evidence(agent, each)["status"] for each in (whole, line)] == ["moved", "moved"]
    edit(shop, "shop/oven.toml", "'ash'", "'tin'")
    assert [evidence(agent, each)["status"] for each in (whole, line)] == ["changed", "moved"]
    assert evidence(agent, whole)["reason"] == "kiln.toml has changed, and was renamed to shop/oven.toml."


def test_a_line_outside_any_symbol_is_not_confused_with_its_double(agent, shop):
    shop.write({"kiln.toml": SETTINGS})
    claim = agent.learn("The kiln is on", evidence=["kiln.toml:2"])
    edit(shop, "kiln.toml", "900", "950")
    assert evidence(agent, claim)["status"] == "unchanged"
    edit(shop, "kiln.toml", "true", "false")
    assert evidence(agent, claim)["diff"] == "-enabled = true\n+enabled = false"


def test_how_a_file_was_saved_is_no_change(agent, shop):
    claims = [agent.learn(f"{CLAIM} {each}", evidence=[each]) for each in ("vat", "shop/tax.py")]
    shop.write({"draft": (shop.root / "shop/tax.py").read_text().replace("\n", " \r\n").encode("utf-16")})
    (shop.root / "draft").replace(shop.root / "shop/tax.py")
    assert [evidence(agent, each)["status"] for each in claims] == ["unchanged"] * 2


def test_what_changed_in_a_long_file_comes_from_git(agent_in, repo):
    agent = agent_in(repo.write({"log.txt": "".join(f"entry {n}\n" for n in range(3_000))}).commit())
    claim = agent.learn(CLAIM, evidence=["log.txt"])
    edit(repo, "log.txt", "entry 7\n", "entry seven\n")
    assert evidence(agent, claim)["diff"] == "-entry 7\n+entry seven"


def test_bad_evidence_is_reported_and_never_read(agent, shop, tmp_path, monkeypatch):
    (outside := tmp_path / "outside.txt").write_text("not ours")
    (shop.root / "way-out").symlink_to(outside)
    shop.write({"other.py": "def log(): ...\n"})
    monkeypatch.setattr(
        "m1nd_runtime.memory.anchors.working_tree.read_bytes",
        lambda path, _: read.append(path) or path.read_bytes(),
    )
    read = []
    reasons = {
        str(outside): "outside",
        "../outside.txt:1": "outside",
        "way-out": "outside",
        "shop/taxes.py": "Did you mean shop/tax.py",
        "shop/tax.py:99": "no line 99",
        "wiegh": "weigh",
        "log": "2 things",
        "shop": "folder",
        "https://example.invalid/a": "address",
    }
    reply = agent.remember(text=CLAIM, evidence=list(reasons))
    assert [reasons[each["cited"]] in each["reason"] for each in reply["unresolved_evidence"]] == [True] * 9
    assert all(path.resolve().is_relative_to(shop.root) for path in read)
    assert agent.show(reply["id"])["stale"] is False


def test_a_file_that_becomes_a_link_to_the_outside_is_not_followed(agent, shop, tmp_path):
    claim = agent.learn(CLAIM, evidence=["README.md"])
    (tmp_path / "outside.txt").write_text("not ours")
    (shop.root / "README.md").unlink()
    (shop.root / "README.md").symlink_to(tmp_path / "outside.txt")
    assert "not ours" not in str(row := agent.show(claim))
    assert row["evidence"][0]["status"] == "unresolved"


def test_an_ignored_file_is_watched_but_not_quoted(agent, shop):
    shop.write({".gitignore": ".env\n", ".env": "DOOR=sesame\n"}).commit()
    claim = agent.learn(CLAIM, evidence=[".env"])
    shop.write({".env": "DOOR=barley\n"})
    assert (evidence(agent, claim)["status"], evidence(agent, claim).get("diff")) == ("changed", None)


def test_cross_verify_judges_against_the_moment_of_the_claim(agent, shop, memory):
    claim = agent.learn(CLAIM, evidence=["vat", "Cart.total", "nowhere.py"])
    assert memory("verify", "--check").code == 0
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    agent.ingest(path=".")
    reply = agent.cross_verify()
    assert [(each["id"], each["reason"]) for each in reply["stale_evidence"]] == [(claim, "evidence_changed")]
    assert reply["evidence_checked"] == {"changed": 1, "unchanged": 1, "unresolved": 1}
    assert "verified" not in str(reply)
    assert agent.cross_verify(scope="docs")["stale_evidence_count"] == 0
    assert memory("verify", "--check").code == 1
    (shop.root / "shop/tax.py").unlink()
    assert agent.cross_verify(scope="shop/tax.py")["stale_evidence"][0]["reason"] == "evidence_file_missing"


def test_only_citing_the_evidence_again_makes_a_stale_memory_fresh(agent, shop):
    claim = agent.learn(CLAIM, evidence=["vat"])
    edit(shop, "shop/tax.py", "taxing", "levying")
    agent.remember(text=CLAIM)
    agent.update_node(node_id=claim, importance=0.6)
    assert agent.show(claim)["stale"]
    assert agent.remember(text=CLAIM, evidence=["shop/tax.py:6"])["action"] == "reanchored"
    assert (agent.show(claim)["stale"], "confirmed_by" in agent.show(claim)) == (False, False)
    edit(shop, "shop/tax.py", "levying", "charging")
    agent.update_node(node_id=claim, evidence=["vat"])
    assert not agent.show(claim)["stale"]


def test_worktrees_and_subfolders_share_memories_and_judge_their_own_files(agent_in, shop, tmp_path):
    shop.commit().git("worktree", "add", "-q", tmp_path / "fix")
    inner, fix = agent_in(Repo(shop.root / "shop")), agent_in(Repo(tmp_path / "fix"))
    claim = inner.learn(CLAIM, evidence=["tax.py:8"])
    edit(fix.repo, "shop/tax.py", "amount * RATE", "0")
    assert [each.show(claim)["stale"] for each in (inner, agent_in(shop), fix)] == [False, False, True]
    assert evidence(agent_in(Repo(shop.root / "docs")), claim)["status"] == "unresolved"


def test_namesake_projects_stay_apart(agent_in, tmp_path):
    east, west = (agent_in(Repo(tmp_path / side / "shop").commit()) for side in ("east", "west"))
    claim = east.learn(CLAIM)
    assert (east.found("tax"), west.found("tax")) == ([claim], [])


@pytest.mark.parametrize("cited", [".env", ".env:2"])
def test_a_tracked_credential_file_is_watched_but_never_quoted(agent, shop, cited):
    shop.write({".env": "HOST=pantry\nDOOR=sesame\n"}).commit()
    claim = agent.learn(CLAIM, evidence=[cited])
    shop.write({".env": "HOST=pantry\nDOOR=barley\n"})
    assert (evidence(agent, claim)["status"], evidence(agent, claim).get("diff")) == ("changed", None)
    with open_bank(Call(agent.runtime)) as bank:
        memory = bank.find(claim)
        assert "sesame" not in str(memory)
        # The last release kept an excerpt.
        bank.revise(
            replace(memory, evidence=(replace(memory.evidence[0], excerpt="DOOR=sesame"),)), "updated", "user"
        )
    assert evidence(agent, claim).get("diff") is None
