import time

import pytest

from m1nd_runtime.errors import InvalidInput
from tests.memory.test_staleness import edit

pytestmark = pytest.mark.usefixtures("either_store")

LONG_AGO = "2020-01-01"


def archived(reply):
    return {each["id"] for each in reply.get("archived", ())}


def test_gc_archives_the_expired_and_the_faded_and_spares_the_rest(agent, shop, memory):
    def old(text, **more):
        return agent.learn(text, created_at=LONG_AGO, **more)

    due = {old("expired", category="fact"), old("faded"), old("stale", category="fact", evidence=["vat"])}
    old("anchored", category="fact", evidence=["Cart.total"])
    old("important", category="fact", importance=4)
    old("Ingrid", category="person")
    old("wanted", category="fact")
    agent.update_node(node_id=old("pinned", category="event"), pinned=True)
    agent.learn("new", importance=1)
    agent.recall(query="wanted")
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    dry = agent.memory_gc()
    assert (archived(dry), dry["spared"]) == (
        due,
        {"anchored": 1, "important": 1, "recalled": 1, "pinned": 1},
    )
    assert agent.recent()["total"] == 9
    assert (
        archived(memory("gc", "--apply").json)
        == due
        == {row["id"] for row in memory("list", "--state", "archived").json["results"]}
    )
    for each in due:
        agent.restore(id=each)
    assert (agent.recent()["total"], agent.memory_gc()["total"]) == (9, 0)


def test_a_memory_that_is_reworded_or_confirmed_has_its_time_to_live_again(agent):
    reworded, confirmed, tagged = (
        agent.learn(f"The {thing} is old", category="fact", created_at=LONG_AGO)
        for thing in ("kiln", "van", "shed")
    )
    agent.update_node(node_id=reworded, content="The kiln is new")
    assert agent.remember(text="The van is old", agent_id="bo")["id"] == confirmed
    agent.update_node(node_id=tagged, tags=["yard"])
    assert archived(agent.memory_gc()) == {tagged}


def test_the_grace_after_a_recall_ends(agent, monkeypatch):
    fact = agent.learn("wanted", category="fact", created_at=LONG_AGO)
    agent.recall(query="wanted")
    later = time.time_ns() + 15 * 86_400 * 10**9
    monkeypatch.setattr("time.time_ns", lambda: later)
    assert archived(agent.memory_gc()) == {fact}


def test_a_batch_over_the_cap_spares_the_new_and_reports_what_went(agent, monkeypatch):
    least, other = (
        agent.learn("a trifle", created_at=LONG_AGO, importance=1),
        agent.learn("a fact", created_at=LONG_AGO),
    )
    monkeypatch.setenv("M1ND_MEMORY_MAX", "3")
    assert archived(
        agent.create_nodes(nodes=[{"label": name, "type": "fact"} for name in "xy"])["results"][-1]
    ) == {least}
    reply = agent.create_nodes(nodes=[{"label": name, "type": "fact"} for name in "pqr"])
    assert (archived(reply["results"][-1]), "2 over" in reply["notices"][0], agent.recent()["total"]) == (
        {other},
        True,
        5,
    )
    assert agent.restore(id=least)["action"] == "restored"
    monkeypatch.setenv("M1ND_MEMORY_MAX", "few")
    with pytest.raises(InvalidInput, match="M1ND_MEMORY_MAX"):
        agent.learn("more")


def test_near_duplicates_merge_into_one_and_different_facts_do_not(agent):
    old = agent.learn("The kiln runs at 900!", tags=["heat"], evidence=["vat"])
    new = agent.learn("A kiln runs at 900")
    for text in (
        "The kiln runs at 950",
        "The kiln runs at -900",
        "The kiln doesn't run at 900",
        "x > y",
        "x < y",
        "y > x",
    ):
        agent.learn(text)
    agent.link(source=(gas := agent.learn("Gas is dear")), target=old, type="supports")
    assert agent.memory_quality()["duplicates"] == 1
    dry = agent.memory_repair(repairs=["merge-duplicates"])
    assert ([(each["id"], each["other_id"]) for each in dry["changes"]], agent.recent()["total"]) == (
        [(old, new)],
        9,
    )
    assert agent.memory_repair(repairs=["merge-duplicates"], dry_run=False)["changes"] == dry["changes"]
    assert (agent.show(old)["state"], agent.show(new)["tags"], len(agent.show(new)["evidence"])) == (
        "archived",
        ["heat"],
        1,
    )
    assert agent.neighbors(node_id=gas, edge_type="supports")["results"][0]["id"] == new
    assert agent.restore(id=old)["action"] == "restored"


@pytest.mark.parametrize(
    "pair", [("^1.2", "~1.2"), ("debug", "!debug"), ("--force", "force"), ("$HOME", "HOME"), ("gas?", "gas")]
)
def test_a_sign_that_changes_the_meaning_keeps_memories_apart(agent, pair):
    for each in pair:
        agent.learn(f"We set it to {each}")
    assert agent.memory_repair(repairs=["merge-duplicates"])["total"] == 0


