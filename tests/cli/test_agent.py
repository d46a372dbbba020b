import json
import shlex
import subprocess

import pytest

from m1nd_runtime.wire import wire_size
from tests.support import REPLY_CAP, run_m1nd

REPORT = "The file system storage ignores permissions when it saves a receipt"


@pytest.fixture
def agent(shop, m1nd):
    return lambda *arguments: m1nd("agent", *arguments, "--repo", shop.root).report


def commands_in(value):
    if isinstance(value, list):
        return {command for item in value for command in commands_in(item)}
    if not isinstance(value, dict):
        return set()
    own = [
        value.get("recommended_next_command"),
        *value.get("next_actions", ()),
        value.get("command") if "summary" in value and "schema" not in value else None,
    ]
    return set(filter(None, own)) | commands_in(list(value.values()))


def test_first_minute_on_a_report_that_says_system(agent, shop):
    reply = agent("first-minute", "--query", REPORT)
    assert (reply["schema"], reply["ok"], reply["repo"]) == ("m1nd-agent-cli-v0", True, str(shop.root))
    assert (reply["orientation_tool"], reply["m1nd_usage_mode"], reply["trust"]["verdict"]) == (
        "seek",
        "first_minute_orientation",
        "full_trust",
    )
    anchor = reply["anchors"][0]
    assert (anchor["path"], anchor["absolute_path"], anchor["group"]) == (
        "shop/storage.py",
        str(shop.root / "shop/storage.py"),
        "shop",
    )
    assert {"name": "ReceiptStorage.save", "type": "function", "line_start": 6, "line_end": 8} in anchor[
        "symbols"
    ]
    assert "permissions" in anchor["why"] or "receipt" in anchor["why"]
    assert reply["anchor_groups"]["shop"][0] == "shop/storage.py"


@pytest.mark.parametrize("query", ["understand this system", "what is corner-shop?"])
def test_a_broad_query_gets_the_map(agent, query):
    reply = agent("first-minute", "--query", query)
    assert (reply["orientation_tool"], reply["anchors"][0]["path"]) == ("audit", "shop/cart.py")
    assert "Sells things" in reply["summary"]
    assert reply["results"][0]["topology"]["entry_points"][0]["name"] == "shop"


@pytest.mark.parametrize(
    "flags",
    [
        ("--query", "polish the lens"),
        ("--query", "polish the lens", "--mode", "deep"),
        ("--query", "polish_lens"),
        ("--query", "*.py"),
        (),
    ],
)
def test_top_k_gives_that_many_distinct_files_with_symbols_and_reasons(repo, m1nd, flags):
    repo.write({f"pkg/m{n}.py": "def polish_lens(): ...\ndef polish_lens_again(): ...\n" for n in range(14)})
    reply = m1nd("agent", "first-minute", "--repo", repo.root, "--top-k", 10, *flags).json
    assert len({anchor["path"] for anchor in reply["anchors"]}) == len(reply["anchors"]) == 10
    assert all(anchor["symbols"] and anchor["why"] for anchor in reply["anchors"])


@pytest.mark.parametrize(
    ("query", "tool", "path"),
    [
        ("vat", "seek", "shop/tax.py"),
        ("receipts", "seek", "shop/storage.py"),
        ("*subtotal", "seek", "shop/cart.py"),
        ("Cart.total", "search", "shop/cart.py"),
        ("ReceiptSave", "seek", "shop/storage.py"),
        ("Cart#total", "search", "shop/cart.py"),
        ("tax.py", "glob", "shop/tax.py"),
        ("locale/de", "glob", "shop/locale/de/shop.po"),
        ("where is the tax?", "seek", "shop/tax.py"),
    ],
)
def test_orient_picks_the_tool_that_suits(agent, query, tool, path):
    reply = agent("orient", "--query", query)
    assert (reply["orientation_tool"], reply["anchors"][0]["path"]) == (tool, path)


def test_orient_hands_off_by_mode_and_admits_finding_nothing(agent):
    triggers = [
        agent(command, "--query", query, "--mode", mode)["action"]["trigger"]["kind"]
        for command, query, mode in [
            ("short-audit", REPORT, "short"),
            ("orient", REPORT, "deep"),
            ("orient", "bluetooth firmware", "deep"),
        ]
    ]
    assert triggers == ["orientation_short_handoff", "orientation_useful", "orientation_not_useful"]


@pytest.mark.parametrize("commit", [False, True])
def test_an_empty_folder_or_a_repository_without_commits(repo, m1nd, commit):
    if commit:
        repo.git("init", "-q")
    reply = m1nd("agent", "first-minute", "--repo", repo.root).json
    assert (reply["anchors"], "no text file" in reply["summary"]) == ([], True)
    repo.write({"a.py": "def f(): ...\n"})
    assert m1nd("agent", "first-minute", "--repo", repo.root).json["anchors"][0]["path"] == "a.py"


