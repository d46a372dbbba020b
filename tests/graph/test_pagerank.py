"""PageRank is kept through the edits that cannot change it, and through no others."""

import pytest

from m1nd_runtime.graph import pagerank
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import read_index

FILES = {
    "shop/__init__.py": "",
    "shop/tax.py": "def vat(): ...\ndef duty(): ...\n",
    "shop/cart.py": "from shop import tax\ndef total():\n    tax.vat()\n    tax.later()\n",
    "tests/test_tax.py": "from shop import tax\ndef test_it():\n    tax.vat()\n",
}


def ranks(snapshot):
    found = pagerank.pagerank(snapshot)
    return {node.node_id: found[node.id] for node in snapshot.nodes(found).values()}


@pytest.mark.parametrize("stays_warm", [False, True])
@pytest.mark.parametrize(
    ("edit", "is_kept"),
    [
        ({"shop/cart.py": f"# moved down\n{FILES['shop/cart.py']}    tax.vat()\n"}, True),
        ({"tests/test_tax.py": f"{FILES['tests/test_tax.py']}    tax.duty()\n"}, True),
        ({"shop/cart.py": FILES["shop/cart.py"].replace("vat", "duty")}, False),
        ({"shop/tax.py": f"{FILES['shop/tax.py']}def later(): ...\n"}, False),
        ({"shop/tax.py": "def duty(): ...\n"}, False),
        ({"shop/till.py": "from shop.tax import duty\n"}, False),
    ],
)
def test_it_equals_that_of_a_new_index(repo, monkeypatch, edit, is_kept, stays_warm):
    runtime = Runtime(repo.write(FILES).root, stays_warm=stays_warm)
    before = read_index(runtime, ranks)
    cold = repo.write(edit).read_cold(ranks)
    if is_kept:
        monkeypatch.setattr(pagerank, "_compute", None)
    after = read_index(runtime if stays_warm else repo.runtime(), ranks)
    runtime.release()
    assert (after, after == before) == (cold, is_kept)
