import shlex
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from m1nd_runtime.errors import InvalidInput, NotFound, WrongWorkspace
from m1nd_runtime.wire import wire_size
from tests.support import REPLY_CAP

READ = "file_read:shop/cart.py:20"
VERIFIED, INSUFFICIENT = "verified_for_mission", "insufficient_evidence"


class Mission:
    """Every call opens the store anew, as after a restart."""

    def __init__(self, repo, /, **start):
        self.repo = repo
        self.agent = {"agent_id": start["agent_id"]} if "agent_id" in start else {}
        self.started = repo.call("mission_start", **{"task": "are totals rounded after tax", **start})
        self.id = self.started["mission_id"]

    def __getattr__(self, verb):
        return lambda **given: self.repo.call(f"mission_{verb}", mission_id=self.id, **self.agent | given)

    def claim(self, *refs, text="Totals are rounded once."):
        return self.verify(claim=text, evidence_refs=refs)


@pytest.fixture
def mission(shop):
    return Mission(shop, repo=str(shop.root))


def test_a_bug_hunt_is_led_from_the_graph_to_the_source_to_its_sweep(shop):
    hunt = Mission(shop, mode="bug_hunt", budget="short")
    assert hunt.started["route"] == "short_audit"
    assert hunt.started["starter_moves"][0]["target"] == "file::shop/cart.py::fn::Cart.total"
    assert hunt.next()["move"]["type"] == "graph_query"
    step = hunt.next(last_event={"tool": "seek", "query": "rounding"})
    assert (step["move"]["type"], step["move"]["target"], step["do_not"]) == (
        "read_file",
        "shop/cart.py",
        ["activate", "seek"],
    )
    hunt.next(last_event={"tool": "activate"})
    step = hunt.next(last_event={"type": "file_read", "path": "shop/cart.py", "line": 20})
    assert step["move"]["type"] == "claim"
    assert hunt.claim(f"event:{step['last_event']['event_id']}")["verdict"] == VERIFIED
    assert hunt.next()["move"]["type"] == "direct_sweep"
    hunt.event(event="did a coverage_sweep, more or less")
    with pytest.raises(InvalidInput, match="cannot close without its sweep"):
        hunt.close()
    hunt.event(event="boundary_sweep")
    assert hunt.next()["move"]["type"] == "close"
    packet = hunt.close(gaps=["refunds"])
    assert (packet["outcome"], packet["gaps"], packet["event_count"]) == ("completed", ["refunds"], 5)
    assert packet["verified_claims"][0]["artifacts"] == ["shop/cart.py:20"]
    with pytest.raises(InvalidInput, match="is closed"):
        hunt.event(event="seek")


def test_only_direct_evidence_that_exists_verifies_a_claim(mission, tmp_path):
    (tmp_path / "outside.py").write_text("x = 1\n")
    (mission.repo.root / "link.py").symlink_to(tmp_path / "outside.py")
    mission.repo.write({"庭/süß pie.py": "def bake(): ...\n".encode("utf-16")})
    mission.event(event="seek")
    mission.event(event="review", payload={"path": "shop/cart.py"})
    mission.event(event={"type": "file_read", "path": "shop/cart.py", "line": 900})
    mission.event(event="view", payload="shop/nowhere.py")
    mission.event(event=READ)
    grades = {
        "graph_only": ["seek:rounding", "evt_1", "file::shop/cart.py::fn::Cart.total"],
        "inferred": [
            *("review:shop/cart.py:20", "overview", "preview:shop/cart.py", "merge:main", "shop/cart.py:20"),
            *("file_read", "file_read:", "file_read:shop", "file_read:shop/nowhere.py:1", "coverage_sweep"),
            *(
                "file_read:shop/cart.py:21",
                "view:shop/cart.py:0",
                "view:shop/cart.py:-1",
                "view:shop/cart.py:9-99",
            ),
            *("file_read:../outside.py:1", "file_read:link.py:1", "file_read:a\0b", "rg:shop/nowhere.py:3"),
            *("test_run:tests/test_cart.py::test_nothing", "test_run:pytest tests/test_nowhere.py -q"),
            *("evt_2", "evt_3", "evt_4", "evt_99"),
        ],
        "direct": [
            *(
                READ,
                "view:shop/cart.py:16-20",
                "read_file:庭/süß pie.py:1",
                "evt_5",
                "test_run:the whole suite",
            ),
            *(f"file_read:{mission.repo.root}/shop/tax.py", "rg:shop/tax.py:3", "runtime_probe:GET /total"),
            "test_run:tests/test_cart.py::test_total_is_rounded_after_tax[1]",
        ],
    }
    found = {ref: mission.claim(ref, text=ref) for refs in grades.values() for ref in refs}
    assert {ref: reply["evidence_grade"] for ref, reply in found.items()} == {
        ref: grade for grade, refs in grades.items() for ref in refs
    }
    assert all((reply["verdict"] == VERIFIED) == (ref in grades["direct"]) for ref, reply in found.items())
    assert "has no line 21; it has 20" in found["file_read:shop/cart.py:21"]["refused_refs"][0]["reason"]
    assert mission.claim()["verdict"] == INSUFFICIENT, "an event that is not cited proves nothing"


