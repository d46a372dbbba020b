"""A variable that gets one of several values may hold any of them, in every language.

Each form gives `d` one of the values $A and $B, and is followed by a call of `open` on it.
"""

import json
from typing import NamedTuple

import pytest

from tests.support import short


class Sample(NamedTuple):
    program: str
    """It defines Door and Gate, and has the place $FORM."""
    door: str
    gate: str
    unknown: str
    forms: list[str]
    never: tuple[str, ...] = ()
    """Values that give no object. They are tried in the first form."""


SAMPLES = {
    "java": Sample(
        """import ext.Lib;
        class Door { void open() {} }
        class Gate { void open() {} }
        class Main { <T> T get(java.util.function.Supplier<T> s) { return null; }
          void run(boolean c, int n) { $FORM
            d.open(); } }""",
        "new Door()",
        "new Gate()",
        "Lib.make()",
        [
            "var d = c ? $A : $B;",
            "var d = c ? null : (n > 0 ? $A : $B);",
            "var d = switch (n) { case 1 -> $A; default -> $B; };",
            "var d = get(() -> { if (c) return $A; return $B; });",
        ],
        ("null", "(null)"),
    ),
    "kt": Sample(
        """import ext.Lib
        class Door { fun open() {} }
        class Gate { fun open() {} }
        fun <T> get(f: () -> T): T = f()
        fun main(c: Boolean, n: Int) { $FORM
            d.open() }""",
        "Door()",
        "Gate()",
        "Lib.make()",
        [
            "val d = $A ?: $B",
            "val d = if (c) $A else $B",
            "val d = if (c) { $A } else if (n > 0) null else { $B }",
            "val d = when (n) { 1 -> $A; 2 -> $A; 3 -> $A; 4 -> $A; else -> $B }",
            "val d = try { $A } catch (e: Exception) { $B } finally { println() }",
            "val d = get { if (c) return@get $A; $B }",
        ],
        ("null", "throw Exception()", "return", 'error("none")', "TODO()"),
    ),
    "scala": Sample(
        """import ext.Lib
        class Door { def open(): Unit = {} }
        class Gate { def open(): Unit = {} }
        object Main { def run(c: Boolean, n: Int): Unit = { $FORM
            d.open() } }""",
        "new Door()",
        "new Gate()",
        "Lib.make()",
        [
            "val d = try { $A } catch { case e: Exception => $B } finally { println() }",
            "val d = if (c) $A else $B",
            "val d = n match { case 1 => $A; case 2 => $A; case 3 => $A; case 4 => $A; case _ => $B }",
        ],
        ("null", "throw e", "return", "???", 'sys.error("none")'),
    ),
    "cs": Sample(
        """class Door { public void open() {} }
        class Gate { public void open() {} }
        class Main { void Run(bool c, int n, dynamic lib) { $FORM
            d.open(); } }""",
        "new Door()",
        "new Gate()",
        "lib.Make()",
        [
            "var d = $A ?? $B;",
            "var d = c ? $A : $B;",
            "var d = n switch { 1 => $A, _ => $B };",
            "var all = new[] { $A, $A, $A, $B }; foreach (var d in all)",
        ],
        ("null", "throw new Exception()", "default", "new()"),
    ),
    "swift": Sample(
        """class Door { func open() {} }
        class Gate { func open() {} }
        func run(c: Bool, n: Int, lib: Any) { $FORM
            d.open() }""",
        "Door()",
        "Gate()",
        "lib.make()",
        [
            "let a = $A; let b = $B; let d = a ?? b",
            "let d = $A ?? $B",
            "let d = c ? $A : $B",
            "let d = if c { $A } else { $B }",
            "let d = switch n { case 1: $A; default: $B }",
            "let d = [$A, $A, $A, $B].first!",
        ],
    ),
    "cpp": Sample(
        """struct Door { void open() {} };
        struct Gate { void open() {} };
        void run(bool c) { $FORM
            d->open(); }""",
        "new Door()",
        "new Gate()",
        "lib::make()",
        ["auto d = c ? $A : $B;"],
        ("nullptr", "NULL", "0"),
    ),
    "php": Sample(
        """<?php class Door { function open() {} }
        class Gate { function open() {} }
        function run($c, $lib) { $FORM
            $d->open(); }""",
        "new Door()",
        "new Gate()",
        "$lib->make()",
        [
            "$d = $A ?? $B;",
            "$d = $A ?: $B;",
            "$d = $c ? $A : $B;",
            "$d = match ($c) { 1 => $A, default => $B };",
            "$e = $A; $d = $e ??= $B;",
            "$d = $A; $d ??= $B;",
            "$d = $A; if ($c) { $d = $B; }",
            "$d = $A; $c && $d = $B;",
            "$d = $A; while ($c) $d = $B;",
            "$d = $A; match ($c) { 1 => $d = $B, default => 0 };",
            "switch ($c) { case 1: $d = $A; break; default: $d = $B; }",
            "try { $d = $A; } catch (Exception $e) { $d = $B; }",
            "$d = $A; try { $d = $B; return $lib->risk(); } catch (Exception $e) {}",
            "$d = [$A, $A, $A, $A, $A, $A, $A, $A, $B][$c];",
        ],
        ("null", "throw new Exception()"),
    ),
    "rb": Sample(
        """class Door; def open; end; end
        class Gate; def open; end; end
        def run(c, lib); $FORM
            d.open; end""",
        "Door.new",
        "Gate.new",
        "lib.make",
        [
            "d = $A || $B",
            "d = c ? $A : $B",
            "d = if c then $A else $B end",
            "d = case c when 1 then $A else $B end",
            "d = begin; $A; rescue; $B; end",
            "d = ($A rescue $B)",
            "e = $A; d = (e ||= $B)",
            "@c = @d = nil; @d = $A; d = (@d ||= $B)",
            "d = $A; d ||= $B",
            "d = $A; d = $B if c",
            "d = $A; c and d = $B",
            "d = $A; begin; d = $B; rescue; end",
            "d = $A; (d = $B) rescue nil",
        ],
        ("nil", 'raise("none")'),
    ),
    "py": Sample(
        "class Door:\n def open(self): ...\nclass Gate:\n def open(self): ...\n"
        "def run(c, lib):\n $FORM\n d.open()",
        "Door()",
        "Gate()",
        "lib.make()",
        [
            "d = $A or $B",
            "d = $A if c else $B",
            "if c:\n  d = $A\n else:\n  d = $B",
            "d = $A\n if c:\n  d = $B",
            "d = $A\n if c:\n  d = $B\n  if lib:\n   d = $B\n  print()",
            "d = $A\n match c:\n  case 1:\n   d = $B",
            "d = $A\n c and (d := $B)",
            "d = $A\n for d in [$B][:c]:\n  pass",
            "d = $A\n for each in c:\n  if each:\n   d = $B\n   continue",
            "try:\n  d = $A\n except OSError:\n  d = $B",
            "d = $A\n try:\n  d = $B\n  return lib.risk()\n except OSError:\n  pass",
        ],
        ("None",),
    ),
    "ts": Sample(
        """class Door { open() {} }
        class Gate { open() {} }
        function run(c, lib) { $FORM
            d.open(); }""",
        "new Door()",
        "new Gate()",
        "lib.make()",
        [
            "const d = $A ?? $B;",
            "const d = $A || $B;",
            "const d = c ? $A : $B;",
            "let d = $A; if (c) { d = $B; }",
            "let d = $A; d ??= $B;",
            "let d = $A; d ||= $B;",
            "let d = $A; if (c) [d] = [$B];",
            "let d = $A; if (!(d instanceof Door)) return; if (c) d = $B;",
            "let d; try { d = $A; } catch { d = $B; }",
        ],
        ("null", "undefined"),
    ),
}

