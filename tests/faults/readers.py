"""The readers of text that m1nd has of its own, each with a sample and with what must hold for any input.

A reader may refuse its input with a clear error. Anything else that it raises is a failure, and so is time
that grows much faster than the input.
"""

import json
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from m1nd_cli.hosts.formats import markdown as rules_file
from m1nd_cli.hosts.formats.jsonc import Json
from m1nd_cli.hosts.formats.toml import Toml
from m1nd_cli.hosts.formats.tree import UnusableConfig, assign, delete, lookup
from m1nd_cli.hosts.formats.yaml import Yaml
from m1nd_cli.hosts.saved_text import SavedText
from m1nd_runtime.documents.html import read_html
from m1nd_runtime.documents.markdown import read_markdown, read_notebook
from m1nd_runtime.documents.outline import Outline, cut_sections
from m1nd_runtime.documents.rst import read_rest
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.languages.manifests import jsonc_fault, load_jsonc
from m1nd_runtime.languages.traces import read_trace
from m1nd_runtime.memory.embeddings.mind import Mind
from m1nd_runtime.memory.mining.prose import sentences_of
from m1nd_runtime.memory.notes import light
from m1nd_runtime.memory.search import query as question
from m1nd_runtime.memory.similarity import entities_in
from m1nd_runtime.memory.transfer.importing import read_data
from m1nd_runtime.memory.words import terms_of
from m1nd_runtime.redaction import redact
from m1nd_runtime.retrieval.query import parse_query
from m1nd_runtime.serve.framing import Framing
from m1nd_runtime.workspace.globs import compile_glob
from m1nd_runtime.workspace.text import decode
from tests.documents.made import notebook
from tests.faults.patience import TooSlow, cpu_limit
from tests.memory.test_notes import NOTE


class Reader(NamedTuple):
    check: Callable[[str], object]
    sample: str


def note(text):
    first = light.parse(text, "note")
    light.is_light(text)
    again = light.parse(light.render(first), "note")
    assert [each.text for each in again.claims] == [each.text for each in first.claims]
    assert [each.confidence for each in again.claims] == [each.confidence for each in first.claims]


def trace(text):
    if found := read_trace(text):
        assert all("\\" not in each.path or "%" in text for each in found.frames)
        assert all(each.line is None or each.line >= 0 for each in found.frames)


def query(text):
    assert parse_query(text) == parse_query(text)


def memory_text(text):
    question.parse(text)
    entities_in(text)
    sentences_of(text)
    assert all(each and not re.search(r'[\s"]', each) for each in terms_of(text))


def secrets(text):
    token = "ghp_" + "a1" * 18
    assert token not in redact(f"{text} {token}")


def config(syntax):
    path, entry = ("servers", "m1nd"), {"command": "m1nd-mcp", "args": ["--stdio"]}

    def foreign(tree):
        rest = {key: item for key, item in (tree.get("servers") or {}).items() if key != "m1nd"}
        return repr(({key: item for key, item in tree.items() if key != "servers"}, rest))

    def check(text):
        text = SavedText(text.encode()).text
        with suppress(RecursionError):  # `Disk.examine` explains it.
            before = syntax.parse(text)
            added = assign(syntax, text, path, entry)
            assert lookup(syntax.parse(added), path) == entry
            removed = syntax.parse(delete(syntax, added, path))
            assert (foreign(removed), lookup(removed, path)) == (foreign(before), None)

    return check


def rules(text):
    text, body = SavedText(text.encode()).text, "Call north first.\n"
    added = rules_file.put_block(text, body, body)
    assert rules_file.wording(rules_file.read_block(added)) == rules_file.wording(body)
    if rules_file.read_block(text) is None:
        assert rules_file.drop_block(added, body) == text


def saved_text(text):
    saved = SavedText(text.encode())
    assert saved.encode(saved.text) == saved.data


def document(read):
    def check(text):
        text, outline = decode(b"\xef\xbb\xbf" + text.encode()).content, Outline()
        read(text, outline)
        lines = text.count("\n") + 1
        sections = cut_sections(outline.headings, outline.references, lines)
        assert len({each.anchor for each in sections}) == len(sections)
        assert all(1 <= each.line <= lines for each in (*outline.headings, *outline.references))

    return check


def manifest(text):
    loaded = load_jsonc(text)
    assert loaded is None or jsonc_fault(text) is None
    try:
        plain = json.loads(text)
    except (ValueError, RecursionError):
        return
    assert repr(loaded) == repr(plain)


def imported(text):
    incoming = read_data(text.encode(), "memory.jsonl")
    assert all(versions[-1].text.strip() for versions, _ in incoming.records)


def mind_state(text):
    data, mind = text.encode("latin-1", "replace"), Mind(2, 4)
    mind.load_bytes(data)
    assert mind.to_bytes() == data
    assert 0 <= mind.query([1, 0.5]).confidence <= 1.001
    mind.update([1, 0.1])
    assert all(map(math.isfinite, mind.temporal()))
    try:
        Mind(2, 4).load_bytes(mind.to_bytes())
    except InvalidInput as error:
        raise AssertionError("it cannot load what it saved") from error


