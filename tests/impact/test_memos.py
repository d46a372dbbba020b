"""What a server keeps for `impact` through edits never shows in an answer, and does save the work."""

import json

import pytest

from m1nd_runtime.impact import excerpt
from m1nd_runtime.languages import syntax
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import to_json
from m1nd_runtime.workspace import listing, text_prefilter
from tests.support import call_tool

PROJECT = """
#- pyproject.toml
[tool.pytest.ini_options]
#- till/__init__.py
#- till/tax.py
def add_vat(amount):
    return amount
#- till/cart.py
from till.tax import add_vat
def total():
    return add_vat(1)  # add_vat
#- till/other.py
def other(): ...
#- tests/test_cart.py
from till.cart import total
def test_total():
    total()
#- tests/test_words.py
def test_nothing(): ...
#- tests/check_tax.py
from till.tax import add_vat
def test_it():
    add_vat(1)
#- docs/guide.rst
Call ``till.tax.add_vat()``.
#- docs/notes.txt
Call ``till.tax.add_vat()``.
#- locale/de.po
msgid "nothing"
#- vendor/lib.js
nothing()
"""


def ask(runtime):
    reply = json.loads(to_json(call_tool(runtime, "impact", {"node_id": "add_vat"})))
    return {key: value for key, value in reply.items() if key != "elapsed_ms"}


@pytest.fixture
def server(repo, monkeypatch):
    """Asked often enough to have kept all that it keeps. New files get stamps, as old ones would."""
    monkeypatch.setattr(listing, "CLOCK_TICK_NS", 0)
    runtime = Runtime(repo.write(PROJECT).root, stays_warm=True)
    for turn in range(2):
        repo.write({"till/other.py": f"def other{turn}(): ...\n"})
        ask(runtime)
    yield runtime
    runtime.release()


@pytest.mark.parametrize(
    "edit",
    [
        {"till/cart.py": "from till.tax import add_vat\ndef total():\n    return add_vat(1), ' add_vat'\n"},
        {"tests/test_cart.py": "from till.cart import total\ndef test_other():\n    total()\n"},
        {"tests/test_words.py": "def test_add_vat(): ...\n"},
        {"tests/test_new.py": "def test_add_vat(): ...\n"},
        {"pyproject.toml": "[tool.pytest.ini_options]\npython_files = 'check_*.py'\n"},
        {"docs/guide.rst": "Call nothing.\n"},
        {"docs/conf.py": ""},
        {"locale/de.po": 'msgid "add_vat" \n'},
        {"locale/de.po": 'msgid "add_vat"\n'.encode("utf-16")},
        {"vendor/lib.js": "add_vat(1)\n"},
        {"vendor/new.js": "add_vat(1)\n"},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_an_edit_shows_as_it_does_to_a_new_process(repo, server, edit):
    before = ask(server)
    repo.write(edit)
    assert before != ask(server) == ask(repo.runtime())


def test_an_edit_elsewhere_costs_no_parsing_and_no_reading_of_catalogs(repo, server, monkeypatch):
    before = ask(server)
    repo.write({"till/other.py": "def yet_another(): ...\n"})
    for module, name in ((excerpt, "parse_tree"), (syntax, "parse_tree"), (text_prefilter, "read_bytes")):
        monkeypatch.setattr(module, name, None)
    assert ask(server) == before
