import pytest

from m1nd_runtime.retrieval.classification import Concern, QueryKind, classify

EXAMPLES = {
    QueryKind.GLOB: ["models/*.py", "*args"],
    QueryKind.PATH: ["shop/cart.py", "tax.py", "project/"],
    QueryKind.REVIEW_REQUEST: ["Please review my changes.", "review this PR"],
    QueryKind.USES_OF_NAME: ["who calls Cart.total?", "rename Cart to Basket"],
    QueryKind.OVERVIEW: ["explain this codebase", "architecture"],
    QueryKind.WORD: ["receipts", "Cart"],
    QueryKind.NAME: ["Cart.total", "get_cart", "$scope", "utf8", " CartLine\n"],
    QueryKind.FAULT_REPORT: ["the system check crashes", "one line\nand another", "word " * 41],
    QueryKind.BROAD_TASK: ["refactor the receipt pipeline"],
    QueryKind.TEXT: ["where are totals rounded?", "what uses memory", "https://example.com/a"],
}


@pytest.mark.parametrize("kind", QueryKind)
def test_each_kind_is_recognised(kind):
    assert {text: classify(text).kind for text in EXAMPLES[kind]} == dict.fromkeys(EXAMPLES[kind], kind)


def test_the_project_s_own_name_is_no_topic():
    assert classify("what is flask?").kind is QueryKind.TEXT
    assert classify("what is flask?").depends_on_project_name
    assert classify("what is flask?", ["Flask"]).kind is QueryKind.OVERVIEW
    assert classify("what uses Flask", ["Flask"]).target == "Flask"


def test_a_query_s_traits():
    report = classify('Login leaks secrets in save_user on python3\n  File "a/b.py", line 3, in save')
    assert (report.concerns, report.code_names) == ([Concern.SECURITY], ["save_user", "b.py"])
    assert [frame.path for trace in report.traces for frame in trace.frames] == ["a/b.py"]
    assert classify("Cookies are flaky").subject == "Cookies"
    assert classify("run the tests again").code_topics is None


def test_the_headline_of_a_bare_crash_names_the_file_and_function_that_failed():
    trace = "panic: boom\n\ngoroutine 1 [running]:\nshop.(*node).insert()\n\t/build/tree.go:2 +0x1d\n"
    assert classify(trace).sections.headline == "tree insert panic: boom"
