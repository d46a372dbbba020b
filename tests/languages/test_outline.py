# ruff: noqa: E501
import random

import pytest

from m1nd_runtime.index.extraction import extract
from m1nd_runtime.index.storage.packing import unpack
from m1nd_runtime.languages.catalog import language_of, languages

# Each is a file, and its symbols as `kind name first-last`. The first function is documented as "Opens it."
SAMPLES = {
    "a.sh": ("# Opens it.\nopen() {\n  :\n}\nfunction shut { :; }\n", "fn open 2-4, fn shut 5-5"),
    "a.clj": (";; Opens it.\n(defn open [x]\n  x)\n(def ^:a size 1)\n", "fn open 2-3, var size 4-4"),
    "a.dart": (
        "class Door {\n  /// Opens it.\n  void open() {\n    var x = 1;\n  }\n  Door.wide();\n}\nint f() => 1;\n",
        "class Door 1-7, fn Door.open 3-5, fn Door.wide 6-6, fn f 8-8",
    ),
    "a.ex": (
        'defmodule Shop.Door do\n  @doc """\n  Opens it.\n  """\n  def open(a) when a, do: 1\n'
        "  def open(_), do: 2\n  defp shut, do: 1\nend\n",
        "mod Shop.Door 1-8, fn Shop.Door.open 5-6, fn Shop.Door.shut 7-7",
    ),
    "a.erl": (
        "-record(door, {a}).\n%% Opens it.\nopen(1) -> 1;\nopen(_) -> 2.\n",
        "struct door 1-1, fn open 3-4",
    ),
    "a.hs": (
        "data Door = Door\n-- | Opens it.\nopen :: Int -> Int\nopen 1 = y\n  where y = 2\n",
        "struct Door 1-1, fn open 3-5",
    ),
    "a.jl": (
        'struct Door{T} <: Part end\n"""\nOpens it.\n"""\nfunction open(d::T) where T\nend\nshut(d) = 1\n',
        "struct Door 1-1, fn open 5-6, fn shut 7-7",
    ),
    "a.lua": (
        "--- Opens it.\nfunction Door:open()\nend\nlocal shut = function() end\n",
        "fn Door.open 2-3, fn shut 4-4",
    ),
    "a.m": (
        "@implementation Door\n/// Opens it.\n- (void)open:(int)a with:(int)b {\n}\n@end\n",
        "class Door 1-5, fn Door.open 3-4",
    ),
    "b.m": ("% Opens it.\nfunction y = open(x)\n  y = x;\nend\n", "fn open 2-4"),
    "a.h": (
        "@protocol Opens\n/** Opens it. */\n- (void)open;\n@end\n",
        "interface Opens 1-4, fn Opens.open 3-3",
    ),
    "a.ml": (
        "module Door = struct\n  (** Opens it. *)\n  let push x = let y = 1 in y\nend\nlet size = 1\n",
        "mod Door 1-4, fn Door.push 3-3, var size 5-5",
    ),
    "a.mli": ("type door\n\n(** Opens it. *)\nval push : door -> unit\n", "type door 1-1, fn push 4-4"),
    "a.pm": (
        "package Shop::Door;\n# Opens it.\nsub push { 1 }\npackage Gate;\nsub shut { 1 }\n",
        "mod Shop.Door 1-3, fn Shop.Door.push 3-3, mod Gate 4-5, fn Gate.shut 5-5",
    ),
    "a.R": ("#' Opens it.\nopen <- function(x) {\n  x\n}\n", "fn open 2-4"),
    "a.sol": (
        "contract Door {\n  /// Opens it.\n  function open() public {}\n}\n",
        "class Door 1-4, fn Door.open 3-3",
    ),
    "a.zig": (
        'const std = @import("std");\nconst Door = struct {\n    /// Opens it.\n    pub fn open() void {}\n};\n',
        "struct Door 2-5, fn Door.open 4-4",
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_with_their_ranges_and_summaries(path):
    source, expected = SAMPLES[path]
    extraction = extract(source, language_of(path, source))
    rows = unpack(extraction.symbols)
    assert ", ".join(f"{kind} {name} {first}-{last}" for kind, name, first, last, *_ in rows) == expected
    assert (extraction.problem, next(row[5] for row in rows if row[0] == "fn")) == (None, "Opens it.")


def test_every_language_that_gives_definitions_only_has_a_sample():
    sampled = {language_of(path, source) for path, (source, _) in SAMPLES.items()}
    assert sampled == {name for name, language in languages().items() if not language.finds_uses}


@pytest.mark.parametrize("path", SAMPLES)
def test_mangled_source_never_trips_the_reader(path):
    chance, source = random.Random(path), SAMPLES[path][0]
    for _ in range(30):
        at = chance.randrange(len(source))
        text = source[:at] + chance.choice("(){}[].,:=<>'\n ") + source[at + chance.randrange(12) :]
        extraction = extract(text, language_of(path, source))
        assert all(1 <= row[2] <= row[3] <= extraction.lines for row in unpack(extraction.symbols))


def test_impact_does_not_claim_that_such_a_symbol_has_no_callers(repo):
    repo.write({"door.lua": "function unlock() end\n", "hall.lua": "unlock()\n"})
    reply = repo.call("impact", node_id="unlock")
    assert reply["completeness"] == "lower_bound"
    assert [each["file_path"] for each in reply["possible_callers"]] == ["hall.lua"]
