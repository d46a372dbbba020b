import subprocess

import pytest

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.wire import wire_size
from tests.support import REPLY_CAP, need


def places(reply):
    return [(row["file_path"], row["line_number"]) for row in reply["results"]]


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        ({"query": "total"}, "-iF"),
        ({"query": "Cart(", "case_sensitive": True}, "-F"),
        ({"query": r"^\s+def \w+\(self\)", "mode": "regex"}, "-iP"),
        ({"query": r"log\s+\w", "mode": "regex"}, "-iP"),
        ({"query": "^$", "mode": "regex"}, "-P"),
        ({"query": "a", "invert": True}, "-ivF"),
    ],
)
def test_search_finds_the_lines_that_grep_finds(shop, arguments, flags):
    grep = subprocess.run(
        [need("grep"), "-rn", flags, arguments["query"]], cwd=shop.root, capture_output=True, text=True
    )
    expected = sorted(
        (path, int(line)) for path, line, _ in (row.split(":", 2) for row in grep.stdout.splitlines())
    )
    reply = shop.call("search", **arguments, top_k=500)
    assert (sorted(places(reply)), reply["total_matches"]) == (expected, len(expected))


def test_source_comes_first_and_options_narrow(shop):
    assert [path for path, _ in places(shop.call("search", query="round"))][:1] == ["shop/cart.py"]
    assert places(shop.call("search", query="round", filename_pattern="*.md")) == [
        ("docs/totals.md", 1),
        ("docs/totals.md", 3),
    ]
    assert places(shop.call("search", query="Warenkorb")) == [("shop/locale/de/shop.po", 2)]
    assert shop.call("search", query="round", scope="shop", count_only=True)["match_count"] == 2
    assert places(shop.call("search", query=r"def vat.*RATE", mode="regex", multiline=True)) == [
        ("shop/tax.py", 5)
    ]
    assert shop.call("search", query="taxing amounts", mode="semantic")["results"][0]["label"] == "vat"
    (row,) = shop.call("search", query="taxing", context_lines=1, verbose=True)["results"]
    assert (row["label"], row["context_after"]) == ("vat", ["    return amount * RATE"])


def test_by_file_the_definition_leads_and_then_the_most_matches(repo):
    repo.write({"a.py": "kiln_on()\n", "b.py": "kiln_on()\n" * 5, "c.py": "def kiln_on(): ...\n"})
    assert places(repo.call("search", query="kiln_on", group_by_file=True)) == [
        ("c.py", 1),
        ("b.py", 1),
        ("a.py", 1),
    ]


def test_matches_in_files_set_aside_are_counted_and_can_be_listed(repo):
    repo.write({"a.py": "", "vendor/lib.py": "def rare(): ...\n", "node_modules/x.js": "rare"})
    reply = repo.call("search", query="rare")
    assert (reply["results"], reply["set_aside_matches"], reply["not_searched"]) == (
        [],
        1,
        {"installed_dependencies": 1},
    )
    assert "include_set_aside" in reply["filtering_reason"]
    for option in ({"include_set_aside": True}, {"scope": "vendor"}):
        assert places(repo.call("search", query="rare", **option)) == [("vendor/lib.py", 1)]


def test_ten_thousand_results_are_capped_with_the_true_total(repo):
    repo.write({"a.txt": f"hay {'straw ' * 30}\n" * 10_000})
    reply = repo.call("search", query="hay", top_k=500)
    assert (reply["total_matches"], reply["truncated"], wire_size(reply) < REPLY_CAP) == (10_000, True, True)
    following = repo.call("search", query="hay", offset=reply["next_offset"])
    assert places(following)[0][1] == places(reply)[-1][1] + 1


def test_a_match_in_a_huge_line_is_shown_in_its_surroundings(repo):
    repo.write({"a.txt": "x" * 1_000_000 + " needle " + "y" * 1_000_000})
    (row,) = repo.call("search", query="needle")["results"]
    assert ("needle" in row["matched_line"], len(row["matched_line"]) < 400) == (True, True)


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        ("(unclosed", "not a valid"),
        ("(" * 900 + ")" * 900, "not a valid"),
        ("a" * 3_000, "longer than"),
        ("((a{999}){999}){999}", "repeats more than"),
        ("(a|aa)+$", "ran out of time in a.txt"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_or_runaway_regex_is_a_clear_error(repo, monkeypatch, pattern, complaint):
    monkeypatch.setattr("m1nd_runtime.limits.REGEX_SECONDS", 0.2)
    with pytest.raises(InvalidInput, match=complaint):
        repo.write({"a.txt": "a" * 200 + "!\n"}).call("search", query=pattern, mode="regex")


@pytest.mark.parametrize(("query", "line"), [("istanbul", 1), ("ÉCOLE", 2), ("οδος", 3), ("ΟΔΟΣ", 3)])
def test_a_literal_ignores_case_beyond_ascii(repo, query, line):
    repo.write({"a.txt": "İİİİİİİİİİİİ İstanbul\nécole\nΟΔΟΣΤΡΩΜΑ\n"})
    assert [row["line_number"] for row in repo.call("search", query=query)["results"]] == [line]
