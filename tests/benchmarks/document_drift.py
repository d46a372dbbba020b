"""Rename documented symbols in a copy of a git clone, and count the affected sections that drift reports.

    python -m tests.benchmarks.document_drift CLONE [CLONE ...] [--seed N] [--show]

The truth is found without the binder: a section is affected if it spells the name as a whole word, other
than as the name of a page. So that this is true, a name must have several words and be defined once.
"""

import argparse
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from m1nd_runtime.documents.library import Library, is_historical
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import to_wire
from tests.support import call_tool, read_index

RENAMES = 20
PAGE = re.compile(r"\w+\.(?:mdx?|rst|html)\b")


def drift(runtime):
    found, offset = [], 0
    while offset is not None:
        reply = to_wire(call_tool(runtime, "document_drift", {"top_k": 500, "offset": offset}))
        found += reply["findings"]
        offset = reply.get("next_offset")
    return found, reply


def documented(snapshot):
    """For each name that could be renamed, the sections that spell it, with one line of each."""
    nodes = [node for node in snapshot.all_nodes() if not node.is_file]
    counts = Counter(node.name for node in nodes if snapshot.files[node.file_id].role == "source")
    names = {
        node.name
        for node in nodes
        if snapshot.files[node.file_id].role == "source" and node.kind != "var" and counts[node.name] == 1
        if re.search(r"[a-z]_[a-z]|[a-z][A-Z]", node.name) and not node.name.startswith("_")
    }
    found = {}
    for document in Library(snapshot).documents(lambda path: not is_historical(path)):
        lines = snapshot.text(document.path).split("\n")
        for section in document.sections:
            for line in lines[section.line_start - 1 : section.line_end]:
                for name in names.intersection(re.findall(r"\w+", PAGE.sub(" ", line))):
                    found.setdefault(name, {}).setdefault((document.path, section.anchor), line.strip())
    code = [file.path for file in snapshot.files.values() if file.language in languages()]
    return found, code


def measure(clone, folder, seed, show):
    root = folder / clone.name
    git = ["git", "-c", "user.name=m1nd", "-c", "user.email=m1nd@example.invalid", "-C", root]
    subprocess.run(["git", "clone", "-q", "--shared", clone, root], check=True)
    runtime = Runtime(root, runtime_dir=folder / "state")
    spelled, code = read_index(runtime, documented)
    began = time.process_time()
    untouched, reply = drift(runtime)
    print(
        f"{clone.name}: {reply['documents_checked']} documents, untouched {reply['counts']},"
        f" {time.process_time() - began:.1f} CPU s"
    )
    for each in untouched if show else ():
        print(
            "  untouched",
            each["kind"],
            f"{each['file_path']}:{each['line']}",
            each["reference"],
            each["reason"],
        )
    chosen = random.Random(seed).sample(sorted(spelled), min(RENAMES, len(spelled)))
    pattern = re.compile(rf"\b({'|'.join(chosen)})\b".encode())
    for path in code:
        (root / path).write_bytes(pattern.sub(rb"\1Anew", (root / path).read_bytes()))
    subprocess.run([*git, "commit", "-qam", "Rename"], check=True)
    new = [each for each in drift(runtime)[0] if each not in untouched]
    reported = {(each["file_path"], each["section"]) for each in new}
    affected = {place: (name, line) for name in chosen for place, line in spelled[name].items()}
    hits = reported & affected.keys()
    print(
        f"  {len(chosen)} renamed: {len(hits)} of {len(affected)} sections ({len(hits) / len(affected):.0%}),"
        f" and {len(reported - hits)} that do not spell a renamed name"
    )
    for place in sorted(affected.keys() - hits) if show else ():
        print("  missed", *place, affected[place][0], "|", affected[place][1][:110])
    for each in new if show else ():
        if (each["file_path"], each["section"]) not in hits:
            print("  extra", each["kind"], f"{each['file_path']}:{each['line']}", each["reference"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="Print the misses, and the findings to read.")
    options = parser.parse_args()
    for clone in options.clones:
        with tempfile.TemporaryDirectory() as folder:
            measure(clone.resolve(), Path(folder), options.seed, options.show)


if __name__ == "__main__":
    main()
