import shutil
import sqlite3
from contextlib import closing

import pytest

from m1nd_runtime.errors import InvalidInput, NotFound, WrongWorkspace
from m1nd_runtime.languages.packages import read_package
from tests.support import Repo

LIBRARY = """
#- pyproject.toml
[project]
name = "Tax_Kit"
#- src/taxkit/__init__.py
from .rates import Table, vat as add_vat
#- src/taxkit/rates.py
def vat(amount): ...
class Table:
    def __init__(self): ...
    def lookup(self, country): ...
#- tests/fixtures/shop/__init__.py
#- package.json
{ "name": "@acme/tax", "main": "dist/index.js" }
#- src/index.ts
export function round() {}
"""
APPLICATION = """
#- pyproject.toml
[project]
name = "shop"
dependencies = ["tax-kit>=1"]
#- shop/__init__.py
#- shop/cart.py
from taxkit import add_vat, Table
def total():
    return add_vat(1)
def rate():
    return Table().lookup("de")
def checkout():
    return total()
#- shop/loose.py
def ask(table):
    return table.lookup("fr")
#- package.json
{ "name": "shop-web", "dependencies": { "@acme/tax": "^1.0.0" } }
#- web/till.ts
import { round } from "@acme/tax"
export function show() { round() }
"""


@pytest.fixture
def library(tmp_path):
    return Repo(tmp_path / "code" / "taxkit").write(LIBRARY)


@pytest.fixture
def application(tmp_path):
    return Repo(tmp_path / "code" / "shop").write(APPLICATION)


@pytest.fixture
def joined(library, application):
    library.call("federate", repos=[{"name": "shop", "path": str(application.root)}])
    return library


def rows(reply):
    return [(row.get("repo"), row.get("label"), row["hop_distance"]) for row in reply["blast_radius"]]


def test_imports_of_a_sibling_resolve_from_its_manifest(library, application):
    repos = [{"name": "app", "path": "."}, {"name": "tax", "path": "../taxkit"}]
    reply = application.call("federate", repos=repos, relation="calls")
    assert {(edge["source"], edge["target"]) for edge in reply["cross_repo_edges"]} == {
        ("file::shop/cart.py::fn::total", "tax::file::src/taxkit/rates.py::fn::vat"),
        ("file::shop/cart.py::fn::rate", "tax::file::src/taxkit/rates.py::class::Table"),
        ("file::shop/cart.py::fn::rate", "tax::file::src/taxkit/rates.py::fn::Table.lookup"),
        ("file::web/till.ts::fn::show", "tax::file::src/index.ts::fn::round"),
    }
    assert reply["links"] == [
        {"source_repo": "app", "target_repo": "tax", "relations": {"calls": 4, "imports": 5}}
    ]


def test_imports_are_counted_unless_more_is_asked_for(joined):
    reply = joined.call("federate")
    assert (reply["links"][0]["relations"], "all" in reply["filtering_reason"]) == ({"imports": 5}, True)
    assert joined.call("federate", relation="all")["cross_repo_edge_count"] == 9


def test_a_sibling_that_is_used_without_an_import_is_counted(library, application):
    library.write({"Tax.java": "package acme;\npublic class Tax { static void vat() {} }\n"})
    other = Repo(library.root.parent / "other")
    other.write({"Cart.java": "package acme;\nclass Cart { void total() { Tax.vat(); } }\n"})
    reply = other.call("federate", repos=[{"name": "tax", "path": str(library.root)}])
    assert reply["links"][0]["relations"]["calls"] == 1


def test_a_member_reuses_its_own_index(library, application):
    library.call("ingest")
    reply = application.call("federate", repos=[{"name": "tax", "path": str(library.root)}])
    assert {repo["name"]: repo["files_parsed"] for repo in reply["repos"]} == {"shop": 6, "tax": 0}


def test_impact_on_a_library_reaches_its_users_under_any_name(joined):
    reply = joined.call("impact", node_id="vat")
    assert {("shop", "total", 1), ("shop", "checkout", 2)} <= set(rows(reply))
    assert reply["blast_radius"][0]["node_id"] == "shop::file::shop/cart.py::fn::total"
    assert ("shop", "rate", 1) in rows(joined.call("impact", node_id="Table.__init__"))


