import json

import pytest

from m1nd_runtime.answers.architecture_review import check_architecture
from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound
from m1nd_runtime.impact.changes.diff import Base
from m1nd_runtime.wire import wire_size
from tests.support import CHECKOUT, REPLY_CAP, Repo

TOWER = """
#- src/app/__init__.py
#- src/app/core/__init__.py
#- src/app/core/money.py
def cents(): ...
#- src/app/core/test_money.py
from app.ui.page import show
#- src/app/logic/__init__.py
#- src/app/logic/bill.py
from app.core.money import cents
def bill(): return cents()
#- src/app/ui/__init__.py
#- src/app/ui/page.py
from app.logic.bill import bill
from app.core.money import cents
def show(): return bill(), cents()
def hide(): ...
#- src/app/ui/form.py
from app.core.money import cents
def ask(): ...
"""
CORE, LOGIC, UI = (f"src/app/{name}" for name in ("core", "logic", "ui"))
MONEY = f"{CORE}/money.py"
RULES = {"ratified": True, "layer_order": [CORE, LOGIC, UI]}
UPWARD = "from app.ui.page import show\ndef cents(): ...\n"


def rule(repo, rules):
    return repo.write({"xray.manifest.json": json.dumps(rules)})


@pytest.fixture
def tower(repo):
    return rule(repo.write(TOWER), RULES)


def broken(repo, **arguments):
    rows = repo.call("xray_orient", **arguments)["erosion_candidates"]
    return {(row["from_module"], row["to_module"], row["rule"]) for row in rows}


def test_only_a_ratified_manifest_blocks(tower):
    assert tower.call("xray_orient")["verdict"] == "clear"
    reply = tower.write({MONEY: UPWARD}).call("xray_gate", node="cents")
    (violation,) = reply["existing_violations"]
    assert (reply["verdict"], reply["node_module"]) == ("blocked", CORE)
    assert (violation["to_module"], violation["line"], violation["rule"]) == (UI, 1, "layer")
    assert rule(tower, RULES | {"ratified": False}).call("xray_gate", node=CORE)["verdict"] == "caution"


@pytest.mark.parametrize(
    "spelling",
    [UI, f"{UI}/page.py", "app.ui", "app.ui.page.show", "ui", "..ui.page", "../ui/new", "crate::ui"],
)
def test_a_planned_import_is_judged_however_it_is_spelt(tower, spelling):
    reply = tower.call("xray_gate", node=f"{CORE}/not_yet.py", planned_imports=[spelling])
    assert (reply["verdict"], reply["planned_violations"][0]["to_module"]) == ("blocked", UI)


def test_what_the_gate_cannot_judge_it_says(tower):
    reply = tower.call("xray_gate", node="show", planned_imports=["app.core", "requests"])
    assert (reply["verdict"], "not judged: requests" in reply["reasons"][1]) == ("clear", True)
    with pytest.raises(NotFound, match="Did you mean"):
        tower.call("xray_gate", node="cnets")
    assert "matching no file: src/app/cor" in str(
        rule(tower, {"forbid": [["src/app/cor", UI]]}).call("xray_orient")
    )
    (tower.root / "xray.manifest.json").unlink()
    assert tower.call("xray_gate", node="show")["manifest_source"] == "none"


def test_each_kind_of_rule(tower):
    assert broken(tower, manifest={"forbid": [[UI, CORE]]}) == {(UI, CORE, "forbid")}
    assert broken(tower, manifest={"forbid": [["src", f"{LOGIC}/bill"]]}) == {
        ("src", f"{LOGIC}/bill", "forbid")
    }
    assert broken(tower, manifest={"forbid": [[LOGIC, "src/app"]]}) == {(LOGIC, "src/app", "forbid")}
    assert broken(tower, manifest={"independent": [[LOGIC, UI]]}) == {(UI, LOGIC, "independent")}
    assert not broken(tower, manifest={"layer_order": [CORE, [UI, LOGIC]]})
    reply = tower.call(
        "xray_orient", manifest={"require_exists": ["fn::cents", "fn::tax"]}, manifest_ratified=True
    )
    assert (reply["verdict"], reply["existence"]) == ("blocked", {"fn::cents": True, "fn::tax": False})


