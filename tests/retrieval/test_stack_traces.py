"""Ranking reads stack frames with the parser of `trace`."""

import pytest

from m1nd_runtime.languages.traces import read_trace
from m1nd_runtime.retrieval.query import parse_query

# In each project the caller shares more words with the trace than the file that failed does.
JAVA = (
    """
    #- src/main/java/shop/Rates.java
    package shop;
    class Rates { static int pickRate(int[] all) { return all[3]; } }
    #- src/main/java/legacy/Rates.java
    package legacy;
    class Rates { static int pickRate(int[] all) { return 0; } }
    #- src/main/java/shop/Checkout.java
    package shop;
    class Checkout { static int completeOrder(int index) { return Rates.pickRate(new int[index]); } }
    """,
    'Exception in thread "main" java.lang.ArrayIndexOutOfBoundsException: Index 3 out of bounds\n'
    "\tat shop.Rates.pickRate(Rates.java:2)\n"
    "\tat shop.Checkout.completeOrder(Checkout.java:3)\n",
    "src/main/java/shop/Rates.java",
)
GO = (
    """
    #- go.mod
    module example.com/shop
    #- rates/rates.go
    package rates
    func PickRate(all []int) int { return all[3] }
    #- till/checkout.go
    package till
    import "example.com/shop/rates"
    func CompleteOrder(index int) int { return rates.PickRate(nil) }
    """,
    "panic: runtime error: index out of range [3] with length 0\n\n"
    "goroutine 1 [running]:\n"
    "example.com/shop/rates.PickRate(...)\n\t/build/rates/rates.go:2\n"
    "example.com/shop/till.CompleteOrder()\n\t/build/till/checkout.go:4 +0x1d\n",
    "rates/rates.go",
)


@pytest.mark.parametrize(("project", "trace", "path"), [JAVA, GO], ids=["java", "go"])
def test_the_innermost_frame_ranks_its_file_first(repo, project, trace, path):
    repo.write(project)
    assert repo.best_files(trace)[0] == path


def test_the_headline_of_a_bare_crash_names_the_file_and_function_that_failed():
    trace = "panic: boom\n\ngoroutine 1 [running]:\nshop.(*node).insert()\n\t/build/tree.go:2 +0x1d\n"
    assert parse_query(trace).headline_terms == ["tree", "insert", "panic", "boom"]


def test_a_sentence_that_ends_like_a_frame_still_names_its_file(repo):
    repo.write(GO[0])
    assert repo.best_files("it goes wrong in till/checkout.go:4")[0] == "till/checkout.go"


@pytest.mark.parametrize(
    ("text", "frames"),
    [
        ("~/lib/shop/tax.py in vat(amount)", [("~/lib/shop/tax.py", "vat")]),
        ("it fails at vat (src/tax.js:4:9) on Mondays", [("src/tax.js", "vat")]),
        ("Error: x at vat (tax.js:4:9) at total (cart.js:2:1)", [("tax.js", "vat"), ("cart.js", "total")]),
        (
            f'File "cart.py", line 2, in total {"x " * 600} File "tax.py", line 4, in vat',
            [("tax.py", "vat"), ("cart.py", "total")],
        ),
        (
            'File "api.py", line 2, in get\nFile "tax.py", line 4, in vat\n    at load (app.js:1:1)',
            [("tax.py", "vat"), ("app.js", "load"), ("api.py", "get")],
        ),
        ("tax.py in the shop is slow", []),
        ("The build started at Fri Jan 10 00:05:52", []),
    ],
)
def test_the_frames_of_a_query(text, frames):
    assert [(frame.path, frame.function) for frame in parse_query(text).frames] == frames


@pytest.mark.parametrize("piece", ["at ", "at a.", " ", 'File "', "a.py", "panicked at '', ", "a/", ":1"])
def test_a_frame_is_found_after_a_huge_line_of_near_misses(piece):
    text = f"x{piece * 50_000}\n\tat shop.Tax.vat(Tax.java:4)"
    assert read_trace(text).frames == [("shop/Tax.java", 4, "vat")]