def test_impact_crosses_at_any_hop_and_as_often_as_it_takes(library, application, tmp_path):
    library.write({"src/taxkit/rates.py": "def _round(): ...\ndef vat(amount):\n    _round()\n"})
    kiosk = Repo(tmp_path / "code" / "kiosk")
    kiosk.write({"sell.py": "from shop.cart import total\ndef sell():\n    total()\n"})
    library.call("federate", repos=[{"name": e.root.name, "path": str(e.root)} for e in (application, kiosk)])
    assert set(rows(library.call("impact", node_id="_round"))) == {
        (None, "vat", 1),
        ("shop", "total", 2),
        ("shop", "checkout", 3),
        ("kiosk", "sell", 3),
    }


def test_a_siblings_call_of_a_base_reaches_the_override(joined):
    flat = "from taxkit import Table\nclass Flat(Table):\n    def lookup(self, country): ...\n"
    reply = joined.write({"src/taxkit/flat.py": flat}).call("impact", node_id="Flat.lookup")
    (row,) = reply["blast_radius"]
    assert (row["repo"], row["label"], row["resolution"], row["via"]) == (
        "shop",
        "rate",
        "inferred",
        "Table.lookup",
    )


def test_an_unresolved_use_in_a_sibling_makes_the_answer_a_lower_bound(joined):
    reply = joined.call("impact", node_id="Table.lookup")
    assert reply["possible_callers"] == [{"file_path": "shop/loose.py", "line": 2, "repo": "shop"}]
    assert reply["completeness"] == "lower_bound"


def test_a_node_of_a_sibling_can_be_asked_about(joined):
    by_id = joined.call("impact", node_id="shop::file::shop/cart.py::fn::total", direction="both")
    assert set(rows(by_id)) == {("shop", "checkout", 1), (None, "vat", 1)}
    assert joined.call("impact", node_id="checkout")["source"] == "shop::file::shop/cart.py::fn::checkout"
    assert "def checkout" in joined.call("view", file_path="shop/cart.py", root="shop")["content"]


@pytest.mark.parametrize(
    ("path", "old", "new", "verdict", "lines"),
    [
        ("src/taxkit/__init__.py", ", vat as add_vat", "", "BROKEN", [1, 3]),
        ("src/taxkit/rates.py", "def lookup", "def find", "BROKEN", [5]),
        ("src/taxkit/rates.py", "vat(amount)", "vat(amount, rate)", "RISKY", [3]),
        ("src/taxkit/rates.py", "class Table:", "class Table:  # rates", "SAFE", []),
    ],
)
def test_an_edit_is_held_against_its_users_in_a_sibling(joined, path, old, new, verdict, lines):
    text = (joined.root / path).read_text().replace(old, new)
    found = joined.call("edit_preview", file_path=path, new_content=text)["verification"]
    abroad = [each for each in found.get("broken") or found.get("risks", []) if each.get("repo") == "shop"]
    assert (found["verdict"], [each["line"] for each in abroad]) == (verdict, lines)


def test_a_siblings_id_leads_other_tools_to_it(joined):
    assert "def checkout" in joined.call("view", file_path="shop::file::shop/cart.py")["content"]
    context = joined.call("surgical_context_v2", file_path="shop::file::shop/cart.py", symbol="rate")
    assert context["node_id"].endswith("::rate")
    total, checkout = (f"shop::file::shop/cart.py::fn::{name}" for name in ("total", "checkout"))
    assert joined.call("why", source=checkout, target=total)["found"]
    with pytest.raises(InvalidInput, match="one repository at a time"):
        joined.call("why", source=total, target="vat")


def test_a_sibling_is_never_written_to(joined, application):
    with pytest.raises(WrongWorkspace):
        joined.call("federate", repos=[{"name": "x", "path": "."}], root=str(application.root))


def test_each_member_stays_fresh(joined, application):
    application.write({"shop/more.py": "import taxkit.rates\ndef more():\n    taxkit.rates.vat(2)\n"})
    assert ("shop", "more", 1) in rows(joined.call("impact", node_id="vat"))


def test_a_vanished_member_is_reported_and_the_rest_answer(joined, application):
    shutil.rmtree(application.root)
    reply = joined.call("impact", node_id="vat")
    assert reply["completeness"] == "lower_bound"
    assert "shop was not read" in reply["incomplete_because"][0]
    assert [each["name"] for each in joined.call("federate")["absent"]] == ["shop"]
    for name in ("shop::total", "shop::file::shop/cart.py", "only_in_shop"):
        with pytest.raises(NotFound, match="shop was not read"):
            joined.call("impact", node_id=name)


