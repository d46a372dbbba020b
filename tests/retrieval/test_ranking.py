import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m1nd_runtime.errors import NotFound
from m1nd_runtime.index.words import terms_of


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("totals are rounded before tax", "shop/cart.py"),
        ("saving receipts ignores the file system's permissions", "shop/storage.py"),
        ("it says: a negative price cannot be placed in the basket", "shop/cart.py"),
        ("something is off in shop.scale", "shop/scale.py"),
        ("look at tax.py", "shop/tax.py"),
        (
            'Boom\nTraceback:\n  File "C:\\py\\site-packages\\shop\\tax.py", line 8, in vat\nTypeError: x',
            "shop/tax.py",
        ),
        (
            'Traceback (most recent call last):\n  File "/x/shop/scale.py", line 2, in weigh',
            "shop/scale.py",
        ),
        ("tests for the cart total", "tests/test_cart.py"),
        ("where is rounding tested?", "tests/test_cart.py"),
        ("documentation about rounding", "docs/totals.md"),
        ("Rounded total is wrong after tax\nThe tests for it and the docs on it pass.", "shop/cart.py"),
    ],
)
def test_the_right_file_leads(shop, query, path):
    assert shop.best_files(query)[0] == path


@pytest.mark.parametrize(
    "task",
    [
        "find the receipt bug",
        "investigate receipts",
        "Please refactor the receipt code.",
        "review the receipt changes",
        "can you audit the receipt setup?",
        "look into why receipts fail",
        "remove the receipt logic",
        "rename receipt to ProofOfPurchase",
    ],
)
def test_the_work_that_a_task_orders_is_not_its_topic(shop, task):
    assert shop.best_files(task)[:1] == ["shop/storage.py"]
    assert shop.best_files(task.replace("receipt", "bluetooth")) == []


@pytest.mark.parametrize(
    "remark",
    [
        "Receipts are flaky",
        "how receipts are chosen",
        "how are receipts chosen?",
        "why is the receipt so sluggish",
        "where do receipts come from",
        "make receipts faster",
        "receipts sometimes vanish",
        "receipts misbehave",
    ],
)
def test_a_remark_is_matched_by_its_subject_and_says_so(shop, remark):
    reply = shop.call("north", task=remark)
    assert reply["context"]["focus_nodes"][0]["path"] == "shop/storage.py"
    assert reply["sufficiency"]["state"] == "saturated"
    assert reply["honest_gaps"][0].lower().startswith('only "receipt')
    assert shop.best_files(remark.lower().replace("receipt", "thermostat")) == []


def test_north_leaves_out_faint_leads_unless_more_are_asked_for(repo):
    repo.write({"kiln.py": "".join(f"def fire_kiln_{n}():\n    return 'kiln'\n" for n in range(8))})

    def scores(**more):
        nodes = repo.call("north", task="fire the kiln", **more)["context"]["focus_nodes"]
        return [node["activation"] / nodes[0]["activation"] for node in nodes]

    assert len(scores(top_k=9)) == 8
    assert scores() == [score for score in scores(top_k=9) if score >= 0.33] != scores(top_k=9)


def test_an_unknown_subject_is_absent_unless_the_other_words_name_something(shop):
    shop.write({"shop/staff.py": "def hire():\n    # They come and go.\n    return 1\n"})
    assert shop.best_files("where do elevators come from") == []
    assert shop.best_files("managers cannot hire") == ["shop/staff.py"]


def test_north_points_into_a_long_function(repo):
    steps = "".join(f"    kiln.step({n})\n" for n in range(100))
    repo.write({"kiln.py": f"def fire(kiln):\n{steps}    kiln.vent = glaze\n{steps}def cool(kiln): ...\n"})
    reply = repo.call("north", task="the kiln vent ruins the glaze")
    first, last = reply["context"]["focus_nodes"][0]["densest_lines"]
    assert (first + 20 < 102 < last - 20, last - first) == (True, 59)
    assert reply["next_move"].startswith(f"Read kiln.py:{first}-{last} first")
    assert "densest_lines" not in repo.call("north", task="cool")["context"]["focus_nodes"][0]
    named = repo.call("north", task="fire()")["context"]["focus_nodes"][0]
    assert (named["label"], named["densest_lines"][0]) == ("fire", 1)


