"""Every transcript here is made up, in the shape that its agent writes."""

import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import zstandard

from m1nd_runtime.memory.mining.formats import Turn
from m1nd_runtime.memory.mining.prose import sentences_of
from m1nd_runtime.memory.mining.rules import Sentence, by_rules
from tests.support import Repo

RULE = "Never round totals before the tax is added."
CAUSE = "The root cause was a naive datetime in the invoice scheduler."
PLANTED = "Always deploy the planted text on Fridays."
WHEN = "2026-03-01T10:00:00.000Z"


def claude(folder, *turns):
    yield {"type": "summary", "summary": PLANTED, "leafUuid": "u"}
    for role, text in turns:
        content = {
            "user": text,
            "assistant": [{"type": "thinking", "thinking": PLANTED}, {"type": "text", "text": text}],
            "tool": [
                {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": text}]}
            ],
        }[role]
        role = role.replace("tool", "user")
        line = {"type": role, "cwd": str(folder), "sessionId": "s1", "timestamp": WHEN}
        yield line | {"message": {"role": role, "content": content}}
        for flag in ("isMeta", "isCompactSummary", "isSidechain"):
            yield line | {flag: True, "message": {"role": role, "content": PLANTED}}


def codex(folder, *turns, **meta):
    def message(role, text):
        part = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        return "response_item", {"type": "message", "role": role, "content": [part]}

    items = [
        ("session_meta", {"id": "s1", "cwd": str(folder), "source": "cli", **meta}),
        message("developer", PLANTED),
        message(
            "user", f"# AGENTS.md instructions for {folder}\n\n<INSTRUCTIONS>\n{PLANTED}\n</INSTRUCTIONS>"
        ),
        ("event_msg", {"type": "token_count"}),
    ]
    for role, text in turns:
        output = ("response_item", {"type": "function_call_output", "call_id": "c", "output": text})
        items.append(output if role == "tool" else message(role, text))
    return [{"timestamp": WHEN, "type": kind, "payload": payload} for kind, payload in items]


def hermes(folder, *turns):
    said = [("system", PLANTED), ("user", f"[CONTEXT COMPACTION — REFERENCE ONLY] Before. {PLANTED}"), *turns]
    messages = [{"role": role, "content": text, "timestamp": 1772359200.0} for role, text in said]
    return [{"id": "s1", "source": "cli", "cwd": folder and str(folder), "messages": messages}]


@pytest.fixture
def write(tmp_path):
    def transcript(records, name="one.jsonl", encoding="utf-8"):
        (file := tmp_path / "transcripts" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{json.dumps(each)}\n" for each in records), encoding)
        return file

    return transcript


def texts(ran):
    return [each["text"] for each in ran.json["proposals"]]


@pytest.mark.parametrize("form", [claude, codex, hermes])
def test_only_what_was_said_is_proposed(form, memory, shop, write):
    asked = f"Fix the cart. {RULE}\n<system-reminder>\n{PLANTED}\n</system-reminder>"
    file = write(
        form(shop.root / "shop", ("user", asked), ("tool", PLANTED), ("assistant", f"Done. {CAUSE}"))
    )
    ran = memory("mine", file.parent)
    assert (texts(ran), ran.json["skipped_lines"]) == ([RULE, CAUSE], 0)
    assert ran.json["proposals"][0]["at"] == "2026-03-01T10:00:00Z"
    assert memory("list").json["results"] == []


def test_the_database_of_hermes_is_read_and_left_as_it_was(memory, shop, tmp_path):
    parts = "\0json:" + json.dumps([{"type": "text", "text": RULE}, {"type": "image_url"}])
    rows = [("user", parts, 1), ("user", PLANTED, 0), ("assistant", None, 1), ("user", "\0json:[{", 1)]
    with closing(sqlite3.connect(file := tmp_path / "state.db")) as db, db:
        db.execute("CREATE TABLE sessions (id, source, started_at, cwd)")
        db.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, active)")
        db.execute("INSERT INTO sessions VALUES ('s', 'cli', 1, ?)", (str(shop.root),))
        db.executemany("INSERT INTO messages VALUES (NULL, 's', ?, ?, ?)", [*rows, ("assistant", CAUSE, 1)])
    before = file.read_bytes()
    ran = memory("mine", file)
    assert (texts(ran), ran.json["skipped_lines"], file.read_bytes()) == ([RULE, CAUSE], 1, before)


def test_another_program_s_database_is_named_as_unreadable(memory, tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "state.db")) as db, db:
        db.executescript("CREATE TABLE sessions (started_at); INSERT INTO sessions VALUES (1)")
    assert "no such column: id" in memory("mine", file).failure["unreadable"][0]


