import pytest

from tests.support import split_files

FILES = split_files('''
#- tax.py
import math

def vat(amount, rate=0.2):
    """Tax."""
    return math.ceil(amount * rate)

def spare():
    return 1

class Table:
    def __init__(self, name): ...
    def lookup(self, country):
        return country
#- cart.py
from tax import Table, vat

def total(items):
    return vat(sum(items), rate=0.1)

def rate():
    return Table("eu").lookup("de"), Table.lookup(Table("us"), "ny")
#- loose.py
def ask(table):
    return table.lookup("fr")
#- test_cart.py
from cart import rate, total

def test_cart():
    assert total([1]) and rate()
#- settings.json
{"a": 1}
#- web/tax.ts
export function vat(amount: number, rate?: number) {
  return amount
}
#- web/cart.ts
import { vat } from "./tax"
export const total = () => vat(1, 2)
#- src/Tax.java
class Tax {
    static int vat(int amount) { return amount; }
}
#- src/Cart.java
class Cart {
    int total() { return Tax.vat(1); }
}
''')


@pytest.fixture
def verify(repo):
    repo.write(FILES)

    def run(*edits):
        listed = [
            {"file_path": path, "new_content": FILES[path].replace(old, new)} for path, old, new in edits
        ]
        reply = repo.call("apply_batch", edits=listed)
        assert reply["files_written"] == len(edits), "verification never holds a write back"
        found = reply["verification"]
        return found["verdict"], {
            f"{each['kind']} {each['file_path']}:{each['line']}"
            for each in found.get("broken") or found.get("risks", [])
        }

    return run


@pytest.mark.parametrize(
    ("edit", "faults"),
    [
        (("tax.py", "    return 1", "return 1"), {"syntax_error tax.py:8"}),
        (("settings.json", "1", ""), {"syntax_error settings.json:1"}),
        (("web/tax.ts", "return amount", "return (amount"), {"syntax_error web/tax.ts:2"}),
        (("tax.py", "def vat", "def levy"), {"dangling_use cart.py:1", "dangling_use cart.py:4"}),
        (("tax.py", "def lookup", "def find"), {"dangling_use cart.py:7"}),
        (("tax.py", "import math\n", "\n"), {"undefined_name tax.py:5"}),
        (("cart.py", "Table, vat", "Table, vat, duty"), {"undefined_name cart.py:1"}),
        (("cart.py", "sum(", "add_up("), {"undefined_name cart.py:4"}),
        (("tax.py", "rate", "share"), {"call_does_not_fit cart.py:4"}),
        (("tax.py", "self, name", "self, name, year"), {"call_does_not_fit cart.py:7"}),
        (("cart.py", "sum(items), ", ""), {"call_does_not_fit cart.py:4"}),
        (("web/tax.ts", ", rate?: number", ""), {"call_does_not_fit web/cart.ts:2"}),
        (("web/cart.ts", 'import { vat } from "./tax"', ""), {"dangling_use web/cart.ts:2"}),
        (("src/Tax.java", "int amount)", "int amount, int rate)"), {"call_does_not_fit src/Cart.java:2"}),
    ],
)
def test_broken(verify, edit, faults):
    assert verify(edit) == ("BROKEN", faults)


@pytest.mark.parametrize(
    ("edit", "risks"),
    [
        (("tax.py", "self, country", "self, country, year=0"), {"possible_caller loose.py:2"}),
        (("tax.py", "return 1", "return 2"), {"untested tax.py:7"}),
    ],
)
def test_risky(verify, edit, risks):
    assert verify(edit) == ("RISKY", risks)