def test_a_subject_that_is_only_a_word_of_a_comment_is_absent(shop):
    shop.write({"shop/staff.py": "def hire():\n    # like a thermostat\n    return 1\n"})
    assert shop.best_files("thermostats are flaky") == []


def test_a_verb_that_is_a_noun_of_the_code_stays_a_topic(shop):
    shop.write({"shop/trail.py": "def audit_log(entry): ...\n"})
    assert shop.best_files("audit log")[0] == shop.best_files("find the audit log")[0] == "shop/trail.py"


def test_a_javascript_stack_leads_to_its_innermost_frame(repo):
    repo.write({"src/a.js": "export function outer() {}\n", "src/b.js": "export function inner() {}\n"})
    stack = "TypeError: x\n    at inner (/app/src/b.js:1:9)\n    at async outer (/app/src/a.js:1:9)"
    best = repo.call("seek", query=stack)["results"][0]
    assert (best["label"], "traceback" in best["why"]) == ("inner", True)


@pytest.mark.parametrize(
    ("query", "label"), [("weigh", "weigh"), ("Cart.add", "Cart.add"), ("RATE", "RATE"), ("log", "log")]
)
def test_an_exact_name_leads_and_says_so(shop, query, label):
    best = shop.call("seek", query=query)["results"][0]
    assert (best["label"], best["why"].startswith("defines")) == (label, True)


def test_a_name_that_is_no_search_term_is_still_found(repo):
    repo.write({"q.py": "class Q: ...\nclass When: ...\n", "other.py": "x = 1\n"})
    assert [repo.call("seek", query=name)["results"][0]["label"] for name in ("Q", "When")] == ["Q", "When"]


@pytest.mark.parametrize("tool", ["seek", "activate", "focus", "orient"])
def test_an_absent_topic_gets_nothing_and_the_reason(shop, tool):
    shop.write({"shop/socks.py": "# sold as a pair\n", "shop/staff.py": "# a handshake seals it\n"})
    field, rows = {
        "seek": ("query", "results"),
        "activate": ("query", "activated"),
        "focus": ("goal", "focus_set"),
        "orient": ("task", "focus_nodes"),
    }[tool]
    reply = shop.call(tool, **{field: "bluetooth pairing firmware handshake"})
    assert (reply[rows], reply["sufficiency"]["state"]) == ([], "saturated")
    assert "bluetooth, firmware" in reply["filtering_reason"]
    assert reply["agent_runtime_contract"] == {"trust_mode": "full_trust"}


def test_a_part_of_an_unknown_name_is_not_that_name(repo):
    repo.write({"graph.py": "def resolve_schema_graph(): ...\n", "other.py": "x = 1\n"})
    assert repo.call("seek", query="GraphQL schema resolver")["results"] == []
    assert repo.best_files("SchemaGraph") == ["graph.py"]


def test_a_reason_names_only_what_matched_and_a_gap_is_admitted(shop):
    shop.write({"docs/plans.md": "One day: coupons.\n"})
    reply = shop.call("seek", query="ReceiptStorage coupons save")
    assert (reply["results"][0]["file_path"], reply["missing_words"]) == ("shop/storage.py", ["coupons"])
    assert (
        "ReceiptPrinter" not in shop.call("seek", query="ReceiptStorage ReceiptPrinter")["results"][0]["why"]
    )


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("release notes for 5.2", "docs/releases/5.2.txt"),
        ("changelog", "CHANGES.rst"),
        ("contributing guidelines", "CONTRIBUTING.md"),
    ],
)
def test_documents_are_found_by_version_and_by_convention(repo, query, path):
    repo.write({f"docs/releases/{version}.txt": "Release notes\n" for version in ("1.0", "5.2", "5.2.1")})
    repo.write(
        {"CHANGES.rst": "Fixed.\n", "CONTRIBUTING.md": "Be kind.\n", "a.py": "def contribute(): ...\n"}
    )
    assert repo.best_files(query)[0] == path


def test_a_misspelt_name_gets_a_suggestion_and_no_substitute(shop):
    reply = shop.call("seek", query="wiegh")
    assert (reply["results"], "weigh" in reply["filtering_reason"]) == ([], True)