@pytest.mark.parametrize(
    ("query", "trigger", "route", "tool"),
    [
        ("understand this repo", "first_contact_broad_task", "first_minute", None),
        ("explain the tax system", "first_contact_broad_task", "first_minute", None),
        ("why does `shop/tax.py:5:1` round?", "exact_path", "context", None),
        ("shop/**/*.py", "glob_query", "orient", "glob"),
        ("shop/gone.py", "needs_orientation_before_context", "orient", "glob"),
        ("Cart#total", "exact_identifier", "orient", "search"),
        ("refactor the receipt pipeline", "broad_task", "orient", "activate"),
        ("where are totals rounded?", "natural_language", "orient", "seek"),
        (REPORT, "natural_language", "orient", "seek"),
        ("System check crashes\nrows[0] fails in shop/tax.py", "natural_language", "orient", "seek"),
    ],
)
def test_next_routes_without_an_index(agent, shop, query, trigger, route, tool):
    reply = agent("next", "--query", query)
    action = reply["action"]
    assert (action["trigger"]["kind"], action["route"]["kind"], action["route"].get("tool")) == (
        trigger,
        route,
        tool,
    )
    assert (reply["resolved_command"], reply["next_actions"], reply["trust"]) == (
        "auto",
        [action["action"]["command"]],
        None,
    )
    assert not shop.runtime().index.exists()


@pytest.mark.parametrize(
    ("observed", "kind", "first_step"),
    [
        ("MCP error: Transport closed", "transport_closed", "verify_local_runtime_outside_dead_host"),
        (
            '{"results": [{"context_guard": {"wrong_workspace_binding": true}}]}',
            "wrong_workspace_binding",
            "rebind_host_workspace",
        ),
        (
            '{"proof_state": "blocked", "context_guard": {"wrong_workspace_binding": false}}',
            "blocked_retrieval",
            "prove_scope_with_agent_cli",
        ),
        ("the binary is missing", "missing_runtime_or_graph", "inspect_install"),
        ("stale graph", "stale_runtime_or_graph", "inspect_install"),
        (
            '{"results": [{"matched_line": "missing = zero"}], "n": NaN, "m": 1e999}',
            "generic_recovery",
            "prove_scope_with_agent_cli",
        ),
    ],
)
def test_recovery(agent, observed, kind, first_step):
    reply = agent("recover", "--from", observed)
    assert (reply["recovery_type"], reply["recovery_plan"][0]["action"]) == (kind, first_step)
    assert reply["next_actions"] == [step["command"] for step in reply["recovery_plan"]]
    routed = agent("auto", "--from", observed)
    assert routed["action"]["route"] == {"kind": "recover", "recovery_type": kind}
    assert agent("recover", "--from", shlex.split(routed["next_actions"][0])[-2])["recovery_type"] == kind


def test_an_earlier_reply_piped_back_leads_to_direct_proof(agent, shop):
    earlier = json.dumps(agent("first-minute", "--query", REPORT))
    reply = json.loads(
        run_m1nd("agent", "next", "--from", "stdin", "--repo", shop.root, input=earlier).stdout
    )
    assert reply["action"]["trigger"]["kind"] == "prior_switch_to_direct_proof"
    assert "shop/storage.py" in reply["next_actions"][0]


@pytest.mark.parametrize(
    ("flags", "confidence", "node"),
    [
        (("--query", "check shop/tax.py please"), "direct_anchor", "shop/tax.py"),
        (("--query", "Cart.add", "--anchor", "shop/cart.py"), "direct_anchor", "shop/cart.py::fn::Cart.add"),
        (
            ("--query", "who calls ReceiptStorage"),
            "identifier_anchor",
            "shop/storage.py::class::ReceiptStorage",
        ),
        (("--query", "subtotal"), "identifier_anchor", "shop/cart.py::fn::Cart.total"),
        (("--query", "value added tax", "--allow-discovery"), "discovery_allowed", "shop/tax.py::fn::vat"),
    ],
)
def test_context_finds_its_anchor(agent, flags, confidence, node):
    reply = agent("context", *flags)
    assert (reply["ok"], reply["context_confidence"], reply["results"][0]["node_id"]) == (
        True,
        confidence,
        f"file::{node}",
    )
    assert (reply["selected_file"], reply["max_output_chars"]) == (node.split("::")[0], 16_000)


@pytest.mark.parametrize(
    ("flags", "confidence"),
    [
        (("--query", "how are totals rounded"), "needs_orientation_first"),
        (("--query", "no_such_name"), "identifier_anchor_not_found"),
        (("--query", "bluetooth firmware", "--allow-discovery"), "discovery_allowed_no_anchor"),
        (("--query", "weigh"), "identifier_anchor_ambiguous"),
        (("--query", "vat", "--skip-ingest"), "needs_ingest"),
    ],
)
def test_context_does_not_guess(agent, shop, flags, confidence):
    shop.write({"old.py": "def weigh(): ...\n"})
    reply = agent("context", *flags)
    assert (reply["ok"], reply["context_confidence"], reply["selected_file"]) == (False, confidence, None)


@pytest.mark.parametrize("flags", [(), ("--anchor", "shop/cart.py")])
def test_context_says_that_a_name_was_not_found_and_what_is_near(agent, flags):
    summary = agent("context", "--query", "Cart.totl", *flags)["summary"]
    assert "No symbol is called Cart.totl" in summary
    assert "Cart.total?" in summary


