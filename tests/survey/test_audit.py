import pytest

from m1nd_runtime.retrieval.classification import QueryKind, classify


def audit(repo, **arguments):
    return repo.call("audit", report_format="json", **arguments)


def test_a_python_project_s_map(shop):
    report = audit(shop.commit())
    layout = report["topology"]
    assert report["identity"] == {
        "name": "corner-shop",
        "description": "Sells things and rounds their totals.",
        "readme": "README.md",
    }
    assert [each["language"] for each in layout["languages"]] == ["Python"]
    assert layout["entry_points"] == [
        {"kind": "command", "name": "shop", "path": "shop/cli.py", "declared_in": "pyproject.toml"}
    ]
    assert layout["tests"] == {
        "commands": [{"command": "python -m pytest", "evidence": "pyproject.toml"}],
        "folders": ["tests"],
        "files": 1,
    }
    assert report["git_state"] == {"branch": "main", "head": shop.git("rev-parse", "HEAD").strip()}


def test_the_most_called_helper_is_not_the_centre(shop):
    report = audit(shop)
    (package,) = report["topology"]["packages"]
    assert (package["path"], package["summary"], package["central_symbols"][0]["name"]) == (
        "shop",
        "The till.",
        "Cart",
    )
    paths = [file["path"] for file in report["key_files"]]
    assert paths[0] == "shop/cart.py"
    assert all(path.startswith("shop/") and path.endswith(".py") for path in paths)


def test_a_javascript_project_s_map(repo):
    report = audit(
        repo.write("""
        #- package.json
        {"name": "dial", "main": "dist/index.js", "bin": {"dial": "./dist/cli.js"},
         "scripts": {"test": "vitest"}}
        #- pnpm-lock.yaml
        #- README.md
        <h1>dial</h1>

        [![ci](x.svg)](y)

        A **rotary** dial for [forms](z).
        #- src/index.ts
        export class Dial {}
        #- src/cli.ts
        """)
    )
    assert report["identity"]["description"] == "A rotary dial for forms."
    assert [(each["kind"], each["path"]) for each in report["topology"]["entry_points"]] == [
        ("command", "src/cli.ts"),
        ("library", "src/index.ts"),
    ]
    assert report["topology"]["tests"]["commands"][0]["command"] == "pnpm test"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Cargo.toml": '[package]\nname = "till"\n', "src/lib.rs": "pub fn ring() {}\n"}, "cargo test"),
        ({"Cargo.toml": "[workspace]\n"}, "cargo test --workspace"),
        ({"go.mod": "module a.io/till\n", "till_test.go": "package till\n"}, "go test ./..."),
        ({"Package.swift": 'let package = Package(targets: [.testTarget(name: "T")])\n'}, "swift test"),
        ({"mix.exs": "defmodule Till.MixProject do\nend\n"}, "mix test"),
    ],
)
def test_a_build_tool_gives_one_test_command(repo, files, command):
    commands = audit(repo.write(files))["topology"]["tests"]["commands"]
    assert [each["command"] for each in commands] == [command]


def test_a_project_in_an_unparsed_language_gets_a_map_that_admits_it(repo):
    report = audit(repo.write({"server/fast.pyx": "cdef int count\n" * 50}))
    assert report["topology"]["languages"] == [
        {"language": "Cython", "files": 1, "lines": 50, "parsed": False}
    ]
    assert [file["path"] for file in report["key_files"]] == ["server/fast.pyx"]
    assert "without symbols" in report["filesystem_verification"]["gaps"][0]
    assert report["health_grades"] == {"parsing": "N/A", "resolution": "N/A"}


@pytest.mark.parametrize(
    "text", ["[project", "project = 3", '{"name": [], "bin": 7, "exports": {".": {}}, "scripts": 1}', "[]"]
)
def test_broken_manifests_do_not_break_the_map(repo, text):
    report = audit(repo.write({"pyproject.toml": text, "package.json": text, "a.py": "def f(): ...\n"}))
    assert report["identity"]["name"] == "repo"
    assert any(
        "not valid" in gap or "not a valid" in gap for gap in report["filesystem_verification"]["gaps"]
    )


def test_cycles_and_grades_are_measured(repo):
    report = audit(repo.write({"a.py": "import b\n", "b.py": "import a\n", "c.py": "def (:\n"}))
    assert report["structural_integrity"]["largest_import_cycles"] == [
        {"files": 2, "examples": ["a.py", "b.py"]}
    ]
    assert report["health_grades"]["parsing"] == "F"


def test_markdown_keeps_a_repository_s_text_as_text(repo):
    reply = repo.write({"package.json": '{"name": "x", "description": "# <img src=x> [a](b)"}'}).call("audit")
    assert "\\# \\<img src=x\\> \\[a\\](b)" in reply["report_markdown"]
    assert reply["report"]["identity"]["name"] == "x"


@pytest.mark.parametrize(
    ("query", "is_broad"),
    [
        ("understand this system", True),
        ("What does this project do?", True),
        ("give me a high-level overview of the architecture", True),
        ("where are the main entry points", True),
        ("entenda o próprio código", True),
        ("Explain this codebase to a new engineer", True),
        ("I just cloned this. What should I read first?", True),
        ("how do I run the tests", True),
        ("explain the module system", False),
        ("start app", False),
        ("this system crashes", False),
        ("explain the cache system", False),
        ("file system storage", False),
        ("source map", False),
        ("system", True),
        ("tests", False),
    ],
)
def test_only_a_query_without_a_topic_asks_for_the_map(query, is_broad):
    assert (classify(query).kind is QueryKind.OVERVIEW) is is_broad
