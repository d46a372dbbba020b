import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import wire_size
from tests.investigations.moves import LOG, MOVED_VAT, TOTAL, VAT, edit, move_tax
from tests.support import REPLY_CAP, call_tool


def claim(statement, *nodes, confidence=0.8, against=()):
    return {
        "statement": statement,
        "confidence": confidence,
        "supporting_nodes": nodes,
        "contradicting_nodes": against,
    }


def save(shop, *hypotheses, label="rounding", **more):
    return shop.call("trail_save", label=label, hypotheses=hypotheses, **more)["trail_id"]


def test_a_resumed_trail_tells_moved_code_from_changed_code(shop):
    trail = save(shop, claim("Tax is flat", "vat"), claim("It rounds once", "Cart.total"), claim("A hunch"))
    move_tax(shop)
    edit(shop, "shop/cart.py", ", 2)", ", 3)")
    reply = shop.call("trail_resume", trail_id=trail)
    assert [each.get("needs_recheck") for each in reply["hypotheses"]] == [False, True, None]
    assert reply["hypotheses"][0]["supporting_nodes"] == [MOVED_VAT]
    changed, moved = reply["nodes"]
    assert (changed["node_id"], ", 3)" in changed["diff"], moved["was"]) == (TOTAL, True, VAT)
    assert (reply["status"], reply["next_focus_node_id"]) == ("active", TOTAL)


def test_a_trail_that_has_lost_most_of_its_code_needs_force(shop):
    trail = save(shop, claim("Tax is flat", "vat", "RATE", "log"), open_questions=["Why flat?"])
    (shop.root / "shop/tax.py").unlink()
    with pytest.raises(InvalidInput, match="2 of the 3 nodes"):
        shop.call("trail_resume", trail_id=trail)
    assert shop.call("trail_resume", trail_id=trail, force=True)["open_questions"] == ["Why flat?"]
    assert shop.call("trail_list", filter_status="stale")["total"] == 1


def test_a_trail_takes_the_agent_s_walks_and_keeps_what_it_cannot_resolve(shop):
    shop.call("perspective_start", query="tax", anchor_node="vat", agent_id="ada")
    shop.call("perspective_start", query="tax", anchor_node="Cart", agent_id="bob")
    saved = shop.call(
        "trail_save",
        label="tax",
        agent_id="ada",
        hypotheses=[claim("It is rounded", "Cart.totl")],
        activation_boosts={"log": 0.9},
        summary="the key is ghp_" + "a1B2" * 9,
    )
    assert TOTAL in saved["unresolved"][0]["reason"]
    reply = shop.call("trail_resume", trail_id=saved["trail_id"])
    assert [each["node_id"] for each in reply["nodes"]] == [LOG, VAT, "Cart.totl"]
    assert "needs_recheck" not in reply["hypotheses"][0]
    assert "ghp_" not in reply["summary"]


@pytest.mark.parametrize(
    ("ours", "theirs", "reason"),
    [
        (claim("Tax is rounded twice"), claim("tax is rounded twice.", confidence=0.2), "far apart"),
        (claim("Tax is rounded twice"), claim("Tax is not rounded twice"), "denies"),
        (claim("The tax rate is 20"), claim("The tax rate is 19"), "numbers differ"),
        (claim("Tax is flat", "vat"), claim("Tax is flat", against=[VAT]), "against it in the other"),
    ],
)
def test_a_merge_keeps_both_sides_of_a_conflict(shop, ours, theirs, reason):
    ids = [save(shop, ours, agent_id="ada"), save(shop, theirs, agent_id="bob")]
    merged = shop.call("trail_resume", trail_id=shop.call("trail_merge", trail_ids=ids)["trail_id"])
    [conflict] = merged["conflicts"]
    assert reason in conflict["reason"]
    assert [(side["trail_id"], side["agent_id"]) for side in conflict["sides"]] == [
        (ids[0], "ada"),
        (ids[1], "bob"),
    ]
    assert len(merged["hypotheses"]) == 2


def test_a_merge_joins_what_agrees_and_does_not_freshen_old_evidence(shop):
    first = save(
        shop, claim("Tax is flat", "vat"), claim("Tax is not rounded", confidence=0.1), agent_id="ada"
    )
    edit(shop, "shop/tax.py", "amount * RATE", "RATE * amount")
    second = save(shop, claim("Tax is flat", "vat", "log", confidence=0.7), claim("Tax is rounded"))
    merged = shop.call("trail_merge", trail_ids=[first, second])
    flat = merged["hypotheses"][0]
    assert (merged["conflicts"], merged["node_status"]) == ([], {"unchanged": 1, "changed": 1})
    assert (flat["supporting_nodes"], flat["confidence"], flat["needs_recheck"]) == ([VAT, LOG], 0.7, True)
    assert [each["status"] for each in shop.call("trail_list")["trails"]] == ["saved", "merged", "merged"]
    with pytest.raises(InvalidInput, match="two different"):
        shop.call("trail_merge", trail_ids=[first, first])


def test_saving_a_label_again_archives_the_earlier_trail(shop):
    first, second = save(shop, tags=["tax"]), save(shop)
    assert [each["trail_id"] for each in shop.call("trail_list")["trails"]] == [second]
    [archived] = shop.call("trail_list", filter_status="archived", filter_tags=["tax"])["trails"]
    assert archived["trail_id"] == first


def test_a_long_trail_is_cut_and_can_be_had_whole_even_read_only(shop):
    trail = save(shop, *(claim(f"{n} " + "word " * 190, "vat") for n in range(100)), open_questions=["Why?"])
    runtime = Runtime(shop.root, read_only=True)
    whole = call_tool(runtime, "trail_resume", {"trail_id": trail, "max_output_chars": 500_000}).result
    assert (len(whole.hypotheses), whole.truncated, whole.header.status) == (100, False, "saved")
    reply = shop.call("trail_resume", trail_id=trail)
    assert (wire_size(reply) < REPLY_CAP, reply["truncated"], reply["open_questions"]) == (
        True,
        True,
        ["Why?"],
    )


def test_the_first_format_still_opens(shop):
    folder = shop.runtime().folders.data
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "investigations.db")) as db:
        db.executescript((Path(__file__).parent / "investigations-v1.sql").read_text())
    move_tax(shop)
    [walk] = shop.call("perspective_list")["perspectives"]
    merged = shop.call("trail_resume", trail_id=shop.call("trail_list")["trails"][0]["trail_id"])
    assert walk["focus_node_id"] == MOVED_VAT
    assert (merged["hypotheses"][0]["supporting_nodes"], len(merged["conflicts"])) == ([MOVED_VAT], 1)
    assert shop.call("lock_diff", lock_id="lock_00000001")["counts"]["nodes_moved"] == 1
