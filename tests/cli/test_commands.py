import json
import os
import subprocess

import pytest

from m1nd_cli.hosts.catalog import HOSTS
from m1nd_runtime import __version__
from tests.support import M1ND, many_modules, run_m1nd


@pytest.mark.parametrize("word", ["version", "--version", "-V"])
def test_version(m1nd, word):
    assert m1nd(word) == (0, f"{__version__}\n", "")


@pytest.mark.parametrize("arguments", [(), ("help",), ("-h",), ("agent", "--help"), ("help", "agent")])
def test_help(m1nd, arguments):
    ran = m1nd(*arguments)
    assert (ran.code, "first-minute" in ran.out) == (0, True)


def test_flags_may_stand_anywhere(shop, m1nd):
    reply = m1nd("--json", "--project", shop.root, "agent", "--query", "agent vat", "orient").json
    assert (reply["command"], reply["query"]) == ("orient", "agent vat")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("agnet",), "agent"),
        (("agent", "orient"), "--query"),
        (("agent", "orient", "--query", " "), "empty"),
        (("agent", "orient", "--query", "x" * 100_001), "limit"),
        (("agent", "orient", "--query", "x", "--tool", "grep"), "seek"),
        (("agent", "first-minute", "--top-k", "0"), "--top-k"),
        (("agent", "next"), "--query or --from"),
        (("agent", "scope", "--repo", "no/such/folder"), "does not exist"),
        (("agent", "scope", "--repo", "README.md"), "is a file"),
        (("agent", "context", "--query", "x", "--anchor", "../x.py"), "outside"),
        (("call", "seak"), "Did you mean seek"),
        (("call", "seek", "{query: 1}"), "not valid JSON"),
        (("call", "seek", "[]"), "not a JSON object"),
        (("call", "view", '{"file_path": "a\\u001b[2Jb"}'), "no file a\\u001b"),
        (("kickstart", "--repo"), "--repo"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_error_is_one_line_on_stderr_and_exit_1(shop, m1nd, monkeypatch, arguments, complaint):
    monkeypatch.chdir(shop.root)
    ran = m1nd(*arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (1, "", 1)
    assert ran.err.startswith("m1nd: ")
    assert complaint in ran.err


def test_kickstart(shop, m1nd):
    first, second = (m1nd("kickstart", "--repo", shop.root).json for _ in range(2))
    assert (first["schema"], first["ok"], first["next_action"]) == (
        "m1nd-kickstart-v0",
        True,
        "ready_to_query",
    )
    assert (first["ingest"], second["ingest"]) == (
        {"performed": True, "files_parsed": 12},
        {"performed": False, "files_parsed": 0},
    )
    assert first["node_count"] == len(shop.nodes())
    assert first["audit_summary"].startswith("corner-shop")


def statuses(report):
    return {check["id"]: check["status"] for check in report["checks"]}


def test_doctor_on_a_healthy_install(shop):
    path = os.pathsep.join([os.path.dirname(M1ND), os.environ["PATH"]])
    done = run_m1nd("doctor", "--check", "--json", "--repo", shop.root, env=os.environ | {"PATH": path})
    report = json.loads(done.stdout)
    # A host that is installed on this machine is a warning here, where nothing is wired.
    own = {status for name, status in statuses(report).items() if name not in HOSTS}
    assert (done.returncode, own, report["pack_ok"]) == (0, {"ok"}, True)
    assert report["next_actions"][-1].startswith("m1nd agent first-minute")
    assert not shop.runtime().index.exists()


def test_doctor_finds_what_is_wrong(shop, m1nd, monkeypatch):
    shop.export()
    shop.runtime().index.file.path.write_bytes(b"")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("agent_packs.REQUIRED_FILES", ("lost.md",))
    ran = m1nd("doctor", "--check", "--json", "--repo", shop.root)
    found = {name: status for name, status in statuses(json.loads(ran.out)).items() if status != "ok"}
    assert (ran.code, found) == (1, {"path": "warn", "git": "warn", "index": "warn", "packs": "fail"})
    assert m1nd("doctor", "--repo", shop.root).code == 0
    assert m1nd("doctor", "--check", "--repo", shop.root / "gone").code == 2


def test_doctor_finds_a_damaged_memory_store(shop, m1nd):
    shop.call("remember", text="Totals are rounded once.")
    [store] = shop.runtime().folders.data.rglob("memory*.db")
    store.write_bytes(b"not a database" * 500)
    report = m1nd("doctor", "--json", "--repo", shop.root).json
    assert (report["ok"], statuses(report)["memory"]) == (False, "fail")


def test_output_is_utf8_whatever_the_locale(repo):
    repo.write({"a.py": "def 窑(): ...\n"})
    done = run_m1nd("graph", "export", "--repo", repo.root, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "窑" in done.stdout


def test_a_reader_that_stops_early_causes_no_complaint(repo):
    command = [M1ND, "graph", "export", "--repo", repo.write(many_modules(300)).root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    "line",
    [
        "memory import lines.jsonl",
        "memory mine lines.jsonl --apply",
        "memory mine lines.jsonl --dismiss p1",
        "memory embed",
        "memory migrate --to postgres",
        "memory migrate --schema",
        "memory store create other",
        "memory store use trial",
        "memory store remove trial",
        "project link .",
        "xray draft --write",
    ],
)
def test_a_command_that_writes_is_refused_when_read_only(shop, m1nd, monkeypatch, line):
    monkeypatch.chdir(shop.write({"lines.jsonl": '{"text": "Tax is a fifth"}'}).root)
    m1nd("memory", "store", "create", "trial")
    monkeypatch.setenv("M1ND_READ_ONLY", "1")
    assert "is read-only" in m1nd(*line.split()).err
    assert m1nd("memory", "import", "lines.jsonl", "--dry-run").json["added"] == 1
    assert m1nd("memory", "list").json["total"] == 0


@pytest.mark.parametrize("line", ["review --check --sicne main", "memory verify --check x", "xray check -z"])
def test_a_check_that_is_called_wrongly_does_not_exit_as_a_finding_does(m1nd, line):
    assert m1nd(*line.split()).code == 2