def test_naming_only_this_repository_ends_the_federation(joined):
    assert len(joined.call("federate", repos=[{"name": "tax", "path": "."}])["repos"]) == 1
    assert not any(repo for repo, _, _ in rows(joined.call("impact", node_id="vat")))


@pytest.mark.parametrize(
    ("repos", "cause"),
    [
        ([{"name": "a", "path": "../nowhere"}], "not a folder"),
        ([{"name": "a::b", "path": "../shop"}], "cannot be a repository's name"),
        ([{"name": "a", "path": "../shop"}, {"name": "b", "path": "../shop"}], "same folder"),
        ([{"name": "a", "path": ".."}], "holds this workspace"),
        ([{"name": "a", "path": "~"}], "home folder"),
    ],
)
def test_a_bad_member_changes_nothing(joined, repos, cause):
    with pytest.raises(InvalidInput, match=cause):
        joined.call("federate", repos=repos)
    assert [each["name"] for each in joined.call("federate")["repos"]] == ["taxkit", "shop"]


def test_the_first_format_of_the_member_list_opens(library, application):
    folder = library.runtime().folders.data
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "federation.db")) as db, db:
        db.execute("CREATE TABLE members (name TEXT PRIMARY KEY, path BLOB, is_home INTEGER NOT NULL)")
        db.execute("INSERT INTO members VALUES ('lib', NULL, 1), ('app', ?, 0)", (bytes(application.root),))
        db.execute("PRAGMA user_version = 1")
    assert [each["name"] for each in library.call("federate")["repos"]] == ["lib", "app"]


def test_related_repositories_are_discovered_and_joined_only_on_request(library, application, tmp_path):
    Repo(tmp_path / "code" / "stranger").write({"pyproject.toml": '[project]\nname = "stranger"\n'})
    Repo(tmp_path / "far" / "tools").write({"go.mod": "module example.com/tools\n"})
    library.write({"Makefile": "gen:\n\tgo run ../../far/tools\n"})
    found = library.call("federate_auto")
    assert [each["name"] for each in found["candidates"]] == ["shop", "tools"]
    assert "it depends on this project's package tax-kit" in found["candidates"][0]["evidence"]
    assert len(library.call("federate")["repos"]) == 1
    assert library.call("federate_auto", execute=True)["federation"]["cross_repo_edge_count"] == 5


def test_of_two_checkouts_of_a_package_one_is_proposed_and_both_are_warned_of(library, application):
    second = shutil.copytree(library.root, library.root.with_name("taxkit-old"))
    (found,) = application.call("federate_auto")["candidates"]
    assert (found["name"], found["other_checkouts"]) == ("taxkit", [str(second)])
    repos = [{"name": "new", "path": "../taxkit"}, {"name": "old", "path": "../taxkit-old"}]
    assert (
        "new and old are each the package"
        in application.call("federate", repos=repos)["incomplete_because"][0]
    )
    assert application.call("impact", node_id="new::vat")["completeness"] == "lower_bound"


def test_paths_outside_the_root_are_listed(library, application):
    notes = "See ../../shop/web and ../src.\nGET /api/users, https://a.example/home/x\nC:\\Users\\me\\x\n"
    library.write({"docs/notes.md": notes})
    found = library.call("external_references")["references"]
    assert [(each["path"], each["line"], each["exists"]) for each in found] == [
        ("../../shop/web", 1, True),
        ("C:\\Users\\me\\x", 3, False),
    ]


@pytest.mark.parametrize(
    ("file", "text", "name", "needed"),
    [
        ("go.mod", "module a.io/app\nrequire (\n\ta.io/lib v1.2.0\n)\n", "a.io/app", "a.io/lib"),
        ("Cargo.toml", '[package]\nname = "app"\n[dependencies]\nx = { package = "lib" }\n', "app", "lib"),
        ("composer.json", '{"name": "a/app", "require": {"a/lib": "^1"}}', "a/app", "a/lib"),
        ("setup.py", 'setup(name="app", install_requires=["lib>=1"])', "app", "lib"),
        (
            "pom.xml",
            "<parent><artifactId>lib</artifactId></parent><artifactId>app</artifactId>",
            "app",
            "lib",
        ),
    ],
)
def test_manifests_tell_a_package_and_its_needs(file, text, name, needed):
    package = read_package({file: text, "package.json": "{broken"}.get)
    assert (package.names, package.needs) == ({name}, {needed})