@pytest.mark.parametrize(
    "event",
    ["file_read", "test_run", {"type": "view", "payload": "I had a look"}, {"type": "rg", "outcome": "ok"}],
)
def test_an_event_that_does_not_say_what_was_read_or_run_verifies_nothing(mission, event):
    assert "does not say what" in mission.event(event=event)["problem"]
    assert mission.claim("evt_1")["verdict"] == INSUFFICIENT


@pytest.mark.parametrize("inner", ["[" * 600 + "]" * 600, '"\\ud800"'], ids=["deep", "half a pair"])
@pytest.mark.parametrize("name", ["event", "payload"])
def test_json_within_a_string_is_checked_as_any_argument_is(mission, name, inner):
    given = {"event": "file_read", name: f'{{"type": "file_read", "path": {inner}}}'}
    assert mission.event(**given)["event"]["evidence_class"] == "inferred_or_unclassified"


def test_a_false_citation_is_not_carried_along_by_a_true_one(mission):
    assert (
        mission.claim(READ, "file_read:shop/ghost.py:1")["refused_refs"][0]["ref"]
        == "file_read:shop/ghost.py:1"
    )
    assert mission.close()["verified_claims"][0]["evidence_refs"] == [READ]


def test_a_claim_whose_evidence_has_changed_is_flagged_at_close(mission):
    mission.event(event="file_read:shop/tax.py:3")
    ids = [
        mission.claim(f"file_read:shop/{name}.py:1", text=name)["claim_id"]
        for name in ("tax", "scale", "cart")
    ]
    mission.repo.write({"shop/tax.py": "RATE = 0.25\n"})
    (mission.repo.root / "shop/scale.py").unlink()
    assert "changed since that event" in mission.claim("evt_1")["refused_refs"][0]["reason"]
    assert mission.next()["move"]["target"] == "shop/tax.py"
    packet = mission.close()
    assert packet["stale_claims"] == ids[:2]
    assert [each.get("evidence_changed", [{}])[0].get("reason") for each in packet["verified_claims"]] == [
        "evidence_changed",
        "evidence_file_missing",
        None,
    ]


def test_there_is_no_completion_without_a_verified_artifact(shop):
    for refs in ([], ["seek:total"], ["test_run:the whole suite"]):
        mission = Mission(shop)
        mission.claim(*refs)
        with pytest.raises(InvalidInput, match="cannot be completed, and is still open"):
            mission.close(outcome="completed")
        packet = mission.close(summary="All done!")
        assert (packet["outcome"], packet["completed"]) == ("unresolved", False)
    mission = Mission(shop)
    assert mission.claim("test_run:test_total_is_rounded_after_tax")["hashed_files"] == ["tests/test_cart.py"]
    shop.write({"tests/test_cart.py": "def test_total_is_rounded_after_tax(): ...\n"})
    with pytest.raises(InvalidInput, match="cannot be completed"):
        mission.close(outcome="completed")
    mission.claim("test_run:test_total_is_rounded_after_tax")
    assert mission.close(outcome="completed")["stale_claims"] == []


