"""A formatter's run is no change to what a memory cites, and a change of meaning is."""

import subprocess
import sys
from dataclasses import replace

import pytest

from m1nd_runtime.memory.anchors.token_hashes import TAG, token_hash_of
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.runtime.call import Call

SAME = [
    ("py", "x = {'a':1,'b':[2,3]}", 'x = {\n    "a": 1,\n    "b": [2, 3],\n}'),
    ("py", "def f(a):\n  if (a): return (a,1)", "def f(\n    a,\n):\n\n    if a:\n        return a, 1"),
    ("py", "x = a + \\\n  b * c; y = 0XAB, 1., 1E5", "x = (\n    a\n    + (b * c)\n)\ny = 0xAB, 1.0, 1e5"),
    ("py", "class A():\n  '''  Doc.\n  More.\n  '''", 'class A:\n    """Doc.\n    More."""'),
    ("py", "x = U'it\\'s' 'so', F'{a+1!r}'", 'x = "it\'sso", f"{a + 1!r}"'),
    (
        "py",
        "from a import b,c\nwith b as d,c: e #why",
        "from a import (\n b,\n c,\n)\nwith (\n b as d,\n c,\n):\n e  # why",
    ),
    ("py", "def f() -> A[b] | c | None: ...", "def f() -> (\n    A[b] | c | None\n): ..."),
    ("js", "const f = x => new A\nf({'a':.50})", "const f = (x) => new A();\nf({\n  a: 0.5,\n});"),
    ("js", "a = b && c || d;[1].map(f)", "a = (b && c) || d\n;[1].map(f)"),
    (
        "ts",
        "type A='a'|'b'\ninterface B{a:1,b:2}",
        'type A =\n  | "a"\n  | "b";\ninterface B {\n  a: 1;\n  b: 2;\n}',
    ),
    (
        "tsx",
        "x = <p id='a'>Hi there <b/></p>",
        'x = (\n  <p id="a">\n    Hi\n    there{" "}\n    <b />\n  </p>\n);',
    ),
    (
        "go",
        'package a\nimport ("os";"io")\nfunc f() (int) { if (a) {g(1,2)}; }',
        'package a\nimport (\n"io"\n"os"\n)\nfunc f() int {\nif a {\ng(\n1,\n2,\n)\n}\n}',
    ),
    (
        "rs",
        "use a::{c,b};fn f(){match x{A=>g(|y|y),B=>{return}}}",
        "use a::{b, c};\nfn f() { match x { A => { g(|y| { y }) } B => return, } }",
    ),
    (
        "c",
        '#  define A(x) x+1\nchar*f(){return("ab");} // a b',
        '#define A(x) \\\n  x + 1\nchar *f() {\n  return "a"\n "b";\n} // a\n// b',
    ),
    ("java", "class A{int f(){return(1+2);}}", "class A {\n  int f() {\n    return 1 + 2;\n  }\n}"),
    ("rb", "def f a\n  puts 'b'\nend", 'def f(a)\n    puts("b")\nend'),
    ("php", "<?php f('a',1);", '<?php\nf(\n"a",\n1,\n);'),
    ("json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}'),
    ("yaml", "a:\n    - 'b'", 'a:\n  - "b"'),
    ("css", "a{color:#FFF;margin:.5px}", "a {\n  color: #fff;\n  margin: 0.5px;\n}"),
    ("md", "Hi\n==\n* *a* b\n```js\nf('a')\n```", '# Hi\n\n- _a_\n  b\n\n```js\nf("a");\n```'),
]
DIFFERENT = [
    ("py", "if a:\n    b\nc", "if a:\n    b\n    c"),
    ("py", "for a in b:\n  if a:\n    c\n  else:\n    d", "for a in b:\n  if a:\n    c\nelse:\n    d"),
    ("py", "x = 'a b'", "x = 'a  b'"),
    ("py", "x = '''a\n b'''", "x = '''a\n  b'''"),
    ("py", "x = '''a\nb'''", "x = '''a\n\nb'''"),
    ("py", "x = (a,)", "x = (a)"),
    ("py", "x = a,", "x = a"),
    ("py", "(a,) = x", "(a) = x"),
    ("py", "x[a,]", "x[a]"),
    ("py", "f((a, b))", "f(a, b)"),
    ("py", "assert (a, b)", "assert a, b"),
    ("py", "x = (a + b) * c", "x = a + b * c"),
    ("py", "x = a - (b - c)", "x = a - b - c"),
    ("py", "x = (a < b) < c", "x = a < b < c"),
    ("py", "x = f'{a}'", "x = '{a}'"),
    ("py", "x = f'{a = }'", "x = f'{a=}'"),
    ("py", "x = f'{a: >3}'", "x = f'{a:>3}'"),
    ("py", "x = r'\\n'", "x = '\\n'"),
    ("py", "x = b'a'", "x = 'a'"),
    ("py", "x = ['a' 'b']", "x = ['a', 'b']"),
    ("py", "x = 1", "x = 1.0"),
    ("py", "x = f()", "x = f"),
    ("py", "x = (a ^ b) & c", "x = a ^ b & c"),
    ("py", "f((x := a) if b else c)", "f(x := a if b else c)"),
    ("lua", "return (f())", "return f()"),
    ("py", "x = 1  # a", "x = 1  # b"),
    ("js", "x = `${a}`", "x = '${a}'"),
    ("js", "x = `a b`", "x = `a  b`"),
    ("js", "function f() { return a }", "function f() { return\na }"),
    ("js", "x = [a,,]", "x = [a,]"),
    ("js", "if (a); b()", "if (a) b()"),
    ("js", "for (;a;) b()", "for (a;;) b()"),
    ("js", "a;\n(b)", "a\n(b)"),
    ("js", "(a?.b).c", "a?.b.c"),
    ("js", "x = () => ({})", "x = () => {}"),
    ("js", "x = new (a())", "x = new a()"),
    ("js", "x = /a b/", "x = /a  b/"),
    ("js", "x = {['a']: 1}", "x = {[a]: 1}"),
    ("ts", "type A = (B | C)[]", "type A = B | C[]"),
    ("tsx", "x = <p>a <b/></p>", "x = <p>a\n<b/></p>"),
    ("c", "int a = f('a');", 'int a = f("a");'),
    ("c", "#define A(x) x", "#define A (x) x"),
    ("c", "#define A (1 + 2)", "#define A 1 + 2"),
    ("c", "int *a[3];", "int (*a)[3];"),
    ("java", "class A { Object a = 'a'; }", 'class A { Object a = "a"; }'),
    ("go", "package a\nvar b = 'a'", 'package a\nvar b = "a"'),
    ("rs", "fn f() -> T { a }", "fn f() -> T { a; }"),
    ("rs", "fn f() { g(|| { a; }) }", "fn f() { g(|| a) }"),
    ("rs", "const A: T = (a,);", "const A: T = (a);"),
    ("rb", "x = '#{a}'", 'x = "#{a}"'),
    ("php", "<?php f('$a');", '<?php f("$a");'),
    ("sh", "echo '$a'", 'echo "$a"'),
    ("sh", "a\nb", "a b"),
    ("yaml", "a:\n  b: 1\nc: 2", "a:\n  b: 1\n  c: 2"),
    ("yaml", "a: '1'", "a: 1"),
    ("css", "a :hover {}", "a:hover {}"),
    ("md", "- a\n- b", "- a\n  - b"),
]

PYTHON = """\
LIMITS = {'low':1,
  'high':2}
NAMES = ['a',
  'b']
class Kiln():
  def fire(self,heat):
    '''Fire it.

    Slowly.'''
    if (heat>900): return (heat-900)*2
    return 0
"""


def signature(ending, text):
    return token_hash_of(f"a.{ending}", text.split("\n"))


@pytest.mark.parametrize(("ending", "before", "after"), SAME)
def test_layout_is_no_change(ending, before, after):
    assert signature(ending, before) == signature(ending, after) is not None


@pytest.mark.parametrize(("ending", "before", "after"), DIFFERENT)
def test_meaning_is_a_change(ending, before, after):
    assert signature(ending, after) != signature(ending, before) is not None


def test_what_is_too_deep_to_read_has_no_signature():
    assert signature("yaml", "- " * 2_000 + "a") is None
    assert signature("py", "x = " + "[" * 900 + "]" * 900) is None


def learn(agent, cited, *, signed):
    """The last release stored the same anchors, without signatures."""
    claims = [agent.learn(f"About {each}", evidence=[each]) for each in cited]
    with open_bank(Call(agent.runtime)) as bank:
        for memory in [] if signed else bank.store.get(claims).values():
            (anchor,) = memory.evidence
            anchor = replace(anchor, sketch=tuple(each for each in anchor.sketch if not each.startswith(TAG)))
            bank.revise(replace(memory, evidence=(anchor,)), "updated", "user")
    return lambda: [agent.show(each)["stale"] for each in claims]


@pytest.mark.parametrize("stored", ["signed", "committed", "committed later", "never committed"])
def test_a_formatter_s_run_and_then_real_edits(agent_in, repo, stored):
    repo.write({"kiln.py": PYTHON})
    agent = agent_in(repo.commit() if stored == "committed" else repo)
    stale = learn(agent, ["kiln.py", "kiln.py:1-2", "kiln.py:3-4", "Kiln.fire"], signed=stored == "signed")
    if stored == "committed later":
        repo.commit()
    subprocess.run(
        [sys.executable, "-m", "ruff", "format", "--no-cache", "kiln.py"], cwd=repo.root, check=True
    )
    formatted = (repo.root / "kiln.py").read_text()
    assert formatted != PYTHON
    assert stale() == [False] * 4
    repo.write({"kiln.py": formatted.replace("(heat - 900)", "heat - 900")})
    assert stale() == [True, False, False, True]
    repo.write({"kiln.py": formatted.replace('"b"]', '"b"][0]').replace('"low"', '"lo w"')})
    assert stale() == [True, True, True, False]


@pytest.mark.parametrize("signed", [True, False])
def test_a_method_and_a_long_file_in_javascript(agent_in, repo, signed):
    rest = "".join(f"export const name{number} = 'value'\n" for number in range(500))
    agent = agent_in(
        repo.write({"a.js": "class Cart{ add(a){return a+1} total(){return 'x'} }\n" + rest}).commit()
    )
    stale = learn(agent, ["a.js", "Cart.total", "a.js:9"], signed=signed)
    cart = 'class Cart {\n  add(a) {\n    return a + 1;\n  }\n  total() {\n    return "x";\n  }\n}\n'
    repo.write({"a.js": cart + rest.replace("'\n", '";\n').replace("'", '"')})
    assert stale() == [False] * 3
    repo.write({"a.js": cart.replace('"x"', "`x${1}`") + rest.replace("export const name7 ", "const name7 ")})
    assert stale() == [True] * 3


@pytest.mark.parametrize("signed", [True, False])
def test_cited_lines_whose_indentation_changes_their_meaning(agent_in, repo, signed):
    agent = agent_in(repo.write({"run.py": "if ready:\n  start()\nreport()\n"}))
    stale = learn(agent, ["run.py:1-3"], signed=signed)
    repo.write({"run.py": "if ready:\n    start()\nreport()\n"})
    assert stale() == [False]
    repo.write({"run.py": "if ready:\n  start()\n  report()\n"})
    assert stale() == [True]


def test_nothing_is_parsed_for_evidence_whose_text_is_the_same(agent, shop, monkeypatch):
    stale = learn(agent, ["vat", "shop/tax.py:1", "shop/cart.py"], signed=True)
    shop.write({"shop/tax.py": (shop.root / "shop/tax.py").read_text() + "\nMORE = 1\n"})
    monkeypatch.setattr("m1nd_runtime.memory.anchors.token_hashes._tokens", None)
    assert stale() == [False] * 3
