import pytest

from m1nd_runtime.errors import NotFound
from m1nd_runtime.graph.references import find_nodes


@pytest.fixture
def found(repo):
    repo.write(dict.fromkeys(("a/till.py", "till.py"), "class Till:\n    def open(self): ...\n"))
    return lambda name: [node.node_id for node in repo.read(lambda snapshot: find_nodes(snapshot, name))]


@pytest.mark.parametrize("name", ["a/till.py::open", "a/till.py::Till::open", "file::a/till.py::Till.open"])
def test_a_path_and_a_name_as_pytest_spells_them(found, name):
    assert found(name) == ["file::a/till.py::fn::Till.open"]


def test_a_file_at_the_root_is_told_from_a_class(found):
    assert found("till.py::open") == ["file::till.py::fn::Till.open"]
    assert len(found("Till::open")) == 2
    with pytest.raises(NotFound, match=r"No symbol is called shut in a/till\.py"):
        found("a/till.py::shut")