def test_a_repeated_submission_gets_its_first_receipt(shop):
    mission, again = (Mission(shop, operation_key="start") for _ in range(2))
    assert (again.id, again.started["replayed"]) == (mission.id, True)
    for verb, given in [
        ("event", {"event": READ}),
        ("verify", {"claim": "x"}),
        ("handoff", {}),
        ("close", {}),
    ]:
        given |= {"operation_key": verb, "expected_revision": mission.next()["revision"]}
        first, second = (getattr(mission, verb)(**given) | {"elapsed_ms": 0} for _ in range(2))
        assert second == first | {"replayed": True}
    assert (first["event_count"], first["handoff_count"]) == (1, 1)
    with pytest.raises(InvalidInput, match="used for another request"):
        mission.event(event="seek", operation_key="event")


def test_of_several_moves_on_one_view_only_the_first_is_taken(mission):
    def move(number):
        try:
            return mission.event(event="seek", payload=number, expected_revision=mission.started["revision"])
        except InvalidInput as error:
            return str(error)

    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(move, range(4)))
    assert sum("outdated view" in reply for reply in replies) == 3
    assert mission.next()["event_count"] == 1


def test_a_handoff_lets_its_recipient_and_nobody_else_go_on(shop, m1nd):
    mission = Mission(shop, agent_id="ada")
    mission.event(event="hypothesis", payload="The rate is cached.")
    mission.event(event="file_read:shop/scale.py", outcome="dead end")
    mission.claim(READ)
    mission.claim("seek:refund", text="Refunds round twice.")
    with pytest.raises(InvalidInput, match="was not handed to 'bo'"):
        mission.next(agent_id="bo")
    packet = mission.handoff(recipient_agent_id="bo", summary="Half way.", include_events=True)
    assert packet["open_hypotheses"] == ["The rate is cached.", "Refunds round twice."]
    assert (packet["dead_paths"], len(packet["events"])) == (["shop/scale.py"], 2)
    with pytest.raises(InvalidInput, match="was not handed to 'cy'"):
        mission.close(agent_id="cy")

    reply = m1nd("agent", "handoff", "--repo", shop.root).json
    shared = ("summary", "verified_claims", "open_hypotheses", "dead_paths", "resume_hint")
    assert [reply["handoff"][name] for name in shared] == [packet[name] for name in shared]
    assert reply["handoff"]["schema"] == "m1nd-agent-handoff-v0"
    command = shlex.split(reply["next_actions"][0])
    assert m1nd(*command[command.index("call") :]).json["move"]["type"] == "close"
    assert mission.close(agent_id="bo")["completed"]


def test_the_cli_hands_over_the_mission_that_is_asked_for(shop, m1nd):
    def handoff(*flags):
        return m1nd("agent", "handoff", "--repo", shop.root, *flags).json["handoff"]

    assert (handoff()["verified_claims"], "no mission" in handoff()["summary"]) == ([], True)
    still_open, closed = Mission(shop), Mission(shop)
    closed.close()
    assert [handoff("--from", each)["mission_id"] for each in ("last-run", "mission", closed.id)] == [
        closed.id,
        still_open.id,
        closed.id,
    ]


def test_bad_input_is_named_and_records_nothing(mission, tmp_path):
    for name in ("../../etc/passwd", "msn_1'; DROP TABLE missions; --"):
        with pytest.raises(NotFound, match=f"no mission.*Did you mean {mission.id}"):
            mission.repo.call("mission_next", mission_id=name)
    for event in ("", 7, [], "x" * 9_000):
        with pytest.raises(InvalidInput, match="`event`"):
            mission.event(event=event)
    with pytest.raises(NotFound, match="no mission 'msn_0'"):
        Mission(mission.repo, parent_mission_id="msn_0")
    (tmp_path / "other").mkdir()
    with pytest.raises(WrongWorkspace, match="not a worktree"):
        Mission(mission.repo, repo=str(tmp_path / "other"))
    assert mission.next()["revision"] == 1