def test_an_inline_manifest_beats_a_named_file_which_beats_the_project_s(tower):
    tower.write({"other.json": b"\xef\xbb\xbf" + json.dumps({"forbid": [[UI, CORE]]}).encode()})
    asked = [
        {"manifest": RULES, "manifest_path": "other.json"},
        {"manifest": {}, "manifest_path": "other.json"},
        {},
    ]
    sources = [tower.call("xray_orient", **each)["manifest_source"] for each in asked]
    assert sources == ["inline", "file:other.json", "file:xray.manifest.json"]
    for path in ("absent.json", "../outside.json"):
        with pytest.raises(M1ndError):
            tower.call("xray_orient", manifest_path=path)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "not valid JSON"),
        ('{\n"ratified": true,\n}', "line [23]"),
        ("[]", "not a JSON object"),
        ('{"ratified": "yes"}', "neither true nor false"),
        ('{"layer_order": "core"}', "`layer_order` to be a list"),
        ('{"layer_order": ["a", "a/"]}', "a twice"),
        ('{"forbid": ["a", "b"]}', "pairs"),
        ('{"forbid": [["a", 1]]}', "pairs"),
        ('{"forbid": [["a", "b"]], "forbid": []}', "appears twice"),
        ('{"layers_order": ["a"]}', "slip for `layer_order`"),
        ("[" * 100_000, "cannot be understood"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_manifest_is_an_error_and_never_clear(tower, m1nd, text, fault):
    with pytest.raises(InvalidInput, match=fault):
        tower.write({"xray.manifest.json": text}).call("xray_gate", node="cents")
    assert m1nd("xray", "check", "--repo", tower.root).code == 2


def test_a_dependency_without_an_import_counts(repo):
    repo.write("""
        #- core/Money.java
        package core;
        public class Money { void show() { new ui.Page(); } }
        #- ui/Page.java
        package ui;
        public class Page {}
    """)
    assert broken(repo, manifest={"layer_order": ["core", "ui"]}) == {("core", "ui", "layer")}


def test_layers_put_the_lighter_direction_of_a_cycle_in_the_wrong(tower):
    reply = tower.write({MONEY: UPWARD}).call("layers")
    assert [layer["modules"] for layer in reply["layers"]] == [[CORE], [LOGIC], [UI]]
    assert [(row["file_path"], row["to_module"]) for row in reply["violations"]] == [(MONEY, UI)]
    assert reply["import_cycles"] == [{"file_count": 3, "loop": [MONEY, f"{UI}/page.py"]}]
    assert len(tower.call("layers", max_layers=2)["layers"]) == 2
    middle = tower.call("layer_inspect", level=1)
    assert (middle["depends_on"][0]["to_module"], middle["used_by"][0]["from_module"]) == (CORE, UI)
    with pytest.raises(NotFound, match="levels are 0 to 2"):
        tower.call("layer_inspect", level=3)


def test_a_draft_warns_until_it_is_ratified_and_never_overwrites(repo, m1nd):
    where = ("--repo", repo.write(TOWER).root)
    assert m1nd("xray", "check", *where).code == 2
    drafted = m1nd("xray", "draft", *where).json
    assert (drafted["ratified"], drafted["layer_order"]) == (False, [CORE, LOGIC, UI])
    assert not (repo.root / "xray.manifest.json").exists()
    assert [m1nd("xray", "draft", "--write", *where).code for _ in range(2)] == [0, 1]
    repo.write({MONEY: UPWARD})
    assert m1nd("xray", "check", *where).json["verdict"] == "caution"
    rule(repo, drafted | {"ratified": True})
    assert m1nd("xray", "check", *where).code == 1


def test_a_tangle_stays_within_the_cap(repo):
    names = [f"module_with_a_long_name_{n}" for n in range(60)]
    repo.write({f"{name}.py": "".join(f"import {each}\n" for each in names) for name in names})
    rules = {"manifest": {"layer_order": names}}
    calls = {"layers": {}, "layer_inspect": {"level": 3}, "xray_orient": rules, "refactor_plan": {}}
    calls["xray_gate"] = rules | {"node": f"{names[0]}.py", "planned_imports": names}
    for tool, arguments in calls.items():
        assert wire_size(repo.call(tool, **arguments)) < REPLY_CAP, tool


class TestNewViolations:
    def new(self, repo, files, **moved):
        changed = {path: path for path in files} | moved
        found = repo.write(files).read(
            lambda snapshot: check_architecture(snapshot, Base("HEAD", "HEAD"), changed).violations
        )
        return [(each.file_path, each.to_module) for each in found]

    def test_an_added_import_is_new(self, tower):
        assert self.new(tower.commit(), {MONEY: UPWARD}) == [(MONEY, UI)]

    def test_an_old_one_stays_old_when_it_moves_or_is_reformatted(self, tower):
        tower.write({MONEY: UPWARD}).commit()
        assert not self.new(
            tower, {MONEY: "def cents():\n    from app.ui.page import (\n        show,\n        hide)\n"}
        )

    def test_a_further_module_in_an_old_import_is_new(self, tower):
        tower.write({MONEY: "from app import logic\n"}).commit()
        assert self.new(tower, {MONEY: "from app import logic, ui\n"}) == [(MONEY, UI)]

    def test_moving_a_file_under_stricter_rules_is_new(self, tower):
        text = (tower.commit().root / UI / "page.py").read_text()
        moved = {f"{CORE}/page.py": f"{UI}/page.py"}
        assert self.new(tower, {f"{CORE}/page.py": text}, **moved) == [(f"{CORE}/page.py", LOGIC)]

    def test_renaming_the_file_that_was_imported_is_not(self, tower):
        tower.write({MONEY: UPWARD}).commit().git("mv", f"{UI}/page.py", f"{UI}/sheet.py")
        assert not self.new(
            tower, {MONEY: UPWARD.replace("page", "sheet")}, **{f"{UI}/sheet.py": f"{UI}/page.py"}
        )


def test_this_project_keeps_its_own_manifest():
    reply = Repo(CHECKOUT).call("xray_orient")
    assert (reply["verdict"], reply["ratified"], reply["erosion_candidates"]) == ("clear", True, [])
    layers = json.loads((CHECKOUT / "xray.manifest.json").read_text())["layer_order"]
    layered = {name for layer in layers for name in ([layer] if isinstance(layer, str) else layer)}
    packages = {f"m1nd_runtime/{file.parent.name}" for file in CHECKOUT.glob("m1nd_runtime/*/__init__.py")}
    assert not packages - layered, "give each package its layer in xray.manifest.json"
