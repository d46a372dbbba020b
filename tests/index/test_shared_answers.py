"""What files share while they are resolved must not depend on which of them came first."""

import random
import sys
from itertools import product

import pytest

from m1nd_runtime.index.declarations import ListedDeclarations
from m1nd_runtime.index.extraction import extract
from m1nd_runtime.index.layout import ListedLayout, StoredLayout
from m1nd_runtime.index.lookups import Lookups
from m1nd_runtime.index.resolver import Resolver
from m1nd_runtime.index.storage.packing import unpack_bindings, unpack_uses
from m1nd_runtime.languages.catalog import language_of

DOOR = "class Door:\n    def open(self): ...\n"


def resolve_in_order(files, order):
    layout = {path: language_of(path) for path in files}
    read = {path: extract(text, layout[path]) for path, text in files.items()}
    declared = ListedDeclarations((*each, path) for path in files for each in read[path].published)
    resolver = Resolver(Lookups(layout, lambda path: unpack_bindings(read[path].bindings), declared))
    return {path: resolver.resolve(path, unpack_uses(read[path].uses)) for path in order}


def assert_order_is_of_no_account(files):
    alone = {path: resolve_in_order(files, [path])[path] for path in files}
    for order in (sorted(files), sorted(files, reverse=True)):
        for path, resolved in resolve_in_order(files, order).items():
            assert (resolved.links, resolved.possible_uses) == (alone[path].links, alone[path].possible_uses)
    return alone


@pytest.mark.parametrize("seed", range(20))
def test_cycles_are_cut_alike_whoever_asks_first(seed):
    chance, names = random.Random(seed), "abcde"
    functions = [
        f"def {name}(x):\n    if x: return {chance.choice(names)}(x)\n"
        f"    return {chance.choice([f'{chance.choice(names)}(x)', 'Door()'])}\n"
        for name in names
    ]
    users = {f"user_{name}.py": f"from lib import {name}\n{name}(1).open()\n" for name in names}
    assert_order_is_of_no_account({"lib.py": DOOR + "".join(functions), **users})


def test_a_chain_is_too_long_whether_or_not_its_end_is_known_already():
    links = "".join(f"def f{n}(): return f{n - 1}()\n" for n in range(1, 100))
    users = {f"user_{n:02}.py": f"from lib import f{n}\nf{n}().open()\n" for n in range(0, 100, 5)}
    alone = assert_order_is_of_no_account({"lib.py": f"{DOOR}def f0(): return Door()\n{links}", **users})
    assert "open" not in alone["user_10.py"].possible_uses
    assert "open" in alone["user_95.py"].possible_uses


def test_long_chains_in_two_files_do_not_run_out_of_stack():
    def chain(name):
        return "".join(
            f"def {name}{n}(x):\n    if x: return (None or {name}{n - 1}(x)) if x else Door()\n"
            "    return Door()\n"
            for n in range(1, 26)
        )

    limit = sys.getrecursionlimit()
    files = {
        "lib.py": f"{DOOR}def f0(x): return Door()\n{chain('f')}",
        "a.py": "from lib import f25\nf25(1).open()\n",
        "b.py": f"from lib import Door, f25 as g0\ndef first(): g25(1).open()\n{chain('g')}",
    }
    assert "open" not in assert_order_is_of_no_account(files)["b.py"].possible_uses
    assert sys.getrecursionlimit() == limit


def test_each_crate_gets_its_own_extension_of_a_type_that_all_share():
    user = """
        use doors::make;
        trait Knock { fn knock(&self); }
        impl Knock for doors::Door { fn knock(&self) {} }
        fn main() { make().open().knock(); }
    """
    library = "pub struct Door;\nimpl Door { pub fn open(self) -> Door {} }\npub fn make() -> Door {}\n"
    users = ("tests/a.rs", "tests/b.rs")
    files = {"Cargo.toml": '[package]\nname = "doors"\n', "src/lib.rs": library, **dict.fromkeys(users, user)}
    alone = assert_order_is_of_no_account(files)
    for path in users:
        called = {link[1:3] for link in alone[path].links if link[3] == "calls"}
        assert called >= {("src/lib.rs", "/of:Door/fn:open"), (path, "/of:Door/fn:knock")}
        assert {place for place, _ in called} == {"src/lib.rs", path}


def test_a_file_depends_on_what_another_looked_up_for_it():
    user = "from lib import make\nmake().open()\n"
    files = {"door.py": DOOR, "lib.py": "from door import Door\ndef make(): return Door()\n"}
    resolved = resolve_in_order(files | {"a.py": user, "b.py": user}, ["a.py", "b.py"])
    assert ("binding", "lib.py", "", "Door") in resolved["b.py"].looked_up


def test_the_index_tells_of_files_and_folders_what_a_list_does(repo):
    paths = ["a.py", "a/a.py", "a/b/a.py", "a-b/a.py", "a0/notes.txt", "ä/b/a.py"]
    repo.write(dict.fromkeys(paths, "x = 1\n") | {"bin/a.py": "\0" * 99})
    questions = ("has_file", "language", "has_folder", "files_in", "files_ending")
    asked = [*paths, "a", "a/b", "a-", "b", "b/a.py", "bin", "bin/a.py", "ä", "", "\ud800"]

    def answers(layout):
        return {
            (question, each): getattr(layout, question)(each) for question, each in product(questions, asked)
        }

    def compare(snapshot):
        listed = ListedLayout({file.path: file.language for file in snapshot.files.values()})
        assert answers(StoredLayout(snapshot._db)) == answers(listed)

    repo.read(compare)
