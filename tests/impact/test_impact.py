import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m1nd_runtime.errors import NotFound
from tests.support import REPLY_CAP, Repo, need

CATEGORIES = ("definition", "resolved", "other_symbol", "possible", "mention")


def labels(reply, hops=None):
    rows = [row for row in reply["blast_radius"] if hops in (None, row["hop_distance"])]
    return [row["label"] for row in rows if "label" in row]


def places(rows):
    return [f"{row['file_path']}:{row['line']}" for row in rows]


def test_dependents_come_nearest_first_with_their_lines_and_tests(shop):
    reply = shop.call("impact", node_id="vat")
    assert reply["blast_radius"][0] == {
        "label": "Cart.total",
        "file_path": "shop/cart.py",
        "line": 20,
        "resolution": "exact",
        "hop_distance": 1,
    }
    assert labels(reply, 2) == ["main", "test_total_is_rounded_after_tax"]
    assert reply["causal_chains"][0]["path"] == ["vat", "Cart.total", "main"]
    assert (reply["completeness"], reply["direction"]) == ("exact", "reverse")
    assert reply["tests"] == [
        {
            "file_path": "tests/test_cart.py",
            "name": "test_total_is_rounded_after_tax",
            "command": "python -m pytest tests/test_cart.py::test_total_is_rounded_after_tax",
            "evidence": "indirect",
        }
    ]


def test_verbose_rows_have_ids_that_other_tools_take(shop):
    row = shop.call("impact", node_id="shop/tax.py:7", verbose=True)["blast_radius"][0]
    assert (row["node_id"], row["type"], row["signal_strength"]) == (
        "file::shop/cart.py::fn::Cart.total",
        "function",
        0.55,
    )


def test_forward_lists_what_it_uses_and_admits_what_did_not_resolve(shop):
    assert labels(shop.call("impact", node_id="Cart.total", direction="forward"), 1)[-2:] == ["vat", "log"]
    reply = shop.call("impact", node_id="reprice", direction="forward")
    assert (reply["blast_radius"], reply["completeness"]) == ([], "lower_bound")
    assert "total" in reply["incomplete_because"][0]
    both = shop.call("impact", node_id="Cart.total", direction="both", max_hops=1)["blast_radius"]
    assert {(row["label"], row["direction"]) for row in both} >= {("main", "reverse"), ("vat", "forward")}


def test_an_unresolved_call_makes_the_answer_a_lower_bound(shop):
    reply = shop.call("impact", node_id="Cart.total")
    assert (reply["completeness"], places(reply["possible_callers"])) == ("lower_bound", ["shop/scale.py:5"])


def test_an_absent_name_gets_suggestions_and_a_shared_one_candidates(shop):
    with pytest.raises(NotFound, match=r"Did you mean file::shop/scale\.py::fn::weigh"):
        shop.call("impact", node_id="wiegh")
    reply = shop.write({"a/sum.py": "def tally(): ...\n", "b/sum.py": "def tally(): ...\n"}).call(
        "impact", node_id="tally"
    )
    assert [each["node_id"] for each in reply["candidates"]] == [
        "file::a/sum.py::fn::tally",
        "file::b/sum.py::fn::tally",
    ]
    assert "blast_radius" not in reply


def test_an_unused_method_has_no_dependents_through_its_class(repo):
    methods = "".join(f"    def m{n}(self): return self.m{n + 1}()\n" for n in range(200))
    repo.write(
        {
            "shop.py": f"class Shop:\n{methods}    def dust(self): ...\n",
            "app.py": "from shop import Shop\nShop().m0()\n",
        }
    )
    reply = repo.call("impact", node_id="Shop.dust")
    assert (reply["blast_radius"], reply["total_blast_nodes"], reply["completeness"]) == ([], 0, "exact")
    assert "Shop.dust" in reply["filtering_reason"]


def test_a_class_body_that_names_a_method_does_not_spread_to_the_classs_users(repo):
    repo.write(
        {"shop.py": "class Shop:\n    def dust(self): ...\n    dust.safe = True\ndef main(): Shop()\n"}
    )
    assert labels(repo.call("impact", node_id="Shop.dust")) == ["Shop"]


