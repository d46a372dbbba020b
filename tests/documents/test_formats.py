import io
import json
import random
import sys
import zipfile

import pytest

from m1nd_runtime.documents.graph_export import export_all
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.index.conversion import MAX_PAGES
from m1nd_runtime.limits import MAX_FILE_BYTES, MAX_READ_BYTES
from tests.documents.made import docx, notebook, pdf

TOTAL = "file::shop/cart.py::fn::Cart.total"
GRAPH = {
    "nodes": [{"id": "pay", "label": "Paying"}, {"id": "leave"}],
    "edges": [
        {"source": "pay", "target": "leave", "relation": "comes before"},
        {"source": "pay", "target": TOTAL},
    ],
}
DOCUMENTS = {
    "docs/a.md": "---\ntitle: x\n---\nPaying\n======\n```\n# no heading\n```\nA zebra `Cart.total()`\n",
    "docs/a.rst": "======\nPaying\n======\n\nA zebra calls :meth:`~shop.cart.Cart.total`.\n",
    "docs/a.html": "<h1>Paying</h1>\n<p>A zebra calls <code><b>Cart</b>.total</code>.",
    "docs/a.ipynb": notebook("# Paying\nA zebra pays.", "from shop.cart import Cart\nc = Cart()\nc.total()"),
    "docs/flat.ipynb": notebook("# Paying\nA zebra calls `Cart.total`.", "1", indent=None),
    "docs/a.docx": docx("Paying", "A zebra pays.", "It calls Cart.total()."),
    "docs/a.pdf": pdf("A zebra calls Cart.total(), once."),
    "docs/locked.pdf": pdf("A zebra calls Cart.total(), once.", password=""),
    "docs/wide.md": "# Paying\r\nA zebra calls `Cart.total`.\r\n".encode("utf-16"),
}


def exported(snapshot):
    return export_all(snapshot, "jsonl")


@pytest.mark.parametrize("path", DOCUMENTS)
def test_every_format_is_cut_bound_and_found(shop, path):
    shop.write({path: DOCUMENTS[path]})
    sections = shop.call("document_resolve", path=path)["sections"]
    assert [each["title"] for each in sections] == ["Page 1" if path.endswith("pdf") else "Paying"]
    bindings = shop.call("document_bindings", node_id=sections[0]["node_id"])["bindings"]
    (line,) = [each["line"] for each in bindings if each["target"] == TOTAL]
    assert "total" in shop.call("view", file_path=path, offset=line - 1, limit=1)["content"]
    assert [each["file_path"] for each in shop.call("search", query="A zebra")["results"]] == [path]
    assert shop.best_files("zebra")[0] == path


def test_a_notebook_is_searched_unescaped_and_its_outputs_are_not_ranked(shop):
    shop.write({"a.ipynb": notebook("Größe", 'print("till")')}).commit()
    assert shop.call("search", query='print("till")')["total_matches"] == 1
    assert shop.call("search", query="Größe")["total_matches"] == 1
    assert "a.ipynb" not in shop.best_files("giraffe")
    assert shop.call("review_changes")["totals"]["changed_files"] == 0


def test_the_export_has_sections_and_equals_a_cold_one_after_edits(shop, m1nd):
    shop.write(
        DOCUMENTS | {"docs/b.md": "# Cart\n## vat\n`shop/tax.py`\n## vat\n", "g.json": json.dumps(GRAPH)}
    )
    rows = [json.loads(line) for line in m1nd("graph", "export", "--repo", shop.root).out.splitlines()]
    edges = {(row["source"], row["relation"], row["target"]) for row in rows if row["type"] == "edge"}
    assert edges >= {
        ("file::docs/b.md", "contains", "file::docs/b.md::section::cart"),
        ("file::docs/b.md::section::cart", "contains", "file::docs/b.md::section::vat-1"),
        ("file::docs/b.md::section::vat", "documents", "file::shop/tax.py"),
        ("file::docs/a.pdf::section::page-1", "documents", TOTAL),
        ("file::g.json::section::pay", "comes before", "file::g.json::section::leave"),
        ("file::g.json::section::pay", "documents", TOTAL),
    }
    assert {end for edge in edges for end in edge[::2]} <= {row.get("id") for row in rows}
    assert shop.call("impact", node_id="Cart")["source"] == "file::shop/cart.py::class::Cart"

    shop.write({"docs/a.pdf": pdf("An okapi, and ReceiptStorage."), "docs/a.docx": b"PK", "shop/cart.py": ""})
    shop.write({"copy.txt": DOCUMENTS["docs/a.ipynb"]})
    assert shop.read(exported) == shop.read_cold(exported)
    assert shop.best_files("okapi")[0] == "docs/a.pdf"
    assert shop.best_files("giraffe")[0] == "copy.txt"


def bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(MAX_READ_BYTES + 1))
    return file.getvalue()