@pytest.mark.parametrize(
    "edit",
    [
        (
            "tax.py",
            "def spare():\n    return 1",
            '# vat(\ndef spare(\n):\n    """Kept."""\n    return (1)  # one',
        ),
        ("web/tax.ts", "{\n  return amount\n}", "{ /* all of it */ return amount; }"),
        ("src/Tax.java", "{ return", "{\n// plain\nreturn"),
        ("tax.py", "rate=0.2", "rate=0.2, *, exact=False"),
        ("tax.py", "math.ceil", "math.floor"),
        ("tax.py", "def spare():\n    return 1\n", ""),
    ],
)
def test_safe(verify, edit):
    assert verify(edit) == ("SAFE", set())


def test_a_batch_is_judged_as_a_whole(verify):
    assert verify(("tax.py", "vat", "levy"), ("cart.py", "vat", "levy")) == ("SAFE", set())


def test_a_fault_that_was_already_there_is_not_new(repo):
    old = "def f(a):\n    return missing(f())\n"
    repo.write(
        {"a.py": old, "b.ts": "let x = (\n", "test_a.py": "from a import f\ndef test_f():\n    f(1)\n"}
    )
    edits = [{"file_path": "a.py", "new_content": "\n" + old.replace("return", "yield")}]
    edits.append({"file_path": "b.ts", "new_content": "// note\nlet x = (\n"})
    found = repo.call("apply_batch", edits=edits)["verification"]
    assert found["verdict"] == "SAFE"
    assert "test_f" in found["tests"][0]["command"]
    assert "no test, compiler or type checker was run" in found["not_checked"][0]


def test_the_removal_of_an_import_that_only_annotations_need_is_seen(repo):
    old = "from __future__ import annotations\nimport typing as t\ndef f(a: t.Any): ...\n"
    reply = repo.write({"a.py": old}).call(
        "apply", file_path="a.py", new_content=old.replace("import typing as t", "")
    )
    assert [(each["kind"], each["line"]) for each in reply["verification"]["broken"]] == [
        ("undefined_name", 3)
    ]


SHAPES = """\
from contextlib import contextmanager
from dataclasses import dataclass
from lib import traced
try:
    from json import loads
except ImportError:
    from other import loads
class Base:
    def hook(self): ...
    def work(self):
        return len([1])
class Own(Base):
    def __len__(self): return 0
    def hook(self): return 1
    def work(self): return 2
    @property
    def size(self): return 3
@dataclass(frozen=True)
class Point:
    x: int
@contextmanager
def opened(name): yield
@traced
def send(data): ...
def fetch(url, timeout=5) -> str: ...
def run(base: Base, own: Own):
    base.hook()
    base.work()
    Point(1)
    opened("a")
    send("a")
    fetch("a")
    return loads(own.size)
"""


def judged(repo, path, old, new):
    text = (repo.root / path).read_text()
    assert old in text
    found = repo.call("edit_preview", file_path=path, new_content=text.replace(old, new))["verification"]
    faults = found.get("broken") or [each for each in found.get("risks", []) if each["kind"] != "untested"]
    return " ".join([found["verdict"], *(f"{each['kind']}:{each['line']}" for each in faults)])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("work(self): return", "work(self, x): return", "BROKEN call_does_not_fit:28"),
        ("work(self): return", "work(self, x=0): return", "RISKY possible_caller:15 possible_caller:28"),
        ("    def hook(self): return 1", "", "BROKEN dangling_use:27"),
        ("    def work(self): return 2", "", "RISKY possible_caller:15"),
        ("work(self): return 2", "toil(self): return 2", "BROKEN dangling_use:28"),
        ("hook", "notify", "SAFE"),
        ("__len__(self)", "__len__(self, deep)", "BROKEN call_does_not_fit:13"),
        ("size(self)", "size(self, unit)", "BROKEN call_does_not_fit:17"),
        ("len([1])", "len()", "BROKEN call_does_not_fit:11"),
        ("x: int", "x: int\n    y: int", "BROKEN call_does_not_fit:30"),
        ("opened(name)", "opened(name, mode)", "BROKEN call_does_not_fit:30"),
        ("send(data)", "send(data, port)", "RISKY possible_caller:31"),
        ("def fetch", "async def fetch", "RISKY possible_caller:32"),
        ("timeout=5", "timeout=50", "RISKY possible_caller:32"),
        ("-> str", "-> bytes", "RISKY possible_caller:32"),
        ("url, timeout=5", "url: str, timeout=5, retries=0", "SAFE"),
        ("own.size", "own.measure()", "BROKEN undefined_name:33"),
        ("from other import loads", "pass", "RISKY undefined_name:33"),
        ("from lib import", "from .lib import", "BROKEN undefined_name:3"),
        ("from json import", "from ._speedups import", "RISKY undefined_name:5"),
        ("__len__(self): return 0", "__len__(self): return 1", "SAFE"),
    ],
)
def test_changes_of_an_interface(repo, old, new, expected):
    repo.write({"a.py": SHAPES, "test_a.py": "from a import run\ndef test_run():\n    run(1, 2)\n"})
    assert judged(repo, "a.py", old, new) == expected