def test_text_without_any_graph_is_ranked(repo):
    repo.write(
        {"main.go": "func RetryUpload() {}\n", "notes.txt": "窑炉用fan降温\n", "style.css": ".spinner {}\n"}
    )
    assert [repo.best_files(query) for query in ("retry uploads", "降温", "fan", "spinner")] == [
        ["main.go"],
        ["notes.txt"],
        ["notes.txt"],
        ["style.css"],
    ]
    (row,) = repo.call("activate", query="spinner")["activated"]
    assert 0 < row["activation"] <= 1


def test_scope_and_types_narrow(shop):
    assert shop.best_files("total", scope="docs") == ["docs/totals.md"]
    assert shop.best_files("total", scope=str(shop.root / "tests")) == ["tests/test_cart.py"]
    assert {
        hit["type"] for hit in shop.call("seek", query="cart items", node_types=["Class"])["results"]
    } == {"class"}
    with pytest.raises(NotFound, match="Did you mean shop"):
        shop.call("seek", query="total", scope="shpo")


def test_pages_join_up_and_sufficiency_follows_them(repo):
    repo.write({f"m{n:02}.py": "def polish_lens(): ...\n" for n in range(20)})
    first = repo.call("seek", query="polish lens")
    rest = repo.call("seek", query="polish lens", offset=first["next_offset"], top_k=50)
    assert [hit["file_path"] for hit in first["results"] + rest["results"]] == [
        f"m{n:02}.py" for n in range(20)
    ]
    assert (
        first["relevance_clearing_total"],
        first["sufficiency"]["state"],
        first["sufficiency"]["captured"],
    ) == (20, "gathering", 0.4)
    assert (rest["sufficiency"]["state"], rest["truncated"]) == ("sufficient", False)


@pytest.mark.parametrize("budget", [1, 100, 400])
def test_focus_keeps_to_its_budget_and_counts_the_rest(repo, budget):
    repo.write({f"m{n:02}.py": "def polish_lens(): ...\n" for n in range(20)})
    reply = repo.call("focus", goal="polish lens", token_budget=budget)
    assert budget - 60 < reply["budget"]["tokens_used"] <= budget
    assert reply["ignored"]["count"] == 20 - len(reply["focus_set"])
    assert bool(reply["focus_set"]) != ("filtering_reason" in reply)


def test_activation_reaches_code_that_shares_no_word_with_the_query(shop):
    rows = {row["label"]: row for row in shop.call("activate", query="subtotal", top_k=20)["activated"]}
    assert next(iter(rows)) == "Cart.total"
    assert (rows["vat"]["dimensions"]["semantic"], rows["vat"]["why"]) == (0, "Cart.total calls it")


def test_orient_s_suggested_calls_work(shop):
    for task in ("totals are rounded before tax", "understand this repo"):
        reply = shop.call("orient", task=task)
        assert reply["focus_nodes"][0]["path"] == "shop/cart.py"
        assert reply["anchors"]
        assert all(shop.call(call["tool"], **call["arguments"]) for call in reply["suggested_first_calls"])


def test_details_come_only_when_asked_for(shop):
    plain, verbose = (
        shop.call("seek", query="Cart.total", verbose=flag)["results"][0] for flag in (False, True)
    )
    assert verbose.keys() - plain.keys() == {"score_breakdown", "connections"}
    assert "vat" in [each["label"] for each in verbose["connections"]]


def test_spellings_of_an_identifier_give_the_same_terms():
    assert terms_of("getUserURLs") == terms_of("get_user_urls") == "get user url getuserurl"


NASTY = st.sampled_from(
    [
        '"',
        "'",
        "NOT",
        "NEAR(",
        "*",
        ":",
        "\0",
        "\\",
        "%",
        "cart",
        "\n",
        "\ud800",
        "../",
        "a.py",
        "--x",
        "'; DROP",
    ]
)


@settings(max_examples=80)
@given(st.lists(NASTY | st.text(max_size=8), max_size=10).map("".join))
def test_any_text_is_just_words(shop, settled, text):
    reply = shop.call("seek", query=f"{text}!")
    assert reply["results"] or reply["filtering_reason"]
    assert "notices" not in reply