def test_a_corrupt_encrypted_or_huge_document_is_skipped_and_named(shop, capfd):
    bad = {
        "cut.pdf": (pdf("text")[:200], "corrupt"),
        "cut.docx": (DOCUMENTS["docs/a.docx"][:900], "corrupt"),
        "cut.ipynb": (DOCUMENTS["docs/a.ipynb"][:90], "parser_failed"),
        "secret.pdf": (pdf("text", password="x"), "encrypted"),
        "secret.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "scan.pdf": (pdf(""), "no_text"),
        "long.pdf": (pdf(*"x" * (MAX_PAGES + 1)), "too_large"),
        "bomb.docx": (bomb(), "too_large"),
        "huge.md": ("x" * (MAX_FILE_BYTES + 1), "too_large"),
    }
    shop.write({path: content for path, (content, _) in bad.items()})
    reasons = {path: reason for path, (_, reason) in bad.items()}
    for rows in (shop.call("document_provider_health")["skipped"], shop.call("ingest")["omissions"]):
        assert {each["file_path"]: each["reason"] for each in rows} == reasons
    assert shop.call("ingest", adapter="universal")["documents"]["total_skipped"] == len(bad)
    with pytest.raises(InvalidInput, match=r"secret.pdf was skipped \(encrypted\). Save a copy"):
        shop.call("document_resolve", path="secret.pdf")
    with pytest.raises(InvalidInput, match="corrupt"):
        shop.call("view", file_path="cut.pdf")
    assert capfd.readouterr().err == ""


def test_without_the_extra_a_document_says_what_it_needs(shop, monkeypatch):
    shop.write({"a.pdf": pdf("text")})
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(InvalidInput, match=r"needs_documents_extra.*\.\[documents\]"):
        shop.call("document_bindings", path="a.pdf")


def test_mangled_documents_never_fail_a_call(shop):
    dice = random.Random(1)
    for path, content in (DOCUMENTS | {"docs/g.json": json.dumps(GRAPH, indent=1)}).items():
        data = content if isinstance(content, bytes) else content.encode()
        for number in range(7):
            start, end = sorted(dice.sample(range(len(data)), 2))
            junk = dice.choice([b"", b"`", b"\r", b"\n.. class:: \n", b"<![", b"\\ud800", b"\x0c\n#"])
            shop.write({path.replace("/", f"/{number}"): data[:start] + junk + data[min(end, start + 9) :]})
    assert shop.call("document_drift")["documents_checked"] > 30
    assert shop.read(exported) == shop.read_cold(exported)


def test_a_figure_is_read_only_on_request(shop):
    shop.write({"docs/_images/a.pdf": pdf("zebra")})
    assert shop.call("search", query="zebra")["total_matches"] == 0
    assert shop.call("document_provider_health")["skipped"] == []
    assert shop.write({".m1ndignore": "!*.pdf\n"}).call("search", query="zebra")["total_matches"] == 1


def test_templates_fixtures_and_plain_text_are_no_documents(shop):
    shop.write(
        {
            "shop/page.html": "<h1>{{ title }}</h1>",
            "tests/a.md": "# A",
            "notes.txt": "A\n=\n",
            "docs/conf.py": "",
            "docs/sphinx.txt": "A\n=\n",
        }
    )
    assert shop.call("ingest", adapter="universal")["documents"]["formats"] == {"markdown": 2, "rst": 1}


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("{", "line 1"),
        ("[]", "needs the lists"),
        ('{"nodes": [{"id": "a"}, {"id": "a"}], "edges": []}', r"nodes\[1\]"),
        ('{"nodes": [], "edges": [{"source": "a", "target": "b"}]}', r"edges\[0\]"),
    ],
)
def test_the_json_adapter_names_the_fault(shop, content, fault):
    shop.write({"bad.json": content, "good.json": json.dumps(GRAPH)})
    with pytest.raises(InvalidInput, match=fault):
        shop.call("ingest", path="bad.json", adapter="json")
    found = shop.call("ingest", path=".", adapter="json")["documents"]
    assert (found["documents"], found["sections"], found["bindings"]) == (1, 2, 1)


@pytest.mark.parametrize(
    "tail", ["&#" + "1" * 5_000 + ";<p>", "<html " * 20_000], ids=["number", "open tags"]
)
def test_a_page_that_trips_the_parser_keeps_what_came_before(repo, tail):
    (section,) = repo.write({"a.html": f"<h1>Kept</h1>{tail}"}).call("document_resolve", path="a.html")[
        "sections"
    ]
    assert section["title"] == "Kept"


def test_a_faulty_graph_is_named_with_its_fault_and_a_null_label_is_none(repo):
    repo.write(
        {
            "a.json": '{"nodes": [], "edges": [],}',
            "b.json": '{"nodes": [{"id": "x", "label": null}], "edges": []}',
        }
    )
    with pytest.raises(InvalidInput, match=r"a.json does not describe a graph: .*line 1"):
        repo.call("document_resolve", path="a.json")
    assert repo.call("document_resolve", path="b.json")["sections"][0]["title"] == "x"