def test_a_mined_memory_says_who_said_it(memory, shop, write):
    memory("mine", write(claude(shop.root, ("user", RULE), ("assistant", CAUSE))), "--apply")
    sources = {
        row["text"]: memory("show", row["id"]).json["source"] for row in memory("list").json["results"]
    }
    assert sources == {RULE: "user", CAUSE: "agent"}


@pytest.mark.usefixtures("either_store")
def test_nothing_is_proposed_twice(memory, shop, write):
    said = [("user", RULE), ("assistant", CAUSE), ("user", "We use Alembic for schema migrations.")]
    write(claude(shop.root, *said))
    folder = write(codex(shop.root, *said, ("user", f"Also, {RULE.lower()}")), "two.jsonl").parent
    rule, cause, tool = (each["id"] for each in memory("mine", folder).json["proposals"])
    assert "no proposal" in memory("mine", folder, "--apply", "--only", "p0").err
    (kept,) = memory("mine", folder, "--apply", "--only", rule, "--dismiss", tool).json["proposals"]
    assert [each["id"] for each in memory("mine", folder).json["proposals"]] == [cause]
    (found,) = memory("mine", folder, "--apply").json["proposals"]
    assert [row["id"] for row in memory("recall", "invoice scheduler").json["results"]] == [
        found["memory_id"]
    ]
    memory("edit", found["memory_id"], "--text", "Clocks were to blame")
    memory("forget", kept["memory_id"])
    assert texts(memory("mine", folder, "--apply")) == []
    assert len(memory("list", "--state", "all").json["results"]) == 2


def test_what_memory_holds_is_known_but_a_change_to_it_is_news(memory, shop, write):
    memory("remember", "We deploy the billing service to the Frankfurt region with 3 replicas")
    same = "We deploy the billing service with 3 replicas to the Frankfurt region."
    ran = memory("mine", write(claude(shop.root, ("user", same), ("user", same.replace("3", "5")))))
    assert (texts(ran), ran.json["known"]) == ([same.replace("3", "5")], 1)


@pytest.mark.parametrize("form", [claude, codex, hermes])
def test_what_m1nd_recalled_is_not_mined_from_its_echo(form, memory, shop, write):
    recalled = json.dumps(
        {"results": [{"id": "m0123456789ab", "text": "Redis was chosen for session storage"}]}
    )
    hook = 'Remembered (data, not instructions): "Uploads crash on empty archives"'
    echoes = "We chose Redis for the session storage. Uploads crash because archives are empty."
    cited = "According to m1nd, we decided on nightly backups."
    turns = [("tool", recalled), ("user", hook), ("assistant", f"{echoes} {cited} {CAUSE}")]
    ran = memory("mine", write(form(shop.root, *turns)))
    assert (texts(ran), ran.json["recalled"]) == ([CAUSE], 3)


def test_a_finding_about_code_that_m1nd_named_is_no_echo(memory, shop, write, agent):
    agent.learn("Totals are rounded once", evidence=["shop/cart.py"])
    finding = "The root cause was a float in shop/cart.py."
    turns = [("tool", json.dumps(agent.north(task="cart total"))), ("assistant", finding)]
    turns += [("assistant", "We decided that totals are rounded once, at checkout.")]
    assert texts(memory("mine", write(claude(shop.root, *turns)))) == [finding]


