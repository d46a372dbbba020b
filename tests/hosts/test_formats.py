"""Editing a config changes nothing but our entry, whatever else it holds and however it is laid out."""

import io
import json
import tomllib

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from m1nd_cli.hosts.formats.jsonc import Json
from m1nd_cli.hosts.formats.toml import Toml
from m1nd_cli.hosts.formats.tree import UnusableConfig, assign, delete
from m1nd_cli.hosts.formats.yaml import Yaml
from m1nd_cli.hosts.saved_text import SavedText

KEY = ("servers", "m1nd")
ENTRY = {"command": 'C:\\Users\\né "o"\\m1nd-mcp.exe', "args": ["--stdio"], "env": {"A": "${x} #: y"}}
OTHER = {"command": "m1nd-mcp", "args": [], "timeout": 5}

words = st.text(st.sampled_from([*"ab/*#[]{}:,=>'\" \\\n", "é", "窑", "//", "m1nd"][:-2]), max_size=8)
names = st.sampled_from(["a", "b c", "m1nd-old", "d.e", "env", "args"])
values = st.recursive(
    words | st.integers(-5, 5) | st.booleans() | st.sampled_from(["// no", "[servers.m1nd]\nx = 1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=4,
)
servers = st.dictionaries(names, st.dictionaries(names, values, max_size=3), min_size=1, max_size=3)
trees = st.builds(
    lambda before, listed, after: (
        before | {"servers": listed} | {f"{key}2": item for key, item in after.items()}
    ),
    st.dictionaries(names, values, max_size=2),
    servers,
    st.dictionaries(names, values, max_size=2),
)


def as_json(tree, style):
    text = json.dumps(tree, indent=[None, 2, 4, "\t"][style], ensure_ascii=bool(style % 2))
    if style == 2:
        text = text.replace(",\n", ', // "a", } comment\n').replace("{\n", "{ /* { */\n")
    if style == 3:
        text = text.replace("\n\t}", ",\n\t}")
    return f"// top\n{text}\n"


def as_toml(tree, style):
    if style % 2:
        inline = tomlkit.inline_table()
        inline.update({"x": tomlkit.inline_table()})
        return tomlkit.dumps({"servers": inline}) + "# about it\n" + tomlkit.dumps({"rest": tree})
    return "# top\n" + tomlkit.dumps(tree).replace("\n\n[", "\n\n# about it\n[") + "# end\n"


def as_yaml(tree, style):
    writer, stream = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style = [False, None, False, True][style]
    writer.indent(mapping=2 + style, sequence=4, offset=2)
    writer.dump(json.loads(json.dumps(tree)), stream)
    return f"# top\n{stream.getvalue()}# end\n"


@pytest.mark.parametrize(
    ("syntax", "write"),
    [(Json(True), as_json), (Toml(), as_toml), (Yaml(), as_yaml)],
    ids=["json", "toml", "yaml"],
)
@settings(max_examples=30)
@given(
    tree=trees,
    style=st.integers(0, 3),
    end=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    ends_line=st.booleans(),
)
def test_adding_changing_and_removing_our_entry_gives_back_the_same_bytes(
    syntax, write, tree, style, end, mark, ends_line
):
    text = write(tree, style)
    original = (mark + (text if ends_line else text.rstrip("\n")).replace("\n", end)).encode()
    before, data = syntax.parse(text), original
    for entry in (ENTRY, OTHER, ENTRY):
        saved = SavedText(data)
        data = saved.encode(assign(syntax, saved.text, KEY, entry))
        assert syntax.parse(SavedText(data).text) == before | {"servers": before["servers"] | {"m1nd": entry}}
        assert data.count(b"\n") == data.count(end.encode())
    saved = SavedText(data)
    assert assign(syntax, saved.text, KEY, ENTRY) == saved.text
    assert saved.encode(delete(syntax, saved.text, KEY)) == original


def test_mixed_line_ends_and_a_stray_byte_stay_where_they_are():
    original = b'{\r\n  // caf\xe9\n  "servers": {\r\n    "a": {}\n  }\r\n}'
    saved = SavedText(original)
    added = SavedText(saved.encode(assign(Json(), saved.text, KEY, {})))
    assert added.data == original.replace(b'"a": {}\n', b'"a": {},\n    "m1nd": {}\r\n')
    assert added.encode(delete(Json(), added.text, KEY)) == original


@pytest.mark.parametrize(
    "text",
    [
        '[servers.m1nd]\ncommand = "old" # why\nargs = [\n  "a", # one\n]\n[servers.m1nd.env]\nB = "1"\n',
        '[servers]\nm1nd = { command = "old", env = { B = "1" } }\n',
        'servers.m1nd.command = "old"\nservers.m1nd.env.B = "1"\n',
        '[servers."m1nd".env]\nB = "1"\n',
        "[ servers . 'm1nd' ]\ncommand = '''\nold'''\n[unrelated]\n[servers.m1nd.env]\nB = '1'\n",
    ],
)
def test_every_toml_spelling_of_our_entry_is_updated_and_removed(text):
    text += "\n# About the next table.\n[later]\nkept = []\n"
    updated = assign(Toml(), text, KEY, ENTRY)
    assert tomllib.loads(updated)["servers"] == {"m1nd": ENTRY}
    removed = delete(Toml(), updated, KEY)
    assert ("m1nd" in removed, removed.endswith("# About the next table.\n[later]\nkept = []\n")) == (
        False,
        True,
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment\n",
        "---\na: 1\n...\n",
        "servers:\nb: 2\n",
        "servers: ~ # none yet\n",
        "servers: {}\n",
        "servers:\n   m1nd:\n     command: old\n     args:\n     - a\n     env:\n   # next\n   b: {}\n",
        "base: &base {timeout: 1}\nservers:\n  a:\n    <<: *base\n    note: >\n      a > b\n",
    ],
)
def test_yaml_in_each_shape_takes_our_entry(text):
    before, updated = Yaml().parse(text), assign(Yaml(), text, KEY, ENTRY)
    assert Yaml().parse(updated) == before | {"servers": (before.get("servers") or {}) | {"m1nd": ENTRY}}
    assert delete(Yaml(), updated, KEY).count("#") == text.count("#")


def test_an_edit_that_would_reach_another_value_through_an_alias_is_refused():
    with pytest.raises(UnusableConfig, match=r"line 1: servers\.m1nd cannot be edited"):
        assign(Yaml(), "servers: &all\n  a: {}\ncopy: *all\n", KEY, ENTRY)


def test_a_key_that_json_holds_twice_is_edited_where_it_counts_and_removed_from_both():
    text = '{"servers": {"m1nd": {"command": "a"}, "b": 1, "m1nd": {"command": "c"}}}\n'
    assert json.loads(assign(Json(), text, KEY, ENTRY))["servers"]["m1nd"] == ENTRY
    assert delete(Json(), text, KEY) == '{"servers": { "b": 1}}\n'
