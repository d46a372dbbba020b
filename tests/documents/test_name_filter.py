"""A document that is read for one name gives the same sections for it as one that is read whole."""

import pytest

from m1nd_runtime.documents.library import Library
from m1nd_runtime.documents.views import doc_to_update, sections_naming

PROJECT = """
#- shop/__init__.py
#- shop/cart.py
class Cart:
    def add_line(self): ...
    def empty(self): ...
class Basket:
    def add_line(self): ...
    def empty(self): ...
def round_total(): ...
#- docs/owner.rst
Owner
=====
A ``Cart`` holds lines.

Later
=====
Use ``add_line()``.
#- docs/alias.rst
Start
=====
::

    from shop.cart import round_total as nearest
    from shop.cart import Basket
    mine = Basket()

Then
====
::

    nearest(1)
    mine.empty()
#- docs/span.rst
Start with ``thing = Cart()``, and ``def round_total(x):`` of your own.

Then
====
::

    thing.empty()
    round_total(1)
"""


@pytest.mark.parametrize(
    ("name", "sections"),
    [
        ("Cart.add_line", {"docs/owner.rst later"}),
        ("Basket.empty", {"docs/alias.rst then"}),
        ("Cart.empty", {"docs/span.rst then"}),
        ("round_total", {"docs/alias.rst start", "docs/alias.rst then"}),
    ],
)
def test_what_the_rest_of_the_document_says_still_counts(repo, name, sections):
    def naming(snapshot):
        nodes = [node for node in snapshot.all_nodes() if node.qualified == name]
        return [doc_to_update(each) for each in sections_naming(snapshot, nodes)]

    def after_reading_all(snapshot):
        snapshot.keep(Library).documents()
        return naming(snapshot)

    found = repo.write(PROJECT).read(naming)
    assert found == repo.read(after_reading_all)
    assert {f"{each.file_path} {each.section}" for each in found} == sections
