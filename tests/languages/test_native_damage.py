import random

import pytest

from m1nd_runtime.index.extraction import extract
from m1nd_runtime.index.storage.packing import unpack
from tests.support import CHECKOUT

SAMPLES = {"go": "test_go.py", "rust": "test_rust.py", "c": "test_c.py", "cpp": "test_cpp.py"}


def pieces_of(language):
    pieces = (CHECKOUT / "tests/languages" / SAMPLES[language]).read_text().split('"""')[1::2]
    return [piece.replace("{{", "{").replace("}}", "}").replace("#-", "//") for piece in pieces]


@pytest.mark.parametrize("language", SAMPLES)
def test_mangled_source_never_trips_a_reader(language):
    chance = random.Random(language)
    pieces = pieces_of(language)
    for _ in range(300):
        mangled = chance.choice(pieces)
        for _ in range(4):
            start = chance.randrange(len(mangled) + 1)
            mangled = (
                mangled[:start]
                + chance.choice("(){}[].,:;=<>*&#!'\"\n ")
                + mangled[start + chance.randrange(12) :]
            )
        extraction = extract(mangled, language)
        assert all(1 <= row[2] <= row[3] <= extraction.lines for row in unpack(extraction.symbols))


@pytest.mark.parametrize("language", SAMPLES)
def test_windows_line_ends_change_nothing(language):
    for piece in pieces_of(language):
        plain, windows = (extract(each, language) for each in (piece, piece.replace("\n", "\r\n")))
        assert (unpack(plain.uses), plain.problem) == (unpack(windows.uses), windows.problem)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.go", "package a\ntype B struct{}\nfunc (b B) m() B { return b" + ".m()" * 450 + " }\n"),
        ("b.go", "package a\ntype B struct{ C }\ntype C struct{ *B }\nfunc m(b B) { b.x(); m(b) }\n"),
        ("c.rs", "struct B;\nimpl B { fn m(self) -> B { self" + ".m()" * 450 + " } }\n"),
        ("d.rs", "mod a { pub use super::b::*; }\nmod b { pub use super::a::*; }\nfn m() { a::x(); m() }\n"),
        ("e.rs", "fn m() { m(); " + "dbg!(" * 200 + "m()" + ")" * 200 + "; }\n"),
        ("f.cc", "struct B { B m() { return m()" + ".m()" * 450 + "; } };\n"),
        ("g.cc", "struct B : C { B operator->(); };\nstruct C : B {};\nvoid m(B b) { b->x(); m(b); }\n"),
        (
            "h.h",
            '#include "h.h"\n#define A B\n#define B A\ntypedef T U;\ntypedef U T;\n'
            "void m(T t) { A->x(); t->y(); m(t); }\n",
        ),
    ],
    ids=lambda value: value[:5],
)
def test_long_chains_and_cycles_end(repo, path, source):
    assert repo.write({path: source}).edges()
    assert repo.call("ingest")["omissions"] == []