def test_a_class_in_a_table_relies_on_its_constructor_and_one_in_an_annotation_does_not(repo):
    uses = "def use(a: A):\n    return isinstance(a, A)\nKINDS = {'a': A}\n"
    repo.write({"a.py": f"class A:\n    def __init__(self): ...\n{uses}"})
    assert judged(repo, "a.py", "(self)", "(self, size)") == "RISKY possible_caller:5"


@pytest.mark.parametrize("use", ["def use(x: A | B):\n    x.go()", "def use(x: A, given):\n    x.go(*given)"])
def test_a_call_that_cannot_be_judged_is_a_risk(repo, use):
    repo.write({"a.py": f"class A:\n    def go(self): pass\nclass B:\n    def go(self): ...\n{use}\n"})
    assert judged(repo, "a.py", "self): pass", "self, far): pass") == "RISKY possible_caller:6"


INNER = {
    "a.py": "def run(code):\n    exec(code)\n    if code:\n        def step(): ...\n        step()\n",
    "a.ts": "export function run(code) {\n  if (code) {\n    const step = () => 1\n\n    step()\n  }\n}\n",
    "a.js": "function run() {\n  function step() {}\n  return () => {\n\n    step()\n  }\n}\n",
    "a.rs": "fn run() {\n    fn step() {}\n\n\n    step();\n}\n",
}


@pytest.mark.parametrize("path", INNER)
def test_an_inner_function_that_is_still_called_is_missed(repo, path):
    repo.write({path: INNER[path]})
    definition = next(line for line in INNER[path].split("\n") if "step" in line)
    assert judged(repo, path, definition, definition.replace("step", "pace")) == "BROKEN dangling_use:5"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "export function run(code) {\n  if (code) {\n    const step = () => 1",
            "export function run(step) {{",
        ),
        ("    const step = () => 1", "    const { step } = code"),
        ("  if (code) {", "  if (!code) {}\n  if (code) {"),
        (INNER["a.ts"], "import { step } from 'lib'\nexport function run() { step() }"),
        (INNER["a.ts"], "export function run() {}"),
    ],
)
def test_an_inner_function_may_give_way_to_another_meaning_of_its_name(repo, old, new):
    assert "BROKEN" not in judged(repo.write({"a.ts": INNER["a.ts"]}), "a.ts", old, new)


@pytest.mark.parametrize(
    ("export", "name"), [("export { step as go }", "go"), ("export default step", "default")]
)
def test_a_function_that_is_called_by_its_exported_name_is_missed(repo, export, name):
    repo.write(
        {"a.ts": f"function step() {{}}\n{export}\n", "b.ts": f"import * as a from './a'\n\na.{name}()\n"}
    )
    assert "dangling_use:3" in judged(repo, "a.ts", "function step", "function pace")