def test_repairs_link_what_is_related_and_leave_the_rest(agent):
    for text in (
        "glaze needs ash and slow drying",
        "ash glaze cracks under frost outdoors",
        "the van leaves at noon",
    ):
        agent.learn(text)
    before = agent.memory_quality()
    assert agent.memory_repair(dry_run=False)["total"] == 1
    after = agent.memory_quality()
    assert [(each["orphans"], each["largest_component"]) for each in (before, after)] == [(3, 1), (1, 2)]
    assert (after["score"] > before["score"], agent.memory_repair()["total"]) == (True, 0)


def test_links_of_a_replaced_memory_pass_to_its_successor(agent):
    old, gas = agent.learn("It runs at 900"), agent.learn("Gas is dear")
    agent.link(source=gas, target=old, type="causal")
    new = agent.learn("Firing is hotter", supersedes=[old])
    agent.forget(id=old)
    (change,) = agent.memory_repair(repairs=["repair-orphan-edges"], dry_run=False)["changes"]
    assert (change["action"], change["id"], change["other_id"]) == ("repoint", gas, new)


def test_stale_and_conflicting_memories_lower_the_grade(agent, shop):
    assert "grade" not in agent.memory_quality()
    agent.learn("Tax is 20 percent", evidence=["vat"])
    assert agent.memory_quality()["grade"] == "A"
    agent.learn("Tax is 25 percent")
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    reply = agent.memory_quality()
    assert (reply["grade"], reply["stale"], reply["conflicts"], len(reply["advice"])) == ("F", 1, 1, 2)


def test_a_dream_is_dry_first_weakens_lone_links_and_names_a_cluster_once(agent):
    cluster = [agent.learn(f"KilnWorks sells {each}") for each in ("brick", "felt", "cones", "shelves")]
    pair = [agent.learn(each) for each in ("VanHire is cheap", "VanHire closes early on most days")]
    agent.link(source=pair[0], target=pair[1], type="relates_to", weight=0.5)
    dry = agent.dream()
    assert (agent.recent()["total"], "last_run" in agent.dream_status()) == (6, False)
    assert agent.dream(dry_run=False)["changes"] == dry["changes"]
    assert [each["detail"] for each in dry["changes"] if each["action"] == "weaken"] == ["entity 0.99"]
    (concept,) = [each["id"] for each in dry["changes"] if each["action"] == "concept"]
    assert {row["id"] for row in agent.neighbors(node_id=concept)["results"]} == set(cluster)
    agent.forget(id=concept)
    agent.dream(dry_run=False)
    assert (agent.dream_status()["concepts"], "last_run" in agent.dream_status()) == (0, True)


def test_a_concept_that_was_unlinked_from_its_cluster_is_not_made_again(agent):
    cluster = [agent.learn(f"KilnWorks sells {each}") for each in ("brick", "felt", "cones", "shelves")]
    (concept,) = [each["id"] for each in agent.dream(dry_run=False)["changes"] if each["action"] == "concept"]
    for each in cluster:
        agent.link(source=concept, target=each, type="contains", remove=True)
    assert "concept" not in [each["action"] for each in agent.dream(dry_run=False)["changes"]]


def test_refining_adds_and_drops_links(agent):
    one, other = (
        agent.learn("glaze needs ash and slow drying"),
        agent.learn("ash glaze cracks under frost outdoors"),
    )

    def refine(feedback):
        return [
            (each["action"], each.get("other_id"))
            for each in agent.refine_connectivity(node_id=one, feedback=feedback)["changes"]
        ]

    assert [
        refine(each)
        for each in ("missing_context", "missing_context", "too_much_noise", "granularity_mismatch")
    ] == [
        [("link", other)],
        [],
        [("unlink", other)],
        [("flag", None)],
    ]


def test_sessions_are_clustered_and_counted_but_kept_out_of_the_snapshot(agent):
    labels = ("mend the kiln door", "mend the kiln door hinge", "book the van")
    sessions = [
        each["id"]
        for each in agent.create_nodes(nodes=[{"label": each, "type": "session"} for each in labels])[
            "results"
        ]
    ]
    trifle, decision = (
        agent.learn("It rained"),
        agent.learn("Use brass hinges", category="decision", created_at=LONG_AGO, importance=5),
    )
    agent.create_edge(source_id=decision, target_id=sessions[1], edge_type="learned_from")
    assert [{each["id"] for each in group} for group in agent.cluster_sessions()["clusters"]] == [
        set(sessions[:2])
    ]
    assert (agent.mine_sessions()["mined"], agent.mine_sessions()["unmined"]) == (1, 2)
    assert [row["id"] for row in agent.snapshot()["results"]] == [decision, trifle]
