import subprocess
import sys

import pytest

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.tools import all_tools, find_tool
from m1nd_runtime.wire import wire_size
from tests.support import REPLY_CAP, Repo

TOOLS = pytest.mark.parametrize("tool", all_tools(), ids=lambda tool: tool.name)
# The examples of other tools need earlier calls or history, so their own tests run them.
SELF_CONTAINED = pytest.mark.parametrize(
    "tool",
    """activate audit batch_view focus glob ingest orient search seek surgical_context
    surgical_context_v2 view""".split(),
    indirect=True,
)


@pytest.fixture
def tool(request):
    return find_tool(request.param)


@TOOLS
def test_a_schema_is_flat_and_described(tool):
    schema = tool.input_schema()
    assert tool.description
    tool.accept(tool.example)
    assert set(schema["required"]) <= tool.example.keys() <= schema["properties"].keys()
    for parameter in schema["properties"].values():
        assert parameter["description"]
        assert parameter.keys() <= {"type", "description", "enum", "items", "properties", "required"}
        assert (parameter["type"] == "array") == ("items" in parameter)


@SELF_CONTAINED
def test_a_tool_s_example_runs(shop, tool):
    reply = shop.call(tool.name, agent_id="anyone", **tool.example)
    assert "elapsed_ms" in reply
    assert tool.rows is None or reply[tool.rows]


@SELF_CONTAINED
def test_an_empty_folder_gets_an_answer_or_a_clear_error(repo, tool):
    if "file_path" in tool.example:
        with pytest.raises(NotFound, match="no file shop/cart"):
            repo.call(tool.name, **tool.example)
    else:
        reply = repo.call(tool.name, **tool.example)
        assert tool.rows is None or (reply[tool.rows], bool(reply["filtering_reason"])) == ([], True)


@pytest.fixture(scope="module")
def crowded_files():
    long_name = "polish_the_lens_" + "very_" * 8
    files = {
        f"{'deep/' * 8}m{n}.py": f"from hub import polish\ndef {long_name}{n}():\n    polish()\n"
        for n in range(70)
    }
    return files | {
        "hub.py": "def polish():\n" + "    lens = '窑' * 9\n" * 4_000,
        "wide.txt": "polish " * 300_000,
    }


LARGEST_CALLS = {
    "seek": {"query": "polish lens " * 4_000, "top_k": 500, "min_score": 0, "verbose": True},
    "focus": {"goal": "polish lens"},
    "activate": {"query": "polish lens", "top_k": 500},
    "orient": {"task": "polish lens", "top_k": 50},
    "search": {"query": "lens", "top_k": 500, "context_lines": 10},
    "glob": {"pattern": "*"},
    "view": {"file_path": "wide.txt"},
    "batch_view": {"files": ["hub.py", "wide.txt", "*"]},
    "surgical_context": {"symbol": "polish"},
    "surgical_context_v2": {"symbol": "polish", "max_connected_files": 50},
    "audit": {},
    "ingest": {},
}


@SELF_CONTAINED
def test_no_reply_passes_the_cap_unless_asked_to(tmp_path, crowded_files, tool):
    reply = Repo(tmp_path / "crowded").write(crowded_files).call(tool.name, **LARGEST_CALLS[tool.name])
    assert wire_size(reply) < REPLY_CAP


def test_a_removed_argument_is_refused_like_any_unknown_one(shop):
    with pytest.raises(InvalidInput, match="audit has no parameter 'profile'"):
        shop.call("audit", profile="security")


def test_numbers_lists_and_booleans_may_come_as_strings(shop):
    reply = shop.call("seek", query="cart", top_k="1", verbose="true", node_types='["class"]', scope=None)
    assert [(hit["label"], "score_breakdown" in hit) for hit in reply["results"]] == [("Cart", True)]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "`query` is missing"),
        ({"query": "  "}, "`query` is empty"),
        ({"query": ["a"]}, "`query` must be of type string"),
        ({"query": "x" * (MAX_QUERY_CHARS + 1)}, "limit is 100000"),
        ({"query": "a", "top_k": 0}, "`top_k` must be at least 1"),
        ({"query": "a", "top_k": 1.5}, "`top_k` must be of type integer"),
        ({"query": "a", "min_score": "nan"}, "`min_score` must be of type number"),
        ({"query": "a", "node_types": ["gadget"]}, "must be one of file, function"),
        ({"query": "a", "topk": 3}, "Did you mean top_k"),
    ],
)
def test_a_wrong_argument_is_named_with_a_right_call_before_any_indexing(shop, arguments, complaint):
    with pytest.raises(InvalidInput, match=f"{complaint}.*A right call is"):
        shop.call("seek", **arguments)
    assert not shop.runtime().index.exists()


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_listing_the_tools_imports_no_engine():
    modules = imported_by("from m1nd_cli.main import run; run(['call'])")
    assert "m1nd_runtime.tools.ranking" in modules
    assert not modules & {"sqlite3", "m1nd_runtime.index", "m1nd_runtime.retrieval", "m1nd_runtime.runtime"}


def test_a_question_imports_neither_parser_nor_igraph(shop):
    shop.export()
    modules = imported_by(
        f"from m1nd_cli.main import run; run(['agent', 'first-minute', '--repo', {str(shop.root)!r}])"
    )
    assert "m1nd_runtime.survey.audit" in modules
    assert not modules & {"tree_sitter", "igraph", "rich.console"}