METHODS = """\
function Reply() {}
Reply.prototype.code = function () {}
Reply.prototype.send = function () { this.code() }
function build() {
  const app = { start() {}, stop() {} }
  return app
}
build().stop()
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("prototype.code", "prototype.status", ["dangling_use:3"]),
        (", stop() {}", "", ["dangling_use:8"]),
        (
            "const app = { start() {}, stop() {} }",
            "const all = { a() {} }, app = { start() {} }",
            ["dangling_use:8"],
        ),
        ("const app =", "const all = { a() {} }, app =", []),
        ("stop() {}", "stop: build.halt", []),
    ],
)
def test_a_method_of_a_prototype_or_an_object_is_missed(repo, old, new, expected):
    found = judged(repo.write({"a.js": METHODS}), "a.js", old, new).split()
    assert [each for each in found if each.startswith("dangling_use")] == expected
    assert (found[0] == "BROKEN") == bool(expected)


def test_a_long_list_of_faults_names_each_file(repo):
    repo.write({"a.py": "def go(): ...\n" + "go()\n" * 20, "z.py": "from a import go\n"})
    text = (repo.root / "a.py").read_text().replace("def go", "def run")
    found = repo.call("edit_preview", file_path="a.py", new_content=text)["verification"]
    assert (found["total_broken"], len(found["broken"]), found["broken"][-1]["file_path"]) == (21, 12, "z.py")


def test_a_direct_call_of_a_lost_override_is_broken_though_the_base_answers(repo):
    repo.write({"a.py": SHAPES.replace("base.work", "own.work")})
    assert judged(repo, "a.py", "    def work(self): return 2", "") == "BROKEN dangling_use:28"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.js", "send(data)", "send(data, port)", "RISKY possible_caller:2"),
        ("a.ts", "data: string", "data: number", "RISKY possible_caller:2"),
        ("a.ts", "  pay() { return 1 }", "", "BROKEN dangling_use:10 dangling_use:9"),
        ("a.ts", "new Card().pay()", "new Card().refund()", "BROKEN undefined_name:10"),
        ("a.ts", "new Card().pay()", "new Card().toString()", "RISKY"),
        ("a.ts", 'send("a")', 'send(wrap("a"))', "RISKY undefined_name:2"),
        ("a.ts", 'send("a")', "send(JSON.stringify(1) as Partial<string>)", "RISKY"),
        ("a.ts", "function send", "import './gone'\nfunction send", "BROKEN undefined_name:1"),
        ("a.ts", "function send", "import './a.yml?raw'\nfunction send", "SAFE"),
        (
            "a.ts",
            "class Card implements Method {",
            "class Card ((implements Method {",
            "BROKEN syntax_error:6",
        ),
        ("a.yml", "b: 1", "b: [1", "BROKEN syntax_error:3"),
        ("a.yml", "b: 1", "b: {{ .Values.b }}: [", "SAFE"),
    ],
)
def test_other_languages(repo, path, old, new, expected):
    repo.write("""
        #- a.js
        function send(data) {}
        export const run = () => send(1)
        #- a.ts
        function send(data: string) {}
        export const run = () => send("a")
        interface Method {
          pay(): number
        }
        class Card implements Method {
          pay() { return 1 }
        }
        export const settle = (method: Method) => method.pay()
        export const again = () => new Card().pay()
        #- a.yml
        a: !Ref x
        b: 1
    """)
    assert judged(repo, path, old, new) == expected


def test_a_second_function_of_one_name_replaces_the_first(verify):
    verdict, faults = verify(("tax.py", "def spare():", "def vat(amount, country, rate):"))
    assert (verdict, faults) == ("BROKEN", {"call_does_not_fit cart.py:4"})


@pytest.mark.parametrize("text", ["%YAML 1.6\n---\na: 1", 'a: "\\UFFFFFFFF"'])
def test_yaml_on_which_the_library_trips_is_a_syntax_error(repo, text):
    assert judged(repo.write({"a.yaml": "a: 1"}), "a.yaml", "a: 1", text) == "BROKEN syntax_error:1"