def test_a_hub_is_cut_with_its_true_total_and_pages_to_the_end(repo):
    files = {"log.py": "def log(): ...\n"}
    for n in range(20):
        callers = "".join(
            f"def f{n}_{i}(): log()\ndef g{n}_{i}(x): f{n}_{i}(); x.log()  # log\n" for i in range(25)
        )
        files[f"pkg/m{n}.py"] = f"from log import log\n{callers}"
    first = repo.write(files).call("impact", node_id="log.log")
    assert len(json.dumps(first, separators=(",", ":"))) < REPLY_CAP
    assert (first["total_blast_nodes"], first["totals"]) == (
        1020,
        {"direct": 520, "possible_callers": 500, "mentions": 500},
    )
    assert {row["hop_distance"] for row in first["blast_radius"]} == {1}
    for name in ("blast_radius", "possible_callers", "mentions"):
        assert len({row["file_path"] for row in first[name][:20]}) == 20
    assert "possible_callers, mentions" in first["next_step_hint"]
    for name, total in (("blast_radius", 1020), ("possible_callers", 500)):
        seen, offset = [], 0
        while offset is not None:
            page = repo.call("impact", node_id="log.log", only=name, offset=offset)
            seen, offset = seen + places(page[name]), page.get("next_offset")
        assert len(set(seen)) == len(seen) == total


def test_a_constructor_is_reached_through_its_class_and_the_classes_that_inherit_it(repo):
    repo.write("""
        #- door.py
        class Door:
            def __init__(self): ...
        class Gate(Door): ...
        class Hatch(Door):
            def __init__(self): ...
        def door(): return Door()
        def gate(): return Gate()
        def hatch(): return Hatch()
        #- knob.ts
        export class Knob { constructor() {} }
        export function knob() { return new Knob() }
    """)
    assert labels(repo.call("impact", node_id="Door.__init__"), 1)[-2:] == ["door", "gate"]
    assert "hatch" not in labels(repo.call("impact", node_id="Door.__init__"), 1)
    assert labels(repo.call("impact", node_id="Knob.constructor")) == ["knob"]


def test_overrides_are_followed_both_ways_but_not_across_to_a_sibling(repo):
    repo.write("""
        #- shape.py
        class Shape:
            def area(self): ...
        class Disc(Shape):
            def area(self): ...
        class Square(Shape):
            def area(self): return super().area()
        def paint(shape: Shape): return shape.area()
    """)
    assert labels(repo.call("impact", node_id="Shape.area"), 1) == ["Disc.area", "Square.area", "paint"]
    (row,) = repo.call("impact", node_id="Disc.area")["blast_radius"]
    assert (row["label"], row["via"], row["resolution"]) == ("paint", "Shape.area", "inferred")


def test_a_method_that_the_language_calls_is_never_exact(repo):
    reply = repo.write({"bag.py": "class Bag:\n    def __len__(self): ...\nlen(Bag())\n"}).call(
        "impact", node_id="__len__"
    )
    assert reply["completeness"] == "lower_bound"


def test_cycles_end(repo):
    repo.write(
        {
            "a.py": "from b import B, g\nclass A(B):\n    def __init__(self): ...\n"
            "    def m(self): ...\ndef f(): g()\n",
            "b.py": "from a import A, f\nclass B(A):\n    def m(self): ...\ndef g(): f()\n",
        }
    )
    assert labels(repo.call("impact", node_id="f")) == ["g"]
    assert labels(repo.call("impact", node_id="A.m")) == ["B.m"]
    assert labels(repo.call("impact", node_id="A.__init__")) == []


def test_a_file_has_the_users_of_all_that_it_defines(shop):
    reply = shop.call("impact", node_id="shop/tax.py")
    assert (labels(reply, 1), reply["completeness"]) == (["Cart.total"], "exact")


BILLING = """
#- billing.py
def charge(amount):
    return amount
#- till.py
from billing import charge as take
import billing, stripe
class Battery:
    def charge(self): ...
def sell(item):
    # 充電: charge the card
    take(1); billing.charge(2); Battery().charge()
    stripe.charge(3)
    print(f"{billing.charge(4)} charge", recharge, charge_back)
def fee(charge):
    return dict(charge=charge)
#- tests/test_till.py
from unittest import mock
@mock.patch("billing.charge")
def test_sell(fake): ...
#- jobs.yaml
task: billing.charge
#- templates/till.html
<p>{{ charge }}</p>
#- README.md
We charge once.
#- locale/de.po
msgid "charge"
"""


