"""Random histories over a few names, so that edits keep colliding with what other files look up."""

import random
from functools import partial

import pytest

from m1nd_runtime.graph.export import export_graph
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.retrieval.seek import SeekRequest, seek
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import to_json
from tests.support import read_index

NAMES = ["ant", "bee", "Cat", "Dog"]
PYTHON_PATHS = [
    "one.py",
    "two.py",
    "pkg.py",
    "pkg/__init__.py",
    "pkg/one.py",
    "pkg/test/two.py",
    "src/two.py",
    "x/pkg/__init__.py",
]
SCRIPT_PATHS = ["web/one.ts", "web/one.js", "web/two.tsx", "web/two/index.ts", "web/lib/one.ts"]
MODULES = ["one", "two", "pkg", "pkg.one", ".one", ".", "..one", "pkg.test.two"]
SPECIFIERS = ["./one", "./two", "../one", "@/one", "lib", "./lib"]
PYTHON_LINES = [
    "def {a}():\n    return {b}()",
    "def {a}(x: {b}) -> {c}:\n    x.{c}()",
    "class {a}({b}):\n    def {c}(self):\n        self.{a}()\n        super().{c}()",
    "class {a}:\n    def {b}(self):\n        self.{c} = {b}()",
    "from {m} import {a}",
    "from {m} import {a} as {b}",
    "from {m} import *",
    "from {m} import *",
    "import {m} as {a}",
    "{a} = {b}()",
    "{a}().{b}()\n{b}.{c}()\n{c}()",
    "{a}()\n{b}()",
    "__all__ = ['{a}']",
    "# a comment on {a}",
    "def broken(:",
]
SCRIPT_LINES = [
    "export function {a}() {{ return new {b}() }}",
    "export class {a} extends {b} {{ {c}() {{ this.{a}() }} }}",
    "export default {a}",
    "import {{ {a}, {b} }} from '{m}'",
    "import {a} from '{m}'",
    "export * from '{m}'",
    "export {{ {a} as {b} }} from '{m}'",
    "const {a} = require('{m}')",
    "module.exports = {{ {a} }}",
    "{a}().{b}(); {b}.{c}(); {c}()",
]
OTHER_FILES = {
    "tsconfig.json": [
        '{"compilerOptions": {"paths": {"@/*": ["web/*"]}}}',
        '{"compilerOptions": {"paths": {"@/*": ["web/lib/*"]}}}',
        "{",
    ],
    "web/lib/package.json": ['{"name": "lib", "main": "one.js"}', '{"name": "other"}'],
    ".gitignore": ["src/\n", "one.py\n", ""],
    ".m1ndignore": ["web/two*\n", "!two.py\n"],
    "two.py": ["# @generated\ndef ant(): ...\n", "\0"],
}
STEPS = 30


def random_line(chance, path):
    lines, modules = (PYTHON_LINES, MODULES) if path.endswith(".py") else (SCRIPT_LINES, SPECIFIERS)
    a, b, c = chance.choices(NAMES, k=3)
    return chance.choice(lines).format(a=a, b=b, c=c, m=chance.choice(modules)) + "\n"


def mutate(chance, files, history):
    files = dict(files)
    path = chance.choice(sorted(files) or PYTHON_PATHS)
    action = chance.choice(["create", "insert", "insert", "cut", "rename", "delete", "revert", "configure"])
    lines = files.get(path, "").splitlines(keepends=True)
    at = chance.randint(0, len(lines))
    if action == "create":
        path = chance.choice(PYTHON_PATHS + SCRIPT_PATHS)
        files[path] = "".join(random_line(chance, path) for _ in range(5))
    elif action == "insert":
        files[path] = "".join([*lines[:at], random_line(chance, path), *lines[at:]])
    elif action == "cut":
        files[path] = "".join(lines[:at] + lines[at + 2 :])
    elif action == "rename":
        files[chance.choice(PYTHON_PATHS if path.endswith(".py") else SCRIPT_PATHS)] = files.pop(path, "")
    elif action == "delete":
        files.pop(path, None)
    elif action == "revert":
        return chance.choice(history)
    else:
        path = chance.choice(sorted(OTHER_FILES))
        files[path] = chance.choice(OTHER_FILES[path])
    return files


def everything(snapshot):
    """The export, and the parts of the index that it does not show."""
    return {
        "export": export_graph(snapshot, "jsonl"),
        "counts": (snapshot.node_count, snapshot.edge_count),
        "counted": (len(snapshot.all_nodes()), len(list(snapshot.all_edges()))),
        "files": [file[1:] for file in snapshot.files.values()],
        "skipped": snapshot.skipped,
        "possible": [snapshot.possible_uses(name) for name in NAMES],
        "ranking": to_json(seek(snapshot, SeekRequest("ant bee Cat", min_score=0), Window(50))),
    }


@pytest.fixture
def reader(repo):
    """Reads as a new process each time, or as a server, which now and then finds another's update."""
    server = Runtime(repo.root, stays_warm=True)
    yield lambda is_server: partial(read_index, server) if is_server else repo.read
    server.release()


@pytest.mark.parametrize("seed", range(14))
def test_after_any_history_the_index_equals_a_fresh_one(repo, reader, seed):
    chance = random.Random(seed)
    files = {
        path: "".join(random_line(chance, path) for _ in range(6))
        for path in chance.sample(PYTHON_PATHS + SCRIPT_PATHS, 10)
    }
    repo.write(files)
    if seed % 3 == 0:
        repo.commit()
    history, edges_seen = [files], 0
    for step in range(STEPS):
        changed = files
        for _ in range(chance.choice([1, 1, 3])):
            changed = mutate(chance, changed, history)
        for path in files.keys() - changed.keys():
            (repo.root / path).unlink()
        repo.write({path: text for path, text in changed.items() if files.get(path) != text})
        files = changed
        history.append(files)
        found = reader(seed % 2 and step % 7 != 3)(everything)
        assert found == repo.read_cold(everything), f"step {step}"
        assert found["counts"] == found["counted"]
        edges_seen += sum('"calls"' in line for line in found["export"])
    assert edges_seen > STEPS
