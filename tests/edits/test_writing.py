import json
import os
import random
import subprocess
import sys
import textwrap

import pytest

from m1nd_runtime.edits.encoding import encode_like
from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound, StateError
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.workspace.text import decode
from tests.support import as_ordinary_user, call_tool

TEXT = "# café\ndef a():\n    return 1\n"


def on_disk(repo):
    files = [file for file in repo.root.rglob("*") if ".git" not in file.parts]
    return {file.relative_to(repo.root).as_posix(): file.is_file() and file.read_bytes() for file in files}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n", 1).encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
        lambda text: text.encode().replace(b"caf", "éé".encode() + b"\xff"),
    ],
)
def test_only_the_changed_line_changes_however_the_file_was_saved(repo, saved):
    repo.write({"a.py": saved(TEXT)})
    (repo.root / "a.py").chmod(0o751)
    repo.call("apply", file_path="a.py", new_content=decode(saved(TEXT)).content.replace("1", "2"))
    assert (repo.root / "a.py").read_bytes() == saved(TEXT.replace("1", "2"))
    assert (repo.root / "a.py").stat().st_mode & 0o777 == 0o751


@pytest.mark.parametrize("seed", range(20))
def test_any_edit_reads_back_as_it_was_sent(seed):
    chance = random.Random(seed)
    lines = [chance.choice(["", "é", "a", "b = 1", "\f"]) for _ in range(8)]
    old = "".join(line + chance.choice(["\n", "\r\n"]) for line in ["x", *lines]).encode(
        chance.choice(["utf-8", "utf-16"])
    )
    assert encode_like("f", old, decode(old).content) == old
    new = "\n".join(["x", *chance.sample(lines, 5), "ü"])
    assert decode(encode_like("f", old, new)).content == new


@pytest.mark.parametrize("old", [TEXT.encode("latin-1"), b"# coding: latin-1\n"])
def test_text_that_the_encoding_cannot_hold_is_refused(repo, old):
    repo.write({"a.py": old})
    with pytest.raises(InvalidInput, match=r"cannot hold '窑' \(line 2\)"):
        repo.call("apply", file_path="a.py", new_content="# coding: latin-1\n# 窑\n")
    assert on_disk(repo) == {"a.py": old}


def test_a_nested_function_is_replaced_by_its_name(repo):
    old = "def outer():\r\n    @wrap\r\n    def inner():\r\n        return 1\r\n    return inner\r\n"
    repo.write({"a.py": old, "b.js": "function f() {} function g() {}\n"})
    repo.call("apply", file_path="a.py", symbol="inner", new_content="def inner():\n    return 2\n")
    assert on_disk(repo)["a.py"] == old.replace("    @wrap\r\n", "").replace("1", "2").encode()
    with pytest.raises(InvalidInput, match="shares its lines with g"):
        repo.call("apply", file_path="b.js", symbol="f", new_content="function f() { return 1 }")


@pytest.mark.parametrize(
    ("path", "old", "text", "expected"),
    [
        (
            "a.py",
            "class A:\n    def go(self): ...\n",
            'def go(self):\n    """One.\n\n    Two."""\n    return """a\nb"""',
            'class A:\n    def go(self):\n        """One.\n\n        Two."""\n        return """a\nb"""\n',
        ),
        (
            "a.ts",
            "class A {\n  go() {}\n}\n",
            "go() {\n  return `a\nb`\n}",
            "class A {\n  go() {\n    return `a\nb`\n  }\n}\n",
        ),
    ],
)
def test_indenting_a_symbol_leaves_its_strings_as_they_are(repo, path, old, text, expected):
    repo.write({path: old}).call("apply", file_path=path, symbol="go", new_content=text)
    assert on_disk(repo) == {path: expected.encode()}


def test_a_batch_replaces_several_symbols_of_a_file_unless_they_overlap(repo):
    repo.write({"a.py": "class A:\n    def go(self): ...\ndef b(): ...\n"})

    def batch(**texts):
        edits = [{"file_path": "a.py", "symbol": name, "new_content": text} for name, text in texts.items()]
        return repo.call("apply_batch", edits=edits)

    with pytest.raises(InvalidInput, match="overlap"):
        batch(A="class A: ...", go="def go(self): pass")
    assert batch(go="def go(self):\n    b(1)", b="def b(x): ...")["files_written"] == 1
    assert on_disk(repo) == {"a.py": b"class A:\n    def go(self):\n        b(1)\ndef b(x): ...\n"}


def test_text_that_is_not_unicode_is_refused_and_not_written_as_question_marks(repo):
    edit = {"file_path": "a.py", "new_content": "caf\udce9"}
    for tool, arguments in ("apply", edit), ("apply_batch", {"edits": [edit]}):
        with pytest.raises(InvalidInput, match="Unicode"):
            repo.call(tool, **arguments)
    assert on_disk(repo) == {}


