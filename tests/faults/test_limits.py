"""Input far past each stated limit is refused by a process that lacks the memory and the time for it."""

import http.client
import io
import json
import os
import resource
import socket
import subprocess
import tempfile
import zipfile
from contextlib import closing, suppress

import pytest
import zstandard

from m1nd_runtime.tools import all_tools
from tests.documents.made import docx
from tests.faults.sessions import Cli, Refused
from tests.serving import Owner, Wire
from tests.support import run_m1nd

MEBIBYTE = b"a" * 2**20
CAP_MEBIBYTES = 400
FLOOD_MEBIBYTES = 450
HUGE_BYTES = 64 * 2**30
CPU_SECONDS = 40


def cap(pid=0):
    resource.prlimit(pid, resource.RLIMIT_DATA, (CAP_MEBIBYTES * 2**20,) * 2)
    resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)


def make_huge(file):
    """It starts as text, and the rest takes no room on the disk."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text('{"text": "total"}\n' * 1_000)
    os.truncate(file, HUGE_BYTES)
    return file


@pytest.fixture
def capped(shop):
    with Cli(shop) as cli:
        cap(cli.process.pid)
        yield cli


def refusal(ask, *arguments, **named):
    with pytest.raises(Refused) as refused:
        ask(*arguments, **named)
    assert len(str(refused.value)) < 1_000
    return str(refused.value)


def test_no_tool_reads_a_huge_file(shop, capped):
    shop.commit()
    names = """huge.py huge.md huge.json huge.pdf huge.docx huge.light.md README.md shop/tax.py package.json
        pyproject.toml .m1ndignore xray.manifest.json""".split()
    for name in names:
        make_huge(shop.root / name)
    assert capped.call("search", query="total")["not_searched"]
    assert shop.skipped()["huge.py"] == "too_large"
    assert "64 MiB" in refusal(capped.call, "view", file_path="huge.py")
    calls = [("review_changes", {}), ("audit", {}), ("remember", {"text": "a", "evidence": ["huge.py:1"]})]
    calls += [("ingest", {"path": "huge.light.md", "adapter": "light"})]
    calls += [("ingest", {"path": "huge.json", "adapter": "json"})]
    for tool in all_tools():
        for name in tool.parameters.keys() & {"file_path", "path", "files", "node", "changed_node"}:
            calls.append((tool.name, {**tool.example, name: "huge.py"}))
        for name in [name for name in tool.parameters if name.endswith("_path") and name != "file_path"]:
            given = {} if tool.name == "runtime_overlay" else tool.example
            calls.append((tool.name, {**given, name: "huge.light.md"}))
    for tool, arguments in calls:
        try:
            capped.call(tool, **arguments)
        except Refused as refused:
            assert "out of memory" not in str(refused), (tool, arguments)  # noqa: PT017


def test_source_that_would_take_hours_to_parse_is_indexed_as_text(shop, capped):
    hard = {"open.py": "(" * 500_000, "deep.ts": "[" * 100_000 + "]" * 100_000}
    shop.write(hard | {"line.txt": MEBIBYTE * 40})
    reply = capped.call("ingest")
    assert all(f'"{name}"' in json.dumps(reply) for name in (*hard, "line.txt"))
    assert capped.call("search", query="aaa", scope="line.txt")["results"][0]["file_path"] == "line.txt"


def test_a_zip_bomb_is_skipped_and_named(shop, capped):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(docx("Title", "Text"))) as sound,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
    ):
        for name in set(sound.namelist()) - {"word/document.xml"}:
            bomb.writestr(name, sound.read(name))
        with bomb.open("word/document.xml", "w") as part:
            part.writelines([MEBIBYTE] * FLOOD_MEBIBYTES)
    shop.write({"bomb.docx": packed.getvalue()})
    assert "bomb.docx" in json.dumps(capped.call("ingest"))
    assert shop.skipped()["bomb.docx"] == "too_large"


def test_arguments_past_a_limit_are_refused_by_name(shop, capped):
    shop.write({"a.txt": "a" * 60 + "\n"})
    edit = {"file_path": "a.txt", "new_content": "b"}
    for tool, arguments, words in [
        ("seek", {"query": "a " * 2_000_000}, "limit is 100000"),
        ("remember", {"text": "a " * 2_000_000}, "limit is 50000"),
        ("view", {"file_path": "a/" * 1_000_000}, "limit is 4096"),
        ("apply", edit | {"new_content": "a" * 9_000_000}, "limit"),
        ("apply_batch", {"edits": [edit] * 50_000}, "items, not 50000"),
        ("create_nodes", {"nodes": [{"label": "a", "type": "fact"}] * 50_000}, "items, not 50000"),
        ("boot_memory", {"action": "set", "key": "k", "value": ["a"] * 1_000_000}, "limit is 1000000"),
        ("search", {"query": "a" * 50_000, "mode": "regex"}, "2000"),
        ("search", {"query": "((a{1000}){1000}){1000}", "mode": "regex"}, "repeat"),
        ("glob", {"pattern": "{a,b}" * 60}, "Simplify"),
        ("glob", {"pattern": "{1..999999999999}"}, "Simplify"),
        ("glob", {"pattern": "*a" * 500}, "8 wildcards"),
    ]:
        assert words in refusal(capped.call, tool, **arguments)
    assert "not valid JSON" in refusal(capped.run, "call", "seek", "[" * 1_000_000)
    assert capped.call("glob", pattern="*?" * 7 + "*z")["files"] == []


def test_the_longest_literal_is_found_in_text_that_is_like_it_all_over(shop, capped):
    shop.write({"a.txt": "A" * 300_000 + "\n"})
    assert capped.call("search", query="a" * 100_000, scope="a.txt")["results"]
    assert not capped.call("search", query="é" + "a" * 99_999, scope="a.txt")["results"]


def test_a_huge_file_that_a_command_is_given_is_not_read(shop, capped, tmp_path):
    huge = make_huge(tmp_path / "huge.jsonl")
    assert "over the limit of 256 MiB" in refusal(capped.run, "memory", "import", huge)
    make_huge(tmp_path / "old" / "boot_memory_state.json")
    assert "over the limit of 256 MiB" in refusal(capped.run, "memory", "import", tmp_path / "old")
    make_huge(shop.root / ".mcp.json")
    assert "larger than 64 MiB" in capped.run("hosts", "status", "claude")
    with zstandard.open(tmp_path / "long.jsonl.zst", "wb") as transcript:
        for _ in range(FLOOD_MEBIBYTES):
            transcript.write(MEBIBYTE)
    assert "not a transcript" in capped.run("memory", "mine", tmp_path / "long.jsonl.zst")


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("call seek -", 1, "Standard input is over"),
        ("memory import -", 1, "over the limit of 256 MiB"),
        ("hook claude SessionStart", 0, ""),
    ],
)
def test_endless_input_is_not_waited_for(shop, command, code, words):
    with open("/dev/zero") as endless:
        done = run_m1nd(*command.split(), stdin=endless, cwd=shop.root, preexec_fn=cap)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (code, True, False)


def test_a_flood_on_stdio_is_skipped_and_the_server_goes_on(shop):
    with Wire(shop.root) as wire:
        cap(wire.greet().process.pid)
        wire.process.stdin.writelines([MEBIBYTE] * FLOOD_MEBIBYTES)
        wire.send(b"\n")
        assert "over the limit of 8 MiB" in wire.reply()["error"]["message"]
        assert wire.call("seek", query="vat")["results"]


def test_a_flood_on_the_socket_or_over_http_is_refused_and_the_owner_goes_on(shop):
    # A socket's path may have about 100 bytes, which pytest's folders exceed.
    with tempfile.TemporaryDirectory() as folder, Owner(shop.root, "--socket", f"{folder}/s") as owner:
        cap(owner.process.pid)
        with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as replies:
            line.connect(f"{folder}/s")
            for piece in [*[MEBIBYTE] * FLOOD_MEBIBYTES, b"\n"]:
                line.sendall(piece)
            assert b"over the limit of 8 MiB" in replies.readline()

        def post(path, body):
            headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
            with closing(http.client.HTTPConnection("127.0.0.1", int(owner.port), timeout=90)) as client:
                # Without a length, so that only counting can stop it. The owner may hang up early.
                with suppress(ConnectionError):
                    client.request("POST", path, body, headers)
                return client.getresponse().status

        for path in ("/mcp", "/api/tools/seek"):
            assert post(path, [MEBIBYTE] * FLOOD_MEBIBYTES) == 413
        assert post("/api/tools/seek", b'{"query": "vat"}') == 200


def test_running_out_of_memory_or_of_room_for_the_output_is_said_in_a_line(shop, tmp_path):
    (tmp_path / "many.jsonl").write_bytes(b"[" + b"[]," * 10_000_000 + b"[]]")
    starved = run_m1nd("memory", "import", tmp_path / "many.jsonl", cwd=shop.root, preexec_fn=cap)
    assert starved.stderr == "m1nd: m1nd ran out of memory. Give m1nd more memory, or less input.\n"
    with open("/dev/full", "w") as full:
        done = run_m1nd(
            "call", "help", cwd=shop.root, capture_output=False, stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (
        1,
        "m1nd: No space left on device. Free some space and try again.\n",
    )
