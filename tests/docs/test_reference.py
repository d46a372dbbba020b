import pytest

from tests.docs.reference import PAGES, REGENERATE
from tests.support import CHECKOUT


@pytest.mark.parametrize("path", PAGES)
def test_the_reference_is_up_to_date(path):
    written = (CHECKOUT / path).read_text(encoding="utf-8")
    assert written.split("\n") == PAGES[path]().split("\n"), f"{path} is out of date. Run: {REGENERATE}"