def test_a_folders_name_is_not_taken_for_a_file(repo):
    with pytest.raises(InvalidInput, match="names a folder"):
        repo.call("apply", file_path="new/", new_content="")


@pytest.mark.parametrize(
    "path",
    ["a.py::go", "file::a.py::fn::go", "a.py:2", "a.py:2-3", "a.py#L2", " a.py", "a.py\n", "src /a.py"],
)
def test_a_mistaken_path_makes_no_file(repo, path):
    with pytest.raises(InvalidInput, match="no name for a new one"):
        repo.write({"a.py": TEXT}).call("apply", file_path=path, new_content="x = 1\n")
    assert on_disk(repo) == {"a.py": TEXT.encode()}


def test_a_getter_alone_does_not_replace_its_setter_too(repo):
    both = "@property\ndef size(self): return 1\n@size.setter\ndef size(self, new): ...\n"
    repo.write({"a.py": "class A:\n" + textwrap.indent(both, "    ")})
    with pytest.raises(InvalidInput, match=r"defined 2 times, at lines 2, 4.*lines 2 to 5"):
        repo.call("apply", file_path="a.py", symbol="size", new_content="@property\ndef size(self): return 2")
    repo.call("apply", file_path="a.py", symbol="size", new_content=both.replace("1", "2"))
    assert on_disk(repo)["a.py"].decode() == "class A:\n" + textwrap.indent(both.replace("1", "2"), "    ")


def test_of_overloads_that_lie_apart_none_is_chosen_but_a_prototype_is_no_rival(repo):
    java = "class A {\n  void go() {}\n  void stop() {}\n  void go(int far) {\n  }\n}\n"
    repo.write({"A.java": java, "a.c": "int go(void);\nint stop(void) {}\nint go(void) {\n}\n"})
    with pytest.raises(InvalidInput, match="defined 2 times"):
        repo.call("apply", file_path="A.java", symbol="go", new_content="void go() { stop(); }")
    repo.call("apply", file_path="a.c", symbol="go", new_content="int go(void) { return 1; }")
    assert on_disk(repo) == {
        "A.java": java.encode(),
        "a.c": b"int go(void);\nint stop(void) {}\nint go(void) { return 1; }\n",
    }


def test_a_preview_writes_nothing_and_is_committed_once(repo):
    repo.write({"a.py": TEXT})
    preview = repo.call("edit_preview", file_path="a.py", new_content=TEXT.replace("1", "2"))
    assert preview["diff"].endswith("-    return 1\n+    return 2")
    with pytest.raises(InvalidInput, match="confirm"):
        repo.call("edit_commit", preview_id=preview["preview_id"], confirm=False)
    assert on_disk(repo) == {"a.py": TEXT.encode()}
    assert repo.call("edit_commit", preview_id=preview["preview_id"], confirm=True)["files_written"] == 1
    assert b"return 2" in on_disk(repo)["a.py"]
    for gone in (preview["preview_id"], "../../x"):
        with pytest.raises(NotFound, match="no preview"):
            repo.call("edit_commit", preview_id=gone, confirm=True)


@pytest.mark.parametrize("before", [{"a.py": TEXT}, {"other.py": ""}])
def test_a_file_that_changed_after_the_preview_is_left_alone(repo, before):
    preview = repo.write(before).call("edit_preview", file_path="a.py", new_content="x = 1\n")
    repo.write({"a.py": "theirs = 1\n"})
    with pytest.raises(InvalidInput, match="has changed since"):
        repo.call("edit_commit", preview_id=preview["preview_id"], confirm=True)
    assert on_disk(repo)["a.py"] == b"theirs = 1\n"


@pytest.mark.parametrize(
    "path",
    [
        "../out.py",
        "{outside}/x.py",
        "door/x.py",
        "link.py",
        ".git/config",
        "a/../.GIT/hooks/x",
        "vcs/config",
        "sub/.git",
        "pkg",
        "logo.png",
        "a.py/x",
        "a.py",
    ],
)
def test_one_bad_path_stops_the_whole_batch(repo, tmp_path, path):
    outside = tmp_path / "outside"
    outside.mkdir()
    repo.write({"a.py": TEXT, "pkg/b.py": "", "logo.png": b"\x89PNG\0\0\0"}).commit()
    (repo.root / "door").symlink_to(outside)
    (repo.root / "link.py").symlink_to(outside / "new.py")
    (repo.root / "vcs").symlink_to(".git")
    before, config = on_disk(repo), (repo.root / ".git/config").read_bytes()
    edits = [{"file_path": each, "new_content": "x"} for each in ("a.py", path.format(outside=outside))]
    with pytest.raises(M1ndError):
        repo.call("apply_batch", edits=edits)
    assert (on_disk(repo), (repo.root / ".git/config").read_bytes()) == (before, config)
    assert not [*outside.iterdir(), *tmp_path.glob("out.py")]