def _saved_mind():
    mind = Mind(2, 4)
    for vector in ([1, 0], [1, 0.1], [0, 1]):
        mind.update(vector)
    return mind.to_bytes().decode("latin-1")


def framing(text):
    data, whole, in_pieces = text.encode(), Framing(200), Framing(200)
    pieces = [each for at in range(0, len(data), 7) for each in in_pieces.feed(data[at : at + 7])]
    assert pieces == list(whole.feed(data))


def glob(text):
    matches = compile_glob(text)
    matches("shop/" + "a" * 60 + "/deep/" + "a" * 80 + ".txt")


def encoded(text):
    if found := decode(text.encode("latin-1", "replace")):
        found.content.encode()


TRACES = """Traceback (most recent call last):
  File "/srv/shop/cart.py", line 20, in total
shop/tax.py:8: in vat
File ~/shop/tax.py:8, in vat(amount)
E   ValueError: a negative price
TypeError [ERR_X]: no
    at async new Till.total [as sum] (file:///web/till.ts:2:30)
 ❯ sum web/till.ts:3:4
sum@webpack://web/till.js:1:2
thread 'main' panicked at 'no', src/main.rs:4:5:
   1: 0x55 - shop::total::{{closure}}::<T>::h0123456789abcdef
      at ./src/lib.rs:7:9
panic: no \x1b[31m
created by shop.(*Cart).Total.func1(0x1) in goroutine 1
\t/shop/cart.go:12 +0x1d
Caused by: java.lang.IllegalStateException: no
\tat app//shop.Cart.lambda$total$0(Cart.java:12)
"""
REPORT = """# `Cart.total()` isn't rounded in tests, see shop/cart.py:20 and #123
<!-- template -->
Why does "a negative price" raise HTTPError in shop::tax::vat since last week, 2026-01-02? 窑炉用fan降温
```python
from shop.cart import Cart  # --dry-run snake_case kebab-case @decorated a->b
```
"""
SECRETS = """password = "hunter22" token: keep it Authorization: Bearer abc123def456 db://me:pw@place
-----BEGIN RSA PRIVATE KEY-----
AAAAAAAAAAAAAAAAAAAA\\n
-----END RSA PRIVATE KEY----- sk-proj-abc eyJabcdefg.abcdefg.x api_key => issue(user)
"""
JSONC = (
    '// top\n{\n  "a": [1, "//", {"b\\"": null},], /* c */\n  "servers": {"x": {"args": []}, "m1nd": {}}\n}\n'
)
TOML = """# top
a = [1, '#', {b = "\\""}]
[servers.x]
text = \"\"\"
[servers.m1nd]
\"\"\"
[servers.m1nd] # ours
env.A = 'b'
[[rest]]
at = 1979-05-27
"""
YAML = """%YAML 1.2
---
a: &one [1, '#', {b: "c"}] # top
servers:
  x: !!map
    <<: {d: 2001-01-01}
    text: |
      m1nd:
  m1nd:
    args:
    - --old
    rest: *one
? rest
: ~
"""
MARKDOWN = """---
title: x
---
# The `Cart` {#id}
Totals
======
> - See [tax](../shop/tax.py#L3 "t"), ![i][r] and `Cart.total(x)` or {py:func}`vat <shop.vat>` &amp; **a_b**.
::: shop.cart
<code>vat</code><!-- c -->
| a | b |
|---|---|
```{eval-rst}
.. autoclass:: Cart
```
    indented()

[r]: shop/cart.py
"""
REST = """======
Totals
======
.. currentmodule:: shop
.. class:: Cart(items)

   .. method:: total()
      :noindex:

      See :py:func:`~the tax <shop.vat>`, ``Cart.add()``, `link <cart.py>`_ and *a_b*::

         Cart().total()

.. code-block:: python

   >>> vat(1)
.. literalinclude:: ../shop/tax.py
.. a comment
"""
HTML = """<!DOCTYPE html><![CDATA[x]]><?x?><html><h1 id="a">The <code>Cart</code> &#38;</h1><!-- c -->
<script>a < b</script><p>See <a href='shop/tax.py'>a_b</a><br/></p><pre>
vat(1)
</pre></html>
"""
EXPORT = """{"format": "m1nd-memory", "version": 1, "lines": 1}
{"id": "m1", "text": "a", "kind": "fact", "importance": 3, "confidence": "high", "tags": ["t"],
 "pinned": true, "created_at": "2026-01-02T03:04:05+01:00", "evidence": [{"cited": "a.py"}],
 "history": [{"text": "b"}],
 "details": {"marker": "entity", "header": {"a": "b"}, "tests": ["t"]}, "accesses": 2, "updated_at": 17}
{"type": "link", "source": "m1", "target": "m2", "link_type": "causal", "weight": 0.5}
{"type": "setting", "name": "context:a", "value": "[null, null]"}
"""
MINDBANK = """{"nodes": [{"id": "a", "label": "A", "node_type": "fact", "content": "b", "importance": 0.5,
"metadata": {"a": 1}, "created_at": "2026-01-02T03:04:05Z", "valid_to": null, "namespace": "n"}],
"edges": [{"source_id": "a", "target_id": "a", "edge_type": "supports", "weight": 1}]}"""
BOOT = '{"entries": {"k": {"key": "k", "value": [1], "tags": ["t"], "source_refs": [], "updated_at_ms": 1}}}'

