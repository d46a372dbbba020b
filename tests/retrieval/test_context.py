import pytest

from m1nd_runtime.errors import NotFound
from m1nd_runtime.wire import wire_size


def labels(rows):
    return {row["label"] for row in rows}


def test_a_symbol_comes_with_its_callers_callees_tests_and_doubts(shop):
    reply = shop.call("surgical_context", file_path="shop/cart.py", symbol="total")
    assert reply["file_contents"].startswith("    def total(self):")
    assert (labels(reply["callers"]), labels(reply["callees"])) == ({"main"}, {"log", "vat"})
    assert labels(reply["tests"]) == {"test_total_is_rounded_after_tax"}
    assert reply["possible_callers"] == [{"file_path": "shop/scale.py", "line": 5}]


def test_radius_and_include_tests(shop):
    reply = shop.call("surgical_context", symbol="vat", radius=2, include_tests=False)
    assert ({row["label"]: row.get("hops") for row in reply["callers"]}, reply["tests"]) == (
        {"Cart.total": None, "main": 2},
        [],
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"symbol": "file::shop/cart.py::fn::Cart.total"},
        {"symbol": "file::shop/cart.py::fn::total"},
        {"symbol": "shop.cart.Cart.total"},
        {"symbol": "Cart::total"},
        {"file_path": "shop/cart.py:18"},
        {"file_path": "shop\\cart.py", "symbol": "Cart.total"},
    ],
)
def test_every_way_of_naming_a_symbol(shop, arguments):
    assert shop.call("surgical_context_v2", **arguments)["node_id"] == "file::shop/cart.py::fn::Cart.total"


def test_an_unknown_or_shared_name_is_never_another_symbol_s_answer(shop):
    with pytest.raises(NotFound, match=r"Did you mean file::shop/scale\.py::fn::weigh"):
        shop.call("surgical_context", symbol="wiegh")
    reply = shop.write({"old.py": "def weigh(): ...\n"}).call("surgical_context", symbol="weigh")
    assert [each["node_id"] for each in reply["candidates"]] == [
        "file::old.py::fn::weigh",
        "file::shop/scale.py::fn::weigh",
    ]
    assert "file_contents" not in reply


def test_the_second_version_shows_each_kind_of_neighbour(shop):
    reply = shop.call("surgical_context_v2", symbol="Cart.total", max_connected_files=3)
    assert [each["relation_type"] for each in reply["connected_files"]] == ["caller", "callee", "test"]
    assert (
        "Cart().total()" in reply["connected_files"][0]["source_excerpt"],
        reply["total_connected_files"],
    ) == (True, 4)


def test_a_symbol_comes_with_the_helpers_beside_it_and_only_the_head_of_a_class(repo):
    repo.write(
        """
        #- tokens.py
        class Token:
            def __init__(self, text):
                self.text = text

            def flatten(self):
                return [self]
        #- splitter.py
        from tokens import Token

        def level_of(word):
            return word == "BEGIN"

        def split(words):
            return [Token(word) for word in words if level_of(word)]

        def split_all(texts):
            return [split(text) for text in texts]

        def unrelated(): ...
        """
    )
    reply = repo.call("surgical_context_v2", symbol="split")
    assert [(row["relation_type"], row["label"]) for row in reply["same_file"]] == [
        ("callee", "level_of"),
        ("caller", "split_all"),
    ]
    assert reply["same_file"][0]["source_excerpt"].endswith('word == "BEGIN"')
    [token] = reply["connected_files"]
    assert (token["source_excerpt"].strip().endswith("self.text = text"), token["truncated"]) == (True, True)
    assert "same_file" not in repo.call("surgical_context_v2", file_path="splitter.py")


def test_neighbours_are_brief_unless_their_lines_are_asked_for(repo):
    steps = "".join(f"    step{n} = {n}\n" for n in range(20))
    repo.write(
        {
            "small.py": "def ready():\n    return True\n",
            "work.py": f"@traced('bake')\ndef bake(\n    dough,\n):\n{steps}",
            "oven.py": "import small, work\ndef run():\n    small.ready()\n    work.bake(small.ready())\n",
            "shift.py": f"import oven\ndef start():\n{steps}    oven.run()\n{steps}",
        }
    )

    def excerpts(**more):
        rows = repo.call("surgical_context_v2", symbol="run", **more)["connected_files"]
        return [(row["line_start"], row["source_excerpt"], row["truncated"]) for row in rows]

    assert excerpts() == [
        (22, "    step19 = 19\n    oven.run()\n    step0 = 0", True),
        (2, "def bake(\n    dough,\n):", True),
        (1, "def ready():\n    return True", False),
    ]
    assert [text.count("\n") + 1 for _, text, _ in excerpts(max_lines_per_file=60)] == [9, 24, 2]


def test_an_override_is_not_called_a_caller(repo):
    repo.write(
        """
        #- till.py
        class Till:
            def ring(self): ...
        #- modern.py
        from till import Till
        class Modern(Till):
            def ring(self): ...
        """
    )
    assert [
        row["relation_type"]
        for symbol in ("Till.ring", "Modern.ring")
        for row in repo.call("surgical_context_v2", symbol=symbol)["connected_files"]
    ] == ["override", "overridden"]


@pytest.mark.parametrize("tool", ["surgical_context", "surgical_context_v2"])
@pytest.mark.parametrize("chars", [1_000, 5_000])
def test_a_hub_keeps_to_the_budget_and_says_where_to_read_on(repo, tool, chars):
    repo.write({"hub.py": "".join(f"def spoke{n}():\n    return {n}\n" for n in range(600))})
    repo.write({f"user{n}.py": f"from hub import spoke{n}\nspoke{n}()\n" for n in range(30)})
    reply = repo.call(tool, file_path="hub.py", max_output_chars=chars)
    assert wire_size(reply) <= chars
    assert (reply["truncated"], reply["next_offset"], reply["total_symbols"]) == (
        True,
        reply["file_contents"].count("\n") + 1,
        600,
    )


def test_a_huge_line_or_name_does_not_crowd_out_the_rest(repo):
    repo.write({"a.py": f"def kiln_{'x' * 30_000}(): ...\n# second\n"})
    assert repo.call("surgical_context", file_path="a.py:2")["file_contents"] == "# second"
    assert wire_size(repo.call("seek", query="kiln")) < 3_000


def test_a_line_deep_in_a_text_file_is_within_what_is_shown(repo):
    repo.write({"guide.md": "".join(f"paragraph number {n}\n" for n in range(1, 3001))})
    assert (
        "paragraph number 2500\n"
        in repo.call("surgical_context_v2", file_path="guide.md:2500")["file_contents"]
    )
