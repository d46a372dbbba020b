"""History, feedback and architecture, as the tools of other packages show them."""

import json

import pytest

from m1nd_runtime.answers.analysis_suggestions import suggest_capabilities
from m1nd_runtime.tools import all_tools
from tests.history.stories import habit, tell

RULES = {"ratified": True, "layer_order": ["shop/utils", "shop/tax", "shop/cart"]}


@pytest.fixture
def storied(shop):
    return tell(shop, habit("shop/tax.py", "docs/totals.md"))


def edit(repo, path, line):
    return repo.write({path: (repo.root / path).read_text() + f"{line}\n"})


def test_a_review_names_the_file_that_was_left_out_and_does_not_fail_on_it(storied, m1nd):
    edit(storied, "shop/tax.py", "REDUCED = 0.1")
    (row,) = m1nd("review", "--check", "--json", "--repo", storied.root).json["usually_changed_too"]
    assert (row["file_path"], row["changes_with"], row["verdict"]) == ("docs/totals.md", "shop/tax.py", "act")
    assert not edit(storied, "docs/totals.md", "Less.").call("review_changes").get("usually_changed_too")


def test_a_plan_is_told_of_the_file_that_it_leaves_out(storied):
    def suggested(*paths):
        reply = storied.call(
            "validate_plan", actions=[{"action_type": "modify", "file_path": each} for each in paths]
        )
        return {row["file_path"] for row in reply["suggested_additions"]}

    assert "docs/totals.md" in suggested("shop/tax.py") - suggested("shop/tax.py", "docs/totals.md")


def test_review_check_fails_only_on_a_new_violation_of_a_ratified_manifest(shop, m1nd):
    def check(*options):
        return m1nd("review", "--check", "--json", "--repo", shop.root, *options)

    edit(
        shop.write({"xray.manifest.json": json.dumps(RULES)}).commit(),
        "shop/utils.py",
        "from shop import cart",
    )
    failed = check()
    assert (failed.code, json.loads(failed.out)["architecture_violations"][0]["to_module"]) == (
        1,
        "shop/cart",
    )
    edit(shop.commit(), "shop/utils.py", "LEVEL = 1")
    assert (check().code, check("--since", "HEAD~1").code) == (0, 1)
    shop.write({"xray.manifest.json": json.dumps(RULES | {"ratified": False})})
    assert check("--since", "HEAD~1").failure["architecture_violations"]
    shop.write({"xray.manifest.json": "{"})
    assert check().code == 2


def test_feedback_moves_north(shop):
    shop.call("learn", query="rounding of totals", feedback="correct", node_ids=["weigh"])
    assert shop.call("north", task="rounding of totals")["context"]["focus_nodes"][0]["label"] == "weigh"


@pytest.mark.parametrize("tool", ["seek", "activate"])
def test_a_memory_of_a_hit_comes_with_it(shop, tool):
    assert "memory_nearby" not in shop.call(tool, query="value added tax")
    claim = {"label": "rate", "text": "The accountant sets this each April.", "evidence": ["shop/tax.py"]}
    shop.call("memorize", node_label="Rates", claims=[claim])
    assert "each April" in shop.call(tool, query="value added tax")["memory_nearby"][0]["claim"]


@pytest.mark.parametrize("command", ["first-minute", "next", "auto", "orient", "context"])
def test_the_agent_cli_suggests_the_analyses(shop, m1nd, command):
    def ask(query):
        return m1nd("agent", command, "--repo", shop.root, "--query", query, "--json").report

    reply = ask("refactor duplicated cart totals, with an eye on security")
    assert reply["capability_suggestions"][0]["tools"] == ["taint_trace", "twins", "refactor_plan"]
    assert reply["task_profile"]["primary_intent"] == "security_taint_audit"
    assert not ask("where is the author of the cart total").get("capability_suggestions")


def test_only_tools_that_exist_are_suggested():
    (found,) = suggest_capabilities("retrobuilder auth latency clones history audit").capability_suggestions
    assert len(found.tools) == 5
    assert not {*found.tools, *found.supporting_tools} - {tool.name for tool in all_tools()}
