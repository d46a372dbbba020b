"""Helpers for writing small repositories and asking m1nd about them."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import textwrap
from pathlib import Path

import pytest

from m1nd_runtime.graph.export import export_graph
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.tools import dispatch
from m1nd_runtime.wire import to_json

CHECKOUT = Path(__file__).parent.parent
M1ND = shutil.which("m1nd", path=sysconfig.get_path("scripts"))
REPLY_CAP = 20_000


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def split_files(source):
    """Files from one text, each after a line `#- path`."""
    pieces = re.split(r"(?m)^#- (.+)\n", textwrap.dedent(source))
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def run_m1nd(*arguments, **options):
    """The installed executable, in a process of its own."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 120, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([M1ND, *map(str, arguments)], **options)


def call_tool(runtime, tool, arguments, caller=None):
    return Call(runtime, caller).run(lambda call: dispatch(call, tool, arguments))


def read_index(runtime, answer):
    return Call(runtime).run(lambda call: answer(call.snapshot))


class Repo:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for path, content in (split_files(files) if isinstance(files, str) else files).items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def git(self, *arguments):
        done = subprocess.run(
            [need("git"), "-C", self.root, *map(str, arguments)], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, message="change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def runtime(self):
        return Runtime(self.root)

    def run(self, work):
        return Call(self.runtime()).run(work)

    def read(self, answer):
        return read_index(self.runtime(), answer)

    def call(self, tool, **arguments):
        return json.loads(to_json(call_tool(self.runtime(), tool, arguments)))

    def paths(self):
        return set(self.read(lambda snapshot: snapshot.files_by_path))

    def skipped(self):
        return self.read(lambda snapshot: snapshot.skipped)

    def export(self):
        return self.read(lambda snapshot: export_graph(snapshot, "jsonl"))

    def read_cold(self, answer):
        """From an index built from nothing, with an extraction cache of its own."""
        with tempfile.TemporaryDirectory() as state:
            return read_index(Runtime(self.root, runtime_dir=state), answer)

    def cold_export(self):
        return self.read_cold(lambda snapshot: export_graph(snapshot, "jsonl"))

    def nodes(self):
        return {row["id"]: row for row in map(json.loads, self.export()) if row["type"] == "node"}

    def edges(self, relation="calls"):
        rows = [row for row in map(json.loads, self.export()) if row.get("relation") == relation]
        return {(short(row["source"]), short(row["target"])) for row in rows}

    def best_files(self, query, **arguments):
        hits = self.call("seek", query=query, group_by_file=True, min_score=0, **arguments)["results"]
        return [hit["file_path"] for hit in hits]


def short(node_id):
    """`file::shop/tax.py::fn::vat` as `shop/tax.py::vat`."""
    return re.sub(r"::[a-z]+::", "::", node_id.removeprefix("file::"))


def as_ordinary_user(*arguments):
    """Run m1nd so that file permissions bind it, as they do not bind root."""
    powers = "-dac_override,-dac_read_search"
    prefix = (
        [need("setpriv"), f"--bounding-set={powers}", f"--inh-caps={powers}"] if os.geteuid() == 0 else []
    )
    return subprocess.run([*prefix, M1ND, *map(str, arguments)], capture_output=True, text=True, timeout=120)


def many_modules(count):
    """Enough files to be worth worker processes, each calling the one before."""
    files = {"big/m0.py": "def step0():\n    return 0\n", "big/__init__.py": ""}
    for n in range(1, count):
        files[f"big/m{n}.py"] = (
            f"from big.m{n - 1} import step{n - 1}\n\ndef step{n}():\n    return step{n - 1}()\n"
        )
    return files


SHOP = '''
#- pyproject.toml
[project]
name = "corner-shop"
description = "Sells things and rounds their totals."
[project.scripts]
shop = "shop.cli:main"
[tool.pytest.ini_options]
#- README.md
# Corner shop

A till for small shops.
#- shop/__init__.py
"""The till."""
#- shop/cli.py
from shop.cart import Cart

def main():
    print(Cart().total())
#- shop/cart.py
from shop.tax import vat
from shop.utils import log

class Cart:
    """The items that a customer is buying."""

    def __init__(self):
        self.items = []

    def add(self, price):
        if price < 0:
            raise ValueError("a negative price cannot be placed in the basket")
        log("added")
        self.items.append(price)

    def total(self):
        """Sum the prices and round once, after tax."""
        log("summing")
        subtotal = sum(self.items)
        return round(subtotal + vat(subtotal), 2)
#- shop/tax.py
from shop.utils import log

RATE = 0.2

def vat(amount):
    """Value added tax on an amount."""
    log("taxing")
    return amount * RATE
#- shop/storage.py
from shop.utils import log

class ReceiptStorage:
    """Keeps receipts on the file system."""

    def save(self, receipt, permissions):
        log("saving")
        open(receipt.name, "w").write(receipt.text)
#- shop/scale.py
def weigh(item):
    return len(item)

def reprice(till):
    return till.total()
#- shop/utils.py
def log(message):
    print(message)
#- shop/locale/de/shop.po
msgid "Cart total"
msgstr "Warenkorbsumme"
#- tests/test_cart.py
from shop.cart import Cart

def test_total_is_rounded_after_tax():
    cart = Cart()
    cart.add(1)
    assert cart.total() == 1.2
#- docs/totals.md
# How the cart total is rounded

The total is rounded once, after tax.
'''
