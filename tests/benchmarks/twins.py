"""How many planted clones `twins` finds in a Python project, and what each analysis costs there.

python -m tests.benchmarks.twins TREE [--clones 200]

Functions of five lines or more, with at least three statements, are copied into a new file of a copy of the
tree. Every name and literal in a copy is changed, and it is laid out afresh without its comments. In the
edited copies a statement is inserted too.
"""

import argparse
import ast
import copy
import random
import shutil
import tempfile
import time
from pathlib import Path

from m1nd_runtime.runtime.runtime import Runtime
from tests.benchmarks.cases import share
from tests.support import call_tool, read_index

ACCESSORS = "".join(
    f"""
class Holder{n}:
    def __init__(self, a{n}, b{n}, c{n}, d{n}):
        self.a{n} = a{n}
        self.b{n} = b{n}
        self.c{n} = c{n}
        self.d{n} = d{n}

    def get_a{n}(self) -> int | None:
        '''The first.'''
        return self.a{n}

    def set_a{n}(self, value: int | None) -> None:
        self.a{n} = value
"""
    for n in range(20)
)


def disguised(function, name):
    clone, names = copy.deepcopy(function), {}
    for node in ast.walk(clone):
        for field in ("id", "arg", "attr"):
            if old := getattr(node, field, None):
                setattr(node, field, names.setdefault(old, f"other{len(names)}"))
        if isinstance(node, ast.Constant) and type(node.value) in (int, str):
            node.value = "other" if isinstance(node.value, str) else node.value + 1
    clone.name = name
    return clone


def plant(root, paths, count):
    """For each clone's name, the path and name of its original."""
    functions = [
        (path, node)
        for path in paths
        for node in ast.walk(ast.parse((root / path).read_bytes()))
        if isinstance(node, ast.FunctionDef)
        and node.end_lineno - node.lineno >= 4
        and sum(isinstance(each, ast.stmt) for each in ast.walk(node)) - bool(ast.get_docstring(node)) > 3
    ]
    chance, planted, texts = random.Random(1), {}, [ACCESSORS]
    for number, (path, function) in enumerate(chance.sample(functions, 2 * count)):
        clone = disguised(function, f"{'renamed' if number < count else 'edited'}_{number}")
        if number >= count:
            clone.body.insert(chance.randint(1, len(clone.body)), ast.parse("note(other0)").body[0])
        planted[clone.name] = path, function.name
        texts.append(ast.unparse(clone))
    (root / "planted.py").write_text("\n\n".join(texts), encoding="utf-8")
    return planted


def all_pairs(runtime):
    offset = 0
    while offset is not None:
        arguments = {"top_k": 500, "offset": offset, "max_output_chars": 1_000_000}
        found = call_tool(runtime, "twins", arguments).result
        yield from found.pairs
        offset = found.cut.next_offset


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--clones", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(arguments.tree, Path(folder, "tree"), symlinks=True)
        runtime = Runtime(root, runtime_dir=Path(folder, "state"))
        began = time.perf_counter()
        files = read_index(runtime, lambda snapshot: list(snapshot.files.values()))
        cold = time.perf_counter() - began
        paths = [file.path for file in files if file.role == "source" and file.language == "python"]
        busiest = sorted(paths, key=lambda path: -(root / path).stat().st_size)[:20]
        calls = {"taint_trace": {"entry_nodes": busiest}, "layer_inspect": {"level": 0}}
        calls |= {"predict": {"changed_node": busiest[0]}, "runtime_overlay": {"spans": [{"name": "get"}]}}
        print(f"A cold index takes {cold:.1f} s.\n\n| Tool | Share of that |\n|---|---|")
        for tool in [*calls, *"twins refactor_plan layers xray_orient panoramic trust tremor".split()]:
            print(
                f"| `{tool}` | {call_tool(runtime, tool, calls.get(tool, {})).elapsed_ms / 1000 / cold:.2f} |"
            )

        planted, found, accessors = plant(root, paths, arguments.clones), set(), 0
        for pair in all_pairs(runtime):
            sides = [(pair.node_a_id, pair.node_a_label), (pair.node_b_id, pair.node_b_label)]
            accessors += any(label.startswith("Holder") for _, label in sides)
            for (_, clone), (other_id, other) in (sides, sides[::-1]):
                if planted.get(clone) == (other_id.split("::")[1], other.rpartition(".")[2]):
                    found.add(clone)
        for kind in ("renamed", "edited"):
            hits = sum(name.startswith(kind) for name in found)
            print(f"{kind} clones paired with their original: {share(hits, arguments.clones)}")
        print(f"pairs among 60 accessors and plain constructors: {accessors}")


if __name__ == "__main__":
    main()