def test_a_write_that_fails_halfway_is_undone(repo):
    before = on_disk(repo.write({"a.py": TEXT, "locked/b.py": ""}))
    (repo.root / "locked").chmod(0o555)
    edits = [{"file_path": each, "new_content": "x = 1\n"} for each in ("a.py", "new/c.py", "locked/b.py")]
    done = as_ordinary_user("call", "apply_batch", json.dumps({"edits": edits}), "--repo", repo.root)
    assert done.returncode == 1
    assert "locked/b.py cannot be written" in done.stderr + done.stdout
    assert on_disk(repo) == before


KILLED_AT = """
import os, signal, sys
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.tools import dispatch

def call_tool(runtime, tool, arguments):
    return Call(runtime).run(lambda call: dispatch(call, tool, arguments))
left = int(sys.argv[2])
def count_down(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and str(arguments[0]).endswith((".tmp", ".json")):
        left -= 1
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count_down)
edits = [{"file_path": each, "new_content": "x = 1"} for each in ("a.py", "new/c.py", "b.py")]
call_tool(Runtime(sys.argv[1]), "apply_batch", {"edits": edits, "verify": False})
"""


def kill_a_batch(repo, step):
    assert subprocess.run([sys.executable, "-c", KILLED_AT, repo.root, str(step)]).returncode < 0


@pytest.mark.parametrize("step", range(1, 6))
def test_a_killed_batch_is_undone_at_the_next_start(repo, step):
    before = on_disk(repo.write({"a.py": TEXT, "b.py": "b = 1\n"}))
    kill_a_batch(repo, step)
    assert (on_disk(repo) != before) == (step > 1)
    notices = repo.call("search", query="x = 1").get("notices", [])
    assert on_disk(repo) == before
    assert any("undone" in each for each in notices) == (step > 1)


def test_undoing_spares_what_was_edited_since(repo):
    kill_a_batch(repo.write({"a.py": TEXT, "b.py": ""}), 3)
    repo.write({"a.py": "mine = 1\n"})
    notice = repo.call("ingest")["notices"][-1]
    assert on_disk(repo)["a.py"] == b"mine = 1\n"
    with open(notice.rpartition(" is in ")[2].removesuffix("."), encoding="utf-8") as copy:
        assert copy.read() == TEXT


def test_the_journals_first_format_is_undone_and_a_newer_one_is_kept(repo):
    journal = repo.write({"a.py": "x"}).runtime().journal
    os.makedirs(journal.parent)
    written = "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881"
    journal.write_text('{"version": 2, "files": []}')
    with pytest.raises(StateError, match="newer m1nd"):
        repo.call("ingest")
    journal.write_text(json.dumps({"version": 1, "files": [["a.py", "b2xk", written, []]]}))
    repo.call("ingest")
    assert on_disk(repo) == {"a.py": b"old"}


def test_read_only_refuses_writes_and_allows_previews(repo):
    runtime, edit = (
        Runtime(repo.write({"a.py": TEXT}).root, read_only=True),
        {"file_path": "a.py", "new_content": ""},
    )
    preview_id = call_tool(runtime, "edit_preview", edit).result.preview_id
    commit = {"preview_id": preview_id, "confirm": True}
    for tool, arguments in ("apply", edit), ("apply_batch", {"edits": [edit]}), ("edit_commit", commit):
        with pytest.raises(InvalidInput, match="read-only"):
            call_tool(runtime, tool, arguments)
    assert on_disk(repo) == {"a.py": TEXT.encode()}


def test_the_read_only_variable_holds_for_commands_too(repo, m1nd, monkeypatch):
    monkeypatch.setenv("M1ND_READ_ONLY", "1")
    ran = m1nd("call", "apply", '{"file_path": "a.py", "new_content": ""}', "--repo", repo.root)
    assert (ran.code, "read-only" in ran.err, on_disk(repo)) == (1, True, {})


def test_the_proof_gate_wants_this_agent_to_have_seen_this_content(repo, monkeypatch):
    monkeypatch.setenv("M1ND_PROOF_GATE", "1")
    repo.write({"a.py": TEXT})
    assert repo.call("surgical_context_v2", symbol="a", agent_id="ann")["proof_state"] == "ready_to_edit"
    with pytest.raises(InvalidInput, match="M1ND_PROOF_GATE"):
        repo.call("apply", file_path="a.py", new_content="x = 1\n", agent_id="bob")
    assert repo.call("apply", file_path="a.py", new_content="x = 1\n", agent_id="ann")["files_written"] == 1
    with pytest.raises(InvalidInput, match="as it is now"):
        repo.call("apply", file_path="a.py", new_content="x = 2\n", agent_id="ann")
    assert repo.call("apply", file_path="new.py", new_content="", agent_id="bob")["files_written"] == 1


def test_in_a_file_of_mixed_line_ends_a_changed_line_keeps_its_own_and_a_new_one_gets_the_commonest():
    assert encode_like("f", b"a\r\nb\nc\r\nd\r\n", "a\nB\nc\nnew\nd\n") == b"a\r\nB\nc\r\nnew\r\nd\r\n"