READERS = {
    "l1ght": Reader(note, NOTE + "```py\n[⍂ entity: \\[x\\]]\n```\n"),
    "trace": Reader(trace, TRACES),
    "query": Reader(query, REPORT + TRACES),
    "memory text": Reader(memory_text, REPORT),
    "secrets": Reader(secrets, SECRETS),
    "jsonc": Reader(config(Json(trailing_commas=True)), JSONC),
    "toml": Reader(config(Toml()), TOML),
    "yaml": Reader(config(Yaml()), YAML),
    "rules file": Reader(rules, "# Mine\n\n[//]: # (m1nd:begin)\n\nCall it.\n\n[//]: # (m1nd:end)\nMore.\n"),
    "line ends": Reader(saved_text, "\ufeffa\r\nb\nc\r\n\r\nd"),
    "markdown": Reader(document(read_markdown), MARKDOWN),
    "rest": Reader(document(read_rest), REST),
    "html": Reader(document(read_html), HTML),
    "notebook": Reader(document(read_notebook), notebook("# The `Cart`\n\nSee `vat`.", "vat(1)\n")),
    "manifest": Reader(manifest, JSONC),
    "export": Reader(imported, EXPORT),
    "mindbank": Reader(imported, MINDBANK),
    "boot state": Reader(imported, BOOT),
    "mind": Reader(mind_state, _saved_mind()),
    "framing": Reader(framing, '{"a":1}\r\n  \r\n{"b":2}\n\n{"c":3}\n'),
    "glob": Reader(glob, "**/*a*{a,b}?[!c-d]*.py"),
    "encodings": Reader(encoded, "# coding: utf-7\n+2AA- caf\xe9\r\n"),
}
_PIECES = [
    *"\n \t\r\0\\\"'`[]{}()<>#:,.-=*/|&!%0é窑²\x0c\x85\u2028\ufeff\xff\x7f",
    *["\n\n", "```", "null", "[]", "{}", "true", "-1", "1e999", "9" * 20, "9" * 5_000, "\\ud800", '""'],
]
_TOKEN = re.compile(r"(?s)\w+|.")
_JSON_VALUE = re.compile(r'(?<=: )(?:"[^"]*"|[\w.]+|\[[^\[\]]*\]|\{[^{}]*\})')


def mangled(sample, dice):
    text = sample
    for _ in range(dice.choice([1, 1, 2, 4, 8])):
        tokens = _TOKEN.findall(text) or [""]
        at, other = dice.randrange(len(tokens)), dice.randrange(len(tokens))
        if (values := list(_JSON_VALUE.finditer(text))) and dice.random() < 0.3:
            value = dice.choice(values)
            new = dice.choice([dice.choice(values)[0], dice.choice(_PIECES[-10:])])
            text = text[: value.start()] + new + text[value.end() :]
            continue
        new = dice.choice([[], [dice.choice(_PIECES)], tokens[other : other + dice.randint(1, 12)]])
        tokens[at : at + dice.choice([0, 1, 1, 3, 12])] = new
        text = "".join(tokens)
    return text


class Stretch(NamedTuple):
    """A text in which one piece is repeated, as in the inputs on which patterns backtrack."""

    start: str
    piece: str
    end: str

    def at(self, size):
        return self.start + self.piece * (size // len(self.piece)) + self.end


def stretch(sample, dice):
    tokens = _TOKEN.findall(sample)
    at = dice.randrange(len(tokens))
    piece = "".join(tokens[at : at + dice.choice([1, 1, 1, 2, 2, 3, 4, 6, 10])])
    piece = dice.choice([piece, piece, piece, piece + dice.choice(" \na"), dice.choice(" \n\\a0")])
    start = "".join(tokens[:at])
    return Stretch(dice.choice([start, start, ""]), piece, dice.choice(["".join(tokens[at:]), "", "\0!"]))


def read(name, text, seconds=5):
    """Whether it was accepted."""
    with cpu_limit(seconds), suppress(InvalidInput, UnusableConfig):
        READERS[name].check(text)
        return True
    return False


def grows_too_fast(name, stretched):
    """Four times the text takes over ten times as long, and long enough to matter."""
    former = 0.0
    for size in (4_000, 16_000, 64_000):
        began = time.process_time()
        try:
            read(name, stretched.at(size), seconds=max(1, 12 * former))
        except TooSlow:
            return True
        spent = time.process_time() - began
        if former and spent > max(0.3, 10 * former):
            return True
        if spent < 0.002 or (former and spent < 6 * former):
            return False
        former = spent
    return False
