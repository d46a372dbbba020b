"""Anchoring a memory again never loses what it watched."""

import pytest

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.serve.dashboard_data.memories import still_holds
from tests.memory.test_staleness import edit


def confirm(agent, claim):
    Call(agent.runtime).run(lambda call: still_holds(call, claim, {}))


def limits(*numbers, value=1):
    return "".join(f"limit_{number} = {value}\n" for number in numbers)


def watched(agent, claim):
    """The lines whose change makes the memory stale."""
    lines = (agent.repo.root / "a.ini").read_text().splitlines(keepends=True)
    found = []
    for place, line in enumerate(lines):
        agent.repo.write({"a.ini": "".join([*lines[:place], f"x{line}", *lines[place + 1 :]])})
        found += [line] * agent.show(claim)["stale"]
    return "".join(found)


@pytest.mark.parametrize(
    ("above", "cited"),
    [
        (limits(1, 2), limits(3) + limits(4, value=2) + limits(5)),
        (limits(20, 21, 1, 2), limits(3, value=2) + limits(4, 5)),
        (limits(1), limits(3, 30, 31, 4, 5)),
        (limits(1, 2), limits(3, 5)),
        (limits(1, 2), limits(3, 4, 5, value=2)),
    ],
)
def test_edited_lines_are_followed(agent_in, repo, above, cited):
    agent = agent_in(repo.write({"a.ini": limits(*range(1, 8))}))
    claim = agent.learn("These are tuned", evidence=["a.ini:3-5"])
    repo.write({"a.ini": above + cited + limits(6, 7)})
    confirm(agent, claim)
    assert watched(agent, claim) == cited


def test_lines_that_are_gone_must_be_cited_again(agent_in, repo):
    agent = agent_in(repo.write({"a.ini": limits(1, 2, 3)}))
    claim = agent.learn("It is hot", evidence=["a.ini:2"])
    repo.write({"a.ini": limits(1, 3)})
    assert agent.show(claim)["evidence"][0]["is_lost"]
    with pytest.raises(InvalidInput, match="cannot tell what became of"):
        confirm(agent, claim)
    assert agent.show(claim)["stale"]


def test_a_renamed_and_edited_file_is_followed(agent_in, repo):
    agent = agent_in(repo.write({"a.ini": limits(*range(20))}))
    claim = agent.learn("These are tuned", evidence=["a.ini"])
    (repo.root / "a.ini").rename(repo.root / "b.ini")
    edit(repo, "b.ini", "limit_3 ", "most_3 ")
    confirm(agent, claim)
    assert agent.show(claim)["evidence"] == [{"cited": "a.ini", "status": "unchanged", "path": "b.ini"}]


@pytest.mark.parametrize(
    "cited", [["vta"], ["vta", "Cart.total"], ["shop/tax.py:99"], ["https://example.invalid"]]
)
def test_mistyped_evidence_is_refused(agent, shop, memory, cited):
    claim = agent.learn("Tax is a fifth", evidence=["vat"])
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    with pytest.raises(InvalidInput, match="Nothing was changed"):
        agent.update_node(node_id=claim, content="Tax is nothing", evidence=cited)
    assert memory("edit", claim, *(f"--evidence={each}" for each in cited)).code != 0
    assert [agent.show(claim)[name] for name in ("stale", "version")] == [True, 1]
    agent.update_node(node_id=claim, evidence=["vat", "https://example.invalid"])
    assert not agent.show(claim)["stale"]


def test_a_note_or_boot_entry_with_mistyped_evidence_keeps_its_anchor(agent, shop):
    def write(cited):
        agent.note("Tax", "Tax is a fifth", evidence=[cited])
        agent.boot_memory(action="set", key="rate", value="a fifth", source_refs=[cited])
        return [row["stale"] for row in agent.list_nodes()["results"]]

    write("vat")
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    assert write("vta") == [True, True]
    assert write("vat") == [False, False]