def test_every_hit_of_the_name_is_accounted_for(repo):
    reply = repo.write(BILLING).call("impact", node_id="billing.charge")
    grep = subprocess.run(
        [need("grep"), "-row", "charge", "."], cwd=repo.root, capture_output=True, text=True
    )
    counts = {"definition": 1, "resolved": 3, "other_symbol": 6, "possible": 0, "mention": 7}
    assert reply["hits"] == {"name": "charge", "total": len(grep.stdout.split()), **counts}
    assert reply["completeness"] == "exact"
    assert [(row["file_path"], row["kind"]) for row in reply["mentions"]] == [
        ("till.py", "string"),
        ("tests/test_till.py", "string"),
        ("jobs.yaml", "text"),
        ("templates/till.html", "text"),
        ("README.md", "docs"),
        ("locale/de.po", "docs"),
        ("till.py", "comment"),
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"late.py": "def pay(gateway):\n    return gateway.charge\n"},
        {"late.py": "def pay(gateway):\n    return gateway.charge.cache_clear()\n"},
        {"late.py": "def pay(gateway):\n    charge = gateway.charge\n"},
        {"late.py": "from billing import charge\ndef pay(x):\n    return x.charge(charge(1))\n"},
        {"late.py": "def pay(:\n    gateway.charge((\n"},
        {"late.pyx": "charge(1)\n"},
    ],
)
def test_a_hit_in_code_that_nothing_explains_is_a_possible_use(repo, files):
    reply = repo.write(BILLING).write(files).call("impact", node_id="billing.charge")
    assert reply["completeness"] == "lower_bound"
    assert {row["file_path"] for row in reply["possible_callers"]} == set(files)


def test_a_template_that_names_a_member_is_a_possible_use_and_is_quoted(repo):
    repo.write("""
        #- cart.py
        class Cart:
            def total(self): ...
        LINE = "{{ cart.id }} and its.total"
        ROW = "{% if cart.total %}"
        #- templates/cart.html
        <p>{{ cart.total|money }} in total</p>
        #- README.md
        Write `{{ cart.total }}`.
    """)
    reply = repo.call("impact", node_id="Cart.total")
    assert reply["completeness"] == "lower_bound"
    assert [row["text"] for row in reply["possible_callers"]] == [
        'ROW = "{% if cart.total %}"',
        "<p>{{ cart.total|money }} in total</p>",
    ]
    assert [(row["kind"], row.get("text")) for row in reply["mentions"]] == [
        ("string", 'LINE = "{{ cart.id }} and its.total"'),
        ("text", None),
        ("docs", None),
    ]


def test_a_long_line_is_quoted_around_the_name(repo):
    line = f"    return [{'1, ' * 60}gateway.charge, {'2, ' * 60}]"
    repo.write(BILLING).write({"late.py": f"def pay(gateway):\n{line}\n"})
    (row,) = repo.call("impact", node_id="billing.charge")["possible_callers"]
    assert re.fullmatch(r"…[1, ]+gateway\.charge[2, ]+…", row["text"])
    assert len(row["text"]) == 80


def test_a_typescript_variable_is_not_taken_for_a_member(repo):
    repo.write("""
        #- event.ts
        export interface Event { path: string }
        #- app.ts
        export type Route = (path: string) => void
        export const routes = [].map((method, path) =>
          route(path))
        export const one = (path) => 1
        export const two = (event) => event.path
        export class Request { constructor(public path: string) {} }
    """)
    reply = repo.call("impact", node_id="Event.path")
    assert [row["line"] for row in reply["possible_callers"]] == [5]


def test_a_tag_may_be_a_member(repo):
    repo.write({"a.tsx": "interface Elements { br: {} }\nconst line = () => <br />\n"})
    assert [row["line"] for row in repo.call("impact", node_id="Elements.br")["possible_callers"]] == [2]


@pytest.mark.parametrize("order", [1, -1])
def test_a_hit_between_namesakes_is_not_given_the_scope_of_either(repo, order):
    first, second = ["use(<page />)", "const page = () => 1"][::order]
    child = "const Child = (x) => x"
    callbacks = f"run(() => {{\n{child}\n{first}\n}})\nrun(() => {{\n{second}\n{child}\n}})\n"
    repo.write({"view.ts": "export function page() {}\n", "a.tsx": callbacks})
    reply = repo.call("impact", node_id="view.page")
    assert [row["text"] for row in reply["possible_callers"]] == ["use(<page />)"]


def test_a_hit_is_read_alike_whether_or_not_its_neighbours_can_be_left_unparsed(repo):
    filler = "".join(f"export function f{n}() {{\n  return '/* é'\n}}\n" for n in range(9))
    doubts = "export function g(x) {\n  /* é charge */ return ['é charge', x.charge]\n}\n"
    # The method's last line opens a string, so that cutting the method out would turn the text into code.
    tangled = "export class A {\n  m() {\n  } n = `\ncharge\n`\n}\n"
    repo.write({"pay.js": "export function charge() {}\n", "a.js": filler + doubts, "b.js": filler + tangled})
    reply = repo.call("impact", node_id="charge")
    assert [reply["hits"][each] for each in CATEGORIES] == [1, 0, 0, 1, 3]
    assert {(row["file_path"], row["kind"]) for row in reply["mentions"]} == {
        ("a.js", "comment"),
        ("b.js", "string"),
    }