# The compiler gives all branches one type here, so any branch that is known tells it.
ONE_TYPE = {
    "rs": """struct Door; impl Door { fn new() -> Door { Door } fn open(&self) {} }
        fn run(c: bool) { let d = if c { lib::make() } else { Door::new() };
            d.open(); }""",
    "go": """package main
        type Door struct{}
        func (d *Door) open() {}
        func run(c bool) { d := &Door{}; if c { d = lib.Make() }
            d.open() }""",
    "java": """class Door { void open() {} }
        class Main { void run(boolean c) { var d = new Door(); if (c) d = Lib.make();
            d.open(); } }""",
}


def callees(repo, extension, program):
    """The `open` methods that the program's last line has an edge to, and "any" for a possible use."""
    repo.write({f"main.{extension}": program + "\n"})
    line = program.count("\n") + 1
    found = {
        short(row["target"]).partition("::")[2]
        for row in map(json.loads, repo.export())
        if row.get("relation") == "calls" and row["line"] == line
    }
    is_possible = repo.read(lambda snapshot: any(line in use.lines for use in snapshot.possible_uses("open")))
    return found | ({"any"} if is_possible else set())


def filled(sample, form, first, second):
    return sample.program.replace("$FORM", form.replace("$A", first).replace("$B", second))


@pytest.mark.parametrize(
    ("extension", "form"), [(extension, form) for extension, each in SAMPLES.items() for form in each.forms]
)
def test_no_branch_is_left_out(repo, extension, form):
    sample = SAMPLES[extension]
    for first, second in ((sample.door, sample.unknown), (sample.unknown, sample.door)):
        assert "any" in callees(repo, extension, filled(sample, form, first, second)), (first, second)
    found = callees(repo, extension, filled(sample, form, sample.door, sample.gate))
    assert "any" in found or found == {"Door.open", "Gate.open"}


@pytest.mark.parametrize("extension", SAMPLES)
def test_known_branches_are_followed_and_those_without_a_value_cast_no_doubt(repo, extension):
    sample = SAMPLES[extension]
    form = sample.forms[0]
    assert callees(repo, extension, filled(sample, form, sample.door, sample.gate)) == {
        "Door.open",
        "Gate.open",
    }
    for other in (sample.door, *sample.never):
        assert callees(repo, extension, filled(sample, form, sample.door, other)) == {"Door.open"}, other


@pytest.mark.parametrize("extension", ONE_TYPE)
def test_one_known_branch_is_enough_where_the_compiler_allows_one_type(repo, extension):
    assert callees(repo, extension, ONE_TYPE[extension]) == {"Door.open"}


def test_an_assignment_in_a_branch_ends_a_smart_cast(check):
    check("""
        #- main.kt
        interface Way { fun open() }
        class Door : Way { override fun open() {} }
        fun run(first: Way, second: Way, c: Boolean) {
            var d = first
            if (d !is Door) return
            d.open()  // -> main.kt::Door.open exact
            if (c) { d = second }
            d.open()  // -> main.kt::Way.open inferred
        }
    """)
