"""A change is judged by the rules that it found, and a rule must be about something."""

import json

import pytest

from tests.structure.test_architecture import CORE, LOGIC, MONEY, RULES, TOWER, UI, UPWARD, rule
from tests.support import Repo

MANIFEST = "xray.manifest.json"


@pytest.fixture
def tower(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    rule(repo.write(TOWER), RULES).commit().git("checkout", "-q", "-b", "work")
    return repo


def take_away(repo, rules):
    return (repo.root / MANIFEST).unlink() if rules is None else rule(repo, rules)


@pytest.mark.parametrize(
    "rules", [None, {}, RULES | {"ratified": False}, RULES | {"layer_order": [[CORE, LOGIC, UI]]}]
)
def test_a_branch_cannot_pass_by_taking_the_rule_away(tower, m1nd, rules):
    take_away(tower.write({MONEY: UPWARD}), rules)
    assert not tower.call("review_changes")["ok"]
    tower.commit()
    reply = m1nd("review", "--since", "main", "--check", "--json").failure
    [violation] = reply["architecture_violations"]
    assert (violation["file_path"], violation["blocks"], violation["manifest"]) == (MONEY, True, "base")
    assert "in the base's manifest" in m1nd("review", "--since", "main").out


def test_the_rules_can_be_changed_first_and_the_review_says_so(tower, m1nd):
    take_away(tower, None)
    ran = m1nd("review", "--check", "--markdown")
    assert (ran.code, f"- {MANIFEST} is deleted." in ran.out) == (0, True)
    tower.commit().write({MONEY: UPWARD})
    assert "manifest_change" not in m1nd("review", "--check", "--json").json


def test_a_rule_that_both_have_is_reported_once(tower):
    rule(tower.write({MONEY: UPWARD}), RULES | {"forbid": [[CORE, UI]]})
    assert ["manifest" in each for each in tower.call("review_changes")["architecture_violations"]] == [False]


def test_the_base_s_rules_follow_a_module_that_is_renamed(tower):
    tower.git("mv", UI, "src/app/view")
    rule(tower, RULES | {"layer_order": [CORE, LOGIC, "src/app/view"]})
    assert "architecture_violations" not in tower.call("review_changes")
    take_away(tower.write({MONEY: UPWARD.replace(".ui.", ".view.")}), None)
    [violation] = tower.call("review_changes")["architecture_violations"]
    assert (violation["to_module"], violation["blocks"]) == ("src/app/view", True)


def test_the_base_s_manifest_may_be_a_link_and_below_the_top(repo):
    inner = Repo(repo.root / "inner").write(TOWER).write({"rules.json": json.dumps(RULES)})
    (inner.root / MANIFEST).symlink_to("rules.json")
    repo.commit()
    inner.write({MONEY: UPWARD, "rules.json": "{}"})
    assert not inner.call("review_changes")["ok"]


def test_a_base_whose_manifest_was_broken_or_a_draft_holds_nobody(tower):
    for former in ("{", json.dumps(RULES | {"ratified": False})):
        tower.write(TOWER).write({MANIFEST: former}).commit()
        assert rule(tower.write({MONEY: UPWARD}), {}).call("review_changes")["ok"]


@pytest.mark.parametrize(
    "rules",
    [
        {"layer_order": [CORE, "src/app/iu"]},
        {"forbid": [[CORE, "src/app/iu"]]},
        {"forbid": [["src/app/iu", UI]]},
    ],
)
def test_a_ratified_rule_about_nothing_is_an_error(tower, m1nd, rules):
    rule(tower, rules | {"ratified": True})
    for command in (["review", "--check"], ["xray", "check"]):
        ran = m1nd(*command)
        assert (ran.code, f"src/app/iu (did you mean {UI}?)" in ran.err) == (2, True)
    assert m1nd("call", "xray_gate", '{"node": "show"}').code == 1
    rule(tower, rules)
    assert m1nd("xray", "check").code == 0


def test_a_library_or_a_module_outside_the_graph_is_something(tower, m1nd):
    rules = {"ratified": True, "forbid": [[CORE, "requests"]]}
    gate = rule(tower, rules).call("xray_gate", node=MONEY, planned_imports=["requests"])
    assert (gate["verdict"], m1nd("xray", "check").code) == ("blocked", 2)
    rule(tower, rules | {"libraries": ["requests"]})
    assert m1nd("xray", "check").code == 0
    rule(tower, rules).write({f"{UI}/web.py": "from requests.auth import AuthBase\n"})
    assert m1nd("xray", "check").code == 0
    rule(tower, RULES).write({".m1ndignore": f"{UI}/\n"})
    assert m1nd("xray", "check").code == 0


def test_the_doctor_reports_a_broken_config_and_manifest(tower, m1nd, monkeypatch):
    def failures():
        checks = m1nd("doctor", "--check", "--json").report["checks"]
        return {each["id"]: each["detail"] for each in checks if each["status"] == "fail"}

    assert failures() == {}
    found = tower.write({".m1nd.toml": "[extensions", MANIFEST: "{"}) and failures()
    assert ("not valid TOML" in found["config"], "not valid JSON" in found["manifest"]) == (True, True)
    rule(tower, {"ratified": True, "layer_order": [CORE, "gone"]})
    tower.write({".m1nd.toml": '[extensions]\n".inc" = "pph"\n'})
    monkeypatch.chdir("src")
    found = failures()
    assert ("no language" in found["config"], "gone" in found["manifest"]) == (True, True)


def test_a_clone_without_trees_gets_advice_that_works(tower, m1nd, tmp_path):
    take_away(tower.write({MONEY: UPWARD}), None)
    tower.commit().git("config", "uploadpack.allowFilter", "true")
    tower.git("clone", "-q", "--filter=tree:0", tower.root.as_uri(), tmp_path / "clone")
    review = ("review", "--since", "origin/main", "--check", "--repo", tmp_path / "clone")
    ran = m1nd(*review)
    assert (ran.code, "This partial clone" in ran.err, "git diff" in ran.err) == (2, True, True)
    Repo(tmp_path / "clone").git("diff", "origin/main")
    assert m1nd(*review).code == 1


HIDING = [
    {".m1ndignore": f"{MONEY}\n"},
    {".m1ndignore": f".m1ndignore\n{UI}/\n"},
    {f"{CORE}/.m1ndignore": "*\n"},
    {".m1nd.toml": '[extensions]\n".py" = "text"\n'},
]


@pytest.mark.parametrize("setting", HIDING)
def test_a_branch_cannot_pass_by_hiding_either_end_of_the_import(tower, m1nd, setting):
    tower.write({MONEY: UPWARD, **setting}).commit()
    reply = m1nd("review", "--since", "main", "--check", "--json").failure
    assert "Land that setting first" in reply["manifest_change"]


def test_files_can_be_left_out_first_and_then_stay_out(tower, m1nd):
    tower.write({".m1ndignore": f"{MONEY}\n"})
    assert m1nd("review", "--check").code == 0
    tower.commit().write({MONEY: UPWARD, ".m1ndignore": f"{MONEY}\nnotes/\n"})
    assert m1nd("review", "--check").code == 0
