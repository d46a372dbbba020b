import random

import pytest

from m1nd_runtime.index.extraction import extract
from m1nd_runtime.index.storage.packing import unpack
from tests.support import CHECKOUT


def test_a_syntax_error_keeps_what_parsed_and_is_named(repo):
    repo.write({"a.py": "def good():\n    pass\n\ndef bad(:\n", "b.ts": "function fine() {}\nclass {{{\n"})
    assert {"file::a.py::fn::good", "file::b.ts::fn::fine"} <= repo.nodes().keys()
    reasons = {each["file_path"]: each["reason"] for each in repo.call("ingest")["omissions"]}
    assert reasons == {"a.py": "syntax not understood at line 4", "b.ts": "syntax not understood at line 2"}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("deep.py", "needle = " + "(" * 20_000 + ")" * 20_000),
        ("deep.ts", "let needle = " + "[" * 20_000 + "]" * 20_000),
        ("chain.py", "needle = a" + ".b()" * 20_000),
        ("blocks.py", "".join(f"{' ' * n}if needle:\n" for n in range(900)) + " " * 900 + "pass\n"),
        ("indents.py", "".join(f"{' ' * n}if needle:\n" for n in range(600)) + " " * 600 + "y = 'a'\n"),
        ("comments.py", "def needle():\n" + "    # c\n" * 18_000 + "    x = 1\n"),
        ("open.py", "needle = " + "(" * 20_000),
    ],
    ids=lambda value: value[:10],
)
def test_an_extreme_file_is_named_and_still_searchable(repo, path, source):
    repo.write({path: source, "ok.py": "def ok(): ...\n"})
    assert [each["file_path"] for each in repo.call("ingest")["omissions"]] == [path]
    assert "file::ok.py::fn::ok" in repo.nodes()
    assert repo.call("search", query="needle")["files_matched"] == 1


@pytest.mark.parametrize(
    ("language", "sample"),
    [
        ("python", "test_python.py"),
        *[(name, "test_javascript.py") for name in ("javascript", "typescript", "tsx")],
    ],
)
def test_mangled_source_never_trips_a_reader(language, sample):
    chance = random.Random(language)
    lines = [
        line.removeprefix(" " * 8) for line in (CHECKOUT / "tests/languages" / sample).read_text().split("\n")
    ]
    text = "\n".join(line for line in lines if not line.startswith(("#-", "def test_")) and '"""' not in line)
    for _ in range(150):
        mangled = text
        for _ in range(8):
            start = chance.randrange(len(mangled))
            mangled = (
                mangled[:start] + chance.choice("(){}[].,:=<>'\n ") + mangled[start + chance.randrange(12) :]
            )
        extraction = extract(mangled, language)
        assert all(1 <= row[2] <= row[3] <= extraction.lines for row in unpack(extraction.symbols))


def test_a_long_file_of_wide_characters_is_parsed_whole(repo):
    repo.write({"a.py": "".join(f"def 窑{n}():\n    return '🥧炉'\n" for n in range(3_000))})
    assert (len(repo.nodes()), repo.call("ingest")["omissions"]) == (3_001, [])


def test_a_generated_chain_of_one_operator_is_read_up_to_its_limit():
    def union(length):
        return extract("export type Mime = " + " | ".join(f"'a/{n}'" for n in range(length)), "typescript")

    assert union(2_500).problem is None
    assert "indexed as plain text" in union(5_000).problem
