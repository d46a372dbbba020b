import pytest

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.wire import wire_size
from tests.investigations.moves import LOG, MOVED_VAT, TOTAL, VAT, edit, move_tax
from tests.support import REPLY_CAP


def targets(view):
    return [route["node_id"] for route in view["routes"]]


def on(shop, tool, view, node_id):
    return shop.call(
        f"perspective_{tool}",
        perspective_id=view["perspective_id"],
        route_set_version=view["route_set_version"],
        route_index=view["routes"][targets(view).index(node_id)]["route_index"],
    )


@pytest.fixture
def walk(shop):
    return shop.call("perspective_start", query="value added tax", anchor_node="Cart.total")


def test_a_walk_starts_at_what_its_query_finds(shop):
    view = shop.call("perspective_start", query="value added tax")
    assert (targets(view)[0], view["depth"]) == (VAT, 0)
    assert on(shop, "follow", view, VAT)["focus"]["node_id"] == VAT
    absent = shop.call("perspective_start", query="kubernetes ingress")
    assert (absent["routes"], "finds nothing" in absent["filtering_reason"]) == ([], True)


def test_the_query_ranks_the_routes_and_a_visited_one_sinks(shop, walk):
    assert targets(walk)[0] == VAT
    assert (walk["routes"][0]["relation"], walk["routes"][0]["at"]) == ("calls", "shop/cart.py:20")
    other = shop.call("perspective_start", query="log a message", anchor_node="Cart.total")
    assert targets(other)[0] == LOG
    assert on(shop, "follow", walk, VAT)["path"] == [TOTAL, VAT]
    again = shop.call("perspective_back", perspective_id=walk["perspective_id"])
    assert (again["path"], targets(again)[-1], again["routes"][-1]["visited"]) == ([TOTAL], VAT, True)
    named = {key: again[key] for key in ("perspective_id", "route_set_version")}
    assert shop.call("perspective_suggest", **named)["route"] == again["routes"][0]


def test_a_neighbour_that_seek_passes_over_is_still_ranked_by_its_words(repo):
    rivals = "".join(f'def save_session_cookie_{n}():\n    "Save the session cookie."\n' for n in range(30))
    repo.write({"app.py": f"{rivals}def a(): ...\ndef save(): ...\ndef respond():\n    a()\n    save()\n"})
    view = repo.call("perspective_start", query="save the session cookie", anchor_node="respond")
    assert targets(view)[0] == "file::app.py::fn::save"


def test_a_route_is_looked_at_without_moving(shop, walk):
    shop.call("remember", text="The rate is flat on purpose", evidence=["vat"])
    details = on(shop, "inspect", walk, VAT)
    assert details["use"] == "return round(subtotal + vat(subtotal), 2)"
    assert details["memory_nearby"][0]["claim"] == "The rate is flat on purpose"
    assert on(shop, "peek", walk, VAT)["content"].startswith("def vat(amount):")
    view = on(shop, "follow", walk, VAT)
    [lead] = [
        each for each in on(shop, "affinity", view, TOTAL)["affinities"] if each["kind"] == "possible_use"
    ]
    assert lead["node_id"] == "file::shop/scale.py::fn::reprice"


def test_an_index_into_routes_that_have_changed_is_refused_but_an_id_still_holds(shop, walk):
    edit(shop, "shop/cart.py", '        log("summing")\n', "")
    with pytest.raises(InvalidInput, match="out of date"):
        on(shop, "follow", walk, VAT)
    named = {key: walk[key] for key in ("perspective_id", "route_set_version")}
    assert "have changed" in shop.call("perspective_routes", **named)["notices"][0]
    assert shop.call("perspective_follow", **named, route_id=walk["routes"][0]["route_id"])["depth"] == 2


def test_a_walk_follows_code_that_moves_and_says_when_it_is_gone(shop, walk):
    on(shop, "follow", walk, VAT)
    move_tax(shop)
    view = shop.call("perspective_routes", perspective_id=walk["perspective_id"])
    assert view["focus"] == {"node_id": MOVED_VAT, "status": "moved", "line": 5, "was": VAT}
    assert TOTAL in targets(view)
    (shop.root / "shop/levy.py").unlink()
    view = shop.call("perspective_routes", perspective_id=walk["perspective_id"])
    assert (view["focus"]["status"], view["routes"]) == ("missing", [])
    assert "perspective_back" in view["filtering_reason"]


def test_branches_move_apart_and_are_compared(shop, walk):
    fork = shop.call("perspective_branch", perspective_id=walk["perspective_id"], branch_name="logging")
    on(shop, "follow", walk, VAT)
    on(shop, "follow", fork, LOG)
    ids = walk["perspective_id"], fork["perspective_id"]
    both = shop.call("perspective_compare", perspective_id_a=ids[0], perspective_id_b=ids[1])
    assert [both[key] for key in ("shared_nodes", "unique_to_a", "unique_to_b")] == [[TOTAL], [VAT], [LOG]]
    assert both["parted_after"] == TOTAL
    shop.call("perspective_close", perspective_id=ids[0])
    [left] = shop.call("perspective_list")["perspectives"]
    assert (left["perspective_id"], left["focus_node_id"]) == (ids[1], LOG)
    assert shop.call("perspective_list", agent_id="another")["perspectives"] == []
    with pytest.raises(NotFound, match=ids[1]):
        shop.call("perspective_back", perspective_id=ids[0])


def test_a_lens_narrows_the_routes_and_a_wrong_one_leaves_no_walk(shop):
    for lens, error in (
        ({"relation": []}, "Did you mean relations"),
        ({"xlr": True}, "has no field 'xlr'"),
        ({"scope": "nowhere/"}, "matches nothing"),
    ):
        with pytest.raises((InvalidInput, NotFound), match=error):
            shop.call("perspective_start", query="tax", lens=lens)
    assert shop.call("perspective_list")["total"] == 0
    lens = {"relations": ["calls"], "direction": "in"}
    view = shop.call("perspective_start", query="tax", anchor_node="vat", lens=lens)
    assert (targets(view), view.get("notices")) == ([TOTAL], None)


def test_a_hub_is_paged(repo):
    repo.write({"hub.py": "def hub(): ...\n" + "".join(f"def user{n}(): hub()\n" for n in range(300))})
    view = repo.call("perspective_start", query="hub", anchor_node="hub.py:1")
    assert (view["total_routes"], wire_size(view) < REPLY_CAP) == (301, True)
    last = repo.call("perspective_routes", perspective_id=view["perspective_id"], page=31, page_size=10)
    assert [route["route_index"] for route in last["routes"]] == [301]