def test_a_long_mission_s_packets_stay_small_and_say_what_is_left_out(mission):
    for number in range(15):
        mission.event(event="hypothesis", payload=f"{number} " + "窑" * 2_000)
        mission.claim(READ, text=f"{number} " + "long " * 390)
    for packet in (
        mission.handoff(include_events=True, summary="s" * 2_000),
        mission.close(gaps=["g" * 999] * 50),
    ):
        assert wire_size(packet) < REPLY_CAP
        assert len(packet["verified_claims"]) + packet["omitted"]["verified_claims"] == 15


def test_missions_outlive_the_index_and_a_move_of_the_checkout(shop, tmp_path):
    mission = Mission(shop.commit())
    mission.claim(READ)
    shop.runtime().index.file.path.write_bytes(b"damaged")
    shop.root = shop.root.rename(tmp_path / "moved")
    assert mission.close()["completed"]


def test_format_1_opens(shop):
    folder = shop.runtime().folders.data
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "missions.db")) as db:
        db.executescript((Path(__file__).parent / "missions-v1.sql").read_text())
    packet = shop.call("mission_close", mission_id="msn_1767225600000_rounding", agent_id="bo")
    assert [(each["claim"], each["stale"]) for each in packet["verified_claims"]] == [
        ("The rate is 0.2.", True)
    ]
    assert (packet["event_count"], packet["handoff_count"], packet["tools_observed"]) == (1, 1, ["file_read"])


def test_a_closed_mission_s_standing_claims_reach_the_next_agent(mission, m1nd):
    shop = mission.repo
    mission.claim(READ, text="The cart total is rounded once, after tax.")
    mission.claim("file_read:shop/tax.py:3", text="The cart total uses a rate of 0.2.")
    shop.write({"shop/tax.py": "RATE = 0.25\n"})
    assert "rounded once" in Path(mission.close(write_light_memory=True)["light_memory"]).read_text("utf-8")
    (memory,) = shop.call("north", task="cart total")["memory"]
    assert ("rounded once" in memory["claim"], memory["stale"]) == (True, False)
    shop.write({"shop/cart.py": "class Cart:\n    def total(self): ...\n"})
    assert "**Stale:**" in shop.call("delegate", task="cart total")["brief"]
    (memory,) = m1nd("agent", "first-minute", "--query", "cart total", "--repo", shop.root).json["memory"]
    assert memory["stale"]


def test_a_mission_that_was_stored_unmasked_is_masked_when_read(shop, tmp_path):
    token = "ghp_" + "Yw7aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3"
    mission = Mission(shop, task="rotate it: SECRET", operation_key="start")
    event = {"event": "hypothesis", "payload": {"text": "see SECRET"}, "operation_key": "event"}
    mission.event(**event)
    mission.claim(READ, text="It was SECRET")
    mission.handoff(summary="About SECRET")
    with closing(sqlite3.connect(next((tmp_path / "state").rglob("missions.db")))) as db, db:
        for table, column in (("missions", "charter"), ("entries", "body"), ("receipts", "body")):
            db.execute(f"UPDATE {table} SET {column} = replace({column}, 'SECRET', ?)", (token,))
    replies = [
        mission.next(),
        mission.event(**event),
        Mission(shop, task="rotate it: SECRET", operation_key="start").started,
        mission.handoff(include_events=True),
        mission.close(write_light_memory=True),
    ]
    assert (token in str(replies), {each["mission_id"] for each in replies}) == (False, {mission.id})
    assert [(each["claim"], each["stale"]) for each in replies[-1]["verified_claims"]] == [
        ("It was [REDACTED]", False)
    ]