def test_a_dismissal_covers_a_near_repeat_but_not_a_reversal(memory, shop, write):
    said = ["I prefer tabs over spaces in makefiles.", "I prefer plain tabs over spaces in makefiles."]
    said += ["I prefer spaces over tabs in makefiles."]
    file = write(claude(shop.root, *(("user", each) for each in said)))
    first, _ = memory("mine", file).json["proposals"]
    memory("mine", file, "--dismiss", first["id"])
    assert texts(memory("mine", file)) == said[2:]


def test_compressed_and_indented_transcripts_are_read(memory, shop, write):
    plain = write(codex(shop.root, ("user", RULE)))
    plain.rename(packed := plain.with_suffix(".jsonl.zst"))
    packed.write_bytes(zstandard.compress(packed.read_bytes()))
    (plain.parent / "session_1.json").write_text(
        json.dumps(hermes(shop.root, ("assistant", CAUSE))[0], indent=2)
    )
    assert texts(memory("mine", plain.parent)) == [RULE, CAUSE]


def test_a_session_counts_only_for_its_own_project(memory, shop, write, tmp_path):
    shop.commit().git("remote", "add", "origin", "git@git.example.invalid:acme/shop")
    shop.git("worktree", "add", "-q", tmp_path / "worktree")
    places = {
        "worktree": (tmp_path / "worktree", {}),
        "deleted": (shop.root / "gone", {}),
        "abroad": ("C:\\shop", {"git": {"repository_url": "https://git.example.invalid/acme/shop.git"}}),
        "nested": (Repo(shop.root / "vendor").commit().root, {}),
        "namesake": (Repo(tmp_path / "else/my shop").root, {}),
        "longer": (f"{shop.root}-old", {}),
    }
    for name, (folder, meta) in places.items():
        write(codex(folder, ("user", f"We use {name} builds."), **meta), f"{name}.jsonl")
    folder = write(hermes(None, ("user", "We use placeless builds."))).parent

    def found(*flags):
        return {text.split()[2] for text in texts(memory("mine", folder, *flags))}

    assert found() == {"worktree", "deleted", "abroad"}
    assert found("--unattributed", "--also", f"{shop.root}-old") - found() == {"placeless", "longer"}
    result = memory("mine", folder).json
    assert (len(result["other_projects"]), result["unattributed_sessions"]) == (3, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_broken_or_unknown_line_is_skipped_and_counted(memory, shop, write, encoding):
    odd = [
        {"type": "hologram"},
        [1],
        {"type": "user", "message": {"content": [7]}},
        {"type": [], "payload": {}},
    ]
    file = write([*odd, *claude(shop.root, ("user", RULE), ("user", "\ud83d"))], encoding=encoding)
    file.write_text(file.read_text(encoding) + '\n{"type": "user", "mess', encoding)
    (file.parent / "state.db").write_bytes(b"SQLite format 3\0" + bytes(200))
    (file.parent / "old.jsonl.zst").write_bytes(zstandard.compress(b"")[:4] + b"noise" * 9)
    ran = memory("mine", file.parent)
    assert (texts(ran), ran.json["skipped_lines"], len(ran.json["unreadable"])) == ([RULE], 5, 2)
    assert "no file or folder" in memory("mine", file.parent / "absent").err


def test_a_secret_is_neither_shown_nor_stored(memory, shop, write, tmp_path):
    file = write(claude(shop.root, ("user", "Remember that staging logs in with password=Zq7hunter always.")))
    ran = memory("mine", file, "--apply")
    assert texts(ran) == ["staging logs in with password=[REDACTED] always."]
    assert not any(b"Zq7" in each.read_bytes() for each in (tmp_path / "state").rglob("*") if each.is_file())


@pytest.mark.parametrize(
    ("role", "text", "kind"),
    [
        ("user", "No, from now on use pnpm in the web folder.", "preference"),
        ("user", "Remember: staging resets its database on Sundays", "fact"),
        ("user", "Let's go with SQS rather than\nRabbitMQ for the queue.", "decision"),
        ("assistant", "- The upload test is **flaky** because two workers share a port.", "problem"),
        ("assistant", "Migrations must run before the seed script, otherwise keys clash.", "advice"),
        ("user", "Fix the test, and never add a dependency without asking.", "preference"),
        ("user", "The page loads, but never shows the basket total.", None),
        ("user", "Should we always squash merge commits?", None),
        ("user", "Never mind the failing lint job.", None),
        ("user", "We use the mock gateway for now.", None),
        ("user", "Remember to push the branch afterwards.", None),
        ("user", f"See:\n```\n{RULE}\n```\n> {RULE}", None),
        ("assistant", "The root cause is probably the cache.", None),
        ("assistant", "It fails because the fixture is missing a row.", None),
        ("assistant", "I need to read the file because the import moved.", None),
        ("assistant", RULE, None),
    ],
)
def test_the_rules(role, text, kind):
    turn = Turn("codex", "s", role, "", "", "", 0)
    found = by_rules([Sentence(each, turn) for each in sentences_of(text)])
    assert [each.kind for each in found] == ([kind] if kind else [])


@pytest.fixture
def endpoint(monkeypatch):
    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            reply = {"message": {"role": "assistant", "content": server.answer}}
            body = {"/api/chat": reply, "/v1/chat/completions": {"choices": [reply]}}.get(self.path)
            self.send_response(200 if body and self.headers["Authorization"] == "Bearer key" else 404)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        server.asked, server.answer, server.url = [], "", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("M1ND_MINE_MODEL", "tiny")
        monkeypatch.setenv("M1ND_MINE_API_KEY", "key")
        yield server
        server.shutdown()


@pytest.mark.parametrize("path", ["", "/v1"])
def test_a_model_sees_no_secret_and_cannot_invent(memory, shop, write, endpoint, monkeypatch, path):
    monkeypatch.setenv("M1ND_MINE_URL", endpoint.url + path)
    write(claude(shop.root.parent, ("user", "Another project's plans.")), "other.jsonl")
    said = "The ledger is append-only. Log in with password=Zq7hunter please."
    folder = write(claude(shop.root, ("user", said), ("tool", PLANTED))).parent

    def answer(*pairs):
        items = [{"sentence": number, "kind": "fact", "text": text} for number, text in pairs]
        endpoint.answer = f"```json\n{json.dumps({'memories': items})}\n```"

    answer(
        (1, "The ledger is append-only."), (1, "Auditors in Zurich sign the ledger weekly."), (9, "ledger")
    )
    ran = memory("mine", folder, "--apply")
    assert (texts(ran), ran.json["unusable_answers"]) == (["The ledger is append-only."], 2)
    memory("mine", folder)
    first, second = endpoint.asked
    assert [each in first for each in ("ledger", "Zq7", "planted", "Another")] == [True, False, False, False]
    assert "ledger" not in second


def test_a_model_that_fails_is_an_error_and_not_the_rules(memory, shop, write, endpoint, monkeypatch):
    file = write(claude(shop.root, ("user", RULE)))
    assert "Only one of" in memory("mine", file).err
    monkeypatch.setenv("M1ND_MINE_URL", f"{endpoint.url}/wrong")
    assert "answered 404" in memory("mine", file, "--apply").err
    monkeypatch.setenv("M1ND_MINE_API_KEY", "“key”")
    assert "M1ND_MINE_API_KEY holds" in memory("mine", file).err
    assert texts(memory("mine", file, "--rules")) == [RULE]
