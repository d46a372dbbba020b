import pytest

from m1nd_runtime.errors import NotFound
from m1nd_runtime.languages.catalog import language_of
from m1nd_runtime.wire import wire_size
from tests.support import REPLY_CAP

WEB = """
#- store.py
from subprocess import run as launch
import logging
log = logging.getLogger()
def convert(name): launch("convert " + name)
def find(cursor, name): cursor.execute(name)
def note(token): log.info(token)
def eval(text): return text
#- views.py
import store
from shlex import quote
def validate(name): ...
def screen(name): ...
def raw(name): relay(name)
def relay(name):
    store.convert(name)
    relay(name)
def checked(name):
    validate(name)
    store.convert(name)
def quoted(name): store.convert(quote(name))
def late(name):
    store.find(None, name)
    validate(name)
def screened(name):
    screen(name)
    store.convert(name)
def harmless(name): store.eval(name), store.note(name)
"""


def trace(repo, *entries, **arguments):
    return repo.call("taint_trace", entry_nodes=entries, **arguments)


def test_a_path_to_a_sink_is_shown_as_reachability(repo):
    reply = trace(repo.write(WEB), "raw")
    (leak,) = reply["leaks"]
    assert (leak["path"], leak["sink"], leak["sink_kind"]) == (
        ["raw", "relay", "convert"],
        "subprocess.run",
        "command",
    )
    assert (leak["file_path"], leak["line"]) == ("store.py", 4)
    assert "reachability in the call graph, not data flow" in reply["limitation"]
    assert "stopped at max_depth 1" in trace(repo, "raw", max_depth=1)["summary"]


def test_a_validator_guards_only_what_comes_after_it(repo):
    repo.write(WEB)
    for entry, validator in [("checked", "validate"), ("quoted", "shlex.quote")]:
        reply = trace(repo, entry)
        assert (reply["leaks"], reply["guarded"][0]["validators"]) == ([], [validator])
        assert reply["boundary_hits"][0]["label"] == validator
    assert trace(repo, "late")["leaks"][0]["sink_kind"] == "sql"


def test_a_short_guarded_path_does_not_hide_a_longer_open_one(repo):
    reply = trace(repo.write(WEB), "checked", "raw")
    assert ([leak["path"][0] for leak in reply["leaks"]], reply["guarded"]) == (["raw"], [])


def test_what_counts_depends_on_the_type_and_on_the_caller_s_patterns(repo):
    assert not trace(repo.write(WEB), "harmless")["leaks"]
    assert trace(repo, "harmless", taint_type="sensitive_data")["leaks"][0]["sink"] == "log.info"
    assert trace(repo, "harmless", taint_type="custom", sink_patterns=["store.ev*"])["total_leaks"] == 1
    assert [trace(repo, "screened", boundary_patterns=each)["total_leaks"] for each in ([], ["screen"])] == [
        1,
        0,
    ]
    assert trace(repo, "views.py")["total_leaks"] == 2
    with pytest.raises(NotFound, match="Did you mean"):
        trace(repo, "relya")


def test_constructors_callbacks_and_overrides_are_followed(repo):
    repo.write("""
        #- jobs.py
        import os, pickle
        class Job:
            def __init__(self, data): pickle.loads(data)
            def run(self): ...
            def unused(self): eval("1")
        class Shell(Job):
            def run(self): os.system("x")
        def later(): exec("x")
        def handle(data, pool):
            Job(data).run()
            pool.submit(later)
    """)
    assert {leak["sink"] for leak in trace(repo, "handle")["leaks"]} == {"pickle.loads", "os.system", "exec"}


COMMANDS = {
    "a.js": "const { exec } = require('child_process')\nfunction handle(x) { /a/.exec(x); exec(x) }",
    "a.ts": "import * as cp from 'node:child_process'\nconst handle = x => x.map(y => cp.execSync(y))",
    "a.go": 'package a\nimport "os/exec"\nfunc handle(x string) { exec.Command(x).Run() }',
    "a.rs": "use std::process::Command;\nfn handle(x: &str) { Command::new(x).output(); }",
    "A.java": "class A { void handle(String x) { Runtime.getRuntime().exec(x); } }",
    "B.java": "class B { void handle(String x) { new ProcessBuilder(x).start(); } }",
    "a.kt": "fun handle(x: String) { ProcessBuilder(x).start() }",
    "a.scala": "object A { def handle(x: String) = Runtime.getRuntime().exec(x) }",
    "a.c": "#include <stdlib.h>\nvoid handle(char *x) { system(x); }",
    "a.cpp": "void handle(char *x) { std::system(x); }",
    "A.cs": "using System.Diagnostics;\nclass A { void handle(string x) { Process.Start(x); } }",
    "a.php": "<?php\nnamespace App;\nfunction handle($x) { shell_exec($x); }",
    "a.rb": "def handle(x)\n  system(x)\nend",
    "a.swift": "func handle(x: String) { let task = Process() }",
}


@pytest.mark.parametrize("name", list(filter(language_of, COMMANDS)))
def test_running_a_command_is_a_sink_in_each_language(repo, name):
    text = COMMANDS[name]
    assert [leak["sink_kind"] for leak in trace(repo.write({name: text + "\n"}), "handle")["leaks"]] == [
        "command"
    ]


def test_many_sinks_stay_within_the_cap(repo):
    name = "a_rather_long_name_" * 4
    text = "".join(
        f"def {name}{n}(x):\n    eval(x)\n    validate_{name}{n}(x)\n    exec(x)\n" for n in range(200)
    )
    reply = trace(repo.write({"a.py": text}), "a.py", top_k=500)
    assert (reply["total_leaks"], reply["total_guarded"], wire_size(reply) < REPLY_CAP) == (200, 200, True)