def test_exports_and_jsx_are_uses_and_jsx_text_is_not(repo):
    repo.write("""
        #- knob.tsx
        function Knob() { return <b>Knob</b> }
        export { Knob }
        #- app.tsx
        import { Knob } from './knob'
        export const App = () => <Knob title={`a Knob`} />
    """)
    reply = repo.call("impact", node_id="Knob")
    assert [reply["hits"][each] for each in CATEGORIES] == [1, 3, 0, 0, 2]


def test_a_broken_manifest_is_named_where_it_can_matter(shop):
    shop.write(
        {
            "web/tsconfig.json": "{ nope",
            "web/a.ts": "export function knob() {}\n",
            "web/b.ts": "import { knob } from './a'\nknob()\n",
        }
    )
    reply = shop.call("impact", node_id="knob")
    assert reply["problems"][0].startswith("web/tsconfig.json")
    assert (reply["completeness"], reply["blast_radius"][0]["file_path"]) == ("lower_bound", "web/b.ts")
    assert "problems" not in shop.call("impact", node_id="vat")


def test_a_line_of_two_megabytes_leaves_the_reply_small(shop):
    reply = shop.write({"data.txt": "vat " * 500_000}).call("impact", node_id="vat")
    assert reply["hits"]["mention"] == 500_000
    assert len(json.dumps(reply)) < REPLY_CAP


LINES = [
    "pay()",
    "x.pay()",
    "# pay",
    "'pay'",
    "pay = 1",
    "y = pay",
    "f(pay=pay)",
    "é = '😀 pay'; pay.a",
    "def pay(pay): ...",
    "repay(pay_)",
    "f'{pay}'",
    "pay((",
    "from lib import pay",
]


@settings(max_examples=25)
@given(
    st.dictionaries(
        st.sampled_from(["a.py", "b.ts", "c.md", "d.yaml", "vendor/e.py"]),
        st.lists(st.sampled_from(LINES), max_size=6),
    )
)
def test_the_totals_always_add_up_to_what_grep_counts(tmp_path_factory, files):
    texts = {"lib.py": "def pay(): ...\n"} | {path: "\n".join(lines) for path, lines in files.items()}
    hits = Repo(tmp_path_factory.mktemp("hits")).write(texts).call("impact", node_id="lib.pay")["hits"]
    assert (
        sum(hits[each] for each in CATEGORIES)
        == hits["total"]
        == len(re.findall(r"\bpay\b", "\n".join(texts.values())))
    )


def test_tests_are_found_through_fixtures_set_up_code_and_callbacks(repo):
    repo.write("""
        #- kiln.py
        def ignite(): ...
        def vent(): ...
        #- tests/conftest.py
        from kiln import ignite
        import pytest
        @pytest.fixture
        def oven(): return ignite()
        @pytest.fixture
        def warm_room(oven): ...
        #- tests/test_house.py
        import unittest
        from kiln import vent
        def test_cold(): ...
        def test_cosy(warm_room): ...
        class Airing(unittest.TestCase):
            def setUp(self): vent()
            def test_fresh(self): ...
        #- web/package.json
        {"scripts": {"test": "vitest"}}
        #- web/glaze.ts
        export function glaze() {}
        #- web/pot.test.ts
        import { glaze } from './glaze'
        describe('a pot', () => {
          it('is empty', () => {})
          it('shines', () => { glaze() })
        })
    """)
    first = {name: repo.call("impact", node_id=name)["tests"][0] for name in ("ignite", "vent", "glaze")}
    assert [each["name"] for each in first.values()] == ["test_cosy", "Airing.test_fresh", "a pot > shines"]
    assert first["glaze"]["evidence"] == "direct"


def test_unrelated_tests_are_not_suggested(shop):
    assert shop.call("impact", node_id="weigh")["tests"] == []


def test_surgical_context_knows_a_constructors_callers_and_its_tests_commands(shop):
    reply = shop.call("surgical_context", symbol="Cart.__init__")
    assert [row["label"] for row in reply["callers"]] == ["main"]
    assert reply["suggested_tests"][0]["command"].endswith("::test_total_is_rounded_after_tax")


def test_much_prose_that_holds_a_member_s_plain_name_is_listed_only_on_request(repo):
    def mentioned(**more):
        return [row["file_path"] for row in repo.call("impact", node_id="Bell.on", **more)["mentions"]]

    repo.write({"bell.py": "class Bell:\n    def on(self): ...\n", "notes.py": "# It depends on the day.\n"})
    assert mentioned() == ["notes.py"]
    reply = repo.write({"talk.py": 'print("focus on it")\n' * 25}).call("impact", node_id="Bell.on")
    assert (reply["mentions"], reply["totals"]["mentions"]) == ([], 26)
    assert "mentions" in reply["next_step_hint"]
    repo.write({"hooks.py": 'getattr(bell, "on")\n'})
    assert (mentioned(), len(mentioned(only="mentions"))) == (["hooks.py"], 27)
