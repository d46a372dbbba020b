"""`north`, `orient` and the two `agent` commands get their leads from one engine."""

import pytest


def files_of(nodes):
    return list(dict.fromkeys(node["path"] for node in nodes))


@pytest.mark.parametrize(
    ("task", "method", "first"),
    [
        ("the cart total is rounded before tax", "seek", "shop/cart.py"),
        ("understand this repo", "audit", "shop/cart.py"),
        ("shop/t*.py", "glob", "shop/tax.py"),
        ("shop/storage.py", "glob", "shop/storage.py"),
        ("shop.storage", "seek", "shop/storage.py"),
        ("/srv/elsewhere/shop/tax.py", "seek", "shop/tax.py"),
        ("receipt.save[0]", "seek", "shop/storage.py"),
    ],
)
def test_every_way_in_names_the_same_files_in_the_same_order(shop, m1nd, task, method, first):
    replies = [
        m1nd("agent", command, "--query", task, "--top-k", 8, "--repo", shop.root).json
        for command in ("first-minute", "orient")
    ]
    files = files_of(replies[0]["anchors"])
    assert (replies[0]["orientation_tool"], files[0]) == (method, first)
    assert files_of(replies[1]["anchors"]) == files
    for nodes in (
        shop.call("north", task=task)["context"]["focus_nodes"],
        shop.call("orient", task=task)["focus_nodes"],
    ):
        assert nodes
        assert files_of(nodes) == files[: len(files_of(nodes))]


def test_a_name_leads_to_its_definition_either_way_and_north_shows_its_caller(shop, m1nd):
    reply = m1nd("agent", "first-minute", "--query", "Cart.total", "--repo", shop.root).json
    assert (reply["orientation_tool"], files_of(reply["anchors"])[0]) == ("search", "shop/cart.py")
    nodes = shop.call("north", task="Cart.total")["context"]["focus_nodes"]
    assert (nodes[0]["label"], files_of(nodes)[:2]) == ("Cart.total", ["shop/cart.py", "shop/cli.py"])


@pytest.mark.parametrize("task", ["understand this repo", "*.py", "vat_of"])
def test_every_search_keeps_to_the_scope(shop, task):
    shop.write({"lib/rates.py": "def vat_of(): ...\n", "shop/rates.py": "def vat_of(): ...\n"})
    nodes = shop.call("north", task=task, scope="lib")["context"]["focus_nodes"]
    assert files_of(nodes) == ["lib/rates.py"]


def test_a_file_pattern_that_matches_nothing_is_not_ranked_as_words(shop):
    packet = shop.call("north", task="shop/*.cart")
    assert packet["context"]["focus_nodes"] == []
    assert "No indexed file" in packet["honest_gaps"][0]


def test_a_glob_that_leaves_the_repository_is_blocked_and_not_empty(shop, m1nd):
    reply = m1nd("agent", "orient", "--query", "../*.py", "--tool", "glob", "--repo", shop.root).json
    assert (reply["anchors"], reply["results"][0]["proof_state"]) == ([], "blocked")
    assert "outside" in reply["summary"]


def test_next_suggests_the_search_that_orient_would_choose(shop, m1nd):
    for query in ("receipts", "Cart.total", "shop/*.py"):
        routed, found = (
            m1nd("agent", each, "--query", query, "--repo", shop.root).json for each in ("next", "orient")
        )
        assert routed["action"]["route"]["tool"] == found["orientation_tool"]