def test_trust_builds_only_when_asked_and_then_stays_current(agent, shop):
    replies = [agent("trust"), agent("trust", "--ensure-ingest")]
    shop.write({"new.py": ""})
    replies.append(agent("trust"))
    assert [
        (each["trust"]["verdict"], each["trust"]["needs_ingest"], each["action"]["trigger"]["kind"])
        for each in replies
    ] == [
        ("needs_ingest", True, "needs_ingest"),
        ("full_trust", True, "trust_ready"),
        ("full_trust", False, "trust_ready"),
    ]
    assert replies[2]["graph_state"]["node_count"] == replies[1]["graph_state"]["node_count"] + 1


@pytest.mark.parametrize(
    ("ambient", "kind"),
    [
        (None, "ambiguous_scope"),
        (".", "full_repo_binding"),
        ("shop", "nested_workspace_binding"),
        ("README.md", "file_level_binding"),
        ("../other", "wrong_workspace_binding"),
    ],
)
def test_the_environment_is_reported_but_never_obeyed(agent, shop, monkeypatch, ambient, kind):
    if ambient:
        monkeypatch.setenv("M1ND_WORKSPACE_ROOT", str(shop.root / ambient))
    assert agent()["scope_alignment"]["ambient_binding_kind"] == kind
    assert agent("orient", "--query", "vat")["anchors"][0]["path"] == "shop/tax.py"


def test_a_pasted_log_is_ranked_and_the_reply_stays_small(agent, shop):
    log = f"{REPORT}\n" + "".join(
        f'2026-01-01 worker[{n}] "GET /x{n}" {{"窑": \'a\'}} $(rm) `id` \x1b[0m\n' for n in range(1_200)
    )
    assert len(log) > 50_000
    piped = json.loads(
        run_m1nd("agent", "first-minute", "--query", "-", "--repo", shop.root, input=log).stdout
    )
    assert piped["anchors"][0]["path"] == "shop/storage.py"
    replies = [piped, *(agent(command, "--query", log) for command in ("orient", "next", "context"))]
    assert max(map(wire_size, replies)) < REPLY_CAP


def test_every_suggested_command_runs_as_printed(agent, shop, tmp_path):
    shop.write({"it's [odd]/$x `y`.py": "def odd_one(): ...\n", "old.py": "def weigh(): ...\n"})
    shop.write({"new\nline.py": "def odd_two(): ...\n"})
    replies = [
        agent("trust"),
        agent("scope"),
        agent("first-minute"),
        agent("first-minute", "--query", "odd_one", "--runtime-dir", tmp_path / "own state"),
        agent("orient", "--query", "odd_two"),
        agent("orient", "--query", "bluetooth firmware"),
        agent("trust"),
        *(
            agent("next", "--query", query)
            for query in ("--help me; 'quoted' $(id)", "shop/tax.py:5", "map this repo", "*.py", "/etc/x.py")
        ),
        *(
            agent("context", "--query", query, "--tokens", "1")
            for query in ("plain words here", "weigh", "Cart", "vat", "no_such")
        ),
        *(agent("recover", "--from", text) for text in ("transport closed", "wrong workspace", "stale", "")),
    ]
    commands = commands_in(replies)
    assert len(commands) > 15
    for command in sorted(commands):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr, bool(done.stdout)) == (0, "", True), command


def test_doctor_joins_the_install_the_hosts_and_updates(shop, m1nd):
    reply = m1nd("agent", "doctor", "--host", "claude", "--repo", shop.root).json
    assert [row["host"] for row in reply["hosts"]["hosts"]] == ["claude"]
    assert (reply["pack"]["ok"], reply["update"]["channel"]) == (True, "beta")
    assert reply["ok"] == reply["package_doctor"]["ok"]


def test_a_query_s_words_bring_hints_into_both_envelopes(shop, m1nd):
    hinted, plain = (
        m1nd("agent", "next", "--query", query, "--repo", shop.root).json
        for query in ("find duplicate helpers", "vat")
    )
    assert "twins" in hinted["capability_suggestions"][0]["tools"]
    assert hinted["action"]["task_profile"] == hinted["task_profile"]
    assert "task_profile" not in plain
    assert "task_profile" not in m1nd("agent", "first-minute", "--repo", shop.root).json


def test_a_suggested_command_names_the_state_folder_that_a_tilde_meant(shop, m1nd, home):
    reply = m1nd("agent", "next", "--query", "vat", "--repo", shop.root, "--runtime-dir=~/state").json
    assert str(home / "state") in reply["next_actions"][0]


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("who calls Cart.total?", "blast_radius"),
        ("rename Cart to Basket", "blast_radius"),
        ("review my changes", "dangling"),
        ("what uses receipts", "anchors"),
    ],
)
def test_next_sends_a_question_about_uses_or_a_diff_to_the_tool_that_answers_it(shop, m1nd, query, field):
    [command] = m1nd("agent", "next", "--query", query, "--repo", shop.commit().root).json["next_actions"]
    assert field in m1nd(*shlex.split(command)[1:]).json
