"""Memories beside answers about code."""

import subprocess
import sys

import pytest

from tests.memory.test_staleness import edit

CLAIM = "Finance insists on a fifth"
SURFACES = {
    "north": lambda agent, m1nd: agent.north(task="value added tax on an amount")["memory"],
    "seek": lambda agent, m1nd: agent.seek(query="vat").get("memory_nearby"),
    "activate": lambda agent, m1nd: agent.activate(query="vat").get("memory_nearby"),
    "impact": lambda agent, m1nd: agent.impact(node_id="vat").get("memory_nearby"),
    "first-minute": lambda agent, m1nd: m1nd(
        "agent", "first-minute", "--repo", agent.repo.root, "--query", "vat"
    ).json.get("memory"),
    "review": lambda agent, m1nd: m1nd("review", "--repo", agent.repo.root, "--json").json.get("memories"),
}


@pytest.mark.parametrize("surface", SURFACES)
def test_a_stale_memory_surfaces_with_the_id_that_retracts_it(agent_in, shop, m1nd, surface):
    agent = agent_in(shop.commit())
    claim = agent.learn(CLAIM, evidence=["vat"], agent_id="ledgerbot")
    edit(shop, "shop/tax.py", "amount * RATE", "amount / 4")
    (shown,) = SURFACES[surface](agent, m1nd)
    assert (shown["id"], shown["claim"], shown["source_agent"], shown["stale"]) == (
        claim,
        CLAIM,
        "ledgerbot",
        True,
    )
    assert (shown["anchored_to"], shown["stale_reason"]) == (
        "shop/tax.py::vat",
        "vat has changed in shop/tax.py.",
    )
    agent.forget(id=claim)
    assert not SURFACES[surface](agent, m1nd)


@pytest.mark.parametrize("cited", ["vat", "shop/tax.py"])
def test_a_memory_follows_its_code_to_a_new_file(agent, shop, cited):
    claim = agent.learn(CLAIM, evidence=[cited])
    agent.learn("Receipts stay for a year", evidence=["ReceiptStorage"])
    agent.learn("The government sets it", evidence=["RATE"])
    (shop.root / "shop/tax.py").rename(shop.root / "shop/levy.py")
    assert [(each["id"], each["stale"]) for each in agent.impact(node_id="vat")["memory_nearby"]] == [
        (claim, False)
    ]


def test_a_briefing_has_boot_memory_first_and_nothing_superseded_or_refuted(agent):
    old, wrong = agent.learn("Totals are rounded twice"), agent.learn("Totals are rounded upwards")
    new = agent.learn("Totals are rounded once", supersedes=[old])
    agent.update_node(node_id=wrong, status="refuted")
    boot = agent.boot_memory(action="set", key="tests", value="pytest -q")["entry"]["id"]
    agent.learn("The van leaves at noon")
    assert [each["id"] for each in agent.north(task="how are totals rounded")["memory"]] == [boot, new]


def test_a_memory_from_another_branch_is_labelled_and_kept_out_of_north_while_it_does_not_match(
    agent_in, shop
):
    agent = agent_in(shop.commit())
    shop.git("switch", "-qc", "quarter")
    edit(shop, "shop/tax.py", "amount * RATE", "amount / 4")
    shop.commit()
    changed, same = (
        agent.learn("Tax is a quarter", evidence=["vat"]),
        agent.learn("Tax is added last", evidence=["Cart.total"]),
    )

    def briefing():
        return {each["id"]: each.get("branch") for each in agent.north(task="tax")["memory"]}

    assert briefing() == {changed: None, same: None}
    shop.git("switch", "-q", "main")
    assert briefing() == {same: "quarter"}
    assert changed not in str(agent.north(task="tax"))
    assert (agent.show(changed)["branch"], agent.show(changed)["stale"]) == ("quarter", True)
    shop.git("pack-refs", "--all")
    assert briefing() == {same: "quarter"}
    shop.git("merge", "-q", "quarter")
    assert briefing() == {changed: None, same: None}


def test_closing_a_mission_can_write_its_claims(agent, shop):
    mission = agent.mission_start(task="check the tax", repo=str(shop.root))["mission_id"]
    agent.mission_verify(mission_id=mission, claim=CLAIM, evidence_refs=["file_read:shop/tax.py:8"])
    agent.mission_close(mission_id=mission, write_light_memory=True)
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    assert [(row["text"], row["stale"]) for row in agent.recall(query="finance")["results"]] == [
        (CLAIM, True)
    ]


def test_a_broken_store_costs_a_notice_and_not_the_answer(agent, shop):
    agent.learn(CLAIM)
    agent.runtime.release()
    (agent.runtime.folders.data / "memory.db").write_bytes(b"noise" * 999)
    reply = agent.seek(query="vat")
    assert (bool(reply["results"]), "damaged" in reply["notices"][0]) == (True, True)


def test_a_project_without_memory_does_not_pay_for_it(shop):
    script = (
        "import sys; from m1nd_cli.main import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    arguments = ["call", "north", '{"task": "tax"}', "--repo", shop.root]
    modules = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    ).stderr.split()
    assert "m1nd_runtime.memory.search.surfacing" in modules
    assert "m1nd_runtime.memory.record" not in modules
    assert not list(shop.runtime().folders.data.glob("memory.db*"))
