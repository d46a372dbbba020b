import pytest

from m1nd_runtime.errors import InvalidInput, NotFound
from tests.support import short

CODE = """
#- pkg/__init__.py
from pkg.core import Till as Register, open_till
#- pkg/core.py
class Base:
    def count_cash(self): ...
class Till(Base):
    def close(self): ...
def open_till():
    def inner_helper(): ...
def total(): ...
def twice_defined(): ...
#- pkg/other.py
def twice_defined(): ...
#- tests/test_core.py
def make_fixture(): ...
#- web/package.json
{"name": "webshop"}
#- web/src/cart.ts
export function useCart() {}
export function useState() {}
export interface CartState {}
export interface CartLineItem {}
"""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "The total of a Till, to close. `total` `close` `close()` `os.total`", ""),
        ("a.md", "`inner_helper` `make_fixture` `twice_defined` <!-- x --> `other.Till`", ""),
        ("a.md", "```sh\nopen_till()\n```\n```py\n# open_till()\nprint('open_till()')\n```", ""),
        ("a.md", "```py\nfrom elsewhere import open_till\nopen_till()\n```", ""),
        ("a.md", "```py\ndef open_till(): ...\nopen_till()\n```", ""),
        ("a.md", "`open_till`, and open_till in prose", "pkg/core.py::open_till"),
        ("a.md", "`pkg.Register`", "pkg/core.py::Till"),
        ("a.md", "`Till.count_cash`", "pkg/core.py::Base.count_cash"),
        ("a.md", "`till.close()`", "pkg/core.py::Till.close"),
        ("a.md", "`other.twice_defined`", "pkg/other.py::twice_defined"),
        ("a.md", "{func}`pkg.core.total`\n\n::: pkg.other", "pkg/core.py::total pkg/other.py"),
        ("a.md", "[x](../pkg/core.py#L3) `src/cart.ts`", "pkg/core.py web/src/cart.ts"),
        ("a.md", "[x](https://example.org/pkg/core.py) `core.py`", ""),
        ("a.md", "```ts\nimport { useCart } from 'webshop'\n```", "web/src/cart.ts::useCart"),
        ("a.md", "```ts\nimport { useState } from 'react'\nuseState()\n```", ""),
        ("a.md", "```py\nUSE = ['pkg.core.total', 'example.org.total']\n```", "pkg/core.py::total"),
        ("a.md", "`base.count_cash.cache['key']`", "pkg/core.py::Base.count_cash"),
        ("a.md", "```ts\nconst all = { ...useCart() }\n```", "web/src/cart.ts::useCart"),
        ("a.md", "```ts\n// as `useCart()` does, and not useState()\n```", "web/src/cart.ts::useCart"),
        ("a.md", "```ts\nimport { useCart } from 'webshop/hooks'\n```", "web/src/cart.ts::useCart"),
        (
            "a.md",
            "```ts\nfunction useCart<T>(): CartState\n```",
            "web/src/cart.ts::CartState web/src/cart.ts::useCart",
        ),
        ("a.md", "Then useCart is called on an iPhone.", "web/src/cart.ts::useCart"),
        ("a.md", "`useCart: () => Cart`", "web/src/cart.ts::useCart"),
        ("a.md", "A CartState, or [CartState](https://example.org/state)", ""),
        ("a.md", "# Interface: CartState<S>", "web/src/cart.ts::CartState"),
        ("a.md", "See [CartState](state.md) for more.", "web/src/cart.ts::CartState"),
        ("a.md", "### webshop.CartState< [Item][Generic]>", "web/src/cart.ts::CartState"),
        ("a.md", "Pass a CartLineItem, as on GitHub.", "web/src/cart.ts::CartLineItem"),
        ("a.rst", "*   .. autoclass:: pkg.core.Till\n       :noindex:", "pkg/core.py::Till"),
        ("a.rst", "1. .. code:: sh\n\n      open_till()\n\n   Then ``Till``.", "pkg/core.py::Till"),
        (
            "a.md",
            "See [useCart][] and [the sum][pkg.core.total].",
            "pkg/core.py::total web/src/cart.ts::useCart",
        ),
        ("a.rst", ":func:`total`", ""),
        ("a.rst", ".. currentmodule:: pkg.core\n\n:func:`sum <total>`", "pkg/core.py::total"),
        (
            "a.rst",
            ".. class:: pkg.core.Till\n\n   .. method:: close()",
            "pkg/core.py::Till pkg/core.py::Till.close",
        ),
        ("a.rst", "So::\n\n    t = Till()\n    t.close()\n", "pkg/core.py::Till.close"),
        ("a.rst", ".. versionchanged:: 2\n   ``open_till`` is new.\n\n.. a ``open_till`` comment", ""),
        ("a.rst", ".. literalinclude:: ../pkg/core.py", "pkg/core.py"),
    ],
)
def test_what_binds(repo, name, text, expected):
    repo.write(CODE).write({f"docs/{name}": f"{text}\n"})
    bindings = repo.call("document_bindings", path=f"docs/{name}")["bindings"]
    assert sorted(short(each["target"]) for each in bindings) == expected.split()


def test_impact_names_the_describing_section_first_and_no_changelog(repo):
    mentions = "".join(f"# Use {number}\n`open_till()`\n" for number in range(9))
    repo.write(CODE).write({"a.md": mentions, "z.md": "# `open_till`\n", "CHANGELOG.md": "`open_till`\n"})
    reply = repo.call("impact", node_id="open_till")
    assert reply["docs_to_update"][0] == {
        "file_path": "z.md",
        "line": 1,
        "section": "open_till",
        "names": "open_till",
    }
    assert (reply["total_docs_to_update"], reply["truncated"]) == (10, True)
    assert len(repo.call("impact", node_id="open_till", only="docs_to_update")["docs_to_update"]) == 10
    assert repo.call("document_bindings", node_id="pkg/core.py")["total"] == 10
    assert "docs_to_update" not in repo.call("impact", node_id="pkg.core.total")


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({}, InvalidInput, "No document was named"),
        ({"path": "shop/tax.py"}, InvalidInput, "not a document"),
        ({"path": "docs/total.md"}, NotFound, "Did you mean docs/totals.md"),
        ({"path": "README.md#corner-shap"}, NotFound, "Did you mean corner-shop"),
    ],
)
def test_a_wrong_name_gets_the_way_out(shop, arguments, error, words):
    with pytest.raises(error, match=words):
        shop.call("document_resolve", **arguments)
